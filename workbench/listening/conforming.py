"""Converting signals to a common rate and number of channels, and scaling or subtracting them."""

from collections.abc import Sequence

import numpy as np

from workbench.audio.cache import CachedSignal
from workbench.audio.layouts import stereo_matrix
from workbench.audio.resampling import resampled
from workbench.core.arrays import Floats
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream, spans

_PIECE = 1 << 18


class Scaled(Signal):
    def __init__(self, signal: Signal, gain: float) -> None:
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames
        self._signal, self._gain, self.layout = signal, np.float32(gain), signal.layout

    def _read(self, start: int, stop: int) -> Floats:
        return self._gain * self._signal.read(start, stop)


class DifferenceSignal(Signal):
    def __init__(self, signal: Signal, reference: Signal) -> None:
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames
        self._signal, self._reference, self.layout = signal, reference, signal.layout

    def _read(self, start: int, stop: int) -> Floats:
        return self._signal.read(start, stop) - self._reference.read(start, stop)


def conformed(
    signals: Sequence[Signal], first: int, last: int, rate: int, channels: int
) -> Steps[list[Signal]]:
    """Copy seconds `first` to `last` of each signal to the disk cache, at `rate` with `channels`.

    The ends are whole seconds because those fall on a sample at every rate.
    """
    parts = [Excerpt(s, first * s.rate, min(last * s.rate, s.frames)) for s in signals]
    copies = [CachedSignal(part.rate, channels, part.frames) for part in parts]

    def read(piece: tuple[int, tuple[int, int]]) -> Floats:
        part = parts[piece[0]]
        samples = part.read(*piece[1])
        same = part.channels == channels
        return samples if same else samples @ stereo_matrix(part.channels, part.layout)

    pieces = [(i, span) for i, part in enumerate(parts) for span in spans(0, part.frames, _PIECE)]
    for done, (index, _), samples in parallel_stream(read, pieces):
        copies[index].append(samples)
        yield 0.9 * done
    converted = []
    for copy in copies:
        copy.complete()
        converted.append((yield from portion(resampled(copy, rate), 0.9, 0.9)))
    return converted
