"""Telling clicks from lookalikes: sudden events of the sound itself, with as large an AR error.

Lookalikes are the start or end of a sound, the edges of a synthesizer's wave, and pulses that
repeat a period later. The thresholds were tuned on the tuning cases of
tests/benchmarks/repair_cases.py, with clicks of noise, impulses, bumps and decays as the true ones.
"""

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair.autoregression import dot, rms
from workbench.core.repair.runs import touching

CLICK, DOUBTFUL, LOOKALIKE, FAINT = range(4)
LEAST_CONFIDENCE = 0.75  # enough for a short burst, whose removal can do little harm
REACH_SECONDS = 0.036  # the period of the lowest notes
_NEIGHBOUR_SECONDS = 0.2
_LEAST_SPIKINESS = 0.11  # spike energy over step energy: 0.3 for noise, 0.5 for an impulse
_PAD = 12  # samples on either side that must match too, where a pulse repeats


def split_clicks_from_lookalikes(
    spans: Integers, classes: Integers, rate: int
) -> tuple[Booleans, Booleans]:
    """Which of a channel's candidate spans are clicks, and which are lookalikes.

    A DOUBTFUL span is a click unless two or more lookalikes are near it.
    """
    lookalikes, reach = spans[classes == LOOKALIKE, 0], round(_NEIGHBOUR_SECONDS * rate)
    lookalikes_near = lookalikes.searchsorted(spans[:, 0] + reach) - lookalikes.searchsorted(
        spans[:, 0] - reach
    )
    clicks = (classes == CLICK) | ((classes == DOUBTFUL) & (lookalikes_near < 2))
    # Two clicks close together may be split badly, so a span that touches a click counts as one.
    clicks |= touching(spans, spans[classes == CLICK] + (-2, 2))
    return clicks, ~clicks & (classes != FAINT)


@kernel
def classify(
    x: Floats, begin: int, end: int, filled: Floats, confidence: float, longest: int, reach: int
) -> int:
    """Whether the candidate `x[begin:end]` is a CLICK, DOUBTFUL, a LOOKALIKE or too FAINT.

    `filled` is its AR interpolation, and `confidence` its click score divided by the threshold.
    `longest` is the length of the longest click, and `reach` that of the context on each side.
    """
    removed, span = x[begin:end] - filled, x[begin - 1 : end + 1]
    before, after = x[max(begin - reach, 0) : begin], x[end : end + reach]
    steps, spikes, length = _step_sizes(span), _spike_heights(span), (end - begin) / longest
    mean = (_sum(before) + _sum(after)) / (len(before) + len(after))
    contrast = _level_contrast(x, begin, end, mean, longest, reach * 5 // 12)
    spikiness, ringing = (
        dot(spikes, spikes) / dot(steps, steps),
        _rms(_step_sizes(after[: longest // 2])),
    )
    rise, tail = ringing / _rms(_step_sizes(before[-longest:])), ringing / _rms(steps)
    height = _peak_deviation(span, mean) / max(
        _peak_deviation(before, mean), _peak_deviation(after, mean)
    )
    beside = np.concatenate((_spike_heights(before[-longest:]), _spike_heights(after[:longest])))
    # A click on top of a sound's own event makes a long span, in which it is only a spike.
    has_spike = spikes.max() > max(0.2 * _peak_deviation(span, mean), 1.8 * beside.max())
    has_spike &= contrast < 5 and rise < 100
    if length > 0.95 and rise > 2 and spikiness < 0.15 and not has_spike:  # an attack
        return LOOKALIKE if confidence > 1 else FAINT
    if not spikiness > _LEAST_SPIKINESS:
        if confidence < (1 if length <= 0.95 or tail <= 0.2 else 1.5 if has_spike else 3.5):
            return FAINT
        starts = contrast > (0.8 if length > 0.8 and not has_spike else 2.3)
        if starts or _is_edge(x, begin, end, removed, reach):
            return LOOKALIKE
        return DOUBTFUL if height < 1.3 else CLICK

    core = np.flatnonzero(spikes >= 0.1 * spikes.max())
    if core[-1] - core[0] > 0.6 * longest and 0.2 < tail < 0.45 and contrast > 1.25:
        needed = 3.5  # a long burst that rings on in a pause, such as a plosive
    else:
        needed = LEAST_CONFIDENCE if length < 0.4 and tail < 0.4 else 1
    if confidence < needed:
        return FAINT
    gated = contrast > 6.6 and height < 1.1 and _rms(spikes) < 2.5 * _rms(beside)
    return LOOKALIKE if gated else CLICK


@kernel
def _is_edge(x: Floats, begin: int, end: int, removed: Floats, reach: int) -> bool:
    """Whether a span without spikes holds a step of the waveform, or a pulse that repeats."""
    steps = _step_sizes(x[begin - 1 : end + 1])
    # Nearly all of its movement is in a few samples, yet interpolation changes many.
    sudden = np.sum(np.sort(steps)[-4:] ** 2) > 0.85 * dot(steps, steps)
    if sudden and _rms(steps) < 0.42 * _rms(removed):
        return True
    # It is nearly monotonic, and the sound around it is flat between its edges.
    if steps.sum() < 2.4 * abs(x[end] - x[begin - 1]):
        sides = _step_sizes(x[max(begin - reach, 0) : begin]), _step_sizes(x[end : end + reach])
        around = np.concatenate(sides)
        if _rms(around) > 3 * np.median(around[::4]):
            return True
    return _repeats(x, begin, end, removed, reach)


@kernel
def _step_sizes(x: Floats) -> Floats:
    return np.abs(x[1:] - x[:-1])


@kernel
def _spike_heights(x: Floats) -> Floats:
    """For each inner sample, by how much it sticks out past both of its neighbours."""
    rise, fall = x[1:-1] - x[:-2], x[1:-1] - x[2:]
    return np.minimum(np.abs(rise), np.abs(fall)) * (rise * fall > 0)


@kernel
def _level_contrast(
    x: Floats, begin: int, end: int, mean: float, longest: int, reach: int
) -> float:
    """The level of a span's louder side over that of its quieter side: high at an onset or end.

    It is limited where the louder side is far below the span itself.
    """
    span_level, ratio = _rms(x[begin - 1 : end + 1] - mean), 0.0
    before, after = x[max(begin - reach, 0) : begin][::-1] - mean, x[end : end + reach] - mean
    for quiet, loud in ((before, after), (after[longest // 2 :], before)):
        level, quiet_level = _rms(loud[:longest]), max(_rms(quiet[:longest]), _rms(quiet))
        # A short rest.
        if _rms(_step_sizes(quiet[:longest])) < 0.02 * _rms(_step_sizes(loud[:longest])):
            quiet_level = min(quiet_level, _rms(quiet[:longest]))
        ratio = max(ratio, min(level / quiet_level, 8 * level / span_level))
    return ratio


@kernel
def _repeats(x: Floats, begin: int, end: int, removed: Floats, reach: int) -> bool:
    """Whether the audio at some lag matches the span far better than its interpolation does."""
    first = max(begin - reach - _PAD, 0)
    slopes = _smoothed_slopes(x[first : end + reach + _PAD])
    excess = _smoothed_slopes(np.concatenate((np.zeros(3), removed, np.zeros(3))))
    start, limit = begin - first - _PAD, 0.15 * dot(excess, excess)
    pattern = slopes[start : end - first + _PAD]
    for at in range(len(slopes) - len(pattern)):
        if abs(at - start) > len(pattern) // 2 + 1:
            other, distance = slopes[at : at + len(pattern)], 0.0
            for n in range(len(pattern)):
                distance += (pattern[n] - other[n]) ** 2
            if distance < limit:
                return True
    return False


@kernel
def _smoothed_slopes(x: Floats) -> Floats:
    """Smoothed, so that two edges match even if they differ by a fraction of a sample."""
    return x[3:] + x[2:-1] - x[1:-2] - x[:-3]


@kernel
def _sum(x: Floats) -> float:
    total = 0.0
    for n in range(len(x)):
        total += x[n]
    return total


@kernel
def _peak_deviation(x: Floats, mean: float) -> float:
    return np.abs(x - mean).max() + 1e-30


@kernel
def _rms(x: Floats) -> float:
    return rms(x) + 1e-30
