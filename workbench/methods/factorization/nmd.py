"""Convolutive NMF: sounds that recur as a whole, from their attack to their end."""

from dataclasses import dataclass

from workbench.methods.factorization.family import GUIDANCE, NonNegativeParameters, with_default
from workbench.methods.method import Family, Method
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class NmdParameters(NonNegativeParameters):
    components: int = with_default("components", 6)
    window: float = with_default("window", 46.0)
    iterations: int = with_default("iterations", 40)
    length: float = parameter(
        0.0,
        "Length",
        "How long one object lasts; 0 chooses it from the audio.",
        unit="ms",
        low=0,
        high=3000,
        basic=True,
    )
    starts: int = parameter(
        4, "Starts", "How many random starts are tried, of which the best is kept.", low=1, high=100
    )
    reuse: float = parameter(
        0.05,
        "Reuse",
        "Keeps a sound that often plays alone out of the objects that it coincides with.",
        low=0,
        high=1,
    )
    updates: str = parameter(
        "joint",
        "Updates",
        "Plain is the joint rule without momentum, whose cost never rises. Published averages one "
        "update for each frame of an object, which can raise the cost.",
        choices={"joint": "Joint", "plain": "Plain", "published": "Published"},
    )

    def brief(self) -> str:
        return f"{self.components} × {self.length:g} ms" if self.length else str(self.components)


NMD = Method(
    name="nmd",
    family=Family.FACTORIZATION,
    job="Find repeating hits and gestures",
    algorithm="Convolutive NMF",
    summary="Learns short sounds as time-frequency patches, and when each one starts.",
    parameters=NmdParameters,
    solver="workbench.methods.factorization.fit_nmd:NmdFitting",
    editable=True,
    takes=GUIDANCE,
)
