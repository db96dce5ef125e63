"""Finding dropouts and filling them."""

from functools import partial

from workbench.core.arrays import Integers
from workbench.core.repair import holes
from workbench.core.repair.dropouts import find_dropouts
from workbench.core.repair.low_cut_search import low_cut_in
from workbench.core.repair.low_cuts import fill_before_low_cut
from workbench.core.repair.patches import Patched, Patches, join_patches
from workbench.core.repair.runs import in_order, merged
from workbench.core.steps import Steps, portion
from workbench.methods.method import staged
from workbench.methods.repair.repairer import NOTHING_MARKED, FindSteps, Repairer
from workbench.methods.repair.result import Found

_SAMPLED_HOLES = 200


class GapFiller(Repairer):
    why_nothing_found = "nowhere does live audio stop dead and go on. Mark a span to have it filled"

    def find(self, earlier: Found) -> FindSteps:
        signal, settings = self.job.signal, self.job.parameters
        if not settings.find:
            self.why_nothing_found = NOTHING_MARKED
            return Found(self.key)
        steps = find_dropouts(signal, settings.shortest / 1000)
        found = yield from staged(steps, "Finding dropouts", 0, 0.3)
        patches = yield from staged(self._fill(found.exact, found.blurred), "Filling", 0.3, 0.9)
        if len(left := merged(found.left)):
            what = f"{len(left):,} sudden silences" if len(left) > 1 else "One sudden silence"
            self.notices.append(
                f"{what} stayed unchanged, {self.times_text(left)}: a gate, an edit or the playing "
                "seems to be the cause. Mark a span to have it filled."
            )
        return Found(self.key, patches)

    def _fill(self, exact: Integers, blurred: Integers) -> Steps[Patches]:
        signal, allocate = self.job.signal, self.job.allocate
        sampled = blurred[:: len(blurred) // _SAMPLED_HOLES + 1]
        low_cut = low_cut_in(signal, sampled) if len(blurred) else None
        if not low_cut:
            return (yield from self.fill_holes(signal, in_order([exact, blurred])))
        first = yield from portion(self.fill_holes(signal, exact), 0, 0.5)
        runs = self.no_longer_than(blurred, holes.LONGEST_SECONDS, "too long to fill")
        filler = partial(holes.fill_holes, rate=signal.rate)
        steps = fill_before_low_cut(
            Patched(signal, first), low_cut, runs, filler, holes.CONTEXT_SECONDS, allocate
        )
        return join_patches([first, (yield from portion(steps, 0.5, 1))], allocate)
