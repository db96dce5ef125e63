"""Finding dropouts and filling them."""

from workbench.core.repair.dropouts import find_dropouts
from workbench.core.repair.runs import (
    NO_RUNS,
)
from workbench.methods.method import staged
from workbench.methods.repair.fitting import RepairFitting
from workbench.methods.repair.repairer import Finding
from workbench.methods.repair.result import Found


class GapFiller(RepairFitting):
    nothing = "there are no dropouts, and silence is not one. Mark a span to have it filled"

    def find(self, earlier: Found) -> Finding:
        signal, settings, runs = self.job.signal, self.job.parameters, NO_RUNS
        if settings.find:
            steps = find_dropouts(signal, settings.shortest / 1000)
            runs = yield from staged(steps, "Finding dropouts", 0, 0.3)
        patches = yield from staged(self.fill_holes(signal, runs), "Filling", 0.3, 0.9)
        return Found(self.key, patches)
