"""Finding clipping: the passages that are clipped, and then their samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.repair import clip_levels
from workbench.core.repair.clip_levels import ClippedPassage
from workbench.core.repair.clip_search import ClipSearch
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
    spans_of,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

BINS = 402
_SAMPLES_AT_ONCE = 1 << 19
# The histogram reads about this many loud, clipped and evenly spread cells each.
_COUNTED_CELLS = 768
_NEAR_THE_TOP = 0.97


@dataclass(frozen=True, eq=False)
class Survey:
    """What the search for clipping found. A cell is a short stretch of `cell_size` samples."""

    tops: Floats  # (channels, 2, cells): minus the lowest, and the highest sample of each cell
    clipped: list[ClippedPassage]
    # Passages whose flat tops belong to the waveform, as in a square wave.
    waveforms: list[ClippedPassage]

    @property
    def peak(self) -> float:
        return float(self.tops.max()) or 1.0


def survey(signal: Signal) -> Steps[Survey]:
    search = ClipSearch(signal)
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


def passage_at_level(
    signal: Signal, surveyed: Survey, counts: Integers, channel: int, value: float
) -> ClippedPassage:
    """A whole channel as one passage that is clipped at `value`. `counts` is the `histogram`."""
    side, level = int(value > 0), float(np.float32(abs(value)))
    # A sample far beyond most of the clipped ones is a click, so it lies above the ceiling.
    edges = np.linspace(-surveyed.peak, surveyed.peak, BINS + 1)[1:]
    beyond = np.cumsum(counts[channel, :: SIGNS[side]] * (edges >= level))
    usual = max(edges[beyond.searchsorted(beyond[-1] / 2)], level)
    cells = np.flatnonzero(surveyed.tops[channel, side] >= level)
    whole = np.array([[0, signal.frames]])
    ceiling = 1.02 * usual + 4 * (usual - level)
    return clip_levels.steady_passage(channel, side, whole, level, ceiling, cells)


def clipped_runs(
    signal: Signal, passages: Sequence[ClippedPassage], tops: Floats | None = None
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
        for start, stop, *thresholds, _, _ in table.tolist():
            cells = slice(int(start) // size, int(stop) // size + 1)
            reaching[cells] |= tops is None or tops[key][cells] >= np.float32(min(thresholds))

    def search(piece: tuple[int, int]) -> tuple[Integers, Integers, Floats]:
        first = max(piece[0] - size, 0)
        samples = signal.read(first, min(piece[1] + size, signal.frames))
        runs, clicks, levels = [], [], []
        for (channel, side), table in segments.items():
            x = SIGNS[side] * samples[:, channel]
            found, ceilings = clip_levels.clipped_spans(x, first, table)
            found = found.clip(*piece)
            runs.append(on_channel(found[found[:, STOP] > found[:, START]], channel))
            outliers = np.flatnonzero(x > ceilings)
            outliers = outliers[(piece[0] <= first + outliers) & (first + outliers < piece[1])]
            clicks.append(on_channel(outliers[:, None] + (0, 1), channel, first))
            levels.append(SIGNS[side] * ceilings[outliers])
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
