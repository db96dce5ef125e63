"""Supervised separation from solo examples, with a large dictionary of exemplars.

An `ExemplarModel` learns many spectra from each source's examples, and adds copies transposed to
neighbouring pitches. It fits a coarse spectrogram with them by KL-NMF, which gives a mask for each
source. That dictionary is too large to show as components, so `PerSourceSolver` then fits each
source's few components to its masked spectrogram.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.constraints import Constraints
from workbench.core.factorization.convolutive import NmdConfig
from workbench.core.factorization.descent import Descent
from workbench.core.factorization.downsampling import log_bands
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.lags import atom_rows, lags_of, reconstruct
from workbench.core.factorization.nmf import (
    FLOOR,
    DescentSolver,
    Factorization,
    NmfState,
    Solver,
    fit_activations,
)
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.sampling import rows_at
from workbench.core.steps import Steps, portion
from workbench.core.threads import serial_blas

# Tuned on the mixtures of tests/benchmarks/guidance.py, apart from its drum loops.
_SPECTRA = 16  # learned from each example
_SEMITONES = (-2, -1, 1, 2)
_COMPRESSION = 0.85  # the exemplar model fits magnitudes raised to this power
_SHARPNESS = 1.8  # the exponent of its masks; the fits for each source soften them again
_KNEE = 160  # bands are a tenth of a semitone wide
_EXAMPLE_ITERATIONS = 30
_ITERATIONS = 16
_SHARE_WITHOUT_EXAMPLE = 0.8  # see `example_errors`
_FOREIGN_DIVERGENCE = 1.0  # a spectrum that an example misses by this many nats is another source's


@dataclass(frozen=True, eq=False)
class TrainingExample:
    """Frames (bins, frames) in which a source sounds alone.

    A learned sound's frames are not `ordered` in time, so no patches can be learned from them.
    """

    source: int
    v: Floats
    ordered: bool = True


class ExemplarModel:
    """The large dictionary. Spectrograms and atoms are given to it as magnitude ** `power`."""

    def __init__(self, bins: int, power: int, sources: int, lags: int) -> None:
        self._bands, self._power = log_bands(bins, _KNEE), power
        self._widths = self._bands.widths[:, None].astype(np.float32)
        self._sources, self._lags = sources, lags
        self._w: Floats = np.zeros((len(self._widths), 0, lags), np.float32)
        self._assignment: Integers = np.zeros(0, int)
        self._fixed: Booleans = np.zeros(0, bool)

    def learn(self, examples: Sequence[TrainingExample], patches: int, seed: int) -> Steps[None]:
        """Learn spectra from each example or, if the model has lags, `patches` patches."""
        for index, example in enumerate(examples):
            v = self._coarse(example.v)
            lags = self._lags if example.ordered else 1
            count = min(_SPECTRA if lags == 1 else patches, v.shape[1])
            share = np.linspace(index, index + 1, 3) / len(examples)
            config = NmdConfig(count, _EXAMPLE_ITERATIONS, seed, starts=1)
            solver = yield from portion(config.solver(v, [lags]), *share[:2])
            w = np.atleast_3d((yield from portion(solver.steps(), *share[1:])).w)
            for semitones in (0, *_SEMITONES) if self._lags == 1 else (0,):
                self._add(self._transposed(w, semitones), np.full(count, example.source), True)

    def example_errors(self, w: Floats, pure: bool) -> Floats:
        """(components, sources): how badly a source's examples explain each atom of `w`.

        The values run from 0 to 2, and are 1 for a source without examples. They are scaled so that
        such sources are the best match for about their fair share of the components. If the
        components are not `pure` but mix sources, no example explains any of them closely, and that
        share is lowered to `_SHARE_WITHOUT_EXAMPLE` of itself. Call this before `add_components`.
        """
        atoms = self._coarse(np.atleast_3d(w).sum(axis=2)) + 1e-12
        atoms /= atoms.sum(axis=0)
        with_example = np.unique(self._assignment)
        errors = np.empty((w.shape[1], len(with_example)))
        for column, source in enumerate(with_example):
            known = self._w[:, self._assignment == source].reshape(len(atoms), -1) + 1e-12
            known /= known.sum(axis=0)
            model = known @ fit_activations(atoms, known, "kl", 1e-9, 15)
            errors[:, column] = (atoms * np.log(atoms / (model + 1e-9))).sum(axis=0)
        errors = np.maximum(errors, 0) + 1e-3
        least, without_example = errors.min(axis=1), 1 - len(with_example) / self._sources
        if pure:
            usual = min(float(np.quantile(least, 1 - without_example)), _FOREIGN_DIVERGENCE)
        else:
            usual = float(np.quantile(least, 1 - _SHARE_WITHOUT_EXAMPLE * without_example))
        example_errors = np.ones((w.shape[1], self._sources))
        example_errors[:, with_example] = 2 * errors / (errors + usual)
        return example_errors

    def add_components(self, w: Floats, assignment: Integers, fixed: Booleans) -> None:
        """Add components of the run to the dictionary. Those not `fixed` adapt to the mixture."""
        if len(assignment):
            coarse = self._coarse(w.reshape(len(w), -1)).reshape(-1, w.shape[1], lags_of(w))
            self._add(coarse, assignment, fixed)

    def separate(self, v: Floats, allowed: Booleans, adapt: bool) -> Steps[Callable[[int], Floats]]:
        """Fit `v`, and return a function that gives any source's masked part of it.

        `allowed` (sources, frames) says who may sound when. With `adapt`, the atoms that are not
        fixed are updated too.
        """
        coarse = self._coarse(v)
        even = 1 / np.bincount(self._assignment)[self._assignment] / self._sources
        h = np.outer(even, coarse.sum(axis=0)).astype(np.float32)
        constraints = Constraints((), allowed[self._assignment], self._fixed)
        spectrogram = TiledSpectrogram(coarse, 1, FLOOR)
        descent = TiledDescent(spectrogram, atom_rows(self._w), h, Beta.KL, True, constraints)
        learning = adapt and not self._fixed.all()
        for iteration in range(_ITERATIONS):
            with serial_blas():
                descent.iterate(learn_atoms=learning)
            yield iteration / _ITERATIONS
        w = descent.atoms.T.reshape(self._w.shape)
        if learning:
            self._w = w / w.sum(axis=(0, 2), keepdims=True)
        members = np.equal.outer(range(self._sources), self._assignment).astype(np.float32)
        with serial_blas():
            levels = np.stack(
                [reconstruct(w, descent.activations, row, 0, h.shape[1]) for row in members]
            )
        levels = (levels + np.float32(1e-20)) * allowed[..., None]
        masks = (levels / levels.max(axis=0) + np.float32(1e-9)) ** np.float32(_SHARPNESS)
        masks /= masks.sum(axis=0)
        return lambda source: v * masks[source].repeat(self._bands.widths, axis=1).T

    def _coarse(self, v: Floats) -> Floats:
        means = self._bands.pool(v) / self._widths
        return means ** np.float32(_COMPRESSION / self._power) * self._widths

    def _transposed(self, w: Floats, semitones: float) -> Floats:
        centres = self._bands.edges[:-1] + (self._bands.widths - 1) / 2
        rows = np.interp(centres / 2 ** (semitones / 12), centres, range(len(centres)))
        widths = self._widths[..., None]
        return rows_at(w / widths, rows) * widths

    def _add(self, w: Floats, assignment: Integers, fixed: Booleans | bool) -> None:
        w = np.pad(w, ((0, 0), (0, 0), (0, self._lags - w.shape[2]))) + np.float32(1e-12)
        self._w = np.hstack([self._w, w / w.sum(axis=(0, 2), keepdims=True)], dtype=np.float32)
        self._assignment = np.hstack([self._assignment, assignment])
        self._fixed = np.hstack([self._fixed, np.broadcast_to(fixed, len(assignment))])


class PerSourceSolver(Solver):
    """Fits the components of one source after another, each to that source's own spectrogram.

    `descent_for(source)` sets up the fit of one source.
    """

    def __init__(
        self,
        w: Floats,
        h: Floats,
        assignment: Integers,
        descent_for: Callable[[int], Descent],
        iterations: int,
    ) -> None:
        self._assignment, self._descent_for, self._iterations = assignment, descent_for, iterations
        self._sources = np.unique(assignment).tolist()
        self.iterations = len(self._sources) * (iterations + 1) - 1
        self.state = NmfState(0, atom_rows(w), h, h.shape[1], 1, ())

    def steps(self) -> Steps[Factorization]:
        for source in self._sources:
            solver = DescentSolver(self._descent_for(source), self._iterations)
            for _ in solver.steps():
                yield self._merge_state(solver.state, self._assignment == source)
        return self.state.factorization()

    def _merge_state(self, part: NmfState, members: Booleans) -> float:
        atoms, activations = self.state.atoms.copy(), self.state.activations.copy()
        atoms[members.repeat(len(atoms) // len(members))] = part.atoms
        activations[members] = part.activations
        costs = (*self.state.costs, part.costs[-1])
        self.state = NmfState(len(costs) - 1, atoms, activations, part.frames, 1, costs)
        return self.state.iteration / self.iterations
