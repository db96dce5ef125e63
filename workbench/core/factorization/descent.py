"""Iterations that lower a β-divergence on one spectrogram.

Plain: the multiplicative updates of Lee and Seung (2001), with the exponent of Févotte and
Idier (2011) that guarantees descent. Accelerated: the same with momentum, or for the Euclidean
cost HALS (Cichocki and Phan 2009) with extrapolation (Ang and Gillis 2019).
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.kernel import Beta, Terms
from workbench.core.jit.kernels import kernel

SMALLEST = np.float32(1e-12)  # a zero never recovers, and denormal numbers are slow
TINY = np.float32(1e-20)  # added above and below, so that an unused component gives 1 and not 0 / 0
_MAX_MOMENTUM = 0.92


class Descent(ABC):
    """Holds W' as `atoms` (components, bins) and H as `activations` (components, frames).

    Updates replace these arrays and never write to them, so a reference is a snapshot.
    """

    def __init__(self, atoms: Floats, activations: Floats, beta: Beta, accelerated: bool) -> None:
        self.beta, self._accelerated = beta, accelerated
        self.atoms = self._earlier_atoms = np.maximum(atoms, SMALLEST, order="C")
        self.activations = self._earlier_activations = np.maximum(activations, SMALLEST, order="C")
        self._uses_hals = accelerated and beta is Beta.EUCLIDEAN
        self._takes_root = beta is Beta.IS and not accelerated
        self._momentum_age = 0  # iterations since the cost last rose
        self._cost = np.inf

    def iterate(self, learn_atoms: bool = True) -> float:
        """Update H, then W. Returns the cost that the iteration started from."""
        activations = self._with_momentum(self.activations, self._earlier_activations)
        terms = self._activation_terms(activations)
        if terms.cost > self._cost and self._momentum_age > 1:
            self._momentum_age //= 2
        self._cost = terms.cost
        self._earlier_activations = self.activations
        self.activations = self._updated(activations, terms, self.atoms)
        if learn_atoms:
            atoms = self._with_momentum(self.atoms, self._earlier_atoms)
            terms = self._atom_terms(atoms)
            self._earlier_atoms = self.atoms
            self.atoms = self._updated(atoms, terms, self.activations)
        self._momentum_age += 1
        return self._cost

    def cost(self) -> float:
        return self._activation_terms(self.activations).cost

    @abstractmethod
    def _activation_terms(self, activations: Floats) -> Terms:
        """The numerator and denominator that update these activations, with the cost."""

    @abstractmethod
    def _atom_terms(self, atoms: Floats) -> Terms:
        """The numerator and denominator that update these atoms."""

    def _with_momentum(self, now: Floats, before: Floats) -> Floats:
        """A factor carried further along its last step."""
        if not self._accelerated or self._momentum_age < 2:
            return now
        momentum = np.float32(
            min(_MAX_MOMENTUM, (self._momentum_age - 1) / (self._momentum_age + 2))
        )
        if self._uses_hals:
            return np.maximum(now + momentum * (now - before), SMALLEST)
        return _extrapolated(now, before, momentum)

    def _updated(self, factor: Floats, terms: Terms, other: Floats) -> Floats:
        if self._uses_hals:
            return _hals_update(factor, terms.denominator - terms.numerator, other @ other.T)
        return _multiplicative_update(factor, terms.numerator, terms.denominator, self._takes_root)


@kernel
def _extrapolated(now: Any, before: Any, momentum: Any) -> Any:
    """now * (now / before) ** momentum, with the power as its Padé approximant."""
    ahead = np.empty_like(now)
    more, less = np.float32(1) + momentum, np.float32(1) - momentum
    for k in range(now.shape[0]):
        for n in range(now.shape[1]):
            step = min(max(now[k, n] / before[k, n], np.float32(0.3)), np.float32(3))
            ahead[k, n] = now[k, n] * (more * step + less) / (less * step + more)
    return ahead


@kernel
def _multiplicative_update(factor: Any, numerator: Any, denominator: Any, square_root: bool) -> Any:
    """factor * numerator / denominator, or with the root of that ratio. Overwrites `numerator`.

    `denominator` has either one column, which then serves all, or as many as `factor`.
    """
    for k in range(factor.shape[0]):
        step = numerator[k]
        if denominator.shape[1] == 1:
            step *= np.float32(1) / denominator[k, 0]
        else:
            for n in range(len(step)):
                step[n] /= denominator[k, n]
        for n in range(len(step)):
            step[n] = max(factor[k, n] * (np.sqrt(step[n]) if square_root else step[n]), SMALLEST)
    return numerator


@kernel
def _hals_update(factor: Any, gradient: Any, gram: Any) -> Any:
    """Minimise exactly over one component after another, twice: it costs little beside V."""
    components, length = factor.shape
    updated = factor.copy()
    change = np.empty(length, np.float32)
    for _ in range(2):
        for k in range(components):
            for n in range(length):
                best = max(updated[k, n] - gradient[k, n] / gram[k, k], SMALLEST)
                change[n] = best - updated[k, n]
                updated[k, n] = best
            for other in range(components):
                coupling = gram[other, k]
                for n in range(length):
                    gradient[other, n] += coupling * change[n]
    return updated
