"""ICA: sources that differ only in their levels on the channels."""

from dataclasses import dataclass

from workbench.methods.method import Job, Method, Solving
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


def _solve(job: Job[IcaParameters]) -> Solving:
    from workbench.methods.unmixing.fit_ica import solve_ica

    return solve_ica(job)


ICA = Method(
    name="ica",
    job="Unmix panned sources",
    algorithm="ICA",
    summary="Finds as many sources as there are channels, two to eight, if they differ only in "
    "level between the channels.",
    parameters=IcaParameters,
    solve=_solve,
)
