"""Finding clipping: the passages that are clipped, and then their samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair import clip_levels
from workbench.core.repair.clip_levels import Passage
from workbench.core.repair.clip_search import Search
from workbench.core.repair.clip_spikes import spike_level
from workbench.core.repair.flat_tops import SIGNS, TOP, cell_size
from workbench.core.repair.patches import Patches
from workbench.core.repair.runs import (
    START,
    STOP,
    in_order,
    merged,
    merged_by_channel,
    on_channel,
    samples_of,
    spans_of,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

HOPELESS = 0.96  # from this `severity` on, the audio is as good as a square wave
BINS = 402
_SAMPLES_AT_ONCE = 1 << 19
# The histogram reads about this many loud, clipped and evenly spread cells each.
_COUNTED_CELLS = 768
_NEAR_THE_TOP = 0.97
_STRAIGHT = 0.1  # the most by which the slopes along a ramp differ


@dataclass(frozen=True, eq=False)
class Survey:
    """What the search for clipping found. A cell is a short stretch of `cell_size` samples."""

    tops: Floats  # (channels, 2, cells): minus the lowest, and the highest sample of each cell
    clipped: list[Passage]
    waveforms: list[Passage]  # passages whose flat tops belong to the waveform, as in a square wave

    @property
    def peak(self) -> float:
        return float(self.tops.max()) or 1.0


def survey(signal: Signal) -> Steps[Survey]:
    search = Search(signal)
    yield from search.steps()
    return Survey(search.cells[..., TOP].copy(), search.clipped, search.waveforms)


def histogram(signal: Signal, surveyed: Survey) -> Steps[Integers]:
    """Counts of sample values (channels, BINS), from -peak to peak.

    Of long audio, mostly the loud and the clipped parts are counted.
    """
    size, most = cell_size(signal.rate), max(_COUNTED_CELLS // signal.channels, 64)
    counts = np.zeros((signal.channels, BINS), np.int64)
    for channel, tops in enumerate(surveyed.tops):
        count = tops.shape[1]
        highest = np.argpartition(tops, -min(most, count))[:, -most:]
        clipped = [p.cells for p in surveyed.clipped if p.channel == channel]
        spread = [np.arange(count), np.concatenate([np.zeros(0, int), *clipped])]
        cells = np.unique(np.r_[highest.ravel(), *(c[:: len(c) // most + 1] for c in spread)])
        pieces = (merged(cells[:, None] + (0, 1)) * size).clip(0, signal.frames)
        x = np.concatenate([signal.read(*piece)[:, channel] for piece in pieces.tolist()])
        bins = ((x / np.float32(surveyed.peak) + 1) * (BINS / 2)).astype(np.int32)
        counts[channel] = np.bincount(bins.clip(0, BINS - 1), minlength=BINS)
        yield (channel + 1) / signal.channels
    return counts


def at_level(
    signal: Signal, surveyed: Survey, counts: Integers, channel: int, value: float
) -> Passage:
    """A whole channel as one passage that is clipped at `value`. `counts` is the `histogram`."""
    side, level = int(value > 0), float(np.float32(abs(value)))
    # A sample far beyond most of the clipped ones is a click, so it lies above the ceiling.
    edges = np.linspace(-surveyed.peak, surveyed.peak, BINS + 1)[1:]
    beyond = np.cumsum(counts[channel, :: SIGNS[side]] * (edges >= level))
    usual = max(edges[beyond.searchsorted(beyond[-1] / 2)], level)
    cells = np.flatnonzero(surveyed.tops[channel, side] >= level)
    whole = np.array([[0, signal.frames]])
    ceiling = 1.02 * usual + 4 * (usual - level)
    return clip_levels.steady(channel, side, whole, level, ceiling, cells)


def clipped_runs(
    signal: Signal, passages: Sequence[Passage], tops: Floats | None = None
) -> Steps[tuple[Integers, Patches]]:
    """The runs of clipped samples, and patches that lower any clicks on them to the clip level.

    Without the patches, a peak would be rebuilt to the height of its click. If the signal's `tops`
    are given, only cells that reach a clip level are read.
    """
    size = cell_size(signal.rate)
    tables: dict[tuple[int, int], list[Floats]] = {}
    for passage in passages:
        tables.setdefault((passage.channel, passage.side), []).append(passage.segments)
    segments = {key: np.concatenate(own) for key, own in tables.items()}
    reaching = np.zeros(-(-signal.frames // size), bool)
    for key, table in segments.items():
        for start, stop, *feet, _, _ in table.tolist():
            cells = slice(int(start) // size, int(stop) // size + 1)
            reaching[cells] |= tops is None or tops[key][cells] >= np.float32(min(feet))

    def search(piece: tuple[int, int]) -> tuple[Integers, Integers, Floats]:
        first = max(piece[0] - size, 0)
        samples = signal.read(first, min(piece[1] + size, signal.frames))
        runs, clicks, levels = [], [], []
        for (channel, side), table in segments.items():
            x = SIGNS[side] * samples[:, channel]
            found, ceilings = clip_levels.marked(x, first, table)
            found = found.clip(*piece)
            runs.append(on_channel(found[found[:, STOP] > found[:, START]], channel))
            strays = np.flatnonzero(x > ceilings)
            strays = strays[(piece[0] <= first + strays) & (first + strays < piece[1])]
            clicks.append(on_channel(strays[:, None] + (0, 1), channel, first))
            levels.append(SIGNS[side] * ceilings[strays])
        return np.concatenate(runs), np.concatenate(clicks), np.concatenate(levels)

    most = max(_SAMPLES_AT_ONCE // (signal.channels * size), 128) * size
    stretches = merged(spans_of(reaching) * size, signal.rate).tolist()
    parts = [(in_order([]), in_order([]), np.zeros(0, np.float32))]
    pieces = [piece for start, stop in stretches for piece in spans(start, stop, most)]
    for done, _, part in parallel_stream(search, pieces):
        parts.append(part)
        yield done
    runs, clicks, levels = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.argsort(clicks[:, START], kind="stable")
    return merged_by_channel(runs), Patches(clicks[order], levels[order])


def topmost_runs(signal: Signal, start: int, stop: int) -> Integers:
    """The flattened tops in a span that is known to be clipped, whatever the levels elsewhere."""
    tables = []
    for channel, series in enumerate(signal.read(start, stop).T):
        for x in (series.mean() - series, series - series.mean()):
            level = min(spike_level(x), _NEAR_THE_TOP * x.max())
            flat = spans_of(x >= level) if level > 0 else np.zeros((0, 2), int)
            tables.append(on_channel(flat, channel, start))
    return in_order(tables)


def offset(samples: Floats, rate: int) -> Floats:
    """The DC offset of `samples` (frames, channels), about which they are rebuilt.

    It is one value for each channel, unless takes with different offsets were joined.
    """
    series, size = np.ascontiguousarray(samples.T), min(rate // 10, len(samples))
    means = series[:, : len(samples) // size * size].reshape(len(series), -1, size).mean(axis=2)
    means = np.median(sliding_window_view(np.pad(means, ((0, 0), (2, 2)), "edge"), 5, 1), axis=2)
    if (np.ptp(means, axis=1) <= 0.5 * series.std(axis=1)).all():
        return series.mean(axis=1)
    return means.T[np.minimum(np.arange(len(samples)) // size, means.shape[1] - 1)]


def severity(runs: Integers, rate: int) -> float:
    """The share of samples that are clipped in the 50 ms around a clipped one, on average."""
    cell = max(rate // 20, 1)
    frames, channels = samples_of(runs)
    counts = np.bincount(frames // cell * (channels.max() + 1) + channels).astype(float)
    return float(counts @ counts / counts.sum()) / cell


@kernel
def follow_ramps(filled: Floats, samples: Floats, runs: Integers) -> None:
    """Keep each rebuilt peak under any straight ramp that leads into it, as in a sawtooth.

    The sparse models cannot draw such a wave's jump, and would ring far above it.
    """
    for start, stop, channel in runs:
        x, y, step = samples[:, channel], filled[:, channel], (stop - start) // 4
        if step < 4 or start < 4 * step + 1 or stop + 4 * step >= len(x):
            continue
        for edge, inwards in ((start - 1, 1), (stop, -1)):
            rise, straight = (x[edge] - x[edge - inwards * 4 * step]) / 4, True
            for k in range(4):
                own = x[edge - inwards * k * step] - x[edge - inwards * (k + 1) * step]
                straight &= abs(own - rise) < _STRAIGHT * abs(rise)
            for n in range(start, stop if straight else start):
                room = 1.1 * rise * abs(n - edge) / step
                if (y[n] - x[n]) / room > 1:
                    y[n] = x[n] + room
