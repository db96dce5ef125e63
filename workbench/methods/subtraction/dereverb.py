"""Shortening the reverberation of a voice."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method
from workbench.methods.repair.family import SOURCES
from workbench.methods.subtraction.family import SubtractionParameters


@dataclass(frozen=True)
class DereverbParameters(SubtractionParameters):
    pass


DEREVERB = Method(
    name="dereverb",
    family=Family.SUBTRACTION,
    job="Reduce reverb",
    algorithm="WPE, mask",
    summary="Takes the room's tail off a voice, and keeps its first 50 ms. Noise stays.",
    parameters=DereverbParameters,
    solver="workbench.methods.subtraction.fit_dereverb:solve",
    sources=SOURCES,
)
