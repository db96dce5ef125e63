"""ICA of two sources that are independent only part of the time, sample by sample.

This is iterative conditional estimation (ICE), after Rafi, Castella and Pieczynski (2011). A latent
variable r(t), i.i.d. or a Markov chain, says whether the sources are independent at sample t.
Starting from JADE's unmixing matrix B (2, 2), each iteration does this:

    1. From s = B x, compute the posterior q(t) that the sources are independent.
    2. Re-estimate the prior of r from q.
    3. Draw r from the posterior, and set B to JADE of the independent samples.

The refined variant draws nothing, and gives q to JADE as weights. The densities are reconstructed
from the authors' talk: dependent samples are taken to lie along the diagonals.
"""

import math
from collections.abc import Generator

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.checks import require_count
from workbench.core.steps import finish
from workbench.core.threads import serial_blas
from workbench.core.unmixing.estimate import (
    Estimate,
    Estimating,
    Unmixing,
    checked_channels,
    covariance_of,
    matched_rows,
    whitening,
)
from workbench.core.unmixing.hidden_state import StatePosterior, StatePrior
from workbench.core.unmixing.jade import jade_matrix

_LAPLACE_RATE = 5.0  # of the Laplace density across a diagonal
_VARIANCE = 2 - 2 / _LAPLACE_RATE**2  # of the normal density along it
_LOG_RIDGE = math.log(_LAPLACE_RATE / 2) - math.log(2 * math.pi * _VARIANCE) / 2
# The refined model's independent sources are flat: exp(-|s / width|^6), of unit variance.
_WIDTH = math.sqrt(math.gamma(1 / 6) / math.gamma(1 / 2))
_LOG_FLAT = 2 * math.log(3 / (_WIDTH * math.gamma(1 / 6)))
_LEAST_SAMPLES = 20


def ice_steps(x: Floats, *, markov: bool, refined: bool, iterations: int, seed: int) -> Estimating:
    x = x - x.mean(axis=0, dtype=float)
    with serial_blas():
        jade_start = jade_matrix(x)
        starts = _starts(x, jade_start) if refined else [jade_start]
    generator = None if refined else np.random.default_rng(seed)
    finished: list[tuple[float, tuple[Estimate, ...]]] = []
    for index, start in enumerate(starts):
        history = [Estimate("JADE", jade_start)]
        for step, (estimate, score) in enumerate(_iterate(x, start, markov, generator)):
            history.append(estimate)
            yield (index + step / iterations) / len(starts), tuple(history)
            if step == iterations:
                finished.append((score, tuple(history)))
                break
    return max(finished, key=lambda attempt: attempt[0])[1]


def _iterate(
    x: Floats, matrix: Floats, markov: bool, generator: np.random.Generator | None
) -> Generator[tuple[Estimate, float], None, None]:
    """Yield (estimate, likelihood) without end.

    With a `generator`, states are drawn as published.
    """
    prior, rising, step = StatePrior.starting(markov, 0.9), 0.5, 0
    with serial_blas():
        covariance = covariance_of(x)
    while True:
        with serial_blas():
            densities, on_rising = _log_densities(matrix @ x.T, rising, flat=generator is None)
        posterior = StatePosterior(prior, densities)
        q, prior = posterior.independent, posterior.reestimated_prior()
        score = posterior.log_likelihood / len(x) + np.linalg.slogdet(matrix)[1]
        yield Estimate(f"Iteration {step}" if step else "Start", matrix, q), score
        step += 1
        weights = q if generator is None else posterior.draw(generator).astype(float)
        with serial_blas():
            if weights.sum() > _LEAST_SAMPLES:
                matrix = matched_rows(jade_matrix(x, weights), matrix, covariance)
            if generator is None:
                rising = float(np.clip((1 - q) @ on_rising / ((1 - q).sum() + 1e-12), 1e-3, 0.999))


def _log_densities(s: Floats, rising: float, *, flat: bool) -> tuple[Floats, Floats]:
    """Each state's log density (samples, 2), and the rising diagonal's share of state 1's."""
    u, v = (s[0] + s[1]) / math.sqrt(2), (s[0] - s[1]) / math.sqrt(2)
    up = math.log(rising) - u * u / (2 * _VARIANCE) - _LAPLACE_RATE * np.abs(v)
    down = math.log(1 - rising) - v * v / (2 * _VARIANCE) - _LAPLACE_RATE * np.abs(u)
    dependent = np.logaddexp(up, down)
    squares = s * s
    if flat:
        independent = _LOG_FLAT - (squares * squares * squares).sum(axis=0) / _WIDTH**6
    else:
        independent = -math.log(2 * math.pi) - squares.sum(axis=0) / 2
    return np.stack([independent, dependent + _LOG_RIDGE], axis=1), np.exp(up - dependent)


def _rotation(angle: float) -> Floats:
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


def _starts(x: Floats, jade_start: Floats) -> list[Floats]:
    """Three starts: JADE's matrix, that matrix rotated by 45°, and one from the densest direction.

    JADE often mistakes the diagonals for the axes, which the rotation corrects.
    """
    white = whitening(covariance_of(x))
    z = white @ x.T
    angles = np.arctan2(z[1], z[0]) % np.pi
    counts, edges = np.histogram(angles, 36, (0, np.pi), weights=np.hypot(*z))
    along = _rotation(edges[counts.argmax()] + np.pi / 72)
    diagonal = _rotation(np.pi / 4)
    return [jade_start, diagonal @ jade_start, diagonal @ np.diag([1.2, 0.6]) @ along @ white]


def ice(
    x: ArrayLike, *, markov: bool = False, refined: bool = True, iterations: int = 20, seed: int = 0
) -> Unmixing:
    """Unmix `x` (samples, 2), whose sources are dependent at some unknown samples.

    `markov` lets the hidden state persist. As published (`refined=False`), the states are drawn at
    random from `seed`. The refined variant weights the samples by their posterior, and keeps the
    best of three starts. For audio use `framewise_ice`.
    """
    require_count("iterations", iterations, 1, 1_000_000)
    require_count("seed", seed, 0, 2**63 - 1)
    samples = checked_channels(x, 2 * _LEAST_SAMPLES, most=2)
    steps = ice_steps(samples, markov=markov, refined=refined, iterations=iterations, seed=seed)
    return Unmixing(finish(steps))
