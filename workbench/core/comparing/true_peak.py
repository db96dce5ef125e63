"""The highest value that audio reaches between its samples (ITU-R BS.1770-4, annex 2)."""

import numpy as np

from workbench.core.arrays import Floats

_REACH = 16  # samples on each side of a peak that its interpolation takes in
_OVERSAMPLING = 8


def _interpolators() -> Floats:
    """(2 _REACH + 1 samples, times): Kaiser-windowed sincs for the times around the middle one."""
    times = np.arange(1 - _OVERSAMPLING, _OVERSAMPLING) / _OVERSAMPLING
    lags = np.arange(-_REACH, _REACH + 1)[:, None] - times
    window = np.i0(6 * np.sqrt(1 - (lags / (_REACH + 1)) ** 2)) / np.i0(6)
    return (np.sinc(lags) * window).astype(np.float32)


class TruePeak:
    """A meter that takes (frames, channels) block by block.

    It interpolates only around local peaks within 6 dB of the highest so far. Below a third of the
    sample rate no other can hide a higher one, and it is many times quicker than oversampling all.
    """

    def __init__(self) -> None:
        self._taps, self._peak = _interpolators(), 0.0
        self._tail: Floats | None = None

    def add(self, block: Floats) -> None:
        if self._tail is None:
            self._tail = np.zeros((2 * _REACH, block.shape[1]), np.float32)
        samples, channels = np.concatenate([self._tail, block]), block.shape[1]
        self._tail, flat = samples[-2 * _REACH :].copy(), samples.ravel()
        levels, margin = np.abs(flat), _REACH * channels
        self._peak = max(self._peak, float(levels.max()))
        places = np.flatnonzero(levels[margin:-margin] > self._peak / 2) + margin
        places = places[
            (levels[places] >= levels[places - channels])
            & (levels[places] >= levels[places + channels])
        ]
        windows = np.lib.stride_tricks.sliding_window_view(flat, 2 * margin + 1)[:, ::channels]
        for start in range(0, len(places), 1 << 14):
            values = windows[places[start : start + (1 << 14)] - margin] @ self._taps
            self._peak = max(self._peak, float(values.max()), float(-values.min()))

    def finish(self) -> float:
        """The peak, as a factor of full scale."""
        if self._tail is not None:
            self.add(np.zeros_like(self._tail))
        return self._peak
