"""Declick: take out clicks and ticks."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.repair.family import SOURCES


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


DECLICK = Method(
    name="declick",
    family=Family.REPAIR,
    job="Remove clicks",
    algorithm="Declick",
    summary="Finds clicks and ticks, and fills each from the audio around it.",
    parameters=DeclickParameters,
    solver="workbench.methods.repair.fit_declick:Declicker",
    damage="click",
    sources=SOURCES,
    takes=frozenset({Takes.MARKS}),
)
