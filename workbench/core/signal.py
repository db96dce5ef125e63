"""Audio that is read in spans, so that one path serves short and long recordings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CHANNELS


class AudioFormat(NamedTuple):
    rate: int
    channels: int
    frames: int
    layout: tuple[str, ...] = ()


class Signal(ABC):
    """Float32 samples `(frames, channels)`, silent before its start and after its end."""

    rate: int
    channels: int
    frames: int
    layout: tuple[str, ...] = ()  # each channel's speaker, such as "FL", if that is known

    @abstractmethod
    def _read(self, start: int, stop: int) -> Floats:
        """The samples of a non-empty span that lies within the signal."""

    def read(self, start: int, stop: int) -> Floats:
        """The samples of any span. Any thread may call this, but must not write to the array."""
        first, last = max(start, 0), min(stop, self.frames)
        if start == first < last == stop:
            return self._read(start, stop)
        samples = np.zeros((stop - start, self.channels), np.float32)
        if first < last:
            samples[first - start : last - start] = self._read(first, last)
        return samples

    def is_ready(self, stop: int) -> bool:
        """Whether the samples before `stop` are final. They are not while a file is decoding."""
        return True

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


class ArraySignal(Signal):
    """Samples held in memory: `(frames, channels)`, or `(frames,)` for mono."""

    def __init__(self, samples: Floats, rate: int) -> None:
        if samples.ndim == 1:
            samples = samples[:, None]
        if samples.ndim != 2 or not 1 <= samples.shape[1] <= MAX_CHANNELS:
            raise WorkbenchError(
                f"Audio must be (frames, channels) with at most {MAX_CHANNELS} channels, "
                f"not {samples.shape}. Transpose it if the channels come first."
            )
        self._samples = samples.astype(np.float32, copy=False)
        self.rate = rate
        self.frames, self.channels = samples.shape

    def _read(self, start: int, stop: int) -> Floats:
        return self._samples[start:stop]


class Excerpt(Signal):
    """The span of another signal from `start` to `stop`."""

    def __init__(self, whole: Signal, start: int, stop: int) -> None:
        self.whole, self.start, self.layout = whole, start, whole.layout
        self.rate, self.channels, self.frames = whole.rate, whole.channels, stop - start

    def _read(self, start: int, stop: int) -> Floats:
        return self.whole.read(self.start + start, self.start + stop)


class PickedChannels(Signal):
    """Some channels of another signal, by their indices."""

    def __init__(self, whole: Signal, indices: Sequence[int]) -> None:
        self._whole, self._indices = whole, list(indices)
        self.rate, self.channels, self.frames = whole.rate, len(indices), whole.frames

    def _read(self, start: int, stop: int) -> Floats:
        return self._whole.read(start, stop).take(self._indices, axis=1)
