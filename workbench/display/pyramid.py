"""Spectrograms and waveforms of whole recordings, built in steps and quick to read at any zoom."""

import numpy as np

from workbench.audio.cache import DiskRows
from workbench.core.arrays import Array, Floats
from workbench.core.display.pooling import pool
from workbench.core.display.spectra import Spectra
from workbench.core.signal import Signal

QUIETEST_DB = -165.0
_DB_PER_STEP = 0.75
_FACTOR = 4
_LEVELS = 7
_CELLS_AT_ONCE = 500_000


def decibels(magnitudes: Floats, full_scale: float) -> Floats:
    """Relative to a full-scale sine, and no lower than QUIETEST_DB."""
    floor = np.float32(full_scale * 10 ** (QUIETEST_DB / 20))
    return 20 * np.log10(np.maximum(magnitudes, floor) / np.float32(full_scale))


class SpectrogramPyramid:
    """A spectrogram at several time resolutions, on disk with one byte per cell.

    Each level takes the maximum of a few frames of the finer one, so one click in an hour stays
    visible.
    """

    def __init__(self, spectra: Spectra) -> None:
        self.spectra = spectra
        self._levels = [DiskRows(spectra.stft.bins, np.uint8) for _ in range(_LEVELS)]
        self._loudest = np.zeros(spectra.stft.bins, np.uint8)

    @property
    def _frames(self) -> int:
        return self.spectra.stft.frame_count(self.spectra.signal.frames)

    @property
    def is_complete(self) -> bool:
        signal = self.spectra.signal
        return signal.is_ready(signal.frames + 1) and self._levels[0].rows >= self._frames

    @property
    def loudest(self) -> Floats:
        """Each bin's highest level so far, in dB."""
        return self._loudest * _DB_PER_STEP + QUIETEST_DB

    def advance(self) -> bool:
        """Add the next frames. False if there are none, or they are not decoded yet."""
        stft, first = self.spectra.stft, self._levels[0].rows
        last = first + max(_CELLS_AT_ONCE // stft.bins, 1)
        if self.is_complete or not self.spectra.signal.is_ready(last * stft.hop + stft.size):
            return False
        levels = decibels(
            self.spectra.magnitudes(first, min(last, self._frames)).T, stft.full_scale
        )
        rows = np.minimum((levels - QUIETEST_DB) / _DB_PER_STEP + 0.5, 255).astype(np.uint8)
        self._levels[0].append(rows)
        np.maximum(self._loudest, rows.max(axis=0), out=self._loudest)
        for finer, coarser in zip(self._levels, self._levels[1:], strict=False):
            groups = -(-finer.rows // _FACTOR) if self.is_complete else finer.rows // _FACTOR
            rows = finer.read(coarser.rows * _FACTOR, groups * _FACTOR)
            coarser.append(rows.reshape(-1, _FACTOR, stft.bins).max(axis=1))
        return True

    def between(self, times: Floats) -> Floats:
        """Decibels (columns, bins) between evenly spaced times."""
        edges = times * self.spectra.signal.rate / self.spectra.stft.hop
        level = int(np.clip(np.log(edges[1] - edges[0]) / np.log(_FACTOR), 0, _LEVELS - 1))
        edges = (edges + 0.5) / _FACTOR**level - 0.5
        count = -(-self._frames // _FACTOR**level)
        first = int(np.clip(edges[0] - 1, 0, count - 1))
        rows = self._levels[level].read(first, int(np.clip(edges[-1] + 2, first + 1, count)))
        return pool(rows, edges - first) * _DB_PER_STEP + QUIETEST_DB


class WaveformPeaks:
    """The highest magnitude in each of a few thousand stretches of a signal."""

    def __init__(self, signal: Signal) -> None:
        self._signal = signal
        self._stretch = max(signal.frames // 4000, 1 if signal.is_ready(signal.frames + 1) else 64)
        self._peaks: Array = np.zeros(0, np.float32)

    @property
    def is_complete(self) -> bool:
        signal = self._signal
        return (
            signal.is_ready(signal.frames + 1) and len(self._peaks) * self._stretch >= signal.frames
        )

    def advance(self) -> bool:
        start = len(self._peaks) * self._stretch
        stop = start + max((1 << 19) // self._stretch, 1) * self._stretch
        if self.is_complete or not self._signal.is_ready(stop):
            return False
        stretches = self._signal.read(start, stop).reshape(
            -1, self._stretch * self._signal.channels
        )
        self._peaks = np.concatenate([self._peaks, np.abs(stretches).max(axis=1)])
        return True

    def across(self, columns: int) -> Floats:
        """The peaks of the whole signal in so many columns."""
        if not len(self._peaks):
            return np.zeros(columns, np.float32)
        edges = np.linspace(0, self._signal.frames / self._stretch, columns + 1) - 0.5
        return pool(self._peaks, edges)
