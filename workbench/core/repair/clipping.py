"""Finding clipping: a spike at an end of a channel's histogram, at whatever level.

Levels are `(channels, 2)`: the lower, then the upper, and infinite where nothing is clipped.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array, Floats, Integers
from workbench.core.repair.runs import (
    in_order,
    lengths,
    merged,
    on_channel,
    samples_of,
    spans_of,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream, spans

SIGNS = (-1, 1)
HOPELESS = 0.96  # the `severity` of a square wave, or as good as one
BINS = 402
_SIDE = 64
_BLOCK = _SIDE * _SIDE  # frames whose extremes are noted
_SAMPLES_AT_ONCE = 1 << 19
_STUDIED_BLOCKS = 384  # of each kind, over all channels
_NEAR_THE_TOP = 0.97
_FAINTEST_SPIKE = 1.5


@dataclass(frozen=True, eq=False)
class Survey:
    extremes: Floats  # (blocks, channels, 2), the lowest and highest sample of each block
    levels: Floats
    counts: Integers  # (channels, BINS) from -peak to peak; of long audio, mostly its loud parts
    peak: float

    def ceilings(self, levels: Floats) -> Floats:
        """For each level, the value beyond which a sample is a click rather than a clipped one.

        It leaves room for the spread of a level that is smeared, or set lower than the true one.
        """
        ceilings = levels.copy()
        edges = np.linspace(-self.peak, self.peak, BINS + 1)[1:]
        for channel, side in np.argwhere(np.isfinite(levels)).tolist():
            sign = SIGNS[side]
            level = sign * levels[channel, side]
            beyond = np.cumsum(self.counts[channel, ::sign] * (edges >= level))
            usual = max(edges[beyond.searchsorted(beyond[-1] / 2)], level)
            ceilings[channel, side] = sign * (1.02 * usual + 4 * (usual - level))
        return ceilings


class Capped(Signal):
    """A signal held within its ceilings, so that no peak is rebuilt to the height of a click."""

    def __init__(self, signal: Signal, ceilings: Floats) -> None:
        self._signal, self._ceilings = signal, ceilings
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames

    def _read(self, start: int, stop: int) -> Floats:
        return self._signal.read(start, stop).clip(*self._ceilings.T)


def survey(signal: Signal) -> Steps[Survey]:
    """Read the signal once, then study a bounded part of it."""
    extremes = yield from portion(_extremes(signal), 0, 0.9)
    peak = float(np.abs(extremes).max()) or 1.0
    levels = np.empty((signal.channels, 2), np.float32)
    counts = np.empty((signal.channels, BINS), np.int64)
    for channel in range(signal.channels):
        most = max(_STUDIED_BLOCKS // signal.channels, 32)
        lowest, highest = np.argsort(extremes[:, channel] * SIGNS, axis=0, kind="stable")[-most:].T
        spread = np.linspace(0, len(extremes) - 1, most).astype(int)
        blocks = np.unique(np.r_[lowest, highest, spread]) * _BLOCK
        x = np.concatenate(
            [signal.read(at, min(at + _BLOCK, signal.frames))[:, channel] for at in blocks]
        )
        yield 0.9 + 0.1 * channel / signal.channels
        ordered = np.sort(x)
        edges = np.linspace(-peak, peak, BINS + 1, dtype=np.float32)[1:-1]
        counts[channel] = np.diff(np.r_[0, ordered.searchsorted(edges), len(x)])
        for side, sign in enumerate(SIGNS):
            levels[channel, side] = sign * _level(sign * x, sign * ordered[::sign])
            yield 0.9 + 0.1 * (channel + side / 2) / signal.channels
    return Survey(extremes, levels, counts, peak)


def clipped_runs(signal: Signal, surveyed: Survey, levels: Floats) -> Steps[Integers]:
    """The samples at or beyond the levels, less clicks. Only blocks that have some are read."""
    ceilings = surveyed.ceilings(levels)
    reaching = np.count_nonzero(surveyed.extremes * SIGNS >= levels * SIGNS, axis=(1, 2)) > 0
    most = max(_SAMPLES_AT_ONCE // (signal.channels * _BLOCK), 1) * _BLOCK
    pieces = [p for a, b in (spans_of(reaching) * _BLOCK).tolist() for p in spans(a, b, most)]
    found: dict[tuple[int, int], list[Integers]] = {}
    for done, (start, _), samples in parallel_stream(lambda piece: signal.read(*piece), pieces):
        for channel, side in np.argwhere(np.isfinite(levels)).tolist():
            x = SIGNS[side] * samples[:, channel]
            tops = spans_of(x >= SIGNS[side] * levels[channel, side])
            strays = np.flatnonzero(x > SIGNS[side] * ceilings[channel, side]).searchsorted(tops)
            clipped = 2 * lengths(strays) < lengths(tops)
            found.setdefault((channel, side), []).append(tops[clipped] + start)
        yield done
    return in_order([on_channel(merged(np.vstack(own)), key[0]) for key, own in found.items()])


def topmost_runs(signal: Signal, start: int, stop: int) -> Integers:
    """The flattened tops in a span that is known to be clipped, whatever the levels elsewhere."""
    tables = []
    for channel, series in enumerate(signal.read(start, stop).T):
        for x in (-series, series):
            level = min(_level(x, np.sort(x)), _NEAR_THE_TOP * x.max())
            flat = spans_of(x >= level) if level > 0 else np.zeros((0, 2), int)
            tables.append(on_channel(flat, channel, start))
    return in_order(tables)


def severity(runs: Integers, rate: int) -> float:
    """The share of samples that are clipped in the 50 ms around a clipped one, on average."""
    cell = max(rate // 20, 1)
    frames, channels = samples_of(runs)
    counts = np.bincount(frames // cell * (channels.max() + 1) + channels).astype(float)
    return float(counts @ counts / counts.sum()) / cell


def _extremes(signal: Signal) -> Steps[Floats]:
    def of_piece(piece: tuple[int, int]) -> Floats:
        # In two stages, so that numpy works along rows however few the channels are.
        rows = signal.read(*piece).reshape(-1, _SIDE, _SIDE * signal.channels)
        shape = len(rows), _SIDE, signal.channels
        ends = [end(end(rows, axis=1).reshape(shape), axis=1) for end in (np.min, np.max)]
        return np.stack(ends, axis=2)

    length = max(_SAMPLES_AT_ONCE // (signal.channels * _BLOCK), 1) * _BLOCK
    pieces = spans(0, -(-signal.frames // _BLOCK) * _BLOCK, length)
    extremes = []
    for done, _, part in parallel_stream(of_piece, pieces):
        extremes.append(part)
        yield done
    return np.concatenate(extremes)


def _level(x: Floats, ordered: Floats) -> float:
    """The level at which the tops of `x` are cut off. `ordered` is `x` sorted."""
    positive = ordered[ordered.searchsorted(np.float32(0), "right") :]
    if len(positive) < 3:
        return np.inf
    top = float(positive[-1 - len(positive) // 2000])
    gaps = np.diff(positive[positive.searchsorted(np.float32(top / 2), "right") :])
    grain = float(gaps[gaps > 0].min(initial=np.inf))  # the step of quantisation, near the top
    exact, smeared = _exact_level(x, positive, grain), _smeared_level(x, positive, top, grain)
    held, near = len(positive) - positive.searchsorted(np.array([exact, smeared], np.float32))
    return smeared if near > 1.05 * held + 10 else exact


def _exact_level(x: Floats, positive: Floats, grain: float) -> float:
    """A value that is held, and that little but clicks exceeds."""
    held = np.unique(x[1:][(x[1:] == x[:-1]) & (x[1:] > 0)])
    below, through = (positive.searchsorted(held, side) for side in ("left", "right"))
    counts = np.where(len(positive) - through <= (through - below) / 2, through - below, 0)
    if not counts.any():
        return np.inf
    level, count, first = (each[counts.argmax()] for each in (held, counts, below))
    if first == 0:  # a square wave, or else dither on silence
        return float(level) if np.mean(np.abs(x) == level) > 0.9 else np.inf
    lower_counts = np.unique(positive[max(first - 2 * count - 64, 0) : first], return_counts=True)[
        1
    ]
    usual = lower_counts[-8:].mean()
    flats = spans_of(x == level)
    widths = flats[:, 1] - flats[:, 0]
    if count >= 8 * usual and len(lower_counts) >= 8 and (widths > 1).sum() > 1:
        return float(level)
    # A round top that quantisation has flattened is entered by a step or two, not at a corner.
    entries = level - x[flats[widths > 2, 0] - 1]
    cornered = len(entries) and np.median(entries) > 5 * grain and count >= 2.5 * usual
    return float(level) if cornered else np.inf


def _smeared_level(x: Floats, positive: Floats, top: float, grain: float) -> float:
    """The foot of a spike that dither or lossy coding has widened.

    Any steady tone also lingers near its peak. But its histogram is at most 2.4 times as high
    there as just below, and goes on falling further down, where that of clipped music rises.
    """
    best, level, counts = _FAINTEST_SPIKE, np.inf, np.zeros(2)
    for width in top * 2.0 ** np.arange(-14, -2.9, 0.5):
        if width < 3 * grain:
            continue
        # Windows are tried around the highest samples, however few or many of those are clipped.
        ranks = np.unique(np.geomspace(10, len(positive), 200).astype(int).clip(1, len(positive)))
        centres = positive[-ranks]
        edges = centres + width * np.array([-3.5, -1.5, -0.5, 0.5])[:, None]
        under = positive.searchsorted(edges.astype(np.float32))
        further, inner, spike = np.diff(under, axis=0)
        ratios = _prominence(spike, inner)
        plausible = (edges[0] > 0) & (len(positive) - under[3] <= spike / 3)
        plausible &= (ratios > 6) | ((further >= 1.8 * inner) & (width > top / 256))
        ratios *= plausible
        if ratios.max() > best:
            k = ratios.argmax()
            best, level, counts = ratios[k], edges[2, k], np.array([spike[k], inner[k]])
    flats = spans_of(x >= level)
    widths = flats[:, 1] - flats[:, 0]
    if not 0 < widths.sum() < 0.42 * len(x):  # the ripples on a square wave are no smeared level
        return np.inf
    # In a loop the same few peaks recur, and their repeats are no evidence.
    neighbours = x.take(flats[:, [0, 0, 1]] + np.array([-2, -1, 0]), mode="clip")
    fresh = len(np.unique(neighbours @ np.array([1, np.e, np.pi]))) / len(flats)
    if _prominence(*(fresh * counts)) < _FAINTEST_SPIKE:
        return np.inf
    narrow, wide = np.percentile(widths, (20, 95))
    if wide > 1.2 * narrow + 1:
        return float(level)
    # Tops that are all alike are a steady tone's, whose histogram is a comb: look for corners.
    outside, inside = x[flats[:, 0] - 1], x[flats[:, 0]]
    sharpness = (inside - outside) * widths / (max(top, level) - outside + grain)
    return float(level) if np.median(sharpness) > 10 else np.inf


def _prominence(spike: Array, inner: Array) -> Floats:
    """One count against another, less what chance could do."""
    return spike / (inner + 3 * np.sqrt(inner) + 10)
