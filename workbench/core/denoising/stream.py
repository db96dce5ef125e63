"""Samples in, cleaned samples out, one window later."""

import math

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Floats
from workbench.core.denoising.separator import FrameOutput, Separator


class SeparatorStream:
    """Streams audio through a separator. The output does not depend on the size of the blocks.

    If every block's length is a multiple of `block`, the delay can be up to a hop shorter. The
    separator may be swapped between blocks. `latest` holds the frames that the last block
    completed, and the separator's output for them.
    """

    def __init__(self, separator: Separator, channels: int, block: int = 1) -> None:
        self.separator, self._stft = separator, separator.bands.stft
        self.latest: tuple[Floats, FrameOutput] | None = None
        size, hop = self._stft.size, self._stft.hop
        self.delay = size - math.gcd(block, hop)  # in samples
        self._pending = np.zeros((size // 2, channels), np.float32)
        self._input = np.zeros((self.delay, channels), np.float32)
        self._target = np.zeros((self.delay, channels), np.float32)
        # Sums of overlapping frames and, in the last row, of their squared windows.
        self._overlap = np.zeros((channels + 1, size), np.float32)
        self._early = size // 2 // hop  # hops that lie before the first sample

    def process(self, samples: Floats) -> tuple[Floats, Floats]:
        """The target and the noise for a block (frames, channels), `delay` samples late."""
        finished, self.latest = [self._target], None
        self._pending = np.concatenate([self._pending, samples], dtype=np.float32)
        if len(self._pending) >= self._stft.size:
            windows = sliding_window_view(np.ascontiguousarray(self._pending.T), self._stft.size, 1)
            spectra = scipy.fft.rfft(windows[:, :: self._stft.hop] * self._stft.window)
            frames = self.separator.bands.pooled(spectra)
            self._pending = self._pending[spectra.shape[1] * self._stft.hop :]
            output = self.separator.separate(frames)
            self.latest = frames, output
            masked = spectra * self.separator.bands.per_bin(output.masks)
            segments = scipy.fft.irfft(masked) * self._stft.window
            finished += [self._add(segment) for segment in segments.swapaxes(0, 1)]
        count = len(samples)
        target, self._target = np.split(np.concatenate(finished), [count])
        delayed = np.concatenate([self._input, samples], dtype=np.float32)
        self._input = delayed[count:]
        return target, delayed[:count] - target

    def _add(self, segment: Floats) -> Floats:
        """Overlap-add one more frame, and return the samples that are now final."""
        hop, overlap = self._stft.hop, self._overlap
        overlap[:-1] += segment
        overlap[-1] += self._stft.window**2
        done = overlap[:, : 0 if self._early else hop].copy()
        self._early = max(self._early - 1, 0)
        overlap[:, :-hop], overlap[:, -hop:] = overlap[:, hop:], 0
        return (done[:-1] / done[-1]).T
