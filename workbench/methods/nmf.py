"""NMF: the spectra that recur, and when each one plays."""

from dataclasses import dataclass

from workbench.methods.factorizing import FactorizingParameters
from workbench.methods.method import Job, Method, Solving
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class NmfParameters(FactorizingParameters):
    divergence: str = parameter(
        "kl",
        "Fit",
        "What counts as a good fit. Euclidean attends to loud sounds, Itakura-Saito as much to "
        "quiet ones, and Kullback-Leibler lies between.",
        choices={"euclidean": "Euclidean", "kl": "Kullback-Leibler", "is": "Itakura-Saito"},
        basic=True,
    )
    iterations: int = parameter(
        120, "Iterations", "How many times the model is improved.", low=1, high=10_000
    )
    start: str = parameter(
        "auto",
        "Start",
        "The first guess. Automatic takes the one that suits the fit.",
        choices={"auto": "Automatic", "random": "Random", "shaped": "Shaped noise", "svd": "SVD"},
    )
    updates: str = parameter(
        "accelerated",
        "Updates",
        "Plain is the textbook's multiplicative rule, whose cost never rises; it is slower.",
        choices={"accelerated": "Accelerated", "plain": "Plain"},
    )

    def brief(self) -> str:
        fit = "Euclidean" if self.divergence == "euclidean" else self.divergence.upper()
        return f"{fit}, {self.components}"


def _solve(job: Job[NmfParameters]) -> Solving:
    from workbench.methods.fitting.nmf import solve

    return solve(job)


NMF = Method(
    name="nmf",
    job="Find repeating sounds",
    algorithm="NMF",
    summary="Learns the spectra that recur and when each one plays.",
    parameters=NmfParameters,
    solve=_solve,
)
