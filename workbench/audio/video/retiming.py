"""Putting silence into a stream of samples, and leaving samples out."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from workbench.core.arrays import Floats

Slip = tuple[float, float]  # at this second, so many seconds are put in, or left out if negative


class Retimer:
    def __init__(self, slips: Sequence[Slip], rate: int) -> None:
        self._rate, self._position, self._to_skip = rate, 0, 0
        ordered = sorted(slips)
        # The running sum is rounded, so that errors do not add up.
        totals = np.rint(np.cumsum([0, *(seconds for _, seconds in ordered)]) * rate).astype(int)
        places = (round(time * rate) for time, _ in ordered)
        self._slips: dict[int, int] = {}
        for place, frames in zip(places, np.diff(totals).tolist(), strict=True):
            self._slips[place] = self._slips.get(place, 0) + frames
        self._places = deque(self._slips)

    def __call__(self, samples: Floats) -> Iterator[Floats]:
        """Takes the next block. Those that it gives may be empty."""
        while self._places and (head := self._places[0] - self._position) < len(samples):
            yield self._kept(samples[:head])
            samples, gap = samples[head:], self._slips[self._places.popleft()] - self._to_skip
            self._to_skip = max(-gap, 0)
            for start in range(0, gap, self._rate):
                yield np.zeros((min(gap - start, self._rate), samples.shape[1]), np.float32)
        yield self._kept(samples)

    def _kept(self, samples: Floats) -> Floats:
        skipped = min(self._to_skip, len(samples))
        self._position, self._to_skip = self._position + len(samples), self._to_skip - skipped
        return samples[skipped:]
