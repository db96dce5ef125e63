"""Patches of repaired samples, and filling a table of damaged runs passage by passage.

The time taken grows with the amount of damage, not with the length of the audio.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Allocate, Booleans, Floats, Integers
from workbench.core.repair.runs import (
    CHANNEL,
    NO_RUNS,
    START,
    STOP,
    group_starts,
    joined_ranges,
    lengths,
    merged,
    samples_of,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import THREADS, parallel_map, parallel_stream, serial_blas, spans

# Given samples (frames, channels) and their damaged runs, the samples with those filled.
Filler = Callable[[Floats, Integers], Steps[Floats]]

_PASSAGE_SECONDS = 10
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Patches:
    """New values for some runs of samples. `apply` writes them over a span of audio."""

    runs: Integers
    values: Floats  # the runs' new samples, one run after another

    @cached_property
    def offsets(self) -> Integers:
        return np.r_[0, np.cumsum(lengths(self.runs))]

    @cached_property
    def peak(self) -> float:
        return float(max(self.values.max(initial=0), -self.values.min(initial=0)))

    @cached_property
    def _starts(self) -> Integers:
        return np.ascontiguousarray(self.runs[:, START])

    @cached_property
    def _reach(self) -> Integers:
        return np.maximum.accumulate(self.runs[:, STOP])

    def within(self, start: int, stop: int) -> Integers:
        """The indices of the runs that touch a span."""
        first, last = self._reach.searchsorted(start, "right"), self._starts.searchsorted(stop)
        return first + np.flatnonzero(self.runs[first:last, STOP] > start)

    def cut_to(self, indices: Integers, start: int, stop: int) -> Integers:
        runs = self.runs[indices]
        runs[:, :CHANNEL] = runs[:, :CHANNEL].clip(start, stop)
        return runs

    def value_indices(self, indices: Integers, parts: Integers) -> Integers:
        """The indices into `values` of `parts`, which are parts of the runs at `indices`."""
        firsts = self.offsets[indices] + parts[:, START] - self.runs[indices, START]
        return joined_ranges(firsts, lengths(parts))

    def apply(self, samples: Floats, start: int, skipped: Booleans | None = None) -> None:
        """Write into `samples`, whose first frame is `start`, all runs but the `skipped`."""
        indices = self.within(start, start + len(samples))
        if skipped is not None:
            indices = indices[~skipped[indices]]
        if not len(indices):
            return
        runs = self.cut_to(indices, start, start + len(samples))
        samples[samples_of(runs, start)] = self.values[self.value_indices(indices, runs)]


NO_PATCHES = Patches(NO_RUNS, np.zeros(0, np.float32))


class Patched(Signal):
    def __init__(self, signal: Signal, patches: Patches) -> None:
        self._signal, self._patches = signal, patches
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames

    def _read(self, start: int, stop: int) -> Floats:
        samples = self._signal.read(start, stop).copy()
        self._patches.apply(samples, start)
        return samples


def fill(
    signal: Signal,
    runs: Integers,
    filler: Filler,
    context_seconds: float,
    allocate: Allocate = np.zeros,
    earlier: Patches = NO_PATCHES,
) -> Steps[Patches]:
    """Fill passage by passage, two channels at a time. Runs that come back unchanged are dropped.

    A passage whose damage is the same in `earlier`, by the same filler, is taken from there.
    """
    patches = Patches(runs, allocate((int(lengths(runs).sum()),), np.float32))
    context = round(context_seconds * signal.rate)
    changed = np.zeros(len(runs), bool)

    def fill_passage(own: Integers) -> Steps[None]:
        start = max(int(runs[own[0], START]) - context, 0)
        stop = min(int(runs[own, STOP].max()) + context, signal.frames)
        pair = int(runs[own[0], CHANNEL]) // 2 * 2
        origin = np.array([start, start, pair])

        def damage(of: Patches) -> Integers:
            near = of.cut_to(of.within(start, stop), start, stop) - origin
            return near[near[:, CHANNEL] // 2 == 0]

        samples = signal.read(start, stop)
        if np.array_equal(near := damage(patches), damage(earlier)):
            filled = samples.copy()
            earlier.apply(filled, start)
            filled = filled[:, pair : pair + 2]
        else:
            filled = yield from filler(samples[:, pair : pair + 2], near)
        positions, counts = samples_of(runs[own] - origin), lengths(runs[own])
        values = filled[positions]
        patches.values[joined_ranges(patches.offsets[own], counts)] = values
        differs = values != samples[:, pair : pair + 2][positions]
        changed[own] = np.logical_or.reduceat(differs, np.cumsum(counts) - counts)

    passages = list(_passages(runs, context, _PASSAGE_SECONDS * signal.rate))
    yield from _run_in_parallel([fill_passage(own) for own in passages])
    return patches if changed.all() else _selected(patches, changed, allocate)


def patches_from(signal: Signal, runs: Integers, allocate: Allocate) -> Steps[Patches]:
    """The samples that a signal has in the runs."""
    patches = Patches(runs, allocate((int(lengths(runs).sum()),), np.float32))
    longest = _PASSAGE_SECONDS * signal.rate
    pieces = [p for a, b in merged(runs, signal.rate).tolist() for p in spans(a, b, longest)]
    for done, (start, stop), samples in parallel_stream(lambda p: signal.read(*p), pieces):
        indices = patches.within(start, stop)
        own = patches.cut_to(indices, start, stop)
        patches.values[patches.value_indices(indices, own)] = samples[samples_of(own, start)]
        yield done
    return patches


def join_patches(parts: Sequence[Patches], allocate: Allocate) -> Patches:
    """Several sets of patches as one."""
    parts = [part for part in parts if len(part.runs)] or [NO_PATCHES]
    if len(parts) == 1:
        return parts[0]
    runs = np.concatenate([part.runs for part in parts])
    order = np.argsort(runs[:, START], kind="stable")
    whole = Patches(runs[order], allocate((int(lengths(runs).sum()),), np.float32))
    ranks = np.split(np.argsort(order), np.cumsum([len(part.runs) for part in parts]))
    for part, own in zip(parts, ranks, strict=False):
        for first, last in spans(0, len(part.values), _VALUES_AT_ONCE):
            positions = np.arange(first, last)
            indices = part.offsets.searchsorted(positions, "right") - 1
            moved = positions + whole.offsets[own[indices]] - part.offsets[indices]
            whole.values[moved] = part.values[first:last]
    return whole


def _passages(runs: Integers, context: int, longest: int) -> Iterator[Integers]:
    """Yield, for each passage, the indices of the runs that are filled together."""
    for pair in np.unique(runs[:, CHANNEL] // 2):
        indices = np.flatnonzero(runs[:, CHANNEL] // 2 == pair)
        for group in np.split(indices, group_starts(runs[indices], 2 * context)[1:]):
            pieces = (runs[group, START] - runs[group[0], START]) // longest
            yield from np.split(group, np.flatnonzero(np.diff(pieces)) + 1)


def _run_in_parallel(jobs: Sequence[Steps[None]]) -> Steps[None]:
    """Step as many jobs at once as there are threads."""
    running: list[Steps[None]] = []
    begun = 0
    while running or begun < len(jobs):
        fresh = jobs[begun : begun + THREADS - len(running)]
        running, begun = [*running, *fresh], begun + len(fresh)
        with serial_blas():
            shares = parallel_map(lambda job: next(job, None), running)
        running = [job for job, share in zip(running, shares, strict=True) if share is not None]
        yield (begun - sum(1 - share for share in shares if share is not None)) / len(jobs)


def _selected(patches: Patches, kept: Booleans, allocate: Allocate) -> Patches:
    runs = patches.runs[kept]
    values = allocate((int(lengths(runs).sum()),), np.float32)
    return Patches(
        runs, np.compress(np.repeat(kept, lengths(patches.runs)), patches.values, out=values)
    )
