"""Removing one component's spectrum from other spectra that contain all of it.

If three tones sound as A, A + B, B + C and C, those four spectra fit the audio as well as A, B and
C do. The cost cannot tell the two solutions apart, but no grouping of the four gives B alone.
"""

from dataclasses import replace

import numpy as np

from workbench.core.factorization.nmf import Factorization

_PEAK_SHARE = 0.9  # a spectrum's peaks are the strongest bins that hold this share of its sum
_MOST_BINS = 40  # the peaks may cover at most this many bins; only narrow ones recur exactly
_SHARES = 0.03, 0.9  # the tone's share of the chord: less is harmless, more is a duplicate
_MOST_CHANGE = 0.01  # the largest error that a subtraction may cause, as a share of the chord


def without_chords(fit: Factorization) -> Factorization:
    """Nearly the same `w @ h`, with each tonal spectrum subtracted from those that contain it.

    The tone's activation gains what they lose.
    """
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
