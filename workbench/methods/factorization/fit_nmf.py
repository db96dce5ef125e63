"""Plain NMF on audio."""

from workbench.core.factorization.nmf import NmfSolver
from workbench.methods.factorization.fitting import BlindFit, FactorFitting
from workbench.methods.factorization.nmf import NmfParameters
from workbench.methods.method import Job
from workbench.methods.training_spectrogram import TrainingSpectrogram


class NmfFitting(FactorFitting[NmfParameters]):
    def __init__(self, job: Job[NmfParameters]) -> None:
        super().__init__(job, job.parameters.divergence)

    def _learn(self, training: TrainingSpectrogram, low: float, high: float) -> BlindFit:
        settings = self.settings
        solver = NmfSolver(
            training.v,
            settings.components,
            settings.divergence,
            settings.iterations,
            settings.seed,
            start=settings.start,
            accelerated=settings.updates == "accelerated",
            floor=self.floor,
            penalties=self._penalties(None),
        )
        fit = yield from self.log.run(solver, training, settings.iterations, low, high)
        return fit, None
