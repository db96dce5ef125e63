"""Taking apart components that hold another one whole.

Of tones that sound as A, A + B, B + C and C, those four spectra fit as well as A, B and C do. The
cost cannot choose, and no grouping of the four gives B.
"""

from dataclasses import replace

import numpy as np

from workbench.core.factorization.nmf import Factorization

_PEAK_SHARE = 0.9  # the share of a spectrum by which it is found in another
_MOST_BINS = 40  # that the core may have: only narrow peaks recur so exactly
_SHARES = 0.03, 0.9  # of the holder. Less does no harm, and more is a second copy
_MOST_CHANGE = 0.01  # of the holder, in the model


def without_chords(fit: Factorization) -> Factorization:
    """Nearly the same `w @ h`, with what a spectrum holds of a narrow one handed over to that."""
    w, h = fit.w.copy(), fit.h.copy()
    for tone in np.argsort(-h.sum(axis=1)):
        bins = np.argsort(-w[:, tone])[:_MOST_BINS]
        count = np.searchsorted(np.cumsum(w[bins, tone]), _PEAK_SHARE) + 1
        if count > len(bins):
            continue
        shares = (w[bins[:count]] / w[bins[:count], tone, None]).min(axis=0)
        for chord in np.flatnonzero((shares > _SHARES[0]) & (shares < _SHARES[1])):
            rest = w[:, chord] - shares[chord] * w[:, tone]
            if -rest[rest < 0].sum() < _MOST_CHANGE:
                rest = np.maximum(rest, np.float32(1e-12))
                h[tone] += shares[chord] * h[chord]
                h[chord] *= rest.sum()
                w[:, chord] = rest / rest.sum()
    return replace(fit, w=w, h=h)
