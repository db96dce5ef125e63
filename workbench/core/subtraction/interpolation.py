"""Reading audio between its samples, with a Kaiser-windowed sinc."""

from functools import lru_cache

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel
from workbench.core.signal import Signal

_HALF_WIDTH = 16  # in samples of the lower rate: the response is flat up to 0.43 of that rate
_PHASES = 2048  # the nearest one errs by less than -60 dB


def samples_at(signal: Signal, positions: Floats, step: float = 1.0) -> Floats:
    """`(positions, channels)` at rising fractional indices, which are about `step` apart."""
    table = _table(round(max(step, 1.0), 2))
    half = table.shape[1] // 2
    first = int(np.floor(positions[0])) - half + 1
    samples = np.array(signal.read(first, int(positions[-1]) + half + 2).T, order="C")
    out = np.empty((len(positions), signal.channels), np.float32)
    _interpolate(samples, positions - (first + half - 1), table, out)
    return out


class Retimed(Signal):
    """Another signal on a new clock: sample n is its sample `offset + n * step`."""

    def __init__(self, whole: Signal, rate: int, frames: int, offset: float, step: float) -> None:
        self.whole, self.offset, self.step = whole, offset, step
        self.rate, self.channels, self.frames = rate, whole.channels, frames

    def _read(self, start: int, stop: int) -> Floats:
        if self.step == 1 and self.offset == round(self.offset):
            return self.whole.read(start + round(self.offset), stop + round(self.offset))
        return samples_at(self.whole, self.offset + np.arange(start, stop) * self.step, self.step)


@lru_cache(8)
def _table(step: float) -> Floats:
    half = int(np.ceil(_HALF_WIDTH * step))
    distances = np.arange(1 - half, half + 1) - np.arange(_PHASES + 1)[:, None] / _PHASES
    window = np.interp(distances, np.linspace(-half, half, 1025), np.kaiser(1025, 7))
    return (np.sinc(distances / step) * window / step).astype(np.float32)


@kernel
def _interpolate(samples: Floats, positions: Floats, table: Floats, out: Floats) -> None:
    for channel in range(len(samples)):
        for n in range(len(positions)):
            first = np.uint64(positions[n])
            phase = np.uint64((positions[n] - first) * _PHASES + 0.5)
            total = np.float32(0)
            for tap in range(table.shape[1]):
                total += table[phase, tap] * samples[channel, first + np.uint64(tap)]
            out[n, channel] = total
