"""Filtering in spans, and the low-pass anchors of ITU-R BS.1534."""

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats
from workbench.core.signal import Signal

_STOP_BAND = 8 / 7  # 4 kHz for the anchor at 3.5 kHz
_ATTENUATION_DB = 70.0


class Filtered(Signal):
    """A signal through an FIR filter, by overlap-save.

    The number of taps is odd, and the middle tap has no delay.
    """

    def __init__(self, signal: Signal, taps: Floats) -> None:
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames
        self._signal, self._reach = signal, len(taps) // 2
        self._size = 1 << (4 * len(taps)).bit_length()
        self._response = scipy.fft.rfft(taps, self._size).astype(np.complex64)

    def _read(self, start: int, stop: int) -> Floats:
        hop = self._size - 2 * self._reach
        blocks = -(-(stop - start) // hop)
        padded = self._signal.read(start - self._reach, start + blocks * hop + self._reach)
        windows = np.lib.stride_tricks.sliding_window_view(padded, self._size, axis=0)[::hop]
        filtered = scipy.fft.irfft(scipy.fft.rfft(windows) * self._response)[..., -hop:]
        return filtered.transpose(1, 0, 2).reshape(self.channels, -1)[:, : stop - start].T


def can_low_pass(rate: int, hz: float) -> bool:
    """Whether the stop band of a low-pass at `hz` begins below the Nyquist frequency."""
    return round(hz * _STOP_BAND) <= rate / 2


def low_passed(signal: Signal, hz: float) -> Signal:
    """A Kaiser-window low-pass: flat up to `hz`, and about 70 dB down from 8/7 of `hz`."""
    width = 2 * np.pi * hz * (_STOP_BAND - 1) / signal.rate
    reach = int((_ATTENUATION_DB - 7.95) / (2.285 * width) / 2) + 1
    middle = hz * (1 + _STOP_BAND) / signal.rate
    taps = np.sinc(middle * np.arange(-reach, reach + 1))
    taps *= np.kaiser(len(taps), 0.1102 * (_ATTENUATION_DB - 8.7))
    return Filtered(signal, taps / taps.sum())
