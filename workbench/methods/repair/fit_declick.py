"""Finding clicks and subtracting them."""

from functools import partial

from workbench.core.repair import holes
from workbench.core.repair.click_removal import remove_clicks
from workbench.core.repair.clicks import clicks_and_lookalikes
from workbench.core.repair.patches import fill
from workbench.core.repair.runs import merged
from workbench.methods.method import staged
from workbench.methods.repair.repairer import FindSteps, Repairer
from workbench.methods.repair.result import Found


class Declicker(Repairer):
    why_nothing_found = "no clicks stand out at this sensitivity"

    def find(self, earlier: Found) -> FindSteps:
        signal, sensitivity = self.job.signal, self.job.parameters.sensitivity
        finding = clicks_and_lookalikes(signal, sensitivity)
        runs, lookalikes = yield from staged(finding, "Finding clicks", 0, 0.5)
        remover = partial(remove_clicks, rate=signal.rate)
        steps = fill(signal, runs, remover, holes.CONTEXT_SECONDS, self.job.allocate)
        patches = yield from staged(steps, "Removing them", 0.5, 0.9)
        if len(left := merged(lookalikes)):
            what = f"{len(left):,} sharp edges" if len(left) > 1 else "One sharp edge"
            self.notices.append(
                f"{what} stayed unchanged, {self.times_text(left)}: the waveform, an attack or a "
                "gate seems to be the cause. Mark a span to have it repaired."
            )
        return Found(self.key, patches)
