"""Finding clicks and subtracting them."""

from functools import partial

from workbench.core.repair import holes
from workbench.core.repair.click_removal import remove_clicks
from workbench.core.repair.clicks import find_clicks
from workbench.core.repair.patches import fill
from workbench.methods.method import staged
from workbench.methods.repair.fitting import RepairFitting
from workbench.methods.repair.repairer import Finding
from workbench.methods.repair.result import Found


class Declicker(RepairFitting):
    nothing = "no clicks stand out at this sensitivity"

    def find(self, earlier: Found) -> Finding:
        signal, sensitivity = self.job.signal, self.job.parameters.sensitivity
        runs = yield from staged(find_clicks(signal, sensitivity), "Finding clicks", 0, 0.5)
        remover = partial(remove_clicks, rate=signal.rate)
        steps = fill(signal, runs, remover, holes.CONTEXT_SECONDS, self.job.allocate)
        patches = yield from staged(steps, "Removing them", 0.5, 0.9)
        return Found(self.key, patches)
