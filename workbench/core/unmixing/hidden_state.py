"""A hidden Markov model with two states: 0 for independent sources and 1 for dependent ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.jit.kernels import exact_kernel


@dataclass(frozen=True, eq=False)
class StatePrior:
    """The state's prior. An i.i.d. state is a Markov chain whose transition rows are equal."""

    share: float  # the probability of state 0
    transitions: Floats  # (from, to)
    markov: bool

    @classmethod
    def starting(cls, markov: bool, stay: float) -> Self:
        stay = stay if markov else 0.5
        return cls(0.5, np.array([[stay, 1 - stay], [1 - stay, stay]]), markov)


class StatePosterior:
    """The state's posterior by forward-backward, from each state's log density (steps, 2)."""

    def __init__(self, prior: StatePrior, log_densities: Floats) -> None:
        peaks = np.maximum(log_densities[:, 0], log_densities[:, 1])
        self._prior = prior
        densities = np.exp(log_densities - peaks[:, None]) + 1e-300
        self.independent, self._backward, self.counts, scales = _forward_backward(
            densities, prior.share, prior.transitions
        )
        self.log_likelihood = float(np.log(scales).sum() + peaks.sum())

    def reestimated_prior(self) -> StatePrior:
        """The prior that this posterior makes most likely."""
        share = min(max(float(self.independent.mean()), 0.02), 0.98)
        counts = self.counts + 1e-3 if self._prior.markov else np.array([[share, 1 - share]] * 2)
        return StatePrior(share, counts / counts.sum(axis=1, keepdims=True), self._prior.markov)

    def draw(self, generator: np.random.Generator) -> Booleans:
        """One path from the posterior: true where the sources are independent."""
        uniforms = generator.random(len(self._backward))
        return _draw(self.independent[0], self._backward, self._prior.transitions, uniforms)


@exact_kernel
def _forward_backward(densities: Any, share: float, p: Any) -> Any:
    steps = len(densities)
    forward, scales = np.empty((steps, 2)), np.empty(steps)
    a, b = share, 1 - share
    for t in range(steps):
        a, b = a * densities[t, 0], b * densities[t, 1]
        scales[t] = a + b
        a, b = a / scales[t], b / scales[t]
        forward[t, 0], forward[t, 1] = a, b
        a, b = a * p[0, 0] + b * p[1, 0], a * p[0, 1] + b * p[1, 1]
    # `backward` is the scaled density of everything from a step on, given the state there.
    independent, backward, counts = np.empty(steps), np.empty((steps, 2)), np.zeros((2, 2))
    a = b = 1.0
    for t in range(steps - 1, -1, -1):
        independent[t] = min(forward[t, 0] * a, 1.0)
        a, b = a * densities[t, 0] / scales[t], b * densities[t, 1] / scales[t]
        backward[t, 0], backward[t, 1] = a, b
        for i in range(2 if t else 0):
            counts[i, 0] += forward[t - 1, i] * p[i, 0] * a
            counts[i, 1] += forward[t - 1, i] * p[i, 1] * b
        a, b = p[0, 0] * a + p[0, 1] * b, p[1, 0] * a + p[1, 1] * b
    return independent, backward, counts, scales


@exact_kernel
def _draw(first: float, backward: Any, p: Any, uniforms: Any) -> Any:
    independent = np.empty(len(backward), np.bool_)
    independent[0] = uniforms[0] < first
    for t in range(1, len(backward)):
        state = 0 if independent[t - 1] else 1
        a, b = p[state, 0] * backward[t, 0], p[state, 1] * backward[t, 1]
        independent[t] = uniforms[t] * (a + b) < a
    return independent
