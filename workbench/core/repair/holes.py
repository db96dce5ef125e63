"""Filling missing samples by autoregressive interpolation (Janssen, Veldhuis and Vries 1986).

The first estimate extrapolates from both sides and cross-fades. Janssen's iteration then alternates
between fitting an AR model across the hole, by Burg's method, and choosing the missing samples that
minimise the energy of its residual.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.repair.autoregression import burg, extrapolate, interpolate
from workbench.core.repair.runs import CHANNEL, merged
from workbench.core.steps import Steps

LONGEST_SECONDS = 0.25  # past this, what is predicted has nothing to do with what was lost
CONTEXT_SECONDS = 0.2
_SHORTEST_MODEL, _LONGEST_MODEL = 0.006, 0.04  # in seconds
_HIGHEST_ORDER = 3000
_ORDER_PER_SAMPLE = 6
_CONTEXT_PER_ORDER = 4
_ROUNDS = 3
MAX_PEAK_RATIO = 1.5  # filled samples are limited to this multiple of the peak around the hole


def fill_holes(samples: Floats, runs: Integers, rate: int) -> Steps[Floats]:
    """`samples` (frames, channels) with the runs predicted from both sides."""
    filled = samples.copy()
    done = 0
    for channel in np.unique(runs[:, CHANNEL]):
        x = samples[:, channel].astype(float)
        holes = merged(runs[runs[:, CHANNEL] == channel]).tolist()
        limits = [start for start, _ in holes[1:]] + [len(x)]
        # Every hole gets a first guess before any is refined, since they are each other's context.
        for (start, stop), limit in zip(holes, limits, strict=True):
            _extrapolate_inwards(x[:limit], start, stop, _order(stop - start, rate))
            yield done / len(runs)
        for start, stop in holes:
            for _ in range(_ROUNDS if stop - start > rate // 400 else 1):
                _refine(x, start, stop, _order(stop - start, rate))
                yield done / len(runs)
            filled[start:stop, channel] = x[start:stop]
            done += 1
    return filled


def _order(length: int, rate: int) -> int:
    order = max(min(_ORDER_PER_SAMPLE * length, _LONGEST_MODEL * rate), _SHORTEST_MODEL * rate)
    return min(round(order), _HIGHEST_ORDER)


def _sides(x: Floats, start: int, stop: int, order: int) -> tuple[Floats, Floats]:
    reach = _CONTEXT_PER_ORDER * order
    return x[max(start - reach, 0) : start], x[stop : stop + reach]


def _ceiling(before: Floats, after: Floats) -> float:
    return MAX_PEAK_RATIO * max(np.abs(before).max(initial=0), np.abs(after).max(initial=0))


def _extrapolate_inwards(x: Floats, start: int, stop: int, order: int) -> None:
    """Predict from each side and cross-fade; a side that is short counts for less."""
    before, after = _sides(x, start, stop, order)
    count = stop - start
    forward, backward = (
        extrapolate(side, burg(side, min(order // 2, len(side) // 2)), count)
        for side in (before, after[::-1].copy())
    )
    rising = np.sin(np.pi / 2 * (np.arange(count) + 0.5) / count) ** 2
    forward_weight, backward_weight = (1 - rising) * len(before), rising * len(after)
    guess = (forward_weight * forward + backward_weight * backward[::-1]) / (
        forward_weight + backward_weight + 1e-30
    )
    ceiling = _ceiling(before, after)
    x[start:stop] = guess.clip(-ceiling, ceiling)


def _refine(x: Floats, start: int, stop: int, order: int) -> None:
    """One of Janssen's iterations. Its result is dropped if it is far louder than its context."""
    before, after = _sides(x, start, stop, order)
    room = min(len(before), len(after))
    if room < order // 8 or room == 0:
        return
    around = x[start - len(before) : stop + len(after)].copy()
    hole = slice(len(before), len(before) + stop - start)
    interpolate(around, burg(around, min(order, room)), hole.start, hole.stop)
    if np.abs(around[hole]).max() <= _ceiling(before, after):
        x[start:stop] = around[hole]
