"""A high-pass filter (low cut) that came after the damage: undoing it, and filtering the repair.

A first- or second-order high-pass filter is H = 1 / (1 + a/s + b/s²). Time is in seconds, and s
comes from the bilinear transform, as in digital filters. `low_cut_search` estimates a and b.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from workbench.core.arrays import Allocate, Complexes, Floats, Integers
from workbench.core.repair.patches import Filler, Patches, fill, patches_from
from workbench.core.repair.runs import STOP, merged_by_channel
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion

_SETTLING_SECONDS = 1.0  # of the inverse filter
_LOWEST_RESTORED_HZ = 4.0  # below this the inverse would raise little but noise
_TAIL = 9.0  # time constants, after which a repair's echo in the filter is 78 dB down


@dataclass(frozen=True)
class LowCut:
    a: float
    b: float

    @property
    def hertz(self) -> float:
        """Where it is 3 dB down."""
        half = self.a**2 / 2 - self.b
        return float(np.sqrt(half + np.hypot(half, self.b)) / (2 * np.pi))

    @property
    def tail_seconds(self) -> float:
        return min(2 * _TAIL / self.a, 0.25)

    def response(self, size: int, rate: int) -> Complexes:
        """H at the bins of a real FFT."""
        s = 2j * rate * np.tan(np.pi * np.arange(1, size // 2 + 1) / size)
        return np.r_[0, 1 / (1 + (self.a + self.b / s) / s)]


class BeforeLowCut(Signal):
    """What went into the low cut, less its slowest drift."""

    def __init__(self, signal: Signal, low_cut: LowCut) -> None:
        self._signal, self._low_cut = signal, low_cut
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames

    def _read(self, start: int, stop: int) -> Floats:
        margin = round(_SETTLING_SECONDS * self.rate)
        first = max(start - margin, 0)
        y = self._signal.read(first, min(stop + margin, self.frames)).T.astype(float, "C")
        weights = np.hanning(y.shape[1] + 2)[1:-1]  # an offset was added after the low cut
        once = _integral(y - np.average(y, 1, weights, keepdims=True), self.rate)
        x = y + self._low_cut.a * once + self._low_cut.b * _integral(once, self.rate)
        # The drift must go on smoothly past an end of the audio, or removing it would ring.
        before, after = margin - (start - first), margin - (first + x.shape[1] - stop)
        fitted = self.rate // 8
        x = np.hstack([_trend(x[:, ::-1], fitted, before)[:, ::-1], x, _trend(x, fitted, after)])
        size = scipy.fft.next_fast_len(x.shape[1], real=True)
        power = (scipy.fft.rfftfreq(size, 1 / self.rate) / _LOWEST_RESTORED_HZ) ** 4
        x = scipy.fft.irfft(scipy.fft.rfft(x, size) * (power / (1 + power)), size)
        return x[:, margin : margin + stop - start].T.astype(np.float32, "C")


def _trend(x: Floats, fitted: int, count: int) -> Floats:
    """The straight line through the last `fitted` samples of each row, for `count` more."""
    last = x[:, -fitted:]
    ramp = np.arange(last.shape[1] + count) - (last.shape[1] - 1) / 2
    own = ramp[: last.shape[1]]
    slopes = (last * own).sum(axis=1, keepdims=True) / ((own * own).sum() or 1)
    return last.mean(axis=1, keepdims=True) + slopes * ramp[last.shape[1] :]


def _integral(y: Floats, rate: int) -> Floats:
    """By trapezoids. Its unknown constant adds only drift."""
    return (np.cumsum(y, axis=1) - y / 2) / rate


class _WithFilteredChanges(Signal):
    """A signal plus what the low cut makes of changes to its input."""

    def __init__(self, signal: Signal, changes: Patches, low_cut: LowCut) -> None:
        self._signal, self._changes, self._low_cut = signal, changes, low_cut
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames

    def _read(self, start: int, stop: int) -> Floats:
        tail = round(self._low_cut.tail_seconds * self.rate)
        changes = np.zeros((tail + stop - start, self.channels))
        self._changes.apply(changes, start - tail)
        size = scipy.fft.next_fast_len(len(changes) + tail, real=True)
        gains = self._low_cut.response(size, self.rate)[:, None]
        filtered = scipy.fft.irfft(scipy.fft.rfft(changes, size, axis=0) * gains, size, axis=0)
        return self._signal.read(start, stop) + filtered[tail : len(changes)].astype(np.float32)


def fill_before_low_cut(
    signal: Signal,
    low_cut: LowCut,
    runs: Integers,
    filler: Filler,
    context_seconds: float,
    allocate: Allocate,
) -> Steps[Patches]:
    """Like `patches.fill`. The filter spread each run's error, so its tail is corrected too."""
    before = BeforeLowCut(signal, low_cut)

    def changes_of(samples: Floats, damage: Integers) -> Steps[Floats]:
        return (yield from filler(samples, damage)) - samples

    changes = yield from portion(fill(before, runs, changes_of, context_seconds, allocate), 0, 0.9)
    longer = changes.runs.copy()
    tail = round(low_cut.tail_seconds * signal.rate)
    longer[:, STOP] = np.minimum(longer[:, STOP] + tail, signal.frames)
    steps = patches_from(
        _WithFilteredChanges(signal, changes, low_cut), merged_by_channel(longer), allocate
    )
    return (yield from portion(steps, 0.9, 1))
