"""Runs of consecutive samples. Detection gives damage in this form, and filling takes it.

A table of runs is int64 `(runs, 3)`: start, stop and channel, in order of start.
"""

import numpy as np

from workbench.core.arrays import Array, Booleans, Floats, Integers

START, STOP, CHANNEL = range(3)
NO_RUNS: Integers = np.zeros((0, 3), np.int64)


def spans_of(mask: Booleans) -> Integers:
    """The (start, stop) of each stretch of True in `mask`: (spans, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def on_channel(spans: Integers, channel: int, offset: int = 0) -> Integers:
    return np.column_stack([spans + offset, np.full(len(spans), channel)]).astype(np.int64)


def in_order(tables: list[Integers]) -> Integers:
    runs = np.concatenate([NO_RUNS, *tables])
    return runs[np.argsort(runs[:, START], kind="stable")]


def lengths(runs: Integers) -> Integers:
    return runs[:, STOP] - runs[:, START]


def joined_ranges(firsts: Integers, counts: Integers) -> Integers:
    """`range(first, first + count)` for each pair, joined."""
    return np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def samples_of(runs: Integers, offset: int = 0) -> tuple[Integers, Integers]:
    """The frames (less `offset`) and channels of every sample, run after run."""
    counts = lengths(runs)
    return joined_ranges(runs[:, START] - offset, counts), np.repeat(runs[:, CHANNEL], counts)


def group_starts(spans: Integers, gap: int) -> Integers:
    """The index of each span that begins more than `gap` after all earlier ones have ended."""
    ends = np.maximum.accumulate(spans[:, STOP])
    return np.flatnonzero(np.r_[True, spans[1:, START] - ends[:-1] > gap][: len(spans)])


def merged(spans: Integers, gap: int = 0) -> Integers:
    """Ordered spans, joined where at most `gap` lies between them: (spans, 2)."""
    firsts = group_starts(spans, gap)
    return np.column_stack([spans[firsts, START], np.maximum.reduceat(spans[:, STOP], firsts)])


def touching(spans: Array, others: Array) -> Booleans:
    """Which of `spans` overlap any of `others`."""
    begun = np.searchsorted(np.sort(others[:, START]), spans[:, STOP])
    ended = np.searchsorted(np.sort(others[:, STOP]), spans[:, START], "right")
    return begun > ended


def without(spans: Integers, others: Integers) -> Integers:
    """The parts of ordered, separate `spans` that none of `others` covers."""
    edges = np.unique(np.r_[spans.ravel(), others.ravel()])
    pieces = np.column_stack([edges[:-1], edges[1:]])
    return merged(pieces[touching(pieces, spans) & ~touching(pieces, others)])


def merged_by_channel(runs: Integers, gap: int = 0) -> Integers:
    """Runs in order, joined within each channel."""
    runs = in_order([runs])
    channels = np.unique(runs[:, CHANNEL]).tolist()
    return in_order([on_channel(merged(runs[runs[:, CHANNEL] == c], gap), c) for c in channels])


def touching_in_channel(runs: Integers, others: Integers) -> Booleans:
    """Which of `runs` overlap any of `others` in their own channel."""
    found = np.zeros(len(runs), bool)
    for channel in np.unique(runs[:, CHANNEL]):
        own = runs[:, CHANNEL] == channel
        found[own] = touching(runs[own], others[others[:, CHANNEL] == channel])
    return found


def read_only(samples: Floats) -> Floats:
    """A contiguous, read-only view, so that numba compiles a kernel once for every signal."""
    view = np.ascontiguousarray(samples).view()
    view.flags.writeable = False
    return view
