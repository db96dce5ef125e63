"""Group-sparse NMF on audio."""

import numpy as np

from workbench.core.arrays import Integers
from workbench.core.factorization.group_sparse import GroupNmfConfig
from workbench.core.factorization.penalties import Penalty
from workbench.methods.factorization.fitting import BlindFit, FactorFitting
from workbench.methods.factorization.group_nmf import GroupNmfParameters
from workbench.methods.factorization.group_result import GroupResult
from workbench.methods.factorization.result import FactorResult
from workbench.methods.method import Job, staged
from workbench.methods.training_spectrogram import TrainingSpectrogram


class GroupFitting(FactorFitting[GroupNmfParameters]):
    _trusts_blind_fit = False  # its components model whole passages, so they mix the sources

    def __init__(self, job: Job[GroupNmfParameters]) -> None:
        super().__init__(job, "is")
        earlier = job.previous and job.previous.result
        self._statistics = (
            earlier.statistics if isinstance(earlier, GroupResult) else np.zeros((2, 0))
        )

    @property
    def _config(self) -> GroupNmfConfig:
        settings, rate = self.settings, self.job.signal.rate
        config = GroupNmfConfig(
            settings.components,
            len(self.hints.sources) or settings.sources or settings.components,
            settings.iterations,
            settings.seed,
            settings.penalty,
            settings.knee,
            settings.memory / 1000,
            settings.start,
            self.stft.hop / rate,
            rate / 2,
            self.floor,
            super()._penalties(None),
        )
        return config.chosen_by(self._statistics)

    def _penalties(self, assignment: Integers | None) -> tuple[Penalty, ...]:
        config = self._config
        if assignment is None or config.start == "permute":
            return config.penalties
        return (*config.penalties, config.penalty(assignment, self.stft.bins))

    def _learn(self, training: TrainingSpectrogram, low: float, high: float) -> BlindFit:
        choosing, several = self.settings.choose_penalty, self.settings.start == "published"
        work = np.cumsum([4 * choosing, 5 * several, 1, 0.01])
        chosen, started, fitted, _ = (low + (high - low) * work / work[-1]).tolist()
        if choosing:
            steps = self._config.statistics(training.v)
            self._statistics = yield from staged(steps, "Choosing the penalty", low, chosen)
        config = self._config
        solver = yield from staged(config.solver(training.v), "Choosing a start", chosen, started)
        fit = yield from self.log.run(solver, training, config.iterations, started, fitted)
        return fit, (yield from staged(config.groups_of(fit), "Grouping", fitted, high))

    def _finished(self, result: FactorResult, owners: tuple[int, ...]) -> FactorResult:
        groups = np.unique(owners, return_inverse=True)[1]
        # Regrouping cannot undo the mixing within components, so boxes must hold in full.
        result = result.with_correction(result.correction and result.correction.unsoftened())
        return GroupResult.of(result, groups, self._statistics)
