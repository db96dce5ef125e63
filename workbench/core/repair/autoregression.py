"""Autoregressive (AR) models, in which each sample is predicted from those before it.

A model is a prediction-error filter a = (1, a1, ... a_order). Its residual is

    e[n] = x[n] + a1 x[n - 1] + ... + a_order x[n - order]

Signals are one channel, (samples,), and everything is float64.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel

_RELATIVE_FLOOR = 1e-12  # of the signal's energy; a closer prediction would model rounding errors


@kernel
def burg(x: Floats, order: int) -> Floats:
    """The prediction-error filter (1, a1, ... a_order) by Burg's method. It is always stable."""
    a = np.zeros(order + 1)
    a[0] = 1
    forward, backward = x.copy(), x.copy()
    floor = _RELATIVE_FLOOR * dot(x, x) + 1e-300
    cross, energy = _cross_and_energy(forward[1:], backward[:-1])
    for m in range(1, min(order, len(x) - 1) + 1):
        reflection = -2 * cross / (energy + floor)
        f, b = forward[m:], backward[: len(x) - m]
        for n in range(len(f)):
            f[n], b[n] = f[n] + reflection * b[n], b[n] + reflection * f[n]
        cross, energy = _cross_and_energy(f[1:], b[:-1])
        for k in range(m // 2 + 1):
            a[k], a[m - k] = a[k] + reflection * a[m - k], a[m - k] + reflection * a[k]
    return a


@kernel
def _cross_and_energy(f: Floats, b: Floats) -> tuple[float, float]:
    cross = energy = 0.0
    for n in range(len(f)):
        cross += f[n] * b[n]
        energy += f[n] * f[n] + b[n] * b[n]
    return cross, energy


@kernel
def dot(a: Floats, b: Floats) -> float:
    """The inner product over the length of `a`. `b` may be longer."""
    total = 0.0
    for n in range(len(a)):
        total += a[n] * b[n]
    return total


@kernel
def rms(x: Floats) -> float:
    return np.sqrt(dot(x, x) / max(len(x), 1))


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
def ar_residual(x: Floats, a: Floats) -> Floats:
    """The AR residual, or prediction error, for each sample from `len(a) - 1` on."""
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
def least_squares_correction(a: Floats, gradient: Floats) -> tuple[Floats, Floats]:
    """What to subtract from consecutive samples to minimise the residual's energy.

    `gradient` is the residual correlated with `a` at those samples. The normal equations are
    Toeplitz, and Levinson's recursion solves them. It also returns, for each n, how much energy
    would be saved by changing only the first n + 1 samples.
    """
    count = len(gradient)
    lags = np.zeros(count + 1)  # the filter's autocorrelation, last lag first
    for lag in range(min(count + 1, len(a))):
        lags[count - lag] = dot(a[lag:], a)
    power = lags[count] * (1 + _RELATIVE_FLOOR)
    solution, savings = np.zeros(count), np.zeros(count)
    forward, mirrored = np.zeros(count + 1), np.zeros(count + 1)
    forward[0] = mirrored[count] = 1
    saved = 0.0
    for n in range(count):
        innovation = gradient[n] - dot(solution[:n], lags[count - n :])
        saved += innovation * innovation / power
        savings[n] = saved
        step, backward = innovation / power, mirrored[count - n :]
        for k in range(n + 1):
            solution[k] += step * backward[k]
        reflection = -dot(forward[: n + 1], lags[count - n - 1 :]) / power
        b = mirrored[count - n - 1 :]
        for k in range(n + 2):
            forward[k], b[k] = forward[k] + reflection * b[k], b[k] + reflection * forward[k]
        power *= max(1 - reflection * reflection, _RELATIVE_FLOOR)
    return solution, savings


@kernel
def interpolate(x: Floats, a: Floats, start: int, stop: int) -> None:
    """Least-squares AR interpolation of a span, in place. It needs `order` samples on each side."""
    order = len(a) - 1
    gradient = correlate(ar_residual(x[start - order : stop + order], a), a)
    x[start:stop] -= least_squares_correction(a, gradient)[0]
