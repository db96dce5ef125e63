"""What the non-negative factorizations do alike: learn on a sample, follow hints, extend, group."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Generic, TypeVar

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.constrained import Constraints, descent_under
from workbench.core.factorization.descent import Spectrogram
from workbench.core.factorization.guided import matched, objections, revived, silenced
from workbench.core.factorization.lags import as_rows, lags_of
from workbench.core.factorization.nmf import (
    DIVERGENCES,
    FLOOR,
    Continuation,
    Factorization,
    fit_activations,
)
from workbench.core.factorization.penalties import Penalty, activation_penalties
from workbench.core.limits import MAX_COMPONENTS
from workbench.core.threads import serial_blas
from workbench.methods.factorizing import NonNegativeParameters
from workbench.methods.fitting.guide import Guide
from workbench.methods.fitting.sample import Sample, analysis, take_sample
from workbench.methods.fitting.watching import Watcher
from workbench.methods.grouping import automatic_owners
from workbench.methods.method import Job, Outcome, Previous, Progress, Solving, staged
from workbench.methods.pictures import Replay
from workbench.methods.results.factors import FactorResult

P = TypeVar("P", bound=NonNegativeParameters)

# A blind fit, and each component's group where the method finds that itself.
Learning = Generator[Progress, None, tuple[Factorization, Integers | None]]
# W, H on the sample, and each component's place among the guide's sources.
Model = tuple[Floats, Floats, Integers]

_IS_FLOOR = 1e-3  # keeps Itakura-Saito from spending components on what nobody hears
LISTENING = 4  # iterations that show where components sound before hints restrict them
GUIDED = 30
_NEW_COMPONENTS = 4  # for a hinted source that can be given none of the existing ones


class FactorFitting(ABC, Generic[P]):
    """One job. Hints given before any fit are treated as if they came after a blind one."""

    def __init__(self, job: Job[P], divergence: str) -> None:
        self.job, self.settings, self.divergence = job, job.parameters, divergence
        self.power, self.floor = (2, _IS_FLOOR) if divergence == "is" else (1, FLOOR)
        self.stft = analysis(self.settings.window, self.settings.overlap, job.signal.rate)
        self.guide, self.watcher = Guide(job, self.stft), Watcher()

    @abstractmethod
    def _learn(self, sample: Sample, low: float, high: float) -> Learning:
        """The blind fit, as the part of the job from `low` to `high`."""

    def _penalties(self, places: Integers | None) -> tuple[Penalty, ...]:
        """`places` tells the components' sources apart, once they have any."""
        return activation_penalties(self.settings.sparsity, self.settings.smoothness)

    def _guided_penalties(self, places: Integers, lags: int) -> tuple[Penalty, ...]:
        """Those that hold while atoms are learned under hints."""
        return self._penalties(places)

    def _finished(self, result: FactorResult, owners: tuple[int, ...]) -> FactorResult:
        return result

    def solve(self) -> Solving:
        job, guide, previous = self.job, self.guide, self.job.previous
        frames = self.stft.frame_count(job.signal.frames)
        if not previous and self.settings.components > frames:
            raise WorkbenchError(
                f"{job.signal.seconds:.3g} s of audio gives {frames} analysis frames, too few for "
                f"{self.settings.components} components. Use at most {frames}, or a shorter window."
            )
        steps = take_sample(job.signal, self.stft, self.power, guide.spans)
        sample = yield from staged(steps, "Analysing", 0, 0.1)
        # Extending costs about a quarter as much per frame as learning does.
        learned = 0.1 + 0.9 / (1 + (0 if sample.whole else frames / len(sample.frames) / 4))

        places: Integers | None
        if previous and previous.extend:
            earlier, places = _factors_of(previous), guide.places(previous.owners)
            h = yield from self._extend(sample, earlier.w, places, 0.1)
            return self._outcome(self._result(sample, earlier.w, h, earlier.costs), places)
        if previous:
            w, h, places = yield from self._follow(sample, *self._resume(sample), 0.1, learned)
        else:
            blind = 0.1 + (learned - 0.1) * (0.6 if guide.sources else 1)
            fit, places = yield from self._learn(sample, 0.1, blind)
            w, h = fit.w, fit.h
            if guide.sources:
                if places is None:
                    blind_result = self._result(sample, w, sample.spread(h), fit.costs)
                    places = np.array(automatic_owners(blind_result, len(guide.sources)))
                w, h, places = yield from self._follow(sample, w, h, places, blind, learned)
        if not sample.whole:
            h = yield from self._extend(sample, w, places, learned)
        result = self._result(sample, w, h, np.array(self.watcher.costs), self.watcher.replay)
        return self._outcome(result, places)

    def _result(
        self, sample: Sample, w: Floats, h: Floats, costs: Floats, replay: Replay | None = None
    ) -> FactorResult:
        return FactorResult(
            sample.signal, self.stft, w, h,
            power=self.power, scale=sample.scale, costs=costs, replay=replay,
        )  # fmt: skip

    def _outcome(self, result: FactorResult, places: Integers | None) -> Outcome:
        if places is None:
            owners = automatic_owners(result, self.settings.sources)
        else:
            owners = tuple(np.take(self.guide.sources or range(len(places)), places).tolist())
        return Outcome(self._finished(result, owners), owners, self.guide.notices, self.guide.names)

    def _resume(self, sample: Sample) -> Model:
        """Where the run stood, with new components for hinted sources that can get no others."""
        previous, sources = self.job.previous, len(self.guide.sources)
        assert previous
        earlier, places = _factors_of(previous), self.guide.places(previous.owners)
        w, h = earlier.w, earlier.h[:, sample.frames]
        h *= np.float32((earlier.scale / sample.scale) ** self.power)
        possible = self.guide.roster(places).reassigned(places, np.zeros((len(h), sources)))
        added = np.tile(np.setdiff1d(range(sources), possible), _NEW_COMPONENTS)
        added = added[: MAX_COMPONENTS - len(h)]
        rng = np.random.default_rng(self.settings.seed)
        new = w.mean(axis=1, keepdims=True) * rng.uniform(0.5, 1.5, w[:, [0] * len(added)].shape)
        w = np.hstack([w, new], dtype=np.float32)
        return w, np.pad(h, ((0, len(added)), (0, 0))), np.hstack([places, added])

    def _follow(
        self, sample: Sample, w: Floats, h: Floats, places: Integers, low: float, high: float
    ) -> Generator[Progress, None, Model]:
        """Move components where the hints say, and refit them under the hints."""
        previous, lags, beta = self.job.previous, lags_of(w), DIVERGENCES[self.divergence]
        stage, listened = "Following the hints", low + (high - low) * 0.2
        v, guidance, emphasis = yield from staged(self.guide.lesson(sample, lags), stage, low, low)
        fixed = np.isin(range(len(h)), list(previous.locked) if previous else [])
        spectrogram = Spectrogram(v, 1, self.floor)
        livened, activations = revived(w, h, v, fixed)
        free = descent_under(Constraints(), spectrogram, as_rows(w), activations, beta, True)
        for iteration in range(LISTENING):
            with serial_blas():
                free.iterate(learn_atoms=False)
            yield Progress(low + (listened - low) * iteration / LISTENING, stage)
        with serial_blas():
            objected = objections(v, w, free.activations, guidance)
        if not previous:
            places = matched(places, objected, h.sum(axis=1))
        places = self.guide.roster(places).reassigned(places, objected)

        constraints = Constraints(
            self._guided_penalties(places, lags), guidance, places, fixed, emphasis
        )
        _, activations = revived(w, free.activations, v, fixed)
        descent = descent_under(constraints, spectrogram, as_rows(livened), activations, beta, True)
        solver = Continuation(descent, GUIDED)
        fit = yield from self.watcher.watch(solver, sample, GUIDED, listened, high, brief=True)
        fit.w[:, fixed] = w[:, fixed]  # to the last bit, which normalising would not keep
        return fit.w, silenced(fit.h, guidance.allowed[places], lags)[:, : h.shape[1]], places

    def _extend(
        self, sample: Sample, w: Floats, places: Integers | None, low: float
    ) -> Generator[Progress, None, Floats]:
        """H for all of the audio, under the hints that fall into each stretch."""
        penalties, lags = self._penalties(places), lags_of(w)

        def fit(v: Floats, first: int, last: int) -> Floats:
            guidance = self.guide.at(np.arange(first, last)) if self.guide.sources else None
            constraints = Constraints(penalties, guidance, places)
            h = fit_activations(v, w, self.divergence, self.floor, constraints=constraints)
            return silenced(h, guidance.allowed[places], lags) if guidance else h

        steps = sample.over_the_whole(fit, w.shape[1], 2 * (lags - 1) + 32 * bool(penalties))
        return staged(steps, "Applying to the whole", low, 1)


def _factors_of(previous: Previous) -> FactorResult:
    assert isinstance(previous.result, FactorResult)
    return previous.result
