"""What the methods that subtract a modelled sound share."""

from dataclasses import dataclass

from workbench.core.denoising.reduction import MOST_REDUCTION
from workbench.methods.parameters import Parameters, parameter


@dataclass(frozen=True)
class SubtractionParameters(Parameters):
    reduction: float = parameter(
        MOST_REDUCTION,
        "Reduction",
        "How far what was found is turned down; 60 dB removes all of it.",
        unit="dB",
        low=0,
        high=MOST_REDUCTION,
        basic=True,
        instant=True,
    )
