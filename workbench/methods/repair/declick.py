"""Declick: take out clicks and ticks."""

from dataclasses import dataclass

from workbench.methods.method import Job, Method, Solving, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.repair.family import REMOVED, SOURCES


@dataclass(frozen=True)
class DeclickParameters(Parameters):
    sensitivity: int = parameter(
        50,
        "Sensitivity",
        "Higher finds fainter clicks, and begins to take the edge off drums and voices.",
        low=0,
        high=100,
        basic=True,
    )

    def brief(self) -> str:
        return str(self.sensitivity)


def _solve(job: Job[DeclickParameters]) -> Solving:
    from workbench.methods.repair.fit_declick import Declicker
    from workbench.methods.repair.fitting import solve

    return solve(Declicker(job))


DECLICK = Method(
    name="declick",
    job="Remove clicks",
    algorithm="Declick",
    summary="Finds clicks and ticks, and fills each from the audio around it.",
    parameters=DeclickParameters,
    solve=_solve,
    sources=SOURCES,
    muted=SOURCES[REMOVED:],
    takes=frozenset({Takes.MARKS}),
)
