"""The repairs: clipping, clicks, dropouts and a missing top band.

A mark or box of Removed says "repair here", and a mark of Restored "leave this as it is".
"""

from dataclasses import dataclass
from typing import Any

from workbench.methods.method import Job, Method, Solving, Takes
from workbench.methods.parameters import Parameters, parameter

RESTORED, REMOVED = 0, 1  # as components and as sources
_SOURCES = ("Restored", "Removed")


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
        "The sample value at which all channels are clipped from above. 0 finds it for each.",
        low=0,
        high=1e6,
    )
    lower: float = parameter(
        0.0,
        "Lower level",
        "The negative value at which all channels are clipped from below. 0 finds it for each.",
        low=-1e6,
        high=0,
    )

    def brief(self) -> str:
        return "OMP" if self.model == "omp" else self.quality.replace("default", "")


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


@dataclass(frozen=True)
class FillGapsParameters(Parameters):
    find: bool = parameter(
        True, "Find dropouts", "When off, only marked spans are filled.", basic=True
    )
    shortest: float = parameter(
        0.5,
        "Shortest",
        "A value that is held for less than this is no dropout.",
        unit="ms",
        low=0.1,
        high=100,
    )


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


def _solve(job: Job[Any]) -> Solving:
    from workbench.methods.fitting.repair import solve

    return solve(job)


DECLIP = Method(
    name="declip",
    job="Repair clipping",
    algorithm="Declip",
    summary="Finds where each channel was cut off and rebuilds the peaks.",
    parameters=DeclipParameters,
    solve=_solve,
    sources=_SOURCES,
    muted=_SOURCES[REMOVED:],
    takes=frozenset({Takes.MARKS}),
)
DECLICK = Method(
    name="declick",
    job="Remove clicks",
    algorithm="Declick",
    summary="Finds clicks and ticks, and fills each from the audio around it.",
    parameters=DeclickParameters,
    solve=_solve,
    sources=_SOURCES,
    muted=_SOURCES[REMOVED:],
    takes=frozenset({Takes.MARKS}),
)
FILL_GAPS = Method(
    name="fill-gaps",
    job="Fill dropouts",
    algorithm="Fill gaps",
    summary="Predicts dropouts and marked spans of up to 250 ms from both sides.",
    parameters=FillGapsParameters,
    solve=_solve,
    sources=_SOURCES,
    muted=_SOURCES[REMOVED:],
    takes=frozenset({Takes.MARKS}),
)
EXTEND_BAND = Method(
    name="extend-band",
    job="Rebuild lost treble",
    algorithm="Extend band",
    summary="Adds a plausible top band where the spectrum ends early. An example helps.",
    parameters=ExtendBandParameters,
    solve=_solve,
    sources=_SOURCES,
    muted=_SOURCES[REMOVED:],
    takes=frozenset({Takes.MARKS, Takes.EXAMPLES}),
)
REPAIRS: tuple[Method[Any], ...] = (DECLIP, DECLICK, FILL_GAPS, EXTEND_BAND)
