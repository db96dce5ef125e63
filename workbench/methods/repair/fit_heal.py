"""A repair that searches for nothing, so that only its boxes and marks are repaired."""

from workbench.methods.repair.repairer import NOTHING_MARKED, FindSteps, Repairer
from workbench.methods.repair.result import Found


class Healer(Repairer):
    why_nothing_found = NOTHING_MARKED

    def find(self, earlier: Found) -> FindSteps:
        yield from ()
        return Found(self.key)
