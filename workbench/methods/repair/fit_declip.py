"""Finding where each channel is clipped, and rebuilding its peaks."""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.repair import clipping, shrinkage
from workbench.core.repair.patches import NO_PATCHES, Patches, fill
from workbench.core.repair.runs import (
    CHANNEL,
    in_order,
    touching,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import spans
from workbench.methods.hints import ClipLevel
from workbench.methods.method import staged
from workbench.methods.repair.fitting import RepairFitting
from workbench.methods.repair.pictures import ClipHistogram
from workbench.methods.repair.repairer import Finding
from workbench.methods.repair.result import Found


class Declipper(RepairFitting):
    nothing = "no channel is clipped"
    _LONGEST_SECONDS = 0.1
    _STARTLING = 4  # times full scale, or the input's peak if that is higher

    @property
    def _set_levels(self) -> list[ClipLevel]:
        return [hint for hint in self.job.hints if isinstance(hint, ClipLevel)]

    @property
    def key(self) -> str:
        return f"{super().key} {self._set_levels}"

    def find(self, earlier: Found) -> Finding:
        signal, settings = self.job.signal, self.job.parameters
        survey = yield from staged(clipping.survey(signal), "Finding the levels", 0, 0.05)
        levels = survey.levels.copy()
        for side, value in enumerate((settings.lower, settings.upper)):
            if value:
                levels[:, side] = value
        for hint in self._set_levels:
            if hint.channel < signal.channels and hint.value:
                levels[hint.channel, int(hint.value > 0)] = hint.value
        steps = clipping.clipped_runs(signal, survey, levels)
        runs = yield from staged(steps, "Finding the peaks", 0.05, 0.1)
        reusable = earlier.patches if earlier.key.startswith(super().key) else NO_PATCHES
        capped = clipping.Capped(signal, survey.ceilings(levels))
        patches = yield from staged(self._rebuild(capped, runs, reusable), "Declipping", 0.1, 0.9)
        if patches.peak > self._STARTLING * max(survey.peak, 1):
            self.notices.append(
                f"The restored peaks reach {patches.peak:.1f} times full scale "
                f"({20 * np.log10(patches.peak):+.1f} dBFS). Clipping this heavy leaves much to "
                "guess: lower the level before playing the stems elsewhere, and check them by ear."
            )
        return Found(self.key, patches, ClipHistogram(survey.counts, survey.peak, levels))

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        """A marked span is clipped at levels of its own."""
        tables = []
        for start, stop in self.marked.tolist():
            for piece in spans(start, stop, 60 * signal.rate):
                tables.append(clipping.topmost_runs(self.job.signal, *piece))
                yield 0
        runs, known = in_order(tables), found.patches.runs
        fresh = np.ones(len(runs), bool)
        for channel in np.unique(runs[:, CHANNEL]):
            own = runs[:, CHANNEL] == channel
            fresh[own] = ~touching(runs[own], known[known[:, CHANNEL] == channel])
        return (yield from self._rebuild(signal, runs[fresh], earlier))

    def _rebuild(self, signal: Signal, runs: Integers, earlier: Patches) -> Steps[Patches]:
        settings = self.job.parameters
        runs = self.up_to(runs, self._LONGEST_SECONDS, "flat for too long to rebuild")
        effort = shrinkage.EFFORTS[settings.quality]

        def filler(samples: Floats, damage: Integers) -> Steps[Floats]:
            if clipping.severity(damage, signal.rate) > clipping.HOPELESS:
                hopeless.append(damage)
                return samples
            if settings.model == "omp":
                from workbench.core.repair.omp import fill_by_omp  # its solver is slow to load

                return (yield from fill_by_omp(samples, damage, signal.rate))
            return (yield from shrinkage.fill_clipped(samples, damage, signal.rate, effort))

        hopeless: list[Integers] = []
        context = shrinkage.CONTEXT_SECONDS
        patches = yield from fill(signal, runs, filler, context, self.job.allocate, earlier)
        if hopeless:
            self.notices.append(
                "Where nearly every sample is clipped, as in a square wave, too little is left to "
                "rebuild from. Those parts stayed unchanged."
            )
        return patches
