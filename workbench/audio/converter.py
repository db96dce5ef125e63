"""Audio at another rate or folded to stereo, block by block."""

import numpy as np
import soxr

from workbench.audio.layouts import stereo_matrix
from workbench.core.arrays import Floats
from workbench.core.signal import AudioFormat


class Converter:
    """Given all the frames of `old` in order, it returns exactly those of `new`, with no delay."""

    def __init__(self, old: AudioFormat, new: AudioFormat) -> None:
        self._to_read, self._to_write = old.frames, new.frames
        self._matrix = self._resampler = None
        if old.channels != new.channels:
            self._matrix = stereo_matrix(old.channels, old.layout)
        if old.rate != new.rate:
            self._resampler = soxr.ResampleStream(old.rate, new.rate, new.channels, quality="VHQ")

    def __call__(self, samples: Floats) -> Floats:
        """It may return no frames."""
        if self._matrix is not None:
            samples = samples @ self._matrix
        if self._resampler is None:
            return samples
        self._to_read -= len(samples)
        samples = self._resampler.resample_chunk(samples, not self._to_read)[: self._to_write]
        self._to_write -= len(samples)
        return samples if self._to_read else np.pad(samples, ((0, self._to_write), (0, 0)))
