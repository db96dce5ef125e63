"""Penalties on the activations, as terms to add to the multiplicative updates.

Each gets `h`, the activations for atoms that sum to one, so rescaling W against H cannot evade it.
All expect a spectrogram whose mean is one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.jit.kernels import exact_kernel, inlined

_QUIET = np.float32(1e-3)  # frames below this share of the mean level all get the same strength


class PenaltyTerms(NamedTuple):
    """A penalty's value (`cost`), and its gradient in `h` as `denominator - numerator`."""

    numerator: Floats | None
    denominator: Floats
    cost: float


class Penalty(Protocol):
    def terms(self, h: Floats, bins: int, beta: int) -> PenaltyTerms: ...


def _level_scaled(strength: float, h: Floats, bins: int, beta: int) -> Floats:
    """A strength per frame, which grows with the frame's level as the divergence does."""
    return np.float32(strength) * (h.sum(axis=0) / bins + _QUIET) ** np.float32(beta - 1)


@dataclass(frozen=True)
class Sparsity:
    """(Σ √h)² - Σ h over the components of each frame. It is zero when one sounds alone."""

    strength: float

    def terms(self, h: Floats, bins: int, beta: int) -> PenaltyTerms:
        strength = _level_scaled(self.strength / len(h), h, bins, beta)
        roots = np.sqrt(h)
        others = strength * np.maximum(roots.sum(axis=0) - roots, 0)
        return PenaltyTerms(None, others / roots, float(np.vdot(others, roots)))


@dataclass(frozen=True)
class Smoothness:
    """Temporal continuity: the squared differences of √h from each frame to the next."""

    strength: float

    def terms(self, h: Floats, bins: int, beta: int) -> PenaltyTerms:
        strength = _level_scaled(self.strength, h, bins, beta)
        weights = np.minimum(strength[1:], strength[:-1])
        roots = np.sqrt(h)
        numerator, denominator = np.zeros_like(h), np.zeros_like(strength)
        numerator[:, 1:] += weights * roots[:, :-1]
        numerator[:, :-1] += weights * roots[:, 1:]
        denominator[1:] += weights
        denominator[:-1] += weights
        cost = float((weights * np.diff(roots) ** 2).sum())
        return PenaltyTerms(numerator / roots, np.broadcast_to(denominator, h.shape), cost)


def activation_penalties(sparsity: float, smoothness: float) -> tuple[Penalty, ...]:
    """The sparsity and smoothness penalties, less any whose strength is zero."""
    both = Sparsity(sparsity), Smoothness(smoothness)
    return tuple(penalty for penalty in both if penalty.strength > 0)


@dataclass(frozen=True)
class Reuse:
    """The sum of the components' RMS activations, each first averaged over a patch's length.

    A hi-hat that always comes with the snare fits as well inside the snare's patch as in its own.
    This penalty breaks the tie in favour of the patch that is played more often.
    """

    strength: float
    lags: int

    def terms(self, h: Floats, bins: int, beta: int) -> PenaltyTerms:
        averaged = _moving_average(h, self.lags | 1)
        levels = np.sqrt(np.mean(averaged**2, axis=1, keepdims=True, dtype=float))
        denominator = _moving_average(averaged, self.lags | 1) * (self.strength / levels).astype(
            np.float32
        )
        return PenaltyTerms(None, denominator, self.strength * h.shape[1] * float(levels.sum()))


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

    def terms(self, h: Floats, bins: int, beta: int) -> PenaltyTerms:
        knee = self.knee * bins
        argument = 1 + _moving_average(self._members @ h, self.memory) / np.float32(knee)
        denominator = _moving_average(np.float32(self.strength / knee) / argument, self.memory)
        return PenaltyTerms(
            None, denominator[self.groups], self.strength * float(np.log(argument).sum())
        )


@exact_kernel
def _moving_average(rows: Any, frames: int) -> Any:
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
