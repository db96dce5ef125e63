"""Heal: repair only the boxes and spans that are marked."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters
from workbench.methods.repair.family import SOURCES


@dataclass(frozen=True)
class HealParameters(Parameters):
    pass


HEAL = Method(
    name="heal",
    family=Family.REPAIR,
    job="Repair drawn boxes",
    algorithm="Heal",
    summary="Repairs boxes on the spectrogram, such as a cough, from the sound around them.",
    parameters=HealParameters,
    solver="workbench.methods.repair.fit_heal:Healer",
    damage="gap",
    sources=SOURCES,
    takes=frozenset({Takes.MARKS}),
)
