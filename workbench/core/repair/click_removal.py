"""Subtracting clicks from the samples that they were added to (Godsill and Rayner 1998).

Where a click is faint compared with the audio, as in its tail, the damaged samples still say more
than a prediction does. So the click c is modelled as Gaussian noise whose power p varies along the
span. With A the AR model's filter, σ² its residual variance and d the damaged samples, c minimises

    |A (d - c)|² / σ² + Σ c² / p

p is then estimated again from c², for a few rounds.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair.autoregression import ar_residual, burg, dot, interpolate
from workbench.core.repair.holes import MAX_PEAK_RATIO
from workbench.core.repair.runs import CHANNEL, merged
from workbench.core.steps import Steps
from workbench.core.threads import spans

_MODEL_SECONDS = (0.001, 0.008)  # a rough pass first, since clicks are each other's context
_CONTEXT_PER_ORDER = 4
_LEAST_CONTEXT = 128
_LONGEST = 512  # samples solved for at once
_CLICKS_IN_A_STEP = 16
_VARIANCE_SAMPLES = 16  # the residual variance is measured on this many samples at each side
_VARIANCE_INFLATION = 3.0  # a fit to the same samples underestimates the variance by this factor
_ROUNDS = 3
_SMOOTHING = 0.78  # the decay, per sample, of the window that smooths a click's power
_GAP_SAMPLES = 12  # this many quiet samples separate two clicks in one span
_ONSET, _TAIL = 6.0, 3.0  # a click starts and ends at these multiples of the residual's deviation


def remove_clicks(samples: Floats, runs: Integers, rate: int) -> Steps[Floats]:
    """`samples` (frames, channels) less the clicks that lie within the runs."""
    restored = samples.copy()
    done, total = 0, len(_MODEL_SECONDS) * len(runs)
    for channel in np.unique(runs[:, CHANNEL]):
        damage = merged(runs[runs[:, CHANNEL] == channel]).tolist()
        clicks = [piece for start, stop in damage for piece in spans(start, stop, _LONGEST)]
        clicks = [(start, stop) for start, stop in clicks if start > 0 and stop < len(samples)]
        damaged = samples[:, channel].astype(float)
        x = damaged.copy()
        for start, stop in clicks:
            _interpolate_linearly(x[start - 1 : stop + 1])
        for seconds in _MODEL_SECONDS:
            for start, stop in clicks:
                order = min(round(seconds * rate), start, len(x) - stop)
                _subtract_click(damaged[start:stop], x, start, order, seconds == _MODEL_SECONDS[-1])
                done += 1
                if done % _CLICKS_IN_A_STEP == 0:
                    yield min(done / total, 1)
        restored[:, channel] = x
    return restored


@kernel
def _interpolate_linearly(x: Floats) -> None:
    x[1:-1] = np.linspace(x[0], x[-1], len(x))[1:-1]


@kernel
def _subtract_click(damaged: Floats, x: Floats, start: int, order: int, trim: bool) -> None:
    """Improve `x`'s estimate of the clean samples under `damaged`, which begins at `start`."""
    stop, reach = start + len(damaged), max(_CONTEXT_PER_ORDER * order, _LEAST_CONTEXT)
    first = max(start - reach, 0)
    a = burg(x[first : stop + reach], order)
    interpolate(x, a, start, stop)
    residual = ar_residual(
        x[max(start - order - _VARIANCE_SAMPLES, 0) : stop + _VARIANCE_SAMPLES], a
    )
    variance = dot(residual, residual) / (2 * _VARIANCE_SAMPLES)
    click = _estimate_click(damaged - x[start:stop], a, _VARIANCE_INFLATION * variance)
    if trim:
        _trim(click, _ONSET * np.sqrt(variance))
        _trim(click[::-1], _TAIL * np.sqrt(variance))
        _clear_gaps(click, _TAIL * np.sqrt(variance))
    limit = MAX_PEAK_RATIO * max(np.abs(x[first:start]).max(), np.abs(x[stop : stop + reach]).max())
    x[start:stop] = np.clip(damaged - click, -limit, limit)


@kernel
def _estimate_click(excess: Floats, a: Floats, variance: float) -> Floats:
    """The click's part of `excess`, the samples minus their interpolation. The rest is AR error."""
    count = len(excess)
    lags = np.array([dot(a[lag:], a) for lag in range(count)])
    precision = np.array([[lags[abs(i - j)] for j in range(count)] for i in range(count)])
    gradient, click = precision @ excess, excess
    for _ in range(_ROUNDS):
        power = _smoothed(click * click) + 1e-12 * variance + 1e-300
        click = np.linalg.solve(precision + np.diag(variance / power), gradient)
    return click


@kernel
def _smoothed(x: Floats) -> Floats:
    total, weights = x.copy(), np.ones(len(x))
    for apart in range(1, min(len(x), 16)):
        weight = _SMOOTHING**apart
        for n in range(len(x) - apart):
            total[n] += weight * x[n + apart]
            total[n + apart] += weight * x[n]
            weights[n] += weight
            weights[n + apart] += weight
    return total / weights


@kernel
def _trim(click: Floats, level: float) -> None:
    """Clear the start of a click, up to where it first reaches `level`."""
    for n in range(len(click)):
        if abs(click[n]) >= level:
            break
        click[n] = 0


@kernel
def _clear_gaps(click: Floats, level: float) -> None:
    """Clear the long stretches that stay below `level`."""
    start = 0
    for n in range(len(click)):
        if abs(click[n]) >= level:
            if n - start >= _GAP_SAMPLES:
                click[start:n] = 0
            start = n + 1
