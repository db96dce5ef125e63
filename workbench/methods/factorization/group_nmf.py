"""Group-sparse IS-NMF: sources that come and go, found together with who sounds when."""

from dataclasses import dataclass

from workbench.methods.factorization.family import GUIDANCE, NonNegativeParameters, with_default
from workbench.methods.method import Family, Method
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class GroupNmfParameters(NonNegativeParameters):
    components: int = with_default("components", 10)
    iterations: int = with_default("iterations", 80)
    penalty: float = parameter(
        2.0,
        "Penalty",
        "How strongly sources are pressed to take turns. Lower it where they mostly overlap.",
        low=0,
        high=1000,
        basic=True,
    )
    choose_penalty: bool = parameter(
        False,
        "Choose the penalty",
        "Tries several penalties and takes the one with the least Kolmogorov-Smirnov statistic.",
    )
    knee: float = parameter(
        0.003,
        "Knee",
        "The share of an average frame's power below which a source is pressed to silence.",
        low=1e-6,
        high=100,
    )
    memory: float = parameter(
        1000.0,
        "Memory",
        "The time over which a source's power is judged; 0 judges each frame, as published.",
        unit="ms",
        low=0,
        high=10_000,
    )
    start: str = parameter(
        "timbre",
        "Start",
        "Timbre clusters the frames first. Published keeps the best of five random starts. "
        "NMF, then permute fits without the penalty and groups afterwards.",
        choices={"timbre": "Timbre", "published": "Published", "permute": "NMF, then permute"},
    )


GROUP_NMF = Method(
    name="group-nmf",
    family=Family.FACTORIZATION,
    job="Separate sources that take turns",
    algorithm="Group-sparse NMF",
    summary="Learns a group of spectra for each source, and who sounds when.",
    parameters=GroupNmfParameters,
    solver="workbench.methods.factorization.fit_group_nmf:GroupFitting",
    editable=True,
    takes=GUIDANCE,
)
