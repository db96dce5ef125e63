"""The iteration that lowers the β-divergence D(V | W H), which every NMF here shares.

For a cell v with model l, the cost is

    β = 2, Euclidean               (v - l)² / 2
    β = 1, Kullback-Leibler        v log(v / l) - v + l
    β = 0, Itakura-Saito           v / l - log(v / l) - 1

With L = W H, the multiplicative updates of Lee and Seung (2001) are

    H ← H * (W' (V * L^(β-2)) / W' L^(β-1))^γ
    W ← W * ((V * L^(β-2)) H' / L^(β-1) H')^γ

Each is a numerator over a denominator: the negative and the positive part of the gradient. γ is 1/2
for Itakura-Saito and otherwise 1. That makes each update a majorization-minimization step, so the
cost never rises (Févotte and Idier 2011).

The accelerated variant uses γ = 1 and adds momentum. For the Euclidean cost it uses hierarchical
alternating least squares (HALS; Cichocki and Phan 2009) with extrapolation (Ang and Gillis 2019).
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.kernel import Beta, UpdateTerms
from workbench.core.jit.kernels import kernel

SMALLEST = np.float32(1e-12)  # the floor of W and H: a zero never recovers, and denormals are slow
TINY = np.float32(1e-20)  # added to numerator and denominator, so that 0 / 0 becomes 1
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
        self.momentum_age = 0  # grows with each iteration, and halves when the cost rises
        self._cost = np.inf

    def iterate(self, learn_atoms: bool = True) -> float:
        """Update H, then W. Returns the cost that the iteration started from."""
        activations = self._with_momentum(self.activations, self._earlier_activations)
        terms = self._activation_terms(activations)
        if terms.cost > self._cost and self.momentum_age > 1:
            self.momentum_age //= 2
        self._cost = terms.cost
        self._earlier_activations = self.activations
        self.activations = self._updated(activations, terms, self.atoms)
        if learn_atoms:
            self.update_atoms()
        self.momentum_age += 1
        return self._cost

    def update_atoms(self) -> None:
        atoms = self._with_momentum(self.atoms, self._earlier_atoms)
        terms = self._atom_terms(atoms)
        self._earlier_atoms = self.atoms
        self.atoms = self._updated(atoms, terms, self.activations)

    def cost(self) -> float:
        return self._activation_terms(self.activations).cost

    @abstractmethod
    def _activation_terms(self, activations: Floats) -> UpdateTerms:
        """The numerator and denominator that update these activations, with the cost."""

    @abstractmethod
    def _atom_terms(self, atoms: Floats) -> UpdateTerms:
        """The numerator and denominator that update these atoms."""

    def _with_momentum(self, now: Floats, before: Floats) -> Floats:
        """The factor, extrapolated along its last step."""
        if not self._accelerated or self.momentum_age < 2:
            return now
        momentum = np.float32(min(_MAX_MOMENTUM, (self.momentum_age - 1) / (self.momentum_age + 2)))
        if self._uses_hals:
            return np.maximum(now + momentum * (now - before), SMALLEST)
        return _extrapolated(now, before, momentum)

    def _updated(self, factor: Floats, terms: UpdateTerms, other: Floats) -> Floats:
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

    `denominator` has as many columns as `factor`, or a single column that is broadcast.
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
    """Minimise the Euclidean cost exactly over one component after another.

    Two sweeps are made, since a sweep is cheap compared with the products that involve V.
    """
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
