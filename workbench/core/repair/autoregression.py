"""Autoregressive models: each sample is predicted from those before it. All in float64."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel

_DEEPEST = 1e-12  # of the signal's energy; to predict more closely would model rounding errors


@kernel
def burg(x: Floats, order: int) -> Floats:
    """The prediction-error filter (1, a1, ... a_order) by Burg's method. It is always stable."""
    a = np.zeros(order + 1)
    a[0] = 1
    forward, backward = x.copy(), x.copy()
    floor = _DEEPEST * dot(x, x) + 1e-300
    cross, energy = _sums(forward[1:], backward[:-1])
    for m in range(1, min(order, len(x) - 1) + 1):
        reflection = -2 * cross / (energy + floor)
        f, b = forward[m:], backward[: len(x) - m]
        for n in range(len(f)):
            f[n], b[n] = f[n] + reflection * b[n], b[n] + reflection * f[n]
        cross, energy = _sums(f[1:], b[:-1])
        for k in range(m // 2 + 1):
            a[k], a[m - k] = a[k] + reflection * a[m - k], a[m - k] + reflection * a[k]
    return a


@kernel
def _sums(f: Floats, b: Floats) -> tuple[float, float]:
    cross = energy = 0.0
    for n in range(len(f)):
        cross += f[n] * b[n]
        energy += f[n] * f[n] + b[n] * b[n]
    return cross, energy


@kernel
def dot(a: Floats, b: Floats) -> float:
    """Over the length of `a`."""
    total = 0.0
    for n in range(len(a)):
        total += a[n] * b[n]
    return total


@kernel
def correlate(x: Floats, taps: Floats) -> Floats:
    """`np.correlate(x, taps)`, in the order of loops that suits a short filter."""
    total = np.zeros(len(x) - len(taps) + 1)
    for k in range(len(taps)):
        tap, shifted = taps[k], x[k:]
        for n in range(len(total)):
            total[n] += tap * shifted[n]
    return total


@kernel
def errors(x: Floats, a: Floats) -> Floats:
    """What the model fails to predict, for each sample from `len(a) - 1` on."""
    return correlate(x, a[::-1].copy())


@kernel
def extrapolate(x: Floats, a: Floats, count: int) -> Floats:
    """The `count` samples that the model expects after `x`."""
    order = len(a) - 1
    taps, series = -a[:0:-1], np.concatenate((x[len(x) - order :], np.zeros(count)))
    for n in range(count):
        series[order + n] = dot(taps, series[n:])
    return series[order:]


@kernel
def misfit(a: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """What to take from consecutive samples so that the squared errors are least.

    `slopes` is the errors correlated with `a` at those samples. Also returns, for each n, what
    freeing only the first n + 1 samples would save. Levinson's recursion gives both.
    """
    count = len(slopes)
    lags = np.zeros(count + 1)  # the filter's autocorrelation, last lag first
    for lag in range(min(count + 1, len(a))):
        lags[count - lag] = dot(a[lag:], a)
    power = lags[count] * (1 + _DEEPEST)
    solution, savings = np.zeros(count), np.zeros(count)
    forward, mirrored = np.zeros(count + 1), np.zeros(count + 1)
    forward[0] = mirrored[count] = 1
    saved = 0.0
    for n in range(count):
        surprise = slopes[n] - dot(solution[:n], lags[count - n :])
        saved += surprise * surprise / power
        savings[n] = saved
        step, backward = surprise / power, mirrored[count - n :]
        for k in range(n + 1):
            solution[k] += step * backward[k]
        reflection = -dot(forward[: n + 1], lags[count - n - 1 :]) / power
        b = mirrored[count - n - 1 :]
        for k in range(n + 2):
            forward[k], b[k] = forward[k] + reflection * b[k], b[k] + reflection * forward[k]
        power *= max(1 - reflection * reflection, _DEEPEST)
    return solution, savings


@kernel
def interpolate(x: Floats, a: Floats, start: int, stop: int) -> None:
    """Make a span as predictable as it can be. It needs the model's order of samples each side."""
    order = len(a) - 1
    slopes = correlate(errors(x[start - order : stop + order], a), a)
    x[start:stop] -= misfit(a, slopes)[0]
