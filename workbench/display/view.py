"""The part of time and frequency that is on screen, and its ticks."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.formatting import clock_text, frequency_text

_LOWEST_ON_LOG_AXIS = 30.0
_FEWEST_SAMPLES = 32


@dataclass(frozen=True)
class View:
    """The visible range. `across` is a fraction from the left, and `up` one from the bottom."""

    seconds: float  # of the whole audio
    rate: int
    log: bool
    start: float
    stop: float
    bottom: float = 0.0  # the visible part of the frequency axis, as fractions of all of it
    top: float = 1.0

    def whole(self) -> "View":
        return View(self.seconds, self.rate, self.log, 0, self.seconds)

    def time_at(self, across: Any) -> Any:
        return self.start + across * (self.stop - self.start)

    def across(self, time: Any) -> Any:
        return (time - self.start) / (self.stop - self.start)

    def frequency_at(self, up: Any) -> Any:
        height, highest = self.bottom + up * (self.top - self.bottom), self.rate / 2
        if self.log:
            return _LOWEST_ON_LOG_AXIS * (highest / _LOWEST_ON_LOG_AXIS) ** height
        return height * highest

    def up(self, frequency: Any) -> Any:
        height = frequency / (self.rate / 2)
        if self.log:
            octaves = np.log2(np.maximum(frequency, 1e-3) / _LOWEST_ON_LOG_AXIS)
            height = octaves / math.log2(self.rate / 2 / _LOWEST_ON_LOG_AXIS)
        return (height - self.bottom) / (self.top - self.bottom)

    def times(self, columns: int) -> Floats:
        """The edges of so many columns."""
        return np.linspace(self.start, self.stop, columns + 1)

    def bands(self, rows: int) -> Floats:
        """The edges of so many rows, rising."""
        return self.frequency_at(np.linspace(0, 1, rows + 1))

    def showing(self, start: float, stop: float) -> "View":
        """That span, moved and limited so that it lies within the audio."""
        length = min(max(stop - start, _FEWEST_SAMPLES / self.rate), self.seconds)
        start = min(max((start + stop - length) / 2, 0), self.seconds - length)
        return replace(self, start=start, stop=start + length)

    def zoomed(self, factor: float, across: float) -> "View":
        length = max((self.stop - self.start) / factor, _FEWEST_SAMPLES / self.rate)
        start = self.time_at(across) - across * length
        return self.showing(start, start + length)

    def scrolled(self, widths: float) -> "View":
        return self.showing(self.time_at(widths), self.time_at(widths + 1))

    def zoomed_in_frequency(self, factor: float, up: float, heights: float = 0) -> "View":
        """Zoomed about `up`, then scrolled by `heights`."""
        old = self.top - self.bottom
        new = min(max(old / factor, 0.005), 1)
        bottom = min(max(self.bottom + up * (old - new) + heights * new, 0), 1 - new)
        return replace(self, bottom=bottom, top=bottom + new)

    def time_ticks(self, most: float) -> list[tuple[float, str]]:
        step = _round_step((self.stop - self.start) / max(most, 1))
        if step > 10:
            steps = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
            step = next((s for s in steps if s >= (self.stop - self.start) / max(most, 1)), 43200)
        decimals = max(-math.floor(math.log10(step)), 0)
        ticks = [n * step for n in range(math.ceil(self.start / step), int(self.stop / step) + 1)]
        if self.seconds < 60:
            return [(tick, f"{tick:.{decimals}f} s") for tick in ticks]
        return [(tick, clock_text(tick, decimals)) for tick in ticks]

    def frequency_ticks(self, most: float) -> list[tuple[float, str]]:
        low, high = self.frequency_at(0), self.frequency_at(1)
        if self.log and high / low > 8:
            dense = math.log10(high / low) * 3.4 < most
            ticks = [d * 10.0**e for e in range(1, 6) for d in ((1, 2, 5) if dense else (1,))]
        else:
            step = _round_step((high - low) / max(most, 1) * (2 if self.log else 1))
            ticks = [n * step for n in range(int(low / step), int(high / step) + 1)]
        return [(tick, frequency_text(tick)) for tick in ticks if low <= tick <= high]


def _round_step(least: float) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * digit for digit in (1, 2, 5, 10) if decade * digit >= least)
