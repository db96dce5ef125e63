"""A repair that searches for nothing, so that only its boxes and marks are repaired."""

from workbench.methods.repair.repairer import NOTHING_MARKED, Finding, Repairer
from workbench.methods.repair.result import Found


class Healer(Repairer):
    nothing = NOTHING_MARKED

    def find(self, earlier: Found) -> Finding:
        yield from ()
        return Found(self.key)
