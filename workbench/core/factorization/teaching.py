"""Separation by example, with more spectra than a user would want to see as components.

A teacher holds many spectra for each source that was heard alone, each also at neighbouring
pitches, and works on a coarse spectrogram. The run's few components are then fitted to each
source's share by the teacher's masks, which loses nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.constrained import Constraints, Guidance, descent_under
from workbench.core.factorization.convolutive import NmdPlan
from workbench.core.factorization.descent import Descent, Spectrogram
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.lags import as_rows, lags_of, modelled
from workbench.core.factorization.nmf import (
    FLOOR,
    Continuation,
    Factorization,
    NmfState,
    Solver,
    fit_activations,
)
from workbench.core.factorization.reduction import Bands, rows_at
from workbench.core.steps import Steps, portion
from workbench.core.threads import serial_blas

_SPECTRA = 16  # learned from each lesson
_SEMITONES = (-2, -1, 1, 2)
_COMPRESSION = 0.85  # the power of the magnitudes that the teacher sees
_SHARPNESS = 1.8  # of its masks, which the students blur again
_KNEE = 160  # bands are a tenth of a semitone wide
_LESSON_ITERATIONS = 30
_ITERATIONS = 16
_UNTAUGHT_SHARE = 0.8  # of an even part of mixed components, for each source without lessons
_UNLIKE = 1.0  # nats by which a lesson misses a spectrum that is surely another source's


@dataclass(frozen=True, eq=False)
class Lesson:
    """Frames in which a source sounds alone. Those of a learned sound are in no order."""

    source: int
    v: Floats
    ordered: bool = True


class Teacher:
    """Spectrograms and dictionaries come in as magnitudes to the `power`."""

    def __init__(self, bins: int, power: int, sources: int, lags: int) -> None:
        self._bands, self._power = Bands(bins, _KNEE), power
        self._widths = self._bands.widths[:, None].astype(np.float32)
        self._sources, self._lags = sources, lags
        self._w: Floats = np.zeros((len(self._widths), 0, lags), np.float32)
        self._owners: Integers = np.zeros(0, int)
        self._fixed: Booleans = np.zeros(0, bool)

    def learn(self, lessons: Sequence[Lesson], patches: int, seed: int) -> Steps[None]:
        """Learn spectra from each lesson or, where the model has lags, that many `patches`."""
        for index, lesson in enumerate(lessons):
            v = self._coarse(lesson.v)
            lags = self._lags if lesson.ordered else 1
            count = min(_SPECTRA if lags == 1 else patches, v.shape[1])
            share = np.linspace(index, index + 1, 3) / len(lessons)
            plan = NmdPlan(count, _LESSON_ITERATIONS, seed, starts=1)
            solver = yield from portion(plan.solver(v, [lags]), *share[:2])
            w = np.atleast_3d((yield from portion(solver.steps(), *share[1:])).w)
            for semitones in (0, *_SEMITONES) if self._lags == 1 else (0,):
                self._add(self._transposed(w, semitones), np.full(count, lesson.source), True)

    def misfits(self, w: Floats, pure: bool) -> Floats:
        """(components, sources): 0 where a source's lessons explain a component, rising to 2.

        For a source without lessons it is 1, which about its share of the components exceed.
        Unless they are `pure`, no lesson explains any closely. Ask before any are adopted.
        """
        atoms = self._coarse(np.atleast_3d(w).sum(axis=2)) + 1e-12
        atoms /= atoms.sum(axis=0)
        taught = np.unique(self._owners)
        errors = np.empty((w.shape[1], len(taught)))
        for column, source in enumerate(taught):
            known = self._w[:, self._owners == source].reshape(len(atoms), -1) + 1e-12
            known /= known.sum(axis=0)
            model = known @ fit_activations(atoms, known, "kl", 1e-9, 15)
            errors[:, column] = (atoms * np.log(atoms / (model + 1e-9))).sum(axis=0)
        errors = np.maximum(errors, 0) + 1e-3
        least, untaught = errors.min(axis=1), 1 - len(taught) / self._sources
        if pure:
            usual = min(float(np.quantile(least, 1 - untaught)), _UNLIKE)
        else:
            usual = float(np.quantile(least, 1 - _UNTAUGHT_SHARE * untaught))
        misfits = np.ones((w.shape[1], self._sources))
        misfits[:, taught] = 2 * errors / (errors + usual)
        return misfits

    def adopt(self, w: Floats, owners: Integers, fixed: Booleans) -> None:
        """Take on components of the run. Unless `fixed`, they go on learning from the mixture."""
        if len(owners):
            coarse = self._coarse(w.reshape(len(w), -1)).reshape(-1, w.shape[1], lags_of(w))
            self._add(coarse, owners, fixed)

    def listen(self, v: Floats, guidance: Guidance, adapt: bool) -> Steps[Callable[[int], Floats]]:
        """Explain `v`. Gives a function that returns any source's share of it."""
        coarse = self._coarse(v)
        if guidance.paint is not None:
            middles = self._bands.edges[:-1] + self._bands.widths // 2
            guidance = replace(guidance, paint=guidance.paint[middles])
        even = 1 / np.bincount(self._owners)[self._owners] / self._sources
        h = np.outer(even, coarse.sum(axis=0)).astype(np.float32)
        constraints = Constraints((), guidance, self._owners, self._fixed)
        spectrogram = Spectrogram(coarse, 1, FLOOR)
        descent = descent_under(constraints, spectrogram, as_rows(self._w), h, Beta.KL, True)
        learning = adapt and not self._fixed.all()
        for iteration in range(_ITERATIONS):
            with serial_blas():
                descent.iterate(learn_atoms=learning)
            yield iteration / _ITERATIONS
        w = descent.atoms.T.reshape(self._w.shape)
        if learning:
            self._w = w / w.sum(axis=(0, 2), keepdims=True)
        members = np.equal.outer(range(self._sources), self._owners).astype(np.float32)
        with serial_blas():
            levels = np.stack(
                [modelled(w, descent.activations, row, 0, h.shape[1]) for row in members]
            )
        levels = (levels + np.float32(1e-20)) * guidance.allowed[..., None]
        masks = (levels / levels.max(axis=0) + np.float32(1e-9)) ** np.float32(_SHARPNESS)
        masks /= masks.sum(axis=0)
        return lambda source: v * masks[source].repeat(self._bands.widths, axis=1).T

    def _coarse(self, v: Floats) -> Floats:
        means = self._bands.pooled(v) / self._widths
        return means ** np.float32(_COMPRESSION / self._power) * self._widths

    def _transposed(self, w: Floats, semitones: float) -> Floats:
        centres = self._bands.edges[:-1] + (self._bands.widths - 1) / 2
        rows = np.interp(centres / 2 ** (semitones / 12), centres, range(len(centres)))
        widths = self._widths[..., None]
        return rows_at(w / widths, rows) * widths

    def _add(self, w: Floats, owners: Integers, fixed: Booleans | bool) -> None:
        w = np.pad(w, ((0, 0), (0, 0), (0, self._lags - w.shape[2]))) + np.float32(1e-12)
        self._w = np.hstack([self._w, w / w.sum(axis=(0, 2), keepdims=True)], dtype=np.float32)
        self._owners = np.hstack([self._owners, owners])
        self._fixed = np.hstack([self._fixed, np.broadcast_to(fixed, len(owners))])


class Students(Solver):
    """Fits one source's components after another, each by the descent that `begin` sets up."""

    def __init__(
        self,
        w: Floats,
        h: Floats,
        owners: Integers,
        begin: Callable[[int], Descent],
        iterations: int,
    ) -> None:
        self._owners, self._begin, self._iterations = owners, begin, iterations
        self._sources = np.unique(owners).tolist()
        self.iterations = len(self._sources) * (iterations + 1) - 1
        self.state = NmfState(0, as_rows(w), h, 1, h.shape[1], 1, ())

    def steps(self) -> Steps[Factorization]:
        for source in self._sources:
            solver = Continuation(self._begin(source), self._iterations)
            for _ in solver.steps():
                yield self._take_over(solver.state, self._owners == source)
        return self.state.factorization()

    def _take_over(self, part: NmfState, members: Booleans) -> float:
        atoms, activations = self.state.atoms.copy(), self.state.activations.copy()
        atoms[members.repeat(len(atoms) // len(members))] = part.atoms
        activations[members] = part.activations
        costs = (*self.state.costs, part.costs[-1])
        self.state = NmfState(len(costs) - 1, atoms, activations, 1, part.frames, 1, costs)
        return self.state.iteration / self.iterations
