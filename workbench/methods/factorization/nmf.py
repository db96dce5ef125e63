"""NMF: the spectra that recur, and when each one plays."""

from dataclasses import dataclass

from workbench.methods.factorization.family import GUIDANCE, NonNegativeParameters
from workbench.methods.method import Family, Method
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class NmfParameters(NonNegativeParameters):
    divergence: str = parameter(
        "kl",
        "Fit",
        "What counts as a good fit. Euclidean attends to loud sounds, Itakura-Saito as much to "
        "quiet ones, and Kullback-Leibler lies between.",
        choices={"euclidean": "Euclidean", "kl": "Kullback-Leibler", "is": "Itakura-Saito"},
        basic=True,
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


NMF = Method(
    name="nmf",
    family=Family.FACTORIZATION,
    job="Find repeating sounds",
    algorithm="NMF",
    summary="Learns the spectra that recur and when each one plays.",
    parameters=NmfParameters,
    solver="workbench.methods.factorization.fit_nmf:NmfFitting",
    editable=True,
    takes=GUIDANCE,
)
