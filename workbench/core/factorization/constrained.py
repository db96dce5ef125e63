"""The multiplicative updates for patches, and under penalties and hints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.descent import Descent, Spectrogram
from workbench.core.factorization.kernel import Beta, Terms
from workbench.core.factorization.lags import delayed, folded
from workbench.core.factorization.paint import PaintTiles
from workbench.core.factorization.penalties import Penalty, Slope

_TINY = np.float32(1e-20)  # keeps a quotient finite where a factor takes no part in the model


@dataclass(frozen=True, eq=False)
class Guidance:
    """What is known about the sources, which count from 0, on a spectrogram's grid."""

    allowed: Booleans  # (sources, frames): whether a source may sound
    paint: Integers | None = None  # (bins, frames): a cell's source plus one, or 0


@dataclass(frozen=True, eq=False)
class Constraints:
    penalties: tuple[Penalty, ...] = ()
    guidance: Guidance | None = None
    owners: Integers | None = None  # (components,) each one's source, given with guidance
    fixed: Booleans | None = None  # (components,) whose atoms are not learned
    emphasis: Floats | None = None  # (frames,) how much each frame teaches the atoms
    averaged: bool = False  # Smaragdis's update of H, the mean of each lag's own


UNCONSTRAINED = Constraints()


def descent_under(
    constraints: Constraints,
    v: Spectrogram,
    atoms: Floats,
    activations: Floats,
    beta: Beta,
    accelerated: bool,
) -> Descent:
    """`atoms` has a row for each lag of each component."""
    free = not constraints.penalties and constraints.guidance is None and constraints.fixed is None
    if free and len(atoms) == len(activations):
        return Descent(v, atoms, activations, beta, accelerated)
    return _ConstrainedDescent(constraints, v, atoms, activations, beta, accelerated)


class _ConstrainedDescent(Descent):
    def __init__(
        self,
        constraints: Constraints,
        v: Spectrogram,
        atoms: Floats,
        activations: Floats,
        beta: Beta,
        accelerated: bool,
    ) -> None:
        super().__init__(v, atoms, activations, beta, accelerated)
        self._exact = False
        self._constraints, self._lags = constraints, len(atoms) // len(activations)
        self._slopes: list[Slope] = []  # as the iteration began; they serve both of its steps
        self._gate: Floats | None = None
        self._paint: Integers | None = None
        guidance, owners = constraints.guidance, constraints.owners
        if guidance and owners is not None:
            self._owners, self._paint = owners.repeat(self._lags), guidance.paint
            if not guidance.allowed.all():
                self._gate = guidance.allowed[self._owners].astype(np.float32)

    @cached_property
    def _paint_by_frames(self) -> PaintTiles | None:
        return None if self._paint is None else PaintTiles(self._paint, self._owners)

    @cached_property
    def _paint_by_bins(self) -> PaintTiles | None:
        return None if self._paint is None else PaintTiles(self._paint.T, self._owners)

    def _gated(self, stack: Floats) -> Floats:
        return stack if self._gate is None else stack * self._gate

    def _activation_terms(self, activations: Floats) -> Terms:
        stack, tiles = self._gated(delayed(activations, self._lags)), self._v.by_frames
        pull, push, cost = tiles.terms(self.atoms, stack, self.beta, with_cost=True)
        if self._paint_by_frames:
            cost += self._paint_by_frames.add_to(pull, tiles, self.atoms, stack, self.beta)
        if self._constraints.averaged:
            # Every lag gets an equal vote, whatever its weight in the patch.
            even = push.reshape(-1, self._lags).mean(axis=1).repeat(self._lags)[:, None]
            pull, push = pull * (even / push), even
        if self._lags > 1 or self._gate is not None:
            pull = folded(self._gated(pull), self._lags)
            push = folded(self._gated(np.broadcast_to(push, stack.shape)), self._lags) + _TINY
        if self._constraints.penalties:
            sums = self.atoms.reshape(len(activations), -1).sum(axis=1, keepdims=True)
            problem = activations * sums, tiles.rows, int(self.beta)
            self._slopes = [penalty.slope(*problem) for penalty in self._constraints.penalties]
            for slope in self._slopes:
                cost, push = cost + slope.cost, push + slope.push * sums
                if slope.pull is not None:
                    pull += slope.pull * sums
        return Terms(pull, push, cost)

    def _atom_terms(self, atoms: Floats) -> Terms:
        stack, tiles = self._gated(delayed(self.activations, self._lags)), self._v.by_bins
        emphasis, fixed = self._constraints.emphasis, self._constraints.fixed
        pull, push, _ = tiles.terms(stack, atoms, self.beta, emphasis=emphasis)
        if self._paint_by_bins:
            self._paint_by_bins.add_to(pull, tiles, stack, atoms, self.beta, emphasis)
        counted = self.activations if emphasis is None else self.activations * emphasis
        for slope in self._slopes:
            push += np.vecdot(slope.push, counted).repeat(self._lags)[:, None]
            if slope.pull is not None:
                pull += np.vecdot(slope.pull, counted).repeat(self._lags)[:, None]
        if self._lags > 1 or self._gate is not None:
            pull += _TINY
            push += _TINY
        if fixed is not None:
            pull[fixed.repeat(self._lags)] = push[fixed.repeat(self._lags)] = 1
        return Terms(pull, push, 0)
