"""A low cut that came after the damage: finding it, undoing it, and applying it to the repair.

A first- or second-order high-pass filter is H = 1 / (1 + a/s + b/s²). Where its input is flat, on
a clipped top or in a dropout, its output y obeys y' + a y + b ∫y = 0, which gives a and b. Time
is in seconds, and s comes from the bilinear transform, as in digital filters.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft

from workbench.core.arrays import Booleans, Complexes, Floats, Integers
from workbench.core.repair.patches import Allocate, Filler, Patches, fill, sampled
from workbench.core.repair.runs import CHANNEL, STOP, merged_by_channel
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion

_WORKING_RATES = (16_000, 48_000)
_WINDOW_SECONDS = 0.12
_DAMPINGS = (np.inf, 2**0.5, 2.0)  # a / √b of first order, of Butterworth's and of two poles
_CANDIDATES = 2 * np.pi * np.geomspace(1, 400, 300)  # for a, 2% apart
_POOLED = 8  # windows whose votes are also counted apart from the rest
_CLEAREST_VOTE = 4.0  # deviations over the votes for cut-offs nearby
_SETTLING_SECONDS = 1.0  # of the inverse filter
_FORGOTTEN_HZ = 4.0  # below this the inverse would raise little but noise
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
        power = (scipy.fft.rfftfreq(size, 1 / self.rate) / _FORGOTTEN_HZ) ** 4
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


class _WithChanges(Signal):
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
    steps = sampled(_WithChanges(signal, changes, low_cut), merged_by_channel(longer), allocate)
    return (yield from portion(steps, 0.9, 1))


class _Terms:
    """The terms of y' + a y + b ∫y between neighbouring samples, as (places, samples)."""

    def __init__(self, signal: Signal, places: Integers, working_rate: int) -> None:
        """Around the middles of `places`, which are runs. Audio is averaged down to about the rate.

        A low rate lifts the slopes above the noise, and a high one resolves narrow tops.
        """
        self.stride = max(round(signal.rate / working_rate), 1)
        rate = signal.rate / self.stride
        count = round(_WINDOW_SECONDS * rate)
        starts = places[:, :CHANNEL].sum(axis=1) // 2 - count * self.stride // 2
        pieces = [
            signal.read(start, start + count * self.stride)[:, channel]
            for start, channel in zip(starts.tolist(), places[:, CHANNEL], strict=True)
        ]
        y = np.reshape(pieces, (-1, count, self.stride)) @ np.full(self.stride, 1 / self.stride)
        # A second-order low cut leaves no offset in the integral either, which gives its constant.
        weights = np.hanning(count) ** 2
        middle, sums = slice(count // 3, -count // 3), np.cumsum(y, axis=1)
        self.integral = (sums[:, middle][:, :-1] - (sums @ weights / weights.sum())[:, None]) / rate
        y = y[:, middle]
        self.slope, self.value = np.diff(y) * rate, (y[:, 1:] + y[:, :-1]) / 2
        self.starts = starts + middle.start * self.stride

    def fit(self, flat: Booleans) -> LowCut | None:
        """Least squares on the `flat` samples, leaving out those that do not fit."""
        terms, target = np.column_stack([self.value[flat], self.integral[flat]]), -self.slope[flat]
        kept = np.ones(len(target), bool)
        for _ in range(5):
            a, b = np.linalg.lstsq(terms[kept], target[kept])[0]
            if b < 0.01 * a * a:
                a, b = np.linalg.lstsq(terms[kept, :1], target[kept])[0][0], 0
            misfit = np.abs(terms @ (a, b) - target)
            kept = misfit <= 2.5 * np.median(misfit[kept])
        return LowCut(float(a), float(b)) if a > 0 and b < 1.3 * a * a else None

    def vote(self, damping: float) -> tuple[float, Booleans]:
        """How clearly one filter of this damping wins, and the samples that voted for it."""
        value = self.value
        with np.errstate(all="ignore"):
            root = np.sqrt(1 - 4 * self.slope * self.integral / (damping * value) ** 2)
            a = -2 * self.slope / (value * (1 + root))
            rows, columns = np.nonzero(np.abs(np.diff(a)) < 0.08 * a[:, 1:])
        bins = _CANDIDATES.searchsorted(a[rows, columns])
        votes = np.zeros((len(value) // _POOLED + 2, len(_CANDIDATES) + 1))
        np.add.at(votes, (rows // _POOLED, bins), 1)
        votes[-1] = votes.sum(axis=0)
        sums = np.cumsum(np.pad(votes[:, 1:-1], ((0, 0), (12, 11)), "reflect"), axis=1)
        spike = sums[:, 13:-10] - sums[:, 10:-13]  # three bins, against the twenty around them
        usual = (sums[:, 23:] - sums[:, :-23] - spike) * 3 / 20
        clearness = (spike - usual) / np.sqrt(usual + 3 + (0.2 * usual) ** 2)
        pool, chosen = np.unravel_index(clearness.argmax(), clearness.shape)
        own = (np.abs(bins - chosen - 1) <= 2) & (
            (rows // _POOLED == pool) | (pool == len(votes) - 1)
        )
        voters = np.zeros(value.shape, bool)
        voters[rows[own], columns[own]] = voters[rows[own], columns[own] + 1] = True
        return float(clearness.max()), voters


def likely_low_cuts(signal: Signal, places: Integers) -> Iterator[tuple[LowCut, Integers]]:
    """Low cuts under which many samples around `places` were flat, each with its best place.

    Each sample votes for the cut-off that would explain its slope. Those of natural sound scatter,
    and those of tilted flat tops agree.
    """
    for rate in sorted({min(rate, signal.rate) for rate in _WORKING_RATES}):
        terms = _Terms(signal, places, rate)
        clearness, voters = max(map(terms.vote, _DAMPINGS), key=lambda vote: vote[0])
        if clearness > _CLEAREST_VOTE and (low_cut := terms.fit(voters)):
            yield low_cut, places[voters.sum(axis=1).argmax()]


def low_cut_in(signal: Signal, holes: Integers) -> LowCut | None:
    """The low cut whose decay fills `holes`, if one does."""
    terms = _Terms(signal, holes, _WORKING_RATES[0])
    frames = terms.starts[:, None] + terms.stride * np.arange(terms.slope.shape[1])
    margin = np.minimum((holes[:, 1:2] - holes[:, :1]) // 4, signal.rate // 1000)
    inside = (frames >= holes[:, :1] + margin) & (frames < holes[:, 1:2] - margin)
    low_cut = terms.fit(inside) if inside.sum() > 8 else None
    if low_cut is None:
        return None
    misfit = terms.slope + low_cut.a * terms.value + low_cut.b * terms.integral
    explained = np.abs(misfit[inside]).mean() < 0.5 * np.abs(terms.slope[inside]).mean()
    return low_cut if explained else None
