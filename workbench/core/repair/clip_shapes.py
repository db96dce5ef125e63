"""Telling clipped peaks from the flat tops of a synthesized waveform.

Clipping cuts into sound that is moving, so it leaves corners, and its tops are as wide as each
peak was high. A synthesizer's tops are entered along a filter's curve, or lie between other flat
steps, or all have the same duty cycle.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel

# Tuned on the tuning cases of tests/benchmarks/repair_cases.py.
_ROUNDEST_CORNER = 0.15  # the step at a top's edge, against the largest nearby
_LEAST_BETWEEN = 0.03  # the share of samples that lie between the two extremes
_MOST_FLAT = 0.12  # the share of those at which the waveform is flat
_MOST_SAME_DUTY = 0.7  # the share of tops that have the same duty cycle
_LEAST_BETWEEN_SMEARED = 0.5  # with fewer, the smear is the ripple on a square wave
_MOST_RIPPLING = 0.45  # the share of those that only ripple, as on a band-limited staircase
_FLATTEST_PEAK = 7.0  # a top's width times the slope at its edge, over its height; 4 if round

_WIDTH, _PERIOD, _ENTRY, _EXIT, _FLATNESS, _FLAT, _RIPPLING, _BETWEEN, _AROUND = range(9)


def is_waveform(pieces: Sequence[tuple[Floats, Integers]], smeared: bool) -> bool:
    """Whether the tops belong to the sound. Each piece is samples and the spans of their tops."""
    tops = np.concatenate([_top_features(x, spans) for x, spans in pieces])
    if not len(tops):
        return True
    wider = np.median(tops[tops[:, _WIDTH] >= np.median(tops[:, _WIDTH])], axis=0)
    flat, rippling, between, around = tops[:, _FLAT:].sum(axis=0)
    if min(wider[_ENTRY], wider[_EXIT]) < _ROUNDEST_CORNER:
        return True
    least = _LEAST_BETWEEN_SMEARED if smeared else _LEAST_BETWEEN
    if between < least * around or flat > _MOST_FLAT * between:
        return True
    if smeared and rippling > _MOST_RIPPLING * between:
        return True
    if wider[_WIDTH] >= 4 and wider[_FLATNESS] < _FLATTEST_PEAK:
        return True
    widths, periods = tops[tops[:, _PERIOD] > 0, :_ENTRY].T
    if len(widths) < 3:
        return False
    duty = np.median(widths / periods)
    same_duty = np.mean(np.abs(widths - duty * periods) <= 1 + 0.04 * widths)
    steady = duty > 0.08 and wider[_WIDTH] >= 4 and same_duty > _MOST_SAME_DUTY
    return bool(steady and not _is_test_tone(pieces, periods))


def _is_test_tone(pieces: Sequence[tuple[Floats, Integers]], periods: Floats) -> bool:
    """Whether it is one unbroken sine, whose curvature is -(2π / period)² times its value."""
    period, values, curvatures = np.median(periods), [], []
    tops = np.concatenate([x[spans.sum(axis=1) // 2] for x, spans in pieces])
    if np.mean(np.abs(periods - period) > 1.5) > 0.1 or np.ptp(tops) > 1e-3 * np.ptp(pieces[0][0]):
        return False
    for x, spans in pieces:
        if len(spans) < len(x) / period - 2:
            return False
        free = np.abs(x - (x.max() + x.min()) / 2) < 0.499 * np.ptp(x)
        free = free[:-2] & free[1:-1] & free[2:]
        values.append(x[1:-1][free])
        curvatures.append(np.diff(x.astype(float), 2)[free])
    value, curvature = np.concatenate(values), np.concatenate(curvatures)
    value = value - value.sum() / max(len(value), 1)
    expected = (2 * np.cos(2 * np.pi / period) - 2) * (value @ value)
    return bool(abs(curvature @ value - expected) < -0.2 * expected)


@kernel
def _top_features(x: Floats, spans: Integers) -> Floats:
    """(tops, 9), with the columns named above, for the tops that lie well inside `x`."""
    rows, count, steps = np.zeros((len(spans), 9)), 0, np.abs(x[1:] - x[:-1])
    for k, (start, stop) in enumerate(spans):
        if start < 6 or stop > len(x) - 7:
            continue
        row, reach = rows[count], max(stop - start, 6)
        count += 1
        row[_WIDTH] = stop - start
        for j in range(max(k - 1, 0), min(k + 1, len(spans) - 1)):
            period = spans[j + 1, 0] - spans[j, 0]
            if spans[j, 0] > 0 and (row[_PERIOD] == 0 or period < row[_PERIOD]):
                row[_PERIOD] = period
        # The corner falls between samples, so either of two steps may be the whole one.
        entry, leaving = max(steps[start - 2], steps[start - 1]), max(steps[stop - 1], steps[stop])
        row[_ENTRY] = entry / (steps[max(start - reach, 0) : start].max() + 1e-30)
        row[_EXIT] = leaving / (steps[stop - 1 : stop + reach].max() + 1e-30)
        height = np.ptp(x[start:stop])
        row[_FLATNESS] = (stop - start) * min(entry, leaving) / (height + 1e-30)
        near = x[max(start - 8 * reach - 200, 0) : stop + 8 * reach + 200]
        middle, extent = (near.max() + near.min()) / 2, np.ptp(near)
        for n in range(max(start - 3 * reach - 20, 0), min(stop + 3 * reach + 20, len(steps))):
            between = abs(x[n] - middle) < 0.42 * extent
            row[_FLAT] += between and steps[n] < 0.015 * min(entry, leaving)
            row[_RIPPLING] += between and steps[n] < 0.15 * min(entry, leaving)
            row[_BETWEEN] += between
            row[_AROUND] += 1
    return rows[:count]
