"""Plain NMF on audio."""

from workbench.core.factorization.nmf import NmfSolver
from workbench.methods.fitting.factors import FactorFitting, Learning
from workbench.methods.fitting.sample import Sample
from workbench.methods.nmf import NmfParameters


class NmfFitting(FactorFitting[NmfParameters]):
    def _learn(self, sample: Sample, low: float, high: float) -> Learning:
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
