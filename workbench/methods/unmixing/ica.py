"""ICA: sources that differ only in their levels on the channels."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method
from workbench.methods.parameters import Parameters, parameter


@dataclass(frozen=True)
class IcaParameters(Parameters):
    refine: bool = parameter(
        True,
        "Refine",
        "After JADE, use the sources' changes of loudness to place them more exactly.",
        basic=True,
    )

    def brief(self) -> str:
        return "" if self.refine else "JADE alone"


ICA = Method(
    name="ica",
    family=Family.UNMIXING,
    job="Unmix panned sources",
    algorithm="ICA",
    summary="Finds as many sources as there are channels, two to eight, if they differ only in "
    "level between the channels.",
    parameters=IcaParameters,
    solver="workbench.methods.unmixing.fit_ica:solve_ica",
)
