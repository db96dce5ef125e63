"""Remove sound: mark one ring, cough or knock, and every occurrence of it goes."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters, parameter
from workbench.methods.repair.family import REMOVED, SOURCES


@dataclass(frozen=True)
class RemoveSoundParameters(Parameters):
    sensitivity: int = parameter(
        50,
        "Sensitivity",
        "Higher also removes what is fainter or less alike. 0 removes only what is marked.",
        low=0,
        high=100,
        basic=True,
        instant=True,
    )
    amount: int = parameter(
        100,
        "Amount",
        "How much of each occurrence is taken out. 50% turns it down by 6 dB.",
        unit="%",
        low=0,
        high=100,
        basic=True,
        instant=True,
    )


REMOVE_SOUND = Method(
    name="remove-sound",
    family=Family.REPAIR,
    job="Remove a sound everywhere",
    algorithm="Remove sound",
    summary="Mark one ring, cough, knock or bird. It finds the others and takes them all out.",
    parameters=RemoveSoundParameters,
    solver="workbench.methods.repair.fit_remove_sound:remove_sound",
    damage="occurrence",
    sources=SOURCES,
    takes=frozenset({Takes.MARKS, Takes.PAINT, Takes.EXAMPLES, Takes.SOUNDS}),
    exemplified=REMOVED,
)
