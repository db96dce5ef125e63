"""Heal: repair only the boxes and spans that are marked."""

from dataclasses import dataclass

from workbench.methods.method import Job, Method, Solving, Takes
from workbench.methods.parameters import Parameters
from workbench.methods.repair.family import REMOVED, SOURCES


@dataclass(frozen=True)
class HealParameters(Parameters):
    pass


def _solve(job: Job[HealParameters]) -> Solving:
    from workbench.methods.repair.fit_heal import Healer
    from workbench.methods.repair.fitting import solve

    return solve(Healer(job))


HEAL = Method(
    name="heal",
    job="Repair drawn boxes",
    algorithm="Heal",
    summary="Repairs boxes on the spectrogram, such as a cough, from the sound around them.",
    parameters=HealParameters,
    solve=_solve,
    sources=SOURCES,
    muted=SOURCES[REMOVED:],
    takes=frozenset({Takes.MARKS}),
)
