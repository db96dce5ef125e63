"""What a repair must say of itself: how it finds its damage, and how it fills a mark."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np

from workbench.core.arrays import Integers
from workbench.core.repair import holes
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
from workbench.display.view import clock_text
from workbench.methods.hints import Box, Mark
from workbench.methods.method import Job, Progress
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.result import Found

NOTHING_MARKED = "this run repairs only what is marked. Draw a box (H) or mark a span"
_MOST_PLACES = 5  # named in a notice

Finding = Generator[Progress, None, Found]


class Repairer(ABC):
    nothing: str  # what to say of clean audio

    def __init__(self, job: Job[Any]) -> None:
        self.job = job
        self.notices: list[str] = []
        marks = [hint for hint in job.hints if isinstance(hint, Mark)]
        self.marked, self.spared = (
            self._spans([m for m in marks if ((m.source == REMOVED) != m.silent) == wanted])
            for wanted in (True, False)
        )

    def frames_of(self, hint: Mark | Box) -> tuple[int, int]:
        signal = self.job.signal
        start, stop = np.clip((hint.start, hint.stop), 0, signal.seconds) * signal.rate
        return round(start), round(stop)

    def _spans(self, marks: list[Mark]) -> Integers:
        table = np.array(sorted(map(self.frames_of, marks)), np.int64).reshape(-1, 2)
        return merged(table[lengths(table) > 0])

    @property
    def key(self) -> str:
        """Equal keys find the same."""
        return repr(self.job.parameters)

    @abstractmethod
    def find(self, earlier: Found) -> Finding:
        """Find and fill. `earlier` had another key, but may hold parts that are still right."""

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        """Unless the method knows better, all of a marked span is lost."""
        runs = in_order([on_channel(self.marked, channel) for channel in range(signal.channels)])
        return self.fill_holes(signal, runs, earlier)

    def fill_holes(
        self, signal: Signal, runs: Integers, earlier: Patches = NO_PATCHES
    ) -> Steps[Patches]:
        runs = self.up_to(runs, holes.LONGEST_SECONDS, "too long to fill")
        filler = partial(holes.fill_holes, rate=signal.rate)
        return fill(signal, runs, filler, holes.CONTEXT_SECONDS, self.job.allocate, earlier)

    def up_to(self, runs: Integers, seconds: float, reason: str) -> Integers:
        rate = self.job.signal.rate
        long = lengths(runs) > round(seconds * rate)
        if len(left := merged(runs[long])):
            what = f"{len(left)} spans are" if len(left) > 1 else "One span is"
            self.notices.append(
                f"{what} {reason} and stayed unchanged, {self.places(left)}. The limit is "
                f"{1000 * seconds:g} ms, and the longest lasts "
                f"{1000 * lengths(left).max() / rate:.0f} ms."
            )
        return runs[~long]

    def places(self, spans: Integers) -> str:
        """Where the first few spans start, for a notice."""
        starts = spans[:_MOST_PLACES, START] / self.job.signal.rate
        more = " and later" if len(spans) > _MOST_PLACES else ""
        return f"at {', '.join(map(clock_text, starts))}{more} from the start of what was processed"
