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
    levels: Floats  # (channels, 2): lower and upper, infinite where nothing is clipped
