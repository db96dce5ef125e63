"""Short-time objective intelligibility (STOI; Taal, Hendriks, Heusdens and Jensen 2011).

Both signals lose the frames in which the clean speech is silent, and become envelopes in 15
third-octave bands. In each band and each segment of 30 frames, with x clean and y degraded:

    y' = min(y |x| / |y|, (1 + 10^(15/20)) x)        d = the correlation of x and y'

STOI is the mean of all d. The framing is that of the authors' code.
"""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Floats
from workbench.core.threads import spans

RATE = 10_000
_HOP, _FFT, _SEGMENT = 128, 512, 30
_WINDOW = np.hanning(2 * _HOP + 2)[1:-1].astype(np.float32)
_BAND_EDGES = np.rint(150 * 2 ** ((2 * np.arange(16) - 1) / 6) * _FFT / RATE).astype(int)
_SILENCE = 10 ** (-40 / 20)  # relative to the loudest frame
_CEILING = 1 + 10 ** (15 / 20)
_AT_ONCE = 4096  # frames or segments
_TINY = 1e-30


def stoi(clean: Floats, degraded: Floats) -> float | None:
    """From 0 to 1, of two signals (frames,) at `RATE`. None with under 0.4 s of speech."""
    if len(clean) <= (_SEGMENT + 2) * _HOP:
        return None
    levels = np.linalg.norm(_frames(clean) * _WINDOW, axis=1)
    is_speech = levels > _SILENCE * levels.max()
    if is_speech.sum() <= _SEGMENT:
        return None
    xs, ys = (
        sliding_window_view(_envelopes(_joined(_frames(each)[is_speech])), _SEGMENT, axis=0)
        for each in (clean, degraded)
    )
    total = 0.0
    for start, stop in spans(0, len(xs), _AT_ONCE):
        x, y = xs[start:stop], ys[start:stop]  # (segments, bands, frames)
        y = np.minimum(y * _norms(x) / _norms(y), _CEILING * x)
        x, y = (each - each.mean(axis=2, keepdims=True) for each in (x, y))
        total += (x / _norms(x) * y / _norms(y)).sum()
    return float(total / (xs.shape[0] * xs.shape[1]))


def _frames(samples: Floats) -> Floats:
    return sliding_window_view(samples[:-1], 2 * _HOP)[::_HOP]


def _joined(frames: Floats) -> Floats:
    """Window the frames and overlap-add them."""
    halves = (frames * _WINDOW).reshape(-1, 2, _HOP)
    samples = np.zeros((len(frames) + 1, _HOP), halves.dtype)
    samples[:-1] += halves[:, 0]
    samples[1:] += halves[:, 1]
    return samples.ravel()


def _envelopes(samples: Floats) -> Floats:
    """(frames, bands)"""
    frames, parts = _frames(samples), []
    for start, stop in spans(0, len(frames), _AT_ONCE):
        power = np.square(abs(scipy.fft.rfft(frames[start:stop] * _WINDOW, _FFT)), dtype=float)
        parts.append(np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1])
    return np.sqrt(np.concatenate(parts))


def _norms(segments: Floats) -> Floats:
    return np.linalg.norm(segments, axis=2, keepdims=True) + _TINY
