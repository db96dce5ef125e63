"""The analysis frames of a signal, or of a stream whatever the size of its blocks."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Complexes, Floats
from workbench.core.denoising.bands import Bands
from workbench.core.signal import Signal


@dataclass(frozen=True, eq=False)
class Frames:
    magnitudes: Floats  # (frames, bands)
    # The same of each window's newer half: a glimpse of the next frame that costs no delay.
    newest: Floats


class Framer:
    """Frame n is centred on sample n * hop, as in `Stft`. `past` is the half window before 0."""

    def __init__(self, bands: Bands, channels: int, past: Floats | None = None) -> None:
        self._bands, self._stft = bands, bands.stft
        half = self._stft.size // 2
        self._pending = np.zeros((channels, half), np.float32) if past is None else past.T
        self._newer_half = np.zeros(2 * half, np.float32)
        self._newer_half[half:] = self._stft.window[::2]

    def push(self, samples: Floats) -> tuple[Complexes, Frames] | None:
        """The spectra (channels, frames, bins) and frames that the samples complete, if any."""
        stft = self._stft
        self._pending = np.concatenate([self._pending, samples.T], axis=1, dtype=np.float32)
        if self._pending.shape[1] < stft.size:
            return None
        segments = sliding_window_view(np.ascontiguousarray(self._pending), stft.size, 1)
        segments = segments[:, :: stft.hop]
        self._pending = self._pending[:, segments.shape[1] * stft.hop :]
        spectra = scipy.fft.rfft(segments * stft.window)
        newest = scipy.fft.rfft(segments * self._newer_half)
        return spectra, Frames(self._bands.pooled(spectra), self._bands.pooled(newest))


def frames_of(signal: Signal, bands: Bands, first: int, last: int) -> Frames:
    """The same frames as a stream of the signal would give."""
    half, hop = bands.stft.size // 2, bands.stft.hop
    samples = signal.read(first * hop - half, (last - 1) * hop + half)
    pushed = Framer(bands, signal.channels, samples[:half]).push(samples[half:])
    assert pushed
    return pushed[1]
