"""The short-time Fourier transform of any span of a signal, and its exact inverse."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.signal import Signal

_FAST_SIZES = sorted(base << shift for base in (16, 18, 20, 24, 30) for shift in range(2, 17))
_CACHED_SAMPLES = 1 << 17  # samples to transform at once; more would overflow the CPU cache


@cache
def window_size(milliseconds: float, rate: int) -> int:
    """The nearest window length, in samples, that has a fast FFT and is a multiple of eight."""
    wanted = milliseconds * rate / 1000
    return min(_FAST_SIZES, key=lambda size: abs(size - wanted))


@dataclass(frozen=True)
class Stft:
    """Periodic Hann windows of `size` samples; frame n is centred on sample n * hop."""

    size: int
    hop: int

    @property
    def bins(self) -> int:
        return self.size // 2 + 1

    @cached_property
    def window(self) -> Floats:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    @property
    def full_scale(self) -> float:
        """The magnitude of a full-scale sine in its bin."""
        return self.size / 4

    def frequencies(self, rate: int) -> Floats:
        return np.arange(self.bins) * (rate / self.size)

    def frame_count(self, samples: int) -> int:
        """Enough frames for the last to be centred at or after the last sample."""
        return -(-(samples - 1) // self.hop) + 1

    def frames_touching(self, start: int, stop: int, samples: int) -> tuple[int, int]:
        """The range of frames whose windows overlap a span of a signal `samples` long."""
        half = self.size // 2
        first = (start - half) // self.hop + 1
        return max(first, 0), min((stop - 1 + half) // self.hop + 1, self.frame_count(samples))

    def _segments(self, signal: Signal, first: int, last: int) -> Floats:
        half = self.size // 2
        samples = signal.read(first * self.hop - half, (last - 1) * self.hop + half)
        return sliding_window_view(np.ascontiguousarray(samples.T), self.size, 1)[:, :: self.hop]

    def spectra(self, signal: Signal, first: int, last: int) -> Complexes:
        """The complex spectra of frames `first` to `last`, as `(channels, frames, bins)`."""
        return scipy.fft.rfft(self._segments(signal, first, last) * self.window)

    def magnitudes(self, signal: Signal, first: int, last: int) -> Floats:
        """The spectrogram `(bins, frames)`: the root of the channels' mean power.

        Channels are combined after the transform, so out-of-phase content does not cancel.
        """
        return self._magnitudes(self._segments(signal, first, last))

    def magnitudes_at(self, signal: Signal, centres: Integers) -> Floats:
        """The spectrogram of windows centred on any ascending sample indices, not only on hops."""
        half = self.size // 2
        samples = signal.read(int(centres[0]) - half, int(centres[-1]) + half)
        windows = sliding_window_view(np.ascontiguousarray(samples.T), self.size, 1)
        return self._magnitudes(windows[:, centres - centres[0]])

    def _magnitudes(self, segments: Floats) -> Floats:
        channels, frames, _ = segments.shape
        power = np.empty((frames, self.bins), np.float32)
        step = max(_CACHED_SAMPLES // (channels * self.size), 1)
        window = self.window / np.float32(np.sqrt(channels))
        for first in range(0, frames, step):
            spectra = np.abs(scipy.fft.rfft(segments[:, first : first + step] * window))
            np.square(spectra, out=spectra).sum(axis=0, out=power[first : first + step])
        return np.sqrt(power, out=power).T

    def samples(self, spectra: Complexes, first: int, start: int, stop: int) -> Floats:
        """The inverse STFT by weighted overlap-add: samples `start` to `stop`, (frames, channels).

        `spectra` begins at frame `first`, and must hold every frame that `frames_touching` gives
        for the span.
        """
        segments = scipy.fft.irfft(spectra, self.size)
        segments *= self.window
        offset = start - (first * self.hop - self.size // 2)
        wanted = slice(offset, offset + stop - start)
        samples = np.empty((stop - start, len(segments)), np.float32)
        weights = _window_power(self, segments.shape[1])
        # Writing through the transpose interleaves the channels far faster than a copy would.
        np.divide(_overlap_add(segments, self.hop)[:, wanted], weights[:, wanted], out=samples.T)
        return samples


@lru_cache(maxsize=8)
def _window_power(stft: Stft, frames: int) -> Floats:
    """The sum of the squared windows of so many frames: (1, samples)."""
    return _overlap_add(np.broadcast_to(stft.window**2, (1, frames, stft.size)), stft.hop)


def _overlap_add(segments: Floats, hop: int) -> Floats:
    channels, frames, size = segments.shape
    total = np.zeros((channels, frames + size // hop - 1, hop), np.float32)
    for part in range(size // hop):
        total[:, part : part + frames] += segments[..., part * hop : (part + 1) * hop]
    return total.reshape(channels, -1)
