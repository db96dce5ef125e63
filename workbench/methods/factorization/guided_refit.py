"""The guided fit: regrouping the components as a job's hints say, and refitting W and H.

First, components move between sources until they agree with the hints (see
`core.factorization.assignment` for that cost). Paint does no more than that to the factors: a rough
box holds other sources too, and spectra that are fitted to it learn them. With marks, the refit
then lowers

    D(V | W H) + penalties(H)

    subject to  H[k, n] = 0 wherever a mark silences the source of component k
                W[:, k] staying as it is for each locked component k

D is the method's β-divergence. In the update of W, frames in which a mark silences some source
count `_MARKED_FRAME_WEIGHT` times.

With examples, learned sounds or marked solos, the refit has two stages instead. An `ExemplarModel`
is fitted under the same marks, and gives a mask m_s for each source s. Then each source's own
components lower D(m_s * V | W_s H_s) + penalties(H_s).

V is (bins, frames), W (bins, components) or (bins, components, lags), and H (components, frames).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.assignment import AssignmentProblem, HintedRegions
from workbench.core.factorization.constraints import UNCONSTRAINED, Constraints
from workbench.core.factorization.descent import Descent
from workbench.core.factorization.exemplars import ExemplarModel, PerSourceSolver
from workbench.core.factorization.lags import atom_rows, lags_of
from workbench.core.factorization.nmf import (
    DIVERGENCES,
    DescentSolver,
    Factorization,
    Solver,
    fit_activations,
)
from workbench.core.factorization.penalties import Penalty
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.factorization.zeros import without_zeros, zeroed_where_silent
from workbench.core.steps import Steps, finish, portion
from workbench.core.threads import serial_blas
from workbench.methods.factorization.hint_set import HintSet
from workbench.methods.training_spectrogram import TrainingSpectrogram

# Tuned on the mixtures of tests/benchmarks/guidance.py, apart from its drum loops.
_FREE_ITERATIONS = 4  # without hints, to see where each component would sound
_ITERATIONS = 16
_MARKED_FRAME_WEIGHT = 4.0
_RESERVED_SHARE = 0.2  # a hinted source gets at least this share of components / sources
# The same with examples, where components only copy the exemplar model.
_RESERVED_WITH_EXAMPLES = 0.5


@dataclass(frozen=True)
class SolverConfig:
    """A method's cost and seed. `penalties` is called with each component's source index."""

    divergence: str
    floor: float
    seed: int
    trusts_blind_fit: bool  # whether the blind fit's atoms are still used when there are examples
    penalties: Callable[[Integers], tuple[Penalty, ...]]
    patch_penalties: tuple[Penalty, ...] = ()  # only while atoms are learned


class GuidedRefit:
    """Holds `w`, `h` for the training frames, and each component's index in `hints.sources`."""

    def __init__(
        self,
        hints: HintSet,
        training: TrainingSpectrogram,
        config: SolverConfig,
        w: Floats,
        h: Floats,
        assignment: Integers,
    ) -> None:
        self._hints, self._training, self._config = hints, training, config
        self.w, self.h, self.assignment = w, h, assignment
        self._grid = hints.at(training.frames)
        self._locked, self._movable = hints.locked(len(h)), hints.movable(len(h))
        self._exemplar_model: ExemplarModel | None = None
        self._keeps_blind_fit = bool(hints.with_example) and config.trusts_blind_fit

    def prepare(
        self, amplitudes: Floats, distances: Floats, first: bool
    ) -> Steps[tuple[Solver, int] | None]:
        """Move components as the hints say. Returns any refit's solver and its iterations.

        On a `first` fit, `assignment` holds unnamed groups, which are first paired with the
        sources.
        """
        v, grid, w = self._training.v, self._grid, self.w
        model = yield from portion(self._learn_examples(), 0, 0.4)
        spectrogram = TiledSpectrogram(v, 1, self._config.floor)
        free = self._descent(
            UNCONSTRAINED, spectrogram, w, without_zeros(w, self.h, v, self._locked)[1]
        )
        for _ in range(_FREE_ITERATIONS):
            with serial_blas():
                free.iterate(learn_atoms=False)
            yield 0.4
        h = free.activations
        step = self._training.stft.hop / self._training.signal.rate
        gathering = HintedRegions.gather(v, w, h, grid, self._training.power, step)
        regions = yield from portion(gathering, 0.4, 0.5)
        with serial_blas():
            example_errors: Floats = np.zeros((len(h), len(grid.allowed)))
            if model:
                example_errors = model.example_errors(w, self._config.trusts_blind_fit)
        problem = AssignmentProblem(regions, amplitudes, distances, example_errors)
        assignment = problem.sources_for_groups(self.assignment) if first else self.assignment
        move_limits = self._hints.move_limits(
            assignment, _RESERVED_WITH_EXAMPLES if model else _RESERVED_SHARE
        )
        moving = problem.reassign(assignment, move_limits, conservative=self._keeps_blind_fit)
        self.assignment = yield from portion(moving, 0.5, 0.5)
        if not self._hints.changes_spectra:
            return None
        if model:
            return (
                yield from portion(
                    self._per_source_solver(model, h, regions.confirmed_by_paint(self.assignment)),
                    0.5,
                    1,
                )
            )
        frame_weights = np.where(grid.allowed.all(axis=0), 1, _MARKED_FRAME_WEIGHT).astype(
            np.float32
        )
        penalties = self._config.penalties(self.assignment) + self._config.patch_penalties
        constraints = Constraints(
            penalties, grid.allowed[self.assignment], self._locked, frame_weights
        )
        descent = self._descent(constraints, spectrogram, *without_zeros(w, h, v, self._locked))
        return DescentSolver(descent, _ITERATIONS), _ITERATIONS

    def accept(self, fit: Factorization) -> None:
        """Take the solver's result as the model."""
        fit.w[:, self._locked] = self.w[:, self._locked]  # exactly, since normalising rounds them
        self.w, self.h = (
            fit.w,
            zeroed_where_silent(fit.h, self._grid.allowed[self.assignment], lags_of(fit.w)),
        )

    def prepare_without_refit(self) -> Steps[None]:
        """Learn the examples, so that `activations` can be called with W unchanged."""
        if model := (yield from portion(self._learn_examples(), 0, 0.5)):
            self._add_components(model, np.zeros(len(self.assignment), bool))
            yield from portion(model.separate(self._training.v, self._grid.allowed, True), 0.5, 1)

    def activations(self, v: Floats, first: int, last: int) -> Floats:
        """H for `v`, which is frames `first` to `last` of the audio, under the hints there."""
        config, allowed = self._config, self._hints.at(np.arange(first, last)).allowed
        if self._exemplar_model is None:
            constraints = Constraints(config.penalties(self.assignment), allowed[self.assignment])
            h = fit_activations(v, self.w, config.divergence, config.floor, constraints=constraints)
        else:
            share_of = finish(self._exemplar_model.separate(v, allowed, False))
            h = np.empty((len(self.assignment), last - first), np.float32)
            for source in np.unique(self.assignment).tolist():
                own = self.assignment == source
                problem = (
                    share_of(source),
                    self.w[:, own],
                    config.divergence,
                    config.floor,
                    _ITERATIONS,
                )
                h[own] = fit_activations(
                    *problem, Constraints(config.penalties(self.assignment[own]))
                )
        return zeroed_where_silent(h, allowed[self.assignment], lags_of(self.w))

    def _descent(
        self, constraints: Constraints, v: TiledSpectrogram, w: Floats, h: Floats
    ) -> Descent:
        beta = DIVERGENCES[self._config.divergence]
        return TiledDescent(v, atom_rows(w), h, beta, True, constraints)

    def _learn_examples(self) -> Steps[ExemplarModel | None]:
        examples = yield from portion(self._hints.examples(self._training, self._grid), 0, 0.5)
        if examples:
            sources, seed = len(self._hints.sources), self._config.seed
            self._exemplar_model = ExemplarModel(
                len(self.w), self._training.power, sources, lags_of(self.w)
            )
            patches = max(len(self.assignment) // sources, 1)
            yield from portion(self._exemplar_model.learn(examples, patches, seed), 0.5, 1)
        return self._exemplar_model

    def _add_components(self, model: ExemplarModel, confirmed: Booleans) -> None:
        """Add to the exemplar model the run's components that no example replaces.

        Those are the components of sources without an example, and those that the user has locked,
        placed or `confirmed` by paint. If the blind fit is trusted, the sources without an example
        stop learning. Otherwise they would take whatever notes the examples lack.
        """
        others = ~np.isin(self.assignment, self._hints.with_example)
        kept = confirmed | ~self._movable | others
        fixed = self._locked | (others & self._keeps_blind_fit)
        model.add_components(self.w[:, kept], self.assignment[kept], fixed[kept])

    def _per_source_solver(
        self, model: ExemplarModel, h: Floats, confirmed: Booleans
    ) -> Steps[tuple[Solver, int]]:
        self._add_components(model, confirmed)
        share_of = yield from model.separate(self._training.v, self._grid.allowed, True)

        def descent_for(source: int) -> Descent:
            v, own = share_of(source), self.assignment == source
            penalties = self._config.penalties(self.assignment[own]) + self._config.patch_penalties
            start = without_zeros(self.w[:, own], h[own], v, self._locked[own], 0.2)
            constraints = Constraints(penalties, fixed=self._locked[own])
            return self._descent(constraints, TiledSpectrogram(v, 1, self._config.floor), *start)

        solver = PerSourceSolver(self.w, h, self.assignment, descent_for, _ITERATIONS)
        return solver, solver.iterations
