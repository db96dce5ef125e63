"""Penalties on the activations.

Each sees `gains`, the activations that go with atoms of unit sum, so moving a factor between W
and H cannot evade it. All expect a spectrogram of mean one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import exact_kernel, inlined

_QUIET = np.float32(1e-3)  # the level, as a share of the mean, below which frames count alike


class Slope(NamedTuple):
    """A penalty's value, and its gradient in the gains as `push - pull`."""

    pull: Floats | None
    push: Floats
    cost: float


class Penalty(Protocol):
    def slope(self, gains: Floats, bins: int, beta: int) -> Slope: ...


def _in_step_with_the_fit(strength: float, gains: Floats, bins: int, beta: int) -> Floats:
    """A strength per frame, which grows with the frame's level as the divergence does."""
    return np.float32(strength) * (gains.sum(axis=0) / bins + _QUIET) ** np.float32(beta - 1)


@dataclass(frozen=True)
class Sparsity:
    """(Σ √g)² - Σ g in each frame, which is zero when one component sounds alone."""

    strength: float

    def slope(self, gains: Floats, bins: int, beta: int) -> Slope:
        strength = _in_step_with_the_fit(self.strength / len(gains), gains, bins, beta)
        roots = np.sqrt(gains)
        others = strength * np.maximum(roots.sum(axis=0) - roots, 0)
        return Slope(None, others / roots, float(np.vdot(others, roots)))


@dataclass(frozen=True)
class Smoothness:
    """The squared steps of √g from each frame to the next."""

    strength: float

    def slope(self, gains: Floats, bins: int, beta: int) -> Slope:
        strength = _in_step_with_the_fit(self.strength, gains, bins, beta)
        links = np.minimum(strength[1:], strength[:-1])
        roots = np.sqrt(gains)
        pull, push = np.zeros_like(gains), np.zeros_like(strength)
        pull[:, 1:] += links * roots[:, :-1]
        pull[:, :-1] += links * roots[:, 1:]
        push[1:] += links
        push[:-1] += links
        cost = float((links * np.diff(roots) ** 2).sum())
        return Slope(pull / roots, np.broadcast_to(push, gains.shape), cost)


def activation_penalties(sparsity: float, smoothness: float) -> tuple[Penalty, ...]:
    """Those of the two that are switched on."""
    both = Sparsity(sparsity), Smoothness(smoothness)
    return tuple(penalty for penalty in both if penalty.strength > 0)


@dataclass(frozen=True)
class Reuse:
    """The sum of the components' RMS gains, each averaged over a patch's length.

    A hi-hat that always comes with the snare fits as well inside the snare's patch as in its own.
    This settles the tie for the patch that is played more often.
    """

    strength: float
    lags: int

    def slope(self, gains: Floats, bins: int, beta: int) -> Slope:
        averaged = _averaged(gains, self.lags | 1)
        levels = np.sqrt(np.mean(averaged**2, axis=1, keepdims=True, dtype=float))
        push = _averaged(averaged, self.lags | 1) * (self.strength / levels).astype(np.float32)
        return Slope(None, push, self.strength * gains.shape[1] * float(levels.sum()))


@dataclass(frozen=True, eq=False)
class GroupSparsity:
    """λ Σ log(1 + s / a), where s is a group's power in a frame (Lefèvre, Bach and Févotte 2011).

    With a `memory` of several frames s is a moving average, so groups fall silent for whole
    passages and not between one note and the next.
    """

    groups: Integers  # (components,) from 0
    strength: float  # λ
    knee: float  # a, as a share of an average frame's power
    memory: int = 1  # odd

    @cached_property
    def _members(self) -> Floats:
        return (self.groups == np.arange(self.groups.max() + 1)[:, None]).astype(np.float32)

    def slope(self, gains: Floats, bins: int, beta: int) -> Slope:
        knee = self.knee * bins
        raised = 1 + _averaged(self._members @ gains, self.memory) / np.float32(knee)
        push = _averaged(np.float32(self.strength / knee) / raised, self.memory)
        return Slope(None, push[self.groups], self.strength * float(np.log(raised).sum()))


@exact_kernel
def _averaged(rows: Any, frames: int) -> Any:
    """A moving average over an odd number of frames. Mirrored ends make it its own adjoint."""
    averaged, length, reach = np.empty_like(rows), rows.shape[1], frames // 2
    for row in range(len(rows)):
        total = 0.0
        for n in range(-reach, reach):
            total += rows[row, _mirrored(n, length)]
        for n in range(length):
            total += rows[row, _mirrored(n + reach, length)]
            averaged[row, n] = max(total * (1 / frames), 1e-20)  # rounding can dip below zero
            total -= rows[row, _mirrored(n - reach, length)]
    return averaged


@inlined
def _mirrored(n: int, length: int) -> int:
    if 0 <= n < length:
        return n
    n %= 2 * length
    return min(n, 2 * length - 1 - n)
