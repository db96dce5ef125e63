"""Telling a click from the sound's own sudden events, which a model predicts no better.

Those are the start or end of a sound, the edges of a synthesizer's wave, and pulses that come
again a period later. The thresholds were tuned on the tuning half of
tests/benchmarks/repair_cases.py, with clicks of noise, impulses, bumps and decays as the true ones.
"""

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.kernels import kernel
from workbench.core.restoration.autoregression import dot

CLICK, DOUBTFUL, OWN = range(3)
REACH_SECONDS = 0.036  # the period of the lowest notes
_COMPANY_SECONDS = 0.2
_ROUGH = 0.9  # steps against what is removed: 1.4 for noise or an impulse, less for a pulse
_JAGGED = 0.08
_TAIL = 0.03
_PAD = 12  # samples on either side that must match too, where a pulse comes again


def are_own(spans: Integers, verdicts: Integers, rate: int) -> Booleans:
    """Which of a channel's suspects belong to the sound. Doubtful ones go with their company."""
    own, reach = spans[verdicts == OWN, 0], round(_COMPANY_SECONDS * rate)
    company = own.searchsorted(spans[:, 0] + reach) - own.searchsorted(spans[:, 0] - reach)
    return (verdicts == OWN) | ((verdicts == DOUBTFUL) & (company >= 2))


@kernel
def verdict(
    x: Floats, begin: int, end: int, filled: Floats, longest: int, reach: int
) -> tuple[int, int, int]:
    """What a span of `x` is, after the part of it that this holds for.

    `filled` is its prediction, and `longest` the length of the longest click.
    """
    removed, span = x[begin:end] - filled, x[begin - 1 : end + 1]
    steps, zigzag = np.abs(span[1:] - span[:-1]), _zigzag(span)
    roughness = _rms(steps) / _rms(removed)
    before, after = x[max(begin - reach, 0) : begin], x[end : end + reach]
    middle = (_sum(before) + _sum(after)) / (len(before) + len(after))
    onset = _onset(x, begin, end, middle, longest, reach * 5 // 12)
    jagged = dot(zigzag, zigzag) > _JAGGED * dot(steps, steps)
    if roughness < _ROUGH and not jagged:
        return begin, end, _smooth_verdict(x, begin, end, removed, middle, onset, longest, reach)
    beside = max(_rms(_zigzag(before[-longest:])), _rms(_zigzag(after[:longest])))
    if _rms(zigzag) < 2 * beside and (onset > 8 or (onset > 3.3 and roughness < _ROUGH)):
        return begin, end, OWN  # a gate on noisy sound
    if roughness < _ROUGH:
        # A burst that has dragged good samples into its span, such as a nearby edge.
        burst = np.flatnonzero(zigzag > _TAIL * zigzag.max())
        return max(begin + burst[0] - 2, begin), min(begin + burst[-1] + 4, end), CLICK
    return begin, end, CLICK


@kernel
def _zigzag(x: Floats) -> Floats:
    """For each inner sample, by how much it sticks out past both of its neighbours."""
    rise, fall = x[1:-1] - x[:-2], x[1:-1] - x[2:]
    return np.minimum(np.abs(rise), np.abs(fall)) * (rise * fall > 0)


@kernel
def _smooth_verdict(
    x: Floats,
    begin: int,
    end: int,
    removed: Floats,
    middle: float,
    onset: float,
    longest: int,
    reach: int,
) -> int:
    """Of a span that is no burst of noise, and may be a bump, a step or a pulse."""
    span, before, after = x[begin - 1 : end + 1], x[max(begin - reach, 0) : begin], x[end:][:reach]
    steps = np.abs(span[1:] - span[:-1])
    roughness = _rms(steps) / _rms(removed)
    height = _swing(span, middle) / max(_swing(before, middle), _swing(after, middle))
    if onset > (1.5 if end - begin > 0.8 * longest else 3.3):
        return OWN
    # A step: nearly all of its movement is in a few samples, yet it takes many to bridge.
    if roughness < 0.3 and np.sum(np.sort(steps)[-4:] ** 2) > 0.85 * dot(steps, steps):
        return OWN
    around = np.abs(np.concatenate((before[1:] - before[:-1], after[1:] - after[:-1])))
    cornered = _rms(around) / (np.median(around[::4]) + 1e-30)  # high between an oscillator's edges
    if cornered > 3 and steps.sum() < 2.4 * abs(span[-1] - span[0]):
        return OWN
    if cornered > 4 and height < 1.1 and _edges(around, steps.max() / 1.4, longest // 2) >= 2:
        return OWN
    if _comes_again(x, begin, end, removed, reach):
        return OWN
    return DOUBTFUL if height < 1.3 else CLICK


@kernel
def _onset(x: Floats, begin: int, end: int, middle: float, longest: int, reach: int) -> float:
    """By how much the sound is louder on one side of a span, where it goes on from the span."""
    own, ratio = _rms(x[begin - 1 : end + 1] - middle), 0.0
    before, after = x[max(begin - reach, 0) : begin][::-1] - middle, x[end : end + reach] - middle
    for quiet, loud in ((before, after), (after[longest // 2 :], before)):
        level, hush = _rms(loud[:longest]), max(_rms(quiet[:longest]), _rms(quiet))
        ratio = max(ratio, min(level / hush, 8 * level / own))
    return ratio


@kernel
def _edges(steps: Floats, least: float, apart: int) -> int:
    count, last = 0, -apart
    for n in range(len(steps)):
        if steps[n] > least and n - last >= apart:
            count, last = count + 1, n
    return count


@kernel
def _comes_again(x: Floats, begin: int, end: int, removed: Floats, reach: int) -> bool:
    """Whether the audio at some lag is far more like the span than its prediction is."""
    first = max(begin - reach - _PAD, 0)
    slopes = _slopes(x[first : end + reach + _PAD])
    excess = _slopes(np.concatenate((np.zeros(3), removed, np.zeros(3))))
    start, limit = begin - first - _PAD, 0.15 * dot(excess, excess)
    own = slopes[start : end - first + _PAD]
    for at in range(len(slopes) - len(own)):
        if abs(at - start) > len(own) // 2 + 1:
            other, misfit = slopes[at : at + len(own)], 0.0
            for n in range(len(own)):
                misfit += (own[n] - other[n]) ** 2
            if misfit < limit:
                return True
    return False


@kernel
def _slopes(x: Floats) -> Floats:
    """Smoothed, so that an edge matches one that falls otherwise between the samples."""
    return x[3:] + x[2:-1] - x[1:-2] - x[:-3]


@kernel
def _sum(x: Floats) -> float:
    total = 0.0
    for n in range(len(x)):
        total += x[n]
    return total


@kernel
def _swing(x: Floats, middle: float) -> float:
    return np.abs(x - middle).max() + 1e-30


@kernel
def _rms(x: Floats) -> float:
    return np.sqrt(dot(x, x) / max(len(x), 1)) + 1e-30
