"""The multiplicative updates on the tiled kernel, with support for lags, penalties and hints."""

from functools import cached_property

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.constraints import UNCONSTRAINED, Constraints
from workbench.core.factorization.descent import TINY, Descent
from workbench.core.factorization.kernel import Beta, Tiles, UpdateTerms
from workbench.core.factorization.lags import stack_delays, sum_delays
from workbench.core.factorization.penalties import PenaltyTerms


class TiledSpectrogram:
    """`v * gain + floor`, tiled by frames for the update of H and by bins for that of W."""

    def __init__(self, v: Floats, gain: float, floor: float) -> None:
        self._v, self._gain, self._floor = v, gain, floor
        self.by_frames = Tiles(v, gain, floor)

    @cached_property
    def by_bins(self) -> Tiles:
        return Tiles(self._v.T, self._gain, self._floor)


class TiledDescent(Descent):
    """The updates of `Descent`, with each of the `Constraints` applied to their terms.

    A mark holds a source's activations at zero. A penalty adds its gradient. A fixed atom's ratio
    is set to one. `atoms` has a row for each lag of each component.
    """

    def __init__(
        self,
        v: TiledSpectrogram,
        atoms: Floats,
        activations: Floats,
        beta: Beta,
        accelerated: bool,
        constraints: Constraints = UNCONSTRAINED,
    ) -> None:
        super().__init__(atoms, activations, beta, accelerated)
        self._v, self._constraints, self._lags = v, constraints, len(atoms) // len(activations)
        allowed = constraints.allowed
        free = not constraints.penalties and allowed is None and constraints.fixed is None
        self._uses_hals &= free and self._lags == 1  # HALS cannot handle constraints or lags
        self._penalty_terms: list[PenaltyTerms] = []  # computed for H, then reused for W
        self._allowed: Floats | None = None
        if allowed is not None and not allowed.all():
            self._allowed = allowed.repeat(self._lags, axis=0).astype(np.float32)

    def _where_allowed(self, stack: Floats) -> Floats:
        return stack if self._allowed is None else stack * self._allowed

    def _activation_terms(self, activations: Floats) -> UpdateTerms:
        stack, tiles = self._where_allowed(stack_delays(activations, self._lags)), self._v.by_frames
        numerator, denominator, cost = tiles.terms(self.atoms, stack, self.beta, with_cost=True)
        if self._constraints.averaged:
            # The published NMD rule: every lag counts equally, whatever its weight in the patch.
            mean = denominator.reshape(-1, self._lags).mean(axis=1).repeat(self._lags)[:, None]
            numerator, denominator = numerator * (mean / denominator), mean
        if self._lags > 1 or self._allowed is not None:
            numerator = sum_delays(self._where_allowed(numerator), self._lags)
            denominator = (
                sum_delays(
                    self._where_allowed(np.broadcast_to(denominator, stack.shape)), self._lags
                )
                + TINY
            )
        if self._constraints.penalties:
            sums = self.atoms.reshape(len(activations), -1).sum(axis=1, keepdims=True)
            problem = activations * sums, tiles.rows, int(self.beta)
            self._penalty_terms = [
                penalty.terms(*problem) for penalty in self._constraints.penalties
            ]
            for penalty in self._penalty_terms:
                cost, denominator = cost + penalty.cost, denominator + penalty.denominator * sums
                if penalty.numerator is not None:
                    numerator += penalty.numerator * sums
        return UpdateTerms(numerator, denominator, cost)

    def _atom_terms(self, atoms: Floats) -> UpdateTerms:
        stack, tiles = (
            self._where_allowed(stack_delays(self.activations, self._lags)),
            self._v.by_bins,
        )
        frame_weights, fixed = self._constraints.frame_weights, self._constraints.fixed
        numerator, denominator, _ = tiles.terms(stack, atoms, self.beta, row_weights=frame_weights)
        weighted = self.activations if frame_weights is None else self.activations * frame_weights
        for penalty in self._penalty_terms:
            denominator += np.vecdot(penalty.denominator, weighted).repeat(self._lags)[:, None]
            if penalty.numerator is not None:
                numerator += np.vecdot(penalty.numerator, weighted).repeat(self._lags)[:, None]
        if self._lags > 1 or self._allowed is not None:
            numerator += TINY
            denominator += TINY
        if fixed is not None:
            numerator[fixed.repeat(self._lags)] = denominator[fixed.repeat(self._lags)] = 1
        return UpdateTerms(numerator, denominator, 0)
