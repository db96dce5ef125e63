"""Extend band: add a top band to a spectrum that ends early."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.repair.family import SOURCES


@dataclass(frozen=True)
class ExtendBandParameters(Parameters):
    extend: bool = parameter(
        True, "Rebuild the top", "When off, only boxes and marks are repaired.", basic=True
    )
    cutoff: float = parameter(
        0.0,
        "Cut-off",
        "Where the recording's spectrum ends. 0 finds it.",
        unit="Hz",
        low=0,
        high=96_000,
    )

    def brief(self) -> str:
        return "" if self.extend else "boxes"

    def works_unmarked(self) -> bool:
        return self.extend


EXTEND_BAND = Method(
    name="extend-band",
    family=Family.REPAIR,
    job="Rebuild lost treble",
    algorithm="Extend band",
    summary="Adds a plausible top band where the spectrum ends early. An example helps.",
    parameters=ExtendBandParameters,
    solver="workbench.methods.repair.fit_extend_band:Extender",
    damage="band",
    sources=SOURCES,
    takes=frozenset({Takes.MARKS, Takes.EXAMPLES}),
)
