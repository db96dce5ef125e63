"""Plain NMF on audio."""

from workbench.core.factorization.nmf import NmfSolver
from workbench.methods.factorization.fitting import FactorFitting, Learning
from workbench.methods.factorization.nmf import NmfParameters
from workbench.methods.method import Job
from workbench.methods.training_spectrogram import TrainingSpectrogram


class NmfFitting(FactorFitting[NmfParameters]):
    def __init__(self, job: Job[NmfParameters]) -> None:
        super().__init__(job, job.parameters.divergence)

    def _learn(self, sample: TrainingSpectrogram, low: float, high: float) -> Learning:
        settings = self.settings
        solver = NmfSolver(
            sample.v,
            settings.components,
            settings.divergence,
            settings.iterations,
            settings.seed,
            start=settings.start,
            accelerated=settings.updates == "accelerated",
            floor=self.floor,
            penalties=self._penalties(None),
        )
        fit = yield from self.log.watch(solver, sample, settings.iterations, low, high)
        return fit, None
