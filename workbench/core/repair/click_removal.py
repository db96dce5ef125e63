"""Taking clicks out of the samples that they were added to (Godsill and Rayner 1998).

A click is not a hole: where it is faint beside the audio, as in its tail, the samples still say
more than a prediction does. So it is estimated as noise whose level varies along the span.
"""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import kernel
from workbench.core.repair.autoregression import burg, dot, errors, interpolate
from workbench.core.repair.holes import LOUDEST
from workbench.core.repair.runs import CHANNEL, merged
from workbench.core.steps import Steps
from workbench.core.threads import spans

_MODEL_SECONDS = (0.001, 0.008)  # a rough pass first, since clicks are each other's context
_CONTEXT_PER_ORDER = 4
_LEAST_CONTEXT = 128
_LONGEST = 512  # samples solved for at once
_CLICKS_IN_A_STEP = 16
_NEAR = 16  # samples on either side whose errors say how predictable the audio is
_DOUBT = 3.0  # errors are this much more powerful than those of a fit to the same samples
_ROUNDS = 3
_SMOOTHING = 0.78  # of a click's power, from sample to sample
_LULL = 12  # samples without a click that part two clicks in one span
_ONSET, _TAIL = 6.0, 3.0  # deviations below which a click has not begun, and is over


def remove_clicks(samples: Floats, runs: Integers, rate: int) -> Steps[Floats]:
    """`samples` (frames, channels) less the clicks that lie within the runs."""
    restored = samples.copy()
    done, total = 0, len(_MODEL_SECONDS) * len(runs)
    for channel in np.unique(runs[:, CHANNEL]):
        own = merged(runs[runs[:, CHANNEL] == channel]).tolist()
        clicks = [piece for start, stop in own for piece in spans(start, stop, _LONGEST)]
        clicks = [(start, stop) for start, stop in clicks if start > 0 and stop < len(samples)]
        damaged = samples[:, channel].astype(float)
        x = damaged.copy()
        for start, stop in clicks:
            _draw_line(x[start - 1 : stop + 1])
        for seconds in _MODEL_SECONDS:
            for start, stop in clicks:
                order = min(round(seconds * rate), start, len(x) - stop)
                _remove(damaged[start:stop], x, start, order, seconds == _MODEL_SECONDS[-1])
                done += 1
                if done % _CLICKS_IN_A_STEP == 0:
                    yield min(done / total, 1)
        restored[:, channel] = x
    return restored


@kernel
def _draw_line(x: Floats) -> None:
    x[1:-1] = np.linspace(x[0], x[-1], len(x))[1:-1]


@kernel
def _remove(damaged: Floats, x: Floats, start: int, order: int, trim: bool) -> None:
    """Improve the guess in `x` at what the samples `damaged`, from `start` on, should be."""
    stop, reach = start + len(damaged), max(_CONTEXT_PER_ORDER * order, _LEAST_CONTEXT)
    first = max(start - reach, 0)
    a = burg(x[first : stop + reach], order)
    interpolate(x, a, start, stop)
    left = errors(x[max(start - order - _NEAR, 0) : stop + _NEAR], a)
    variance = dot(left, left) / (2 * _NEAR)
    click = _likeliest(damaged - x[start:stop], a, _DOUBT * variance)
    if trim:
        _trim(click, _ONSET * np.sqrt(variance))
        _trim(click[::-1], _TAIL * np.sqrt(variance))
        _clear_lulls(click, _TAIL * np.sqrt(variance))
    limit = LOUDEST * max(np.abs(x[first:start]).max(), np.abs(x[stop : stop + reach]).max())
    x[start:stop] = np.clip(damaged - click, -limit, limit)


@kernel
def _likeliest(excess: Floats, a: Floats, variance: float) -> Floats:
    """The click's part of the `excess` over a prediction. The rest is the prediction's fault."""
    count = len(excess)
    lags = np.array([dot(a[lag:], a) for lag in range(count)])
    stiffness = np.array([[lags[abs(i - j)] for j in range(count)] for i in range(count)])
    slopes, click = stiffness @ excess, excess
    for _ in range(_ROUNDS):
        power = _smoothed(click * click) + 1e-12 * variance + 1e-300
        click = np.linalg.solve(stiffness + np.diag(variance / power), slopes)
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
def _clear_lulls(click: Floats, level: float) -> None:
    """Clear the long stretches that stay below `level`."""
    start = 0
    for n in range(len(click)):
        if abs(click[n]) >= level:
            if n - start >= _LULL:
                click[start:n] = 0
            start = n + 1
