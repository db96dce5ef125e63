"""The fit that NMF, convolutive NMF and group-sparse NMF share.

1. Read a bounded training spectrogram.
2. Fit it without hints (the blind fit), or resume from the previous result.
3. If there are hints, regroup and refit under them (see `guided_refit`). Otherwise group
   automatically.
4. If the audio is longer than the training spectrogram, fit activations for all of it.
5. If there are hints, correct the masks (see `methods.correction.learning`).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.chords import without_chords
from workbench.core.factorization.constraints import Constraints
from workbench.core.factorization.lags import lags_of
from workbench.core.factorization.nmf import FLOOR, Factorization, fit_activations
from workbench.core.factorization.penalties import Penalty, activation_penalties
from workbench.core.limits import MAX_COMPONENTS
from workbench.methods.correction.learning import STAGE
from workbench.methods.factorization.correcting import corrected
from workbench.methods.factorization.family import NonNegativeParameters
from workbench.methods.factorization.fit_log import FitLog
from workbench.methods.factorization.grouping import automatic_owners, component_distances
from workbench.methods.factorization.guided_refit import GuidedRefit, SolverConfig
from workbench.methods.factorization.hint_set import HintSet
from workbench.methods.factorization.result import FactorResult
from workbench.methods.method import Job, Outcome, Previous, Progress, Solving, staged
from workbench.methods.training_spectrogram import (
    TrainingSpectrogram,
    read_training_spectrogram,
    stft_for,
)

P = TypeVar("P", bound=NonNegativeParameters)

# A fit without hints. It returns the factors, and their groups if the method finds those itself.
BlindFit = Generator[Progress, None, tuple[Factorization, Integers | None]]

IS_FLOOR = 1e-3  # keeps Itakura-Saito from spending components on inaudible cells
_RESUMED_ITERATIONS = 12  # when only the input has changed; 30 are needed from a flat start
_CONTEXT = 32  # frames
_NEW_COMPONENTS = 4  # for a hinted source that can be given none of the existing ones


class FactorFitting(ABC, Generic[P]):
    """Runs one job. A subclass gives the blind fit, and may add penalties."""

    _trusts_blind_fit = True

    def __init__(self, job: Job[P], divergence: str = "kl") -> None:
        self.job, self.settings, self.divergence = job, job.parameters, divergence
        self.power, self.floor = (2, IS_FLOOR) if divergence == "is" else (1, FLOOR)
        self.stft = stft_for(self.settings.window, self.settings.overlap, job.signal.rate)
        self.hints, self.log = HintSet(job, self.stft), FitLog()
        self._fitted = 0.5 if job.hints else 1.0  # the progress at which the correction starts

    @abstractmethod
    def _learn(self, training: TrainingSpectrogram, low: float, high: float) -> BlindFit:
        """The blind fit, as the part of the job from `low` to `high`."""

    def _penalties(self, assignment: Integers | None) -> tuple[Penalty, ...]:
        """The penalties on H. `assignment` is each component's source, once that is known."""
        return activation_penalties(self.settings.sparsity, self.settings.smoothness)

    def _patch_penalties(self, lags: int) -> tuple[Penalty, ...]:
        """The penalties that apply only while atoms are learned."""
        return ()

    def _finished(self, result: FactorResult, owners: tuple[int, ...]) -> FactorResult:
        return result

    def __iter__(self) -> Solving:
        job, hints, previous = self.job, self.hints, self.job.previous
        frames = self.stft.frame_count(job.signal.frames)
        if not previous and self.settings.components > frames:
            raise WorkbenchError(
                f"{job.signal.frames} samples give {frames} analysis frame(s), too few for "
                f"{self.settings.components} components. Use at most {frames}, or a shorter window."
            )
        steps = read_training_spectrogram(job.signal, self.stft, self.power, hints.spans)
        training = yield from staged(steps, "Analysing", 0, 0.1)
        # Extending costs about a quarter as much per frame as learning does.
        extending = 0 if training.is_whole else frames / len(training.frames) / 4
        learned = 0.1 + (self._fitted - 0.1) / (1 + extending)

        if previous and previous.extend:
            return (yield from self._apply_to_whole(training, previous))
        if previous:
            earlier = _factors_of(previous)
            w, h, assignment = self._resumed(training, earlier, hints.indices_of(previous.owners))
            blind = 0.1
        else:
            blind = 0.1 + (learned - 0.1) * (0.6 if hints.sources else 1)
            fit, groups = yield from self._learn(training, 0.1, blind)
            if groups is None and fit.w.ndim == 2:
                fit = without_chords(fit)
            if not hints.sources:
                return (yield from self._unguided(training, fit, groups, learned))
            w, h, earlier = fit.w, fit.h, self._result(training, fit.w, training.on_timeline(fit.h))
            count = len(hints.sources)
            assignment = np.array(automatic_owners(earlier, count)) if groups is None else groups
        refit, middle = self._guided_refit(training, w, h, assignment), (blind + learned) / 2
        preparing = refit.prepare(
            *_amplitudes_and_distances(earlier, len(h)), first=previous is None
        )
        solving = yield from staged(preparing, STAGE, blind, middle)
        if solving:
            solver, iterations = solving
            running = self.log.run(solver, training, iterations, middle, learned, brief=True)
            refit.accept((yield from running))
        if previous and not solving:
            origins = [*range(earlier.components), *[0] * (len(h) - earlier.components)]
            h = np.pad(earlier.h, ((0, len(h) - earlier.components), (0, 0)))
            result = earlier.with_correction(None).with_factors(w, h, origins)
        else:
            w, h = refit.w, refit.h
            if not training.is_whole:
                h = yield from self._fit_all_frames(training, w, refit.activations, learned)
            result = self._result(training, w, h)
        # The previous result is a fallback only while all of its hints still hold.
        is_fallback = bool(solving) and not hints.has_lost_some
        if not (previous or training.is_whole):  # the blind fit covers only the training frames
            earlier, is_fallback = result, False
        owners = hints.ids_of(refit.assignment)
        return (yield from self._corrected(training, result, owners, earlier, is_fallback))

    def _corrected(
        self,
        training: TrainingSpectrogram,
        result: FactorResult,
        owners: tuple[int, ...],
        earlier: FactorResult,
        is_fallback: bool,
    ) -> Solving:
        steps = corrected(self.job, training, result, owners, earlier, is_fallback)
        return self._outcome((yield from staged(steps, STAGE, self._fitted, 1)), owners)

    def _unguided(
        self, training: TrainingSpectrogram, fit: Factorization, groups: Integers | None, low: float
    ) -> Solving:
        h, constraints = fit.h, Constraints(self._penalties(groups))

        def activations(v: Floats, *_: int) -> Floats:
            return fit_activations(v, fit.w, self.divergence, self.floor, constraints=constraints)

        if not training.is_whole:
            h = yield from self._fit_all_frames(training, fit.w, activations, low)
        result = self._result(training, fit.w, h)
        if groups is None:
            return self._outcome(result, automatic_owners(result, self.settings.sources))
        return self._outcome(result, tuple(groups.tolist()))

    def _apply_to_whole(self, training: TrainingSpectrogram, previous: Previous) -> Solving:
        earlier = _factors_of(previous)
        assignment = self.hints.indices_of(previous.owners)
        refit = self._guided_refit(training, earlier.w, earlier.h[:, :0], assignment)
        yield from staged(refit.prepare_without_refit(), STAGE, 0.1, 0.2)
        is_same_span = previous.start == 0 and earlier.h.shape[1] == training.frame_count
        rescale = np.float32((earlier.scale / training.scale) ** self.power)

        def resumed(v: Floats, first: int, last: int) -> Floats:
            problem = v, earlier.w, self.divergence, self.floor, _RESUMED_ITERATIONS
            constraints = Constraints(self._penalties(refit.assignment))
            return fit_activations(*problem, constraints, rescale * earlier.h[:, first:last])

        activations = resumed if is_same_span and not self.job.hints else refit.activations
        h = yield from self._fit_all_frames(training, earlier.w, activations, 0.2)
        result = FactorResult(
            training.signal, self.stft, earlier.w, h, power=self.power, scale=training.scale,
            costs=earlier.costs,
            replay=earlier.replay and replace(earlier.replay, start=np.array(previous.start)),
        )  # fmt: skip
        return (yield from self._corrected(training, result, previous.owners, result, False))

    def _guided_refit(
        self, training: TrainingSpectrogram, w: Floats, h: Floats, assignment: Integers
    ) -> GuidedRefit:
        penalties = self._penalties, self._patch_penalties(lags_of(w))
        config = SolverConfig(
            self.divergence, self.floor, self.settings.seed, self._trusts_blind_fit, *penalties
        )
        return GuidedRefit(self.hints, training, config, w, h, assignment)

    def _fit_all_frames(
        self,
        training: TrainingSpectrogram,
        w: Floats,
        fit: Callable[[Floats, int, int], Floats],
        low: float,
    ) -> Generator[Progress, None, Floats]:
        # Patches and penalties tie frames to their neighbours.
        context = 2 * (lags_of(w) - 1) + _CONTEXT * bool(self._penalties(np.zeros(1, int)))
        steps = training.fit_all_frames(fit, w.shape[1], context)
        return staged(steps, "Applying to the whole", low, self._fitted)

    def _result(self, training: TrainingSpectrogram, w: Floats, h: Floats) -> FactorResult:
        return FactorResult(
            training.signal, self.stft, w, h, power=self.power, scale=training.scale,
            costs=np.array(self.log.costs), replay=self.log.replay,
        )  # fmt: skip

    def _outcome(self, result: FactorResult, owners: tuple[int, ...]) -> Outcome:
        if self.power == 2 and not (self.job.previous or self.hints.sources):
            # Number the sources loudest first by their masked energy, since an Itakura-Saito model
            # is a poor guide to loudness.
            groups, assignment = np.unique(owners, return_inverse=True)
            energies = result.energies(np.equal.outer(groups, owners).astype(np.float32))
            owners = tuple(np.argsort(np.argsort(-energies))[assignment].tolist())
        notices = self.hints.notices + (() if self.job.previous else self.settings.notices())
        return Outcome(self._finished(result, owners), owners, notices, self.hints.names)

    def _resumed(
        self, training: TrainingSpectrogram, earlier: FactorResult, assignment: Integers
    ) -> tuple[Floats, Floats, Integers]:
        """The previous W, H and assignment, with new components for hinted sources if needed."""
        w, h = earlier.w, earlier.h[:, training.frames]
        h *= np.float32((earlier.scale / training.scale) ** self.power)
        # With paint alone, one silent component is enough to receive what is painted.
        count = _NEW_COMPONENTS if self.hints.changes_spectra else 1
        added = np.tile(self.hints.move_limits(assignment, 0).empty_sources(assignment), count)
        added = added[: MAX_COMPONENTS - len(h)]
        rng = np.random.default_rng(self.settings.seed)
        new = w.mean(axis=1, keepdims=True) * rng.uniform(0.5, 1.5, w[:, [0] * len(added)].shape)
        w = np.hstack([w, new], dtype=np.float32)
        return w, np.pad(h, ((0, len(added)), (0, 0))), np.hstack([assignment, added])


def _amplitudes_and_distances(result: FactorResult, components: int) -> tuple[Floats, Floats]:
    """Each component's amplitude, and the distances between them. New ones get about zero."""
    new = (0, components - result.components)
    amplitudes = np.pad(np.sqrt([each.share for each in result.descriptions]), new) + 1e-6
    return amplitudes / amplitudes.sum(), np.pad(component_distances(result), new)


def _factors_of(previous: Previous) -> FactorResult:
    assert isinstance(previous.result, FactorResult)
    return previous.result
