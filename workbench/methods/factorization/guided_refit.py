"""Refitting a model under a job's hints."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.assignment import Case, Evidence
from workbench.core.factorization.constrained import UNCONSTRAINED, Constraints, descent_under
from workbench.core.factorization.descent import Descent, Spectrogram
from workbench.core.factorization.guided import revived, silenced
from workbench.core.factorization.lags import as_rows, lags_of
from workbench.core.factorization.nmf import (
    DIVERGENCES,
    Continuation,
    Factorization,
    Solver,
    fit_activations,
)
from workbench.core.factorization.penalties import Penalty
from workbench.core.factorization.teaching import Students, Teacher
from workbench.core.steps import Steps, finish, portion
from workbench.core.threads import serial_blas
from workbench.methods.factorization.hint_set import HintSet
from workbench.methods.training_spectrogram import TrainingSpectrogram

_FREE_ITERATIONS = 4  # these show where components sound before hints restrict them
_ITERATIONS = 16
_MARK_EMPHASIS = 4.0  # how much more a frame teaches the atoms when a source is known to be absent
_FAIR = 0.2  # of an even part of the components is kept for a hinted source
_FAIR_TAUGHT = 0.5  # likewise where components only have to copy a teacher


@dataclass(frozen=True)
class SolverConfig:
    """How a method descends. `penalties` takes the components' places among the sources."""

    divergence: str
    floor: float
    seed: int
    trusts_blind: bool  # whether the blind fit still counts beside an example
    penalties: Callable[[Integers], tuple[Penalty, ...]]
    patch_penalties: tuple[Penalty, ...] = ()  # only while atoms are learned


class GuidedRefit:
    """Holds `w`, `h` on the sample, and each component's place among the guide's sources."""

    def __init__(
        self,
        guide: HintSet,
        sample: TrainingSpectrogram,
        rules: SolverConfig,
        w: Floats,
        h: Floats,
        places: Integers,
    ) -> None:
        self._guide, self._sample, self._rules = guide, sample, rules
        self.w, self.h, self.places = w, h, places
        self._guidance = guide.at(sample.frames)
        self._locked, self._movable = guide.locked(len(h)), guide.movable(len(h))
        self._teacher: Teacher | None = None
        self._keeps_blind = bool(guide.exemplified) and rules.trusts_blind

    def refit(
        self, amplitudes: Floats, apartness: Floats, first: bool
    ) -> Steps[tuple[Solver, int]]:
        """Move components where the hints say. Gives what refits them, and its iterations.

        On a `first` fit the places are only groups, which have yet to be given to the sources.
        """
        v, guidance, w = self._sample.v, self._guidance, self.w
        teacher = yield from portion(self._teach(), 0, 0.4)
        spectrogram = Spectrogram(v, 1, self._rules.floor)
        free = self._descent(UNCONSTRAINED, spectrogram, w, revived(w, self.h, v, self._locked)[1])
        for _ in range(_FREE_ITERATIONS):
            with serial_blas():
                free.iterate(learn_atoms=False)
            yield 0.4
        h = free.activations
        step = self._sample.stft.hop / self._sample.signal.rate
        gathering = Evidence.gather(v, w, h, guidance, self._sample.power, step)
        evidence = yield from portion(gathering, 0.4, 0.5)
        with serial_blas():
            misfits: Floats = np.zeros((len(h), len(guidance.allowed)))
            if teacher:
                misfits = teacher.misfits(w, self._rules.trusts_blind)
        case = Case(evidence, amplitudes, apartness, misfits)
        places = case.matched(self.places) if first else self.places
        roster = self._guide.roster(places, _FAIR_TAUGHT if teacher else _FAIR)
        moving = case.reassigned(places, roster, wary=self._keeps_blind)
        self.places = yield from portion(moving, 0.5, 0.5)
        if teacher:
            return (
                yield from portion(
                    self._students(teacher, h, evidence.vouched(self.places)), 0.5, 1
                )
            )
        emphasis = np.where(guidance.allowed.all(axis=0), 1, _MARK_EMPHASIS).astype(np.float32)
        penalties = self._rules.penalties(self.places) + self._rules.patch_penalties
        guidance = yield from portion(evidence.enforced(guidance, w, h, self.places), 0.5, 1)
        constraints = Constraints(penalties, guidance, self.places, self._locked, emphasis)
        descent = self._descent(constraints, spectrogram, *revived(w, h, v, self._locked))
        return Continuation(descent, _ITERATIONS), _ITERATIONS

    def take(self, fit: Factorization) -> None:
        """Make what the solver arrived at the model."""
        fit.w[:, self._locked] = self.w[:, self._locked]  # to the last bit, unlike normalising
        self.w, self.h = fit.w, silenced(fit.h, self._guidance.allowed[self.places], lags_of(fit.w))

    def recall(self) -> Steps[None]:
        """Prepare `activations` without a refit."""
        if teacher := (yield from portion(self._teach(), 0, 0.5)):
            self._adopt(teacher, np.zeros(len(self.places), bool))
            yield from portion(teacher.listen(self._sample.v, self._guidance, True), 0.5, 1)

    def activations(self, v: Floats, first: int, last: int) -> Floats:
        """H for any frames of the whole, under the hints that fall into them."""
        rules, guidance = self._rules, self._guide.at(np.arange(first, last))
        if self._teacher is None:
            constraints = Constraints(rules.penalties(self.places), guidance, self.places)
            h = fit_activations(v, self.w, rules.divergence, rules.floor, constraints=constraints)
        else:
            share_of = finish(self._teacher.listen(v, guidance, False))
            h = np.empty((len(self.places), last - first), np.float32)
            for source in np.unique(self.places).tolist():
                own = self.places == source
                problem = (
                    share_of(source),
                    self.w[:, own],
                    rules.divergence,
                    rules.floor,
                    _ITERATIONS,
                )
                h[own] = fit_activations(*problem, Constraints(rules.penalties(self.places[own])))
        return silenced(h, guidance.allowed[self.places], lags_of(self.w))

    def _descent(self, constraints: Constraints, v: Spectrogram, w: Floats, h: Floats) -> Descent:
        beta = DIVERGENCES[self._rules.divergence]
        return descent_under(constraints, v, as_rows(w), h, beta, accelerated=True)

    def _teach(self) -> Steps[Teacher | None]:
        lessons = yield from portion(self._guide.lessons(self._sample, self._guidance), 0, 0.5)
        if lessons:
            sources, seed = len(self._guide.sources), self._rules.seed
            self._teacher = Teacher(len(self.w), self._sample.power, sources, lags_of(self.w))
            patches = max(len(self.places) // sources, 1)
            yield from portion(self._teacher.learn(lessons, patches, seed), 0.5, 1)
        return self._teacher

    def _adopt(self, teacher: Teacher, vouched: Booleans) -> None:
        """Examples stand in for their sources' components, except those that the user stands by.

        Beside an example the other sources stop learning, or they would take whatever it lacks.
        """
        others = ~np.isin(self.places, self._guide.exemplified)
        kept = vouched | ~self._movable | others
        fixed = self._locked | (others & self._keeps_blind)
        teacher.adopt(self.w[:, kept], self.places[kept], fixed[kept])

    def _students(
        self, teacher: Teacher, h: Floats, vouched: Booleans
    ) -> Steps[tuple[Solver, int]]:
        self._adopt(teacher, vouched)
        share_of = yield from teacher.listen(self._sample.v, self._guidance, True)

        def begin(source: int) -> Descent:
            v, own = share_of(source), self.places == source
            penalties = self._rules.penalties(self.places[own]) + self._rules.patch_penalties
            start = revived(self.w[:, own], h[own], v, self._locked[own], 0.2)
            constraints = Constraints(penalties, fixed=self._locked[own])
            return self._descent(constraints, Spectrogram(v, 1, self._rules.floor), *start)

        students = Students(self.w, h, self.places, begin, _ITERATIONS)
        return students, students.iterations
