"""Declip: rebuild the peaks that were cut off."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.repair.family import SOURCES


@dataclass(frozen=True)
class DeclipParameters(Parameters):
    quality: str = parameter(
        "default",
        "Quality",
        "Best takes about six times as long as the default, and gains most on heavy clipping.",
        choices={"fast": "Fast", "default": "Default", "best": "Best"},
        basic=True,
    )
    model: str = parameter(
        "shrinkage",
        "Model",
        "Constrained OMP is Adler et al. (2012) as published: for comparison, slow, and weak on "
        "music. It has one quality.",
        choices={"shrinkage": "Shrinkage", "omp": "Constrained OMP"},
    )
    upper: float = parameter(
        0.0,
        "Upper level",
        "The sample value at which all channels are clipped from above. 0 finds the levels.",
        low=0,
        high=1e6,
    )
    lower: float = parameter(
        0.0,
        "Lower level",
        "The negative value at which all channels are clipped from below. 0 finds the levels.",
        low=-1e6,
        high=0,
    )

    def brief(self) -> str:
        return "OMP" if self.model == "omp" else self.quality.replace("default", "")


DECLIP = Method(
    name="declip",
    family=Family.REPAIR,
    job="Repair clipping",
    algorithm="Declip",
    summary="Finds where each channel was cut off and rebuilds the peaks.",
    parameters=DeclipParameters,
    solver="workbench.methods.repair.fit_declip:Declipper",
    damage="clipping",
    sources=SOURCES,
    takes=frozenset({Takes.MARKS}),
)
