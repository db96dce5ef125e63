"""What the non-negative factorizations do alike: learn on a sample, follow hints, extend, group."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.chords import without_chords
from workbench.core.factorization.constrained import Constraints
from workbench.core.factorization.lags import lags_of
from workbench.core.factorization.nmf import FLOOR, Factorization, fit_activations
from workbench.core.factorization.penalties import Penalty, activation_penalties
from workbench.core.limits import MAX_COMPONENTS
from workbench.methods.factorization.family import NonNegativeParameters
from workbench.methods.factorization.fit_log import FitLog
from workbench.methods.factorization.grouping import automatic_owners, component_distances
from workbench.methods.factorization.guided_refit import GuidedRefit, SolverConfig
from workbench.methods.factorization.hint_set import HintSet
from workbench.methods.factorization.result import FactorResult
from workbench.methods.method import Job, Outcome, Previous, Progress, Solving, staged
from workbench.methods.training_spectrogram import (
    TrainingSpectrogram,
    analysis,
    take_sample,
)

P = TypeVar("P", bound=NonNegativeParameters)

# A blind fit, and each component's group where the method finds that itself.
Learning = Generator[Progress, None, tuple[Factorization, Integers | None]]

IS_FLOOR = 1e-3  # keeps Itakura-Saito from spending components on what nobody hears
_CONTEXT = 32  # frames
_NEW_COMPONENTS = 4  # for a hinted source that can be given none of the existing ones


class FactorFitting(ABC, Generic[P]):
    """One job. Hints given before any fit are treated as if they came after a blind one."""

    _trusts_blind = True

    def __init__(self, job: Job[P], divergence: str = "kl") -> None:
        self.job, self.settings, self.divergence = job, job.parameters, divergence
        self.power, self.floor = (2, IS_FLOOR) if divergence == "is" else (1, FLOOR)
        self.stft = analysis(self.settings.window, self.settings.overlap, job.signal.rate)
        self.guide, self.log = HintSet(job, self.stft), FitLog()

    @abstractmethod
    def _learn(self, sample: TrainingSpectrogram, low: float, high: float) -> Learning:
        """The blind fit, as the part of the job from `low` to `high`."""

    def _penalties(self, places: Integers | None) -> tuple[Penalty, ...]:
        """`places` tells the components' sources apart, once they have any."""
        return activation_penalties(self.settings.sparsity, self.settings.smoothness)

    def _patch_penalties(self, lags: int) -> tuple[Penalty, ...]:
        """Those that hold only while atoms are learned."""
        return ()

    def _finished(self, result: FactorResult, owners: tuple[int, ...]) -> FactorResult:
        return result

    def __iter__(self) -> Solving:
        job, guide, previous = self.job, self.guide, self.job.previous
        frames = self.stft.frame_count(job.signal.frames)
        if not previous and self.settings.components > frames:
            raise WorkbenchError(
                f"{job.signal.frames} samples give {frames} analysis frame(s), too few for "
                f"{self.settings.components} components. Use at most {frames}, or a shorter window."
            )
        steps = take_sample(job.signal, self.stft, self.power, guide.spans)
        sample = yield from staged(steps, "Analysing", 0, 0.1)
        # Extending costs about a quarter as much per frame as learning does.
        learned = 0.1 + 0.9 / (1 + (0 if sample.whole else frames / len(sample.frames) / 4))

        if previous and previous.extend:
            return (yield from self._apply_to_whole(sample, previous))
        if previous:
            earlier = _factors_of(previous)
            w, h, places = self._resumed(sample, earlier, guide.places(previous.owners))
            blind = 0.1
        else:
            blind = 0.1 + (learned - 0.1) * (0.6 if guide.sources else 1)
            fit, groups = yield from self._learn(sample, 0.1, blind)
            if groups is None and fit.w.ndim == 2:
                fit = without_chords(fit)
            if not guide.sources:
                return (yield from self._unguided(sample, fit, groups, learned))
            w, h, earlier = fit.w, fit.h, self._result(sample, fit.w, sample.spread(fit.h))
            count = len(guide.sources)
            places = np.array(automatic_owners(earlier, count)) if groups is None else groups
        following, middle = self._following(sample, w, h, places), (blind + learned) / 2
        preparing = following.refit(*_likeness(earlier, len(h)), first=previous is None)
        solver, iterations = yield from staged(preparing, "Following the hints", blind, middle)
        following.take(
            (yield from self.log.watch(solver, sample, iterations, middle, learned, brief=True))
        )
        w, h = following.w, following.h
        if not sample.whole:
            h = yield from self._extended(sample, w, following.activations, learned)
        return self._outcome(self._result(sample, w, h), guide.owners(following.places))

    def _unguided(
        self, sample: TrainingSpectrogram, fit: Factorization, groups: Integers | None, low: float
    ) -> Solving:
        h, constraints = fit.h, Constraints(self._penalties(groups))

        def activations(v: Floats, *_: int) -> Floats:
            return fit_activations(v, fit.w, self.divergence, self.floor, constraints=constraints)

        if not sample.whole:
            h = yield from self._extended(sample, fit.w, activations, low)
        result = self._result(sample, fit.w, h)
        if groups is None:
            return self._outcome(result, automatic_owners(result, self.settings.sources))
        return self._outcome(result, tuple(groups.tolist()))

    def _apply_to_whole(self, sample: TrainingSpectrogram, previous: Previous) -> Solving:
        earlier = _factors_of(previous)
        places = self.guide.places(previous.owners)
        following = self._following(sample, earlier.w, earlier.h[:, :0], places)
        yield from staged(following.recall(), "Following the hints", 0.1, 0.2)
        h = yield from self._extended(sample, earlier.w, following.activations, 0.2)
        result = FactorResult(
            sample.signal, self.stft, earlier.w, h, power=self.power, scale=sample.scale,
            costs=earlier.costs,
            replay=earlier.replay and replace(earlier.replay, start=np.array(previous.start)),
        )  # fmt: skip
        return self._outcome(result, previous.owners)

    def _following(
        self, sample: TrainingSpectrogram, w: Floats, h: Floats, places: Integers
    ) -> GuidedRefit:
        penalties = self._penalties, self._patch_penalties(lags_of(w))
        rules = SolverConfig(
            self.divergence, self.floor, self.settings.seed, self._trusts_blind, *penalties
        )
        return GuidedRefit(self.guide, sample, rules, w, h, places)

    def _extended(
        self,
        sample: TrainingSpectrogram,
        w: Floats,
        fit: Callable[[Floats, int, int], Floats],
        low: float,
    ) -> Generator[Progress, None, Floats]:
        # Patches and penalties tie frames to their neighbours.
        context = 2 * (lags_of(w) - 1) + _CONTEXT * bool(self._penalties(np.zeros(1, int)))
        steps = sample.over_the_whole(fit, w.shape[1], context)
        return staged(steps, "Applying to the whole", low, 1)

    def _result(self, sample: TrainingSpectrogram, w: Floats, h: Floats) -> FactorResult:
        return FactorResult(
            sample.signal, self.stft, w, h, power=self.power, scale=sample.scale,
            costs=np.array(self.log.costs), replay=self.log.replay,
        )  # fmt: skip

    def _outcome(self, result: FactorResult, owners: tuple[int, ...]) -> Outcome:
        if self.power == 2 and not (self.job.previous or self.guide.sources):
            # Loudest first, which a model of powers cannot tell.
            groups, places = np.unique(owners, return_inverse=True)
            energies = result.energies(np.equal.outer(groups, owners).astype(np.float32))
            owners = tuple(np.argsort(np.argsort(-energies))[places].tolist())
        notices = self.guide.notices + (() if self.job.previous else self.settings.notices())
        return Outcome(self._finished(result, owners), owners, notices, self.guide.names)

    def _resumed(
        self, sample: TrainingSpectrogram, earlier: FactorResult, places: Integers
    ) -> tuple[Floats, Floats, Integers]:
        """Where the run stood, with new components for hinted sources that can get no others."""
        w, h = earlier.w, earlier.h[:, sample.frames]
        h *= np.float32((earlier.scale / sample.scale) ** self.power)
        added = np.tile(self.guide.roster(places, 0).unserved(places), _NEW_COMPONENTS)
        added = added[: MAX_COMPONENTS - len(h)]
        rng = np.random.default_rng(self.settings.seed)
        new = w.mean(axis=1, keepdims=True) * rng.uniform(0.5, 1.5, w[:, [0] * len(added)].shape)
        w = np.hstack([w, new], dtype=np.float32)
        return w, np.pad(h, ((0, len(added)), (0, 0))), np.hstack([places, added])


def _likeness(result: FactorResult, components: int) -> tuple[Floats, Floats]:
    """Each component's weight, and how unlike each other one it is. New ones weigh nothing."""
    new = (0, components - result.components)
    amplitudes = np.pad(np.sqrt([each.share for each in result.descriptions]), new) + 1e-6
    return amplitudes / amplitudes.sum(), np.pad(component_distances(result), new)


def _factors_of(previous: Previous) -> FactorResult:
    assert isinstance(previous.result, FactorResult)
    return previous.result
