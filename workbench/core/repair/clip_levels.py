"""Clip levels along time: linking flat tops into passages, and finding the clipped samples.

Equal flat tops form a group, and groups whose level drifts slowly, as under a fade, form a chain. A
chain with enough evidence is a passage. Its level is a table of segments in time. Within a segment,
a threshold runs straight from THRESHOLD to LAST_THRESHOLD. A peak is clipped if it passes the
threshold by no more than HEIGHT, and its clipped samples are those within TOLERANCE of its top.

Values are multiplied by the side's sign, so that the lower side is positive too.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import exact_kernel
from workbench.core.repair.flat_tops import EVIDENCE, LEVEL, OFFSET, SPREAD, TOP
from workbench.core.repair.low_cuts import LowCut
from workbench.core.repair.runs import merged, spans_of, touching, without

THRESHOLD, LAST_THRESHOLD, HEIGHT, TOLERANCE = range(2, 6)  # columns, after the start and the stop

# Tuned on the tuning cases of tests/benchmarks/repair_cases.py.
_ENOUGH_EVIDENCE = 12  # for a passage; a peak of natural sound rarely reaches 4
_INTERPOLATED_CELLS = 16  # the longest gap across which a changing level is interpolated
_LINKED_CELLS = 150  # the longest gap within a passage whose level changes
_FASTEST_CHANGE = 0.2  # of the range, from cell to cell
_WEAK_EVIDENCE, _WEAK_CHANGE = 6, 0.012  # a weaker top must lie this close to its neighbour
_FEW_EQUAL = 6  # flat tops; a smaller group at the end of a drift is taken to go on drifting
_LEAST_TOLERANCE = 5e-4  # of the range, for a top whose level drifts
_SLACK = 0.02  # of the range: how far a changing level may stray from a straight line


@dataclass(frozen=True, eq=False)
class ClippedPassage:
    """A stretch of one side of one channel that is clipped at a steady or a drifting level."""

    channel: int
    side: int
    segments: Floats  # float64 (segments, 6)
    cells: Integers  # the cells in which clipping was seen
    levels: Floats  # the level in each of those
    smeared: bool = False  # whether dither or lossy coding has spread the level
    low_cut: LowCut | None = None  # a later high-pass filter; the levels are those before it


def steady_passage(
    channel: int, side: int, spans: Integers, threshold: float, ceiling: float, cells: Integers
) -> ClippedPassage:
    """A passage that is clipped between `threshold` and `ceiling` in these spans of frames."""
    band = np.tile([threshold, threshold, ceiling - threshold, np.inf], (len(spans), 1))
    return ClippedPassage(
        channel, side, np.column_stack([spans, band]), cells, np.full(len(cells), threshold)
    )


def link_passages(
    cells: Floats, channel: int, side: int, size: int, low_cut: LowCut | None = None
) -> list[ClippedPassage]:
    """The passages of one channel and side, from the flat tops that `flat_tops.scan` found.

    `size` is a cell's length in samples. Where a `low_cut` was undone for the scan, even a steady
    level drifts a little.
    """
    own = cells[channel, side]
    tops, where = own[:, TOP], np.flatnonzero(own[:, EVIDENCE])
    if not len(where):
        return []
    level, spread, evidence = own[where][:, [LEVEL, SPREAD, EVIDENCE]].T.astype(float, "C")
    extent = cells[channel, :, where, TOP].sum(axis=1)
    groups, chains = _link(tops.copy(), where, level, spread, extent, evidence)
    # A jump to or from a steady level starts a new chain, as where two takes were joined.
    steady_tops = np.bincount(groups)[groups] >= _FEW_EQUAL
    jumps = (np.abs(np.diff(level)) > 0.05 * extent[1:]) & (steady_tops[1:] | steady_tops[:-1])
    chains = chains + np.r_[0, np.cumsum(jumps & (np.diff(groups) > 0))]
    # Flat tops that agree exactly count as extra evidence.
    repeats = np.r_[False, (np.diff(groups) == 0) & (spread[1:] < extent[1:] / 4096)]
    kept = np.bincount(chains, evidence + 4 * repeats)[chains] >= _ENOUGH_EVIDENCE
    if not kept.any():
        return []
    where, level, spread, extent, groups, chains = (
        each[kept] for each in (where, level, spread, extent, groups, chains)
    )
    frames = where * size + own[where, OFFSET].astype(int)
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    lasts = np.r_[firsts[1:], len(groups)] - 1
    tolerances = 2.5 * np.maximum.reduceat(spread, firsts)
    # Where the level is held exactly, a sample just below it is not clipped.
    exact = 2 * np.add.reduceat(spread == 0, firsts) > lasts - firsts
    exact &= np.minimum.reduceat(level, firsts) == np.maximum.reduceat(level, firsts)
    tolerances[exact] = 0
    thresholds = np.minimum.reduceat(level, firsts) - tolerances
    ceilings = np.maximum.reduceat(level, firsts) + tolerances
    # A steady level holds up to its neighbours' flat tops, since narrow ones go unnoticed.
    is_steady = lasts - firsts > 1
    reach = np.where(is_steady, len(tops), _LINKED_CELLS if low_cut else _INTERPOLATED_CELLS)
    begins = np.maximum(np.r_[0, where[lasts[:-1]]], where[firsts] - reach)
    ends = np.minimum(np.r_[where[firsts[1:]] + 1, len(tops)], where[lasts] + 1 + reach)
    continues = np.r_[np.diff(chains[firsts]) == 0, False]

    rows: dict[int, list[tuple[float, ...]]] = {}
    for k, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True)):
        table, slack = rows.setdefault(chains[first], []), _SLACK * extent[last]
        ends_a_drift = continues[k] != continues[k - 1] and last - first < _FEW_EQUAL
        ends_a_drift |= bool(low_cut) and not (continues[k] and continues[k - 1])
        margin = 2 * slack * ends_a_drift
        threshold, ceiling = thresholds[k] - margin, ceilings[k] + margin
        tolerance = max(2 * tolerances[k], _LEAST_TOLERANCE * extent[last] * ends_a_drift)
        seen = where[first], where[last] + 1
        spans = spans_at_level(tops, seen, (begins[k], ends[k]), threshold, ceiling)
        band = threshold, threshold, ceiling - threshold, tolerance
        table += [(start * size, stop * size, *band) for start, stop in spans.tolist()]
        if continues[k]:
            after = last + 1
            if where[after] - where[last] <= _INTERPOLATED_CELLS or not is_steady[k : k + 2].all():
                slack += 0.25 * abs(level[after] - level[last])
                tolerance = max(
                    tolerances[max(k - 2, 0) : k + 4].max(), _LEAST_TOLERANCE * extent[last]
                )
                ramp = level[last] - slack, level[after] - slack, 2 * slack, tolerance
                table.append((frames[first], frames[lasts[k + 1]], *ramp))
    cuts = np.flatnonzero(np.diff(chains)) + 1
    parts = zip(rows.values(), np.split(where, cuts), np.split(level, cuts), strict=True)
    return [
        ClippedPassage(channel, side, np.array(table), found, levels, low_cut=low_cut)
        for table, found, levels in parts
        if table
    ]


def spans_at_level(
    tops: Floats, seen: tuple[int, int], limits: tuple[int, int], threshold: float, ceiling: float
) -> Integers:
    """The spans of cells in which a level holds: where it was `seen`, and on until it is passed.

    `seen` and `limits` are spans of cells. Within `seen` a few cells may exceed the level, as
    clicks do. A stretch is left out only if most of its cells that reach the level exceed it.
    """
    own = tops[limits[0] : limits[1]]
    if not (own > ceiling).any():
        return np.array([limits])
    louder = spans_of(own > ceiling)
    outside = (louder[:, 1] <= seen[0] - limits[0]) | (louder[:, 0] >= seen[1] - limits[0])
    inner = merged(louder[~outside], _INTERPOLATED_CELLS)
    sums = [np.r_[0, np.cumsum(mask)] for mask in (own > ceiling, own >= threshold)]
    beyond, reaching = (each[inner[:, 1]] - each[inner[:, 0]] for each in sums)
    louder = np.vstack([louder[outside], inner[(2 * beyond > reaching + 2) & (beyond > 2)]])
    spans = without(np.array([[0, len(own)]]), louder)
    spans = spans[touching(spans + limits[0], np.array([seen]))]
    # The cell in which louder sound begins holds clipped samples too, if its neighbour does.
    shared = own[spans - (0, 1)] >= threshold
    return (limits[0] + spans + shared * (-1, 1)).clip(0)


@exact_kernel
def _link(
    tops: Floats, where: Integers, level: Floats, spread: Floats, extent: Floats, evidence: Floats
) -> tuple[Integers, Integers]:
    """For each flat top, the number of its group of equal ones, and of its chain of groups."""
    groups, chains = np.zeros(len(where), np.int64), np.zeros(len(where), np.int64)
    first_equal = 0
    for k in range(1, len(where)):
        gap, change = where[k] - where[k - 1], abs(level[k] - level[k - 1])
        equal = abs(level[k] - level[first_equal]) <= max(spread[k], spread[first_equal])
        drifts = gap <= _LINKED_CELLS and change <= _FASTEST_CHANGE * gap * extent[k]
        if min(evidence[k], evidence[k - 1]) < _WEAK_EVIDENCE:  # one of them may be chance
            drifts &= change <= _WEAK_CHANGE * (1 + min(gap, _INTERPOLATED_CELLS) / 2) * extent[k]
        ceiling, louder = max(level[k], level[k - 1]) + 0.004 * extent[k], 0
        for cell in range(where[k - 1] + 1, where[k]):
            louder += tops[cell] > ceiling
        # A click may pass the level now and then, but not sound that goes on.
        equal &= gap <= _INTERPOLATED_CELLS or louder <= min(gap // 3, _INTERPOLATED_CELLS)
        drifts &= louder <= gap // 8
        first_equal = first_equal if equal else k
        groups[k] = groups[k - 1] + (not equal)
        chains[k] = chains[k - 1] + (not (equal or drifts))
    return groups, chains


def clipped_spans(x: Floats, first: int, segments: Floats) -> tuple[Integers, Floats]:
    """The spans of frames that are clipped in `x`, which begins at frame `first`.

    Also returns the ceiling at each sample, which is infinite outside them.
    """
    ceilings = np.full(len(x), np.inf, np.float32)
    near = (segments[:, 0] < first + len(x)) & (segments[:, 1] > first)
    _mark(x, first, segments[near], ceilings)
    return first + spans_of(ceilings < np.inf), ceilings


@exact_kernel
def _mark(x: Floats, first: int, segments: Floats, ceilings: Floats) -> None:
    for row in segments:
        slope = (row[LAST_THRESHOLD] - row[THRESHOLD]) / (row[1] - row[0])
        threshold = row[THRESHOLD] + slope * (first - row[0])
        n, end = max(int(row[0]) - first, 0), min(int(row[1]) - first + 1, len(x))
        while n < end:
            floor = threshold + slope * n
            if x[n] < floor:
                n += 1
                continue
            ceiling, top, outliers = floor + row[HEIGHT], -np.inf, 0
            while n > 0 and x[n - 1] >= floor:
                n -= 1
            left = n
            while n < len(x) and x[n] >= floor:
                outliers += x[n] > ceiling
                top = top if x[n] > ceiling else max(top, x[n])
                n += 1
            if 2 * outliers < n - left:  # else a click, or a peak of louder sound
                last = n - 1
                while x[left] > ceiling:  # louder sound may join on at either end
                    left += 1
                while x[last] > ceiling:
                    last -= 1
                for k in range(left, last + 1):
                    if x[k] >= top - row[TOLERANCE] - 2 * abs(slope) * (n - left):
                        ceilings[k] = ceiling
