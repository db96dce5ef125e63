"""Telling a click from the sound's own sudden events, which a model predicts no better.

Those are the start or end of a sound, the edges of a synthesizer's wave, and pulses that come
again a period later. The thresholds were tuned on the tuning cases of
tests/benchmarks/repair_cases.py, with clicks of noise, impulses, bumps and decays as the true ones.
"""

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair.autoregression import dot
from workbench.core.repair.runs import touching

CLICK, DOUBTFUL, OWN, FAINT = range(4)
LEAST_SURENESS = 0.75  # that suffices for a short burst, whose removal can do little harm
REACH_SECONDS = 0.036  # the period of the lowest notes
_COMPANY_SECONDS = 0.2
_JAGGED = 0.11  # the zigzag's share of the steps' energy: 0.3 for noise, 0.5 for an impulse
_PAD = 12  # samples on either side that must match too, where a pulse comes again


def sorted_out(spans: Integers, verdicts: Integers, rate: int) -> tuple[Booleans, Booleans]:
    """Which of a channel's suspects are clicks, and which belong to the sound."""
    own, reach = spans[verdicts == OWN, 0], round(_COMPANY_SECONDS * rate)
    company = own.searchsorted(spans[:, 0] + reach) - own.searchsorted(spans[:, 0] - reach)
    clicks = (verdicts == CLICK) | ((verdicts == DOUBTFUL) & (company < 2))
    # Two clicks close together are cut into spans of which one may look like anything.
    clicks |= touching(spans, spans[verdicts == CLICK] + (-2, 2))
    return clicks, ~clicks & (verdicts != FAINT)


@kernel
def verdict(
    x: Floats, begin: int, end: int, filled: Floats, sureness: float, longest: int, reach: int
) -> int:
    """What a suspect span of `x` is.

    `filled` is its prediction, `sureness` its evidence over what is needed, and `longest` the
    length of the longest click.
    """
    removed, span = x[begin:end] - filled, x[begin - 1 : end + 1]
    before, after = x[max(begin - reach, 0) : begin], x[end : end + reach]
    steps, zigzag, length = _steps(span), _zigzag(span), (end - begin) / longest
    middle = (_sum(before) + _sum(after)) / (len(before) + len(after))
    onset = _onset(x, begin, end, middle, longest, reach * 5 // 12)
    jaggedness, ringing = (
        dot(zigzag, zigzag) / dot(steps, steps),
        _rms(_steps(after[: longest // 2])),
    )
    rise, tail = ringing / _rms(_steps(before[-longest:])), ringing / _rms(steps)
    height = _swing(span, middle) / max(_swing(before, middle), _swing(after, middle))
    beside = np.concatenate((_zigzag(before[-longest:]), _zigzag(after[:longest])))
    # A click on top of a sound's own event makes a long span, in which it is only a spike.
    spiked = zigzag.max() > max(0.2 * _swing(span, middle), 1.8 * beside.max())
    spiked &= onset < 5 and rise < 100
    if length > 0.95 and rise > 2 and jaggedness < 0.15 and not spiked:  # an attack
        return OWN if sureness > 1 else FAINT
    if not jaggedness > _JAGGED:
        if sureness < (1 if length <= 0.95 or tail <= 0.2 else 1.5 if spiked else 3.5):
            return FAINT
        starts = onset > (0.8 if length > 0.8 and not spiked else 2.3)
        if starts or _is_edge(x, begin, end, removed, reach):
            return OWN
        return DOUBTFUL if height < 1.3 else CLICK

    core = np.flatnonzero(zigzag >= 0.1 * zigzag.max())
    if core[-1] - core[0] > 0.6 * longest and 0.2 < tail < 0.45 and onset > 1.25:
        needed = 3.5  # a long burst that rings on in a pause, such as a plosive
    else:
        needed = LEAST_SURENESS if length < 0.4 and tail < 0.4 else 1
    if sureness < needed:
        return FAINT
    gated = onset > 6.6 and height < 1.1 and _rms(zigzag) < 2.5 * _rms(beside)
    return OWN if gated else CLICK


@kernel
def _is_edge(x: Floats, begin: int, end: int, removed: Floats, reach: int) -> bool:
    """Whether a span that is no burst holds a step, or a pulse that comes again."""
    steps = _steps(x[begin - 1 : end + 1])
    # Nearly all of its movement is in a few samples, yet it takes many to bridge.
    sudden = np.sum(np.sort(steps)[-4:] ** 2) > 0.85 * dot(steps, steps)
    if sudden and _rms(steps) < 0.42 * _rms(removed):
        return True
    # It goes one way only, in sound that stands still between its edges.
    if steps.sum() < 2.4 * abs(x[end] - x[begin - 1]):
        sides = _steps(x[max(begin - reach, 0) : begin]), _steps(x[end : end + reach])
        around = np.concatenate(sides)
        if _rms(around) > 3 * np.median(around[::4]):
            return True
    return _comes_again(x, begin, end, removed, reach)


@kernel
def _steps(x: Floats) -> Floats:
    return np.abs(x[1:] - x[:-1])


@kernel
def _zigzag(x: Floats) -> Floats:
    """For each inner sample, by how much it sticks out past both of its neighbours."""
    rise, fall = x[1:-1] - x[:-2], x[1:-1] - x[2:]
    return np.minimum(np.abs(rise), np.abs(fall)) * (rise * fall > 0)


@kernel
def _onset(x: Floats, begin: int, end: int, middle: float, longest: int, reach: int) -> float:
    """By how much the sound is louder on one side of a span, where it goes on from the span."""
    own, ratio = _rms(x[begin - 1 : end + 1] - middle), 0.0
    before, after = x[max(begin - reach, 0) : begin][::-1] - middle, x[end : end + reach] - middle
    for quiet, loud in ((before, after), (after[longest // 2 :], before)):
        level, hush = _rms(loud[:longest]), max(_rms(quiet[:longest]), _rms(quiet))
        if _rms(_steps(quiet[:longest])) < 0.02 * _rms(_steps(loud[:longest])):  # a short rest
            hush = min(hush, _rms(quiet[:longest]))
        ratio = max(ratio, min(level / hush, 8 * level / own))
    return ratio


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
