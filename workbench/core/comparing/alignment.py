"""Estimating the delay between two versions of a sound.

This is generalised cross-correlation (GCC; Knapp and Carter 1976). With C the cross spectrum, the
delay is at the peak of IFFT(C / |C|^0.6). Dividing by a power of |C| whitens the spectrum in part
(an exponent of 1 would be GCC-PHAT), so that bass and steady notes do not blunt the peak.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats, Integers

_WHITENING = 0.6
_LEAST_PEAK = 0.2  # a peak below this share of a pure delay's peak is not trusted
_COPY = 0.9999  # above this correlation, one signal counts as a copy of the other


class Lag(NamedTuple):
    frames: int  # how late the other signal is
    inverted: bool


def find_lag(reference: Floats, other: Floats, most: int) -> Lag | None:
    """How late `other` is, within ±`most` frames, or None if the two are too different to tell.

    Both are (frames, channels) and start together.
    """
    if not (reference.any() and other.any()):
        return None
    reference, other = (x / np.abs(x).max() for x in (reference, other))
    size = scipy.fft.next_fast_len(max(len(reference), len(other)) + most, real=True)
    spectra = [scipy.fft.rfft(np.ascontiguousarray(x.T), size) for x in (reference, other)]
    cross = (spectra[0].conj() * spectra[1]).sum(axis=0)
    lags = np.arange(-min(most, len(reference) // 2), min(most, len(other) // 2) + 1)
    magnitudes = np.abs(cross)
    whitened = cross / (magnitudes + 1e-7 * magnitudes.max() + 1e-30) ** _WHITENING
    sharp = scipy.fft.irfft(whitened, size)[lags]
    # The edges of a tone or a loop can mislead the whitened peak. The normalised correlation of an
    # exact copy is reliable, so it decides wherever it finds one.
    fits = scipy.fft.irfft(cross, size)[lags] / _overlap_norms(reference, other, lags)
    best = int(np.abs(sharp).argmax())
    if np.abs(fits).max() > _COPY:
        near = np.flatnonzero(np.abs(fits) > _COPY)
        candidates = dict.fromkeys([best, *near[np.argsort(-np.abs(fits[near]))[:8]].tolist()])
        best = min(candidates, key=lambda i: _misfit(reference, other, int(lags[i])))
    elif abs(sharp[best]) * size <= _LEAST_PEAK * 2 * np.abs(whitened).sum():
        return None
    return Lag(int(lags[best]), bool(fits[best] < 0))


def _overlap_norms(reference: Floats, other: Floats, lags: Integers) -> Floats:
    def energy(samples: Floats, shifts: Integers, partner: int) -> Floats:
        running = np.concatenate([[0], np.einsum("fc,fc->f", samples, samples).cumsum(dtype=float)])
        ends = np.clip([shifts, shifts + partner], 0, len(samples))
        # The floor keeps a nearly silent overlap from getting a high correlation.
        return np.maximum(running[ends[1]] - running[ends[0]], 0.1 * running[-1])

    return np.sqrt(energy(reference, -lags, len(other)) * energy(other, lags, len(reference)))


def _misfit(reference: Floats, other: Floats, lag: int) -> float:
    """The share of `other`'s energy that a scaled, delayed `reference` leaves unexplained.

    It is rounded, so that equally good lags tie.
    """
    a, b = reference[max(-lag, 0) :], other[max(lag, 0) :]
    a, b = (x[: min(len(a), len(b))].ravel().astype(float) for x in (a, b))
    ab, aa, bb = (float(np.einsum("i,i", x, y)) for x, y in ((a, b), (a, a), (b, b)))
    return round(1 - ab**2 / (aa * bb + 1e-300), 10)
