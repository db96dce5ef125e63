"""What a repair shows, as plain data. Frames count from the start of the result's signal."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from workbench.core.arrays import Floats, Integers


class State(IntEnum):
    FOUND = 0
    ADDED = 1
    REJECTED = 2


@dataclass(frozen=True, eq=False)
class Repairs:
    """The repairs as users count them, in order: changes that lie close together are one."""

    spans: Integers  # (repairs, 2) in frames
    states: Integers
    bands: Floats  # (repairs, 2) in Hz; (0, inf) for a repair of samples
    rate: int
    scores: Floats | None = None  # if each was found by its likeness to a marked one; about 0 to 1

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def seconds(self) -> Floats:
        return self.spans / self.rate

    def covered(self, times: Floats, chosen: Integers, reach: float = 0) -> Integers:
        """How many of the `chosen` repairs come within `reach` of each cell between `times`."""
        starts, stops = self.seconds[chosen].T
        ended = np.sort(stops).searchsorted(times[:-1] - reach, "right")
        return starts.searchsorted(times[1:] + reach) - ended


@dataclass(frozen=True, eq=False)
class ClipHistogram:
    counts: Integers  # (channels, bins), evenly from -peak to peak
    peak: float
    levels: Floats  # (channels, 2): the usual lower and upper level, infinite if there is none
    # (lines, 7): start and stop in frames, channel, side, the level at the start and at the stop,
    # and the frequency of a low cut that came after the clipping, or 0.
    lines: Floats

    def own_lines(self, channel: int, side: int) -> Floats:
        return self.lines[(self.lines[:, 2] == channel) & (self.lines[:, 3] == side)]

    def extent(self, channel: int, side: int) -> tuple[float, ...]:
        """A side's innermost and outermost level; one level if they are within 2%; or none."""
        levels = self.own_lines(channel, side)[:, 4:6]
        if not levels.size or np.ptp(levels) < 0.02 * np.abs(levels).max():
            level = float(self.levels[channel, side])
            return (level,) if np.isfinite(level) else ()
        ends = float(levels.min()), float(levels.max())
        return ends if side else ends[::-1]

    @property
    def low_cuts(self) -> list[int]:
        """In Hz."""
        return sorted({round(hertz) for hertz in self.lines[:, 6].tolist() if hertz})
