"""The sound that a move step takes: some seconds, frequencies and channels of its input."""

from typing import Self

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import PickedChannels
from workbench.document.fit import confined
from workbench.document.stem import Audio, Renderer, Span, shared

FrequencyRange = tuple[float, float]  # in hertz

_WINDOW_MS = 46.0


class MovedPart(Renderer):
    """It needs no fit, so it is never out of date. Made by `of`."""

    def __init__(
        self, input: Audio, span: Span, band: FrequencyRange | None, channels: tuple[int, ...]
    ):
        self.input, self.span, self.band, self.channels = input, span, band, channels
        self._signal = PickedChannels(input, channels) if channels else input

    @classmethod
    def of(
        cls, input: Audio, span: Span, band: FrequencyRange | None, channels: tuple[int, ...]
    ) -> Self:
        return shared((cls, input, span, band, channels), lambda: cls(input, span, band, channels))

    def render(self, weights: Floats, start: int, stop: int) -> Floats:
        first, last = max(start, self.span[0]), min(stop, self.span[1])
        samples = np.zeros((1, stop - start, self._signal.channels), np.float32)
        if first < last:
            samples[0, first - start : last - start] = self._in_band(first, last)
        return weights[:, :, None] * confined(samples, self.input, self.span, self.channels, start)

    def _in_band(self, start: int, stop: int) -> Floats:
        if self.band is None:
            return self._signal.read(start, stop)
        from workbench.core.stft import Stft, window_size  # loading scipy would delay the window

        size = window_size(_WINDOW_MS, self.input.rate)
        stft = Stft(size, size // 4)
        # The share of each bin's width that lies in the band.
        hertz, width = stft.frequencies(self.input.rate), self.input.rate / size
        low, high = (self.band[0] or -np.inf), self.band[1]
        mask = np.clip(
            (np.minimum(high, hertz + width / 2) - np.maximum(low, hertz - width / 2)) / width, 0, 1
        )
        first, last = stft.frames_touching(start, stop, self.input.frames)
        spectra = stft.spectra(self._signal, first, last) * mask.astype(np.float32)
        return stft.samples(spectra, first, start, stop)

    def shares(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        low, high = self.band or (0, np.inf)
        inside = ((bands[1:] > low) & (bands[:-1] < high)).astype(np.float32)
        return weights[:, :, None] * np.outer(inside, np.ones(len(times) - 1, np.float32))
