"""Frame-wise ICE, for two panned sources that sometimes play in unison.

A unison adds a phantom direction between the true ones, and plain ICA locks on to it. This extends
iterative conditional estimation (see `ice`) with a hidden state for each frame, and alternates:

    1. With y = atanh(the outputs' correlation in a frame), the density of y is normal for
       independent sources and uniform for dependent ones. Forward-backward gives the
       probability q that each frame is independent.
    2. The unmixing matrix takes a few `decorrelation_step`s, with q as the frames' weights.

It starts from a search over all pairs of directions.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Booleans, Floats
from workbench.core.checks import require_count
from workbench.core.steps import finish
from workbench.core.threads import serial_blas
from workbench.core.unmixing.estimate import (
    Estimate,
    Estimating,
    Unmixing,
    checked_channels,
    has_converged,
    whitening,
)
from workbench.core.unmixing.hidden_state import StatePosterior, StatePrior
from workbench.core.unmixing.nonstationarity import (
    decorrelation_step,
    frame_covariances,
    variances_of,
)

LEAST_FRAMES = 16
_SPREAD = 0.2  # the standard deviation of y between independent outputs
_LOG_NORMAL = -math.log(_SPREAD * math.sqrt(2 * math.pi))
_LOG_UNIFORM = -math.log(7.6)  # between dependent ones, y lies anywhere within atanh(±0.999)
_MASKED = 1e-3  # a leak this far below a frame's power is no sign of dependence
_DIRECTIONS = 60
_SEARCHED_FRAMES = 400
_SWEEPS = 3


def framewise_steps(covariances: Floats, *, markov: bool, iterations: int) -> Estimating:
    """Run the fit on the frames' covariances (frames, 2, 2)."""
    with serial_blas():
        white = whitening(covariances.mean(axis=0))
        active = _active(covariances)
        matrix: Floats = _best_directions(white @ covariances[active] @ white.T) @ white
    history: list[Estimate] = []
    prior = StatePrior.starting(markov, 0.95)
    for step in range(iterations + 1):
        with serial_blas():
            posterior = frame_states(matrix, covariances, prior)
            prior, q = posterior.reestimated_prior(), np.where(active, posterior.independent, 1.0)
            history.append(
                Estimate(f"Iteration {step}" if step else "Best pair of directions", matrix, q)
            )
            for _ in range(_SWEEPS if step < iterations else 0):
                matrix = decorrelation_step(matrix, covariances, [(0, 1)], active * (q + 1e-9))
        yield step / iterations, tuple(history)
        if step > 1 and has_converged(history[-1].matrix, matrix):
            break
    return tuple(history)


def frame_states(matrix: Floats, covariances: Floats, prior: StatePrior) -> StatePosterior:
    """The posterior of whether the two outputs of `matrix` are independent in each frame."""
    first, second = variances_of(matrix, covariances)
    scale = first.mean() * second.mean()
    first, second = first / first.mean(), second / second.mean()
    shared = covariances.reshape(-1, 4) @ np.outer(*matrix).ravel() / math.sqrt(scale)
    masked = _MASKED * (first + second) + 1e-100
    densities = np.full((len(covariances), 2), _LOG_UNIFORM)
    log_density = _log_independent(shared / np.sqrt((first + masked) * (second + masked)))
    np.copyto(densities[:, 0], log_density, where=_active(covariances))
    return StatePosterior(prior, densities)


def _active(covariances: Floats) -> Booleans:
    power = covariances[:, 0, 0] + covariances[:, 1, 1]
    return power > 0.01 * power.mean()


def _log_independent(correlations: Floats) -> Floats:
    y = np.arctanh(np.clip(correlations, -0.999, 0.999))
    return _LOG_NORMAL - y * y / (2 * _SPREAD**2)


def _best_directions(white: Floats) -> Floats:
    """The pair of directions that leaves the most frames uncorrelated, in whitened space.

    Only full-rank frames, in which two things sound, are used. A unison has one direction, like a
    solo.
    """
    power = white[:, 0, 0] + white[:, 1, 1]
    rank_measure = (white[:, 0, 0] * white[:, 1, 1] - white[:, 0, 1] ** 2) / power**2
    full = np.flatnonzero(
        rank_measure >= min(0.1 * np.percentile(rank_measure, 90), rank_measure.max())
    )
    full = full[:: -(-len(full) // _SEARCHED_FRAMES)]
    frames = white[full] / power[full, None, None] + 1e-4 * np.eye(2)
    # Noise makes a quiet unison look full-rank, so the best-conditioned frames count most.
    weights = np.clip(
        rank_measure[full] / (np.percentile(rank_measure, 90) + 1e-12), 1e-3, 1
    ).astype(np.float32)
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    rows = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    scales = (variances_of(rows, frames) ** -0.5).astype(np.float32)
    flat = frames.reshape(-1, 4).T.astype(np.float32)
    scores = np.full((_DIRECTIONS, _DIRECTIONS), -np.inf)
    for a in range(_DIRECTIONS - 1):
        outer = (rows[a, :, None] * rows[a + 1 :, None]).reshape(-1, 4).astype(np.float32)
        log_density = _log_independent(outer @ flat * scales[a] * scales[a + 1 :])
        # Far below the uniform density it adds nothing, and would underflow slowly.
        odds = np.exp(np.maximum(log_density - _LOG_UNIFORM, -20))
        scores[a, a + 1 :] = np.log(1 + odds) @ weights
    return rows[list(np.unravel_index(scores.argmax(), scores.shape))]


def framewise_ice(
    x: ArrayLike, frame: int = 512, *, markov: bool = True, iterations: int = 10
) -> Unmixing:
    """Unmix two panned sources in `x` (samples, 2). `frame` is in samples; about 30 ms works well.

    The result's `independent` has a value for each frame.
    """
    require_count("frame", frame, 8, 1 << 20)
    require_count("iterations", iterations, 1, 1_000_000)
    covariances = frame_covariances(checked_channels(x, LEAST_FRAMES * frame, most=2), frame)
    return Unmixing(finish(framewise_steps(covariances, markov=markov, iterations=iterations)))
