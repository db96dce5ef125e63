"""Removing what other tracks, or known music, have put into a recording."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.repair.family import SOURCES
from workbench.methods.subtraction.family import SubtractionParameters


@dataclass(frozen=True)
class DebleedParameters(SubtractionParameters):
    pass


DEBLEED = Method(
    name="debleed",
    family=Family.SUBTRACTION,
    job="Remove bleed",
    algorithm="Adaptive filter",
    summary="Subtracts what another track, or known music, has put into this one. It finds the "
    "offset and follows drift and faders.",
    parameters=DebleedParameters,
    solver="workbench.methods.subtraction.fit_debleed:solve",
    sources=SOURCES,
    takes=frozenset({Takes.REFERENCES}),
)
