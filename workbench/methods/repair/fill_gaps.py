"""Fill gaps: predict what a dropout took away."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.repair.family import SOURCES


@dataclass(frozen=True)
class FillGapsParameters(Parameters):
    find: bool = parameter(
        True, "Find dropouts", "When off, only marked spans are filled.", basic=True
    )
    shortest: float = parameter(
        0.5,
        "Shortest",
        "A silence that is shorter than this is no dropout.",
        unit="ms",
        low=0.1,
        high=100,
    )

    def works_unmarked(self) -> bool:
        return self.find


FILL_GAPS = Method(
    name="fill-gaps",
    family=Family.REPAIR,
    job="Fill dropouts",
    algorithm="Fill gaps",
    summary="Predicts dropouts and marked spans of up to 250 ms from both sides.",
    parameters=FillGapsParameters,
    solver="workbench.methods.repair.fit_fill_gaps:GapFiller",
    damage="gap",
    sources=SOURCES,
    takes=frozenset({Takes.MARKS}),
)
