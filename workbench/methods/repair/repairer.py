"""The base of every repair: what it finds, less what is rejected, plus what is marked.

A subclass says how it finds its damage and how it fills a mark. What is found does not depend on
marks, so a refit after rejecting or adding one is immediate.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from workbench.core.arrays import Integers
from workbench.core.formatting import clock_text
from workbench.core.repair import boxes, holes
from workbench.core.repair.patches import NO_PATCHES, Patches, fill
from workbench.core.repair.runs import (
    START,
    in_order,
    lengths,
    merged,
    on_channel,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.methods.hints import Box, Mark
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.repair.family import REMOVED, RESTORED, marks_to_repair
from workbench.methods.repair.result import Found, RepairLayers, RepairResult, Restored

NOTHING_MARKED = "this run repairs only what is marked. Draw a box (H) or mark a span"
_MOST_TIMES = 5  # named in a notice

FindSteps = Generator[Progress, None, Found]


class Repairer(ABC):
    why_nothing_found: str  # for the notice on clean audio

    def __init__(self, job: Job[Any]) -> None:
        self.job = job
        self.notices: list[str] = []
        self.marked = self._spans(marks_to_repair(job.hints))
        self.rejected_spans = self._spans(marks_to_repair(job.hints, repair=False))

    def __iter__(self) -> Solving:
        job, previous = self.job, self.job.previous
        earlier = RepairLayers(Found())
        if previous and not previous.extend and isinstance(previous.result, RepairResult):
            earlier = previous.result.layers
        found = earlier.found
        if found.key == self.key:
            self.notices += found.notices
        else:
            found = replace((yield from self.find(found)), notices=tuple(self.notices))
            earlier = RepairLayers(found)

        layers = RepairLayers(found)
        steps = self.fill_marked(Restored(job.signal, layers), found, earlier.marked)
        layers = replace(layers, marked=(yield from staged(steps, "Filling marks", 0.9, 0.95)))
        layers = yield from self._with_boxes(layers, earlier)
        result = RepairResult(job.signal, replace(layers, rejected=self.rejected_spans))
        notices = self.notices
        if not len(result.repairs) and not notices:
            notices = [f"Nothing found: {self.why_nothing_found}. The audio is unchanged."]
        return Outcome(result, previous.owners if previous else (RESTORED, REMOVED), tuple(notices))

    def _with_boxes(
        self, layers: RepairLayers, earlier: RepairLayers
    ) -> Generator[Progress, None, RepairLayers]:
        signal, rows = self.job.signal, []
        for box in self.job.hints:
            if isinstance(box, Box) and box.source == REMOVED:
                start, stop = self.frames_of(box)
                if stop - start > boxes.LONGEST_SECONDS * signal.rate:
                    self.notices.append(
                        f"A box of {box.stop - box.start:.3g} s is too long to repair and was left "
                        f"as it is. Draw boxes of up to {boxes.LONGEST_SECONDS:g} s."
                    )
                elif start < stop and box.low < min(box.high, signal.rate / 2):
                    rows.append((start, stop, box.low, min(box.high, signal.rate / 2)))
        table = np.array(sorted(rows), float).reshape(-1, 4)
        if np.array_equal(table, earlier.boxes) and np.array_equal(
            layers.marked.runs, earlier.marked.runs
        ):
            return replace(layers, boxed=earlier.boxed, boxes=table)
        steps = boxes.fill_boxes(Restored(signal, layers), table)
        boxed = yield from staged(steps, "Repairing boxes", 0.95, 1)
        return replace(layers, boxed=boxed, boxes=table)

    def frames_of(self, hint: Mark | Box) -> tuple[int, int]:
        signal = self.job.signal
        start, stop = np.clip((hint.start, hint.stop), 0, signal.seconds) * signal.rate
        return round(start), round(stop)

    def _spans(self, marks: list[Mark]) -> Integers:
        table = np.array(sorted(map(self.frames_of, marks)), np.int64).reshape(-1, 2)
        return merged(table[lengths(table) > 0])

    @property
    def key(self) -> str:
        """All that `find` depends on but the signal. While it is equal, `find` is skipped."""
        return repr(self.job.parameters)

    @abstractmethod
    def find(self, earlier: Found) -> FindSteps:
        """Find and fill. `earlier` had another key, but may hold parts that are still right."""

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        """Repair the marked spans. By default all their samples count as lost."""
        runs = in_order([on_channel(self.marked, channel) for channel in range(signal.channels)])
        return self.fill_holes(signal, runs, earlier)

    def fill_holes(
        self, signal: Signal, runs: Integers, earlier: Patches = NO_PATCHES
    ) -> Steps[Patches]:
        runs = self.no_longer_than(runs, holes.LONGEST_SECONDS, "too long to fill")
        filler = partial(holes.fill_holes, rate=signal.rate)
        return fill(signal, runs, filler, holes.CONTEXT_SECONDS, self.job.allocate, earlier)

    def no_longer_than(self, runs: Integers, seconds: float, reason: str) -> Integers:
        """The runs of up to `seconds`. A notice names the others, with the `reason`."""
        rate = self.job.signal.rate
        long = lengths(runs) > round(seconds * rate)
        if len(left := merged(runs[long])):
            what = f"{len(left)} spans are" if len(left) > 1 else "One span is"
            self.notices.append(
                f"{what} {reason} and stayed unchanged, {self.times_text(left)}. The limit is "
                f"{1000 * seconds:g} ms, and the longest lasts "
                f"{1000 * lengths(left).max() / rate:.0f} ms."
            )
        return runs[~long]

    def times_text(self, spans: Integers) -> str:
        """Where the first few spans start, for a notice."""
        starts = spans[:_MOST_TIMES, START] / self.job.signal.rate
        more = " and later" if len(spans) > _MOST_TIMES else ""
        return f"at {', '.join(map(clock_text, starts))}{more} from the start of what was processed"
