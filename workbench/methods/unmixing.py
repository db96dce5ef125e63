"""Separating by place: ICA for panned sources, with a hidden state for unison, ILRMA for rooms."""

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


@dataclass(frozen=True)
class LatentIcaParameters(Parameters):
    model: str = parameter(
        "frames",
        "Model",
        "Frames suits audio. The two that judge each sample are for the synthetic signals on "
        "which the method was published.",
        choices={"frames": "Frames", "refined": "Samples, refined", "published": "As published"},
        basic=True,
    )
    state: str = parameter(
        "markov",
        "State",
        "Whether the sources tend to stay dependent once they are (Markov), or each moment is "
        "judged alone (i.i.d.).",
        choices={"markov": "Markov", "iid": "i.i.d."},
        basic=True,
    )
    frame: float = parameter(
        32.0,
        "Frame",
        "The length that is judged as one. Longer suits low notes, shorter finds brief unisons.",
        unit="ms",
        low=8,
        high=1000,
    )
    iterations: int = parameter(
        20, "Iterations", "How many times the estimate is improved.", low=1, high=200
    )
    seed: int = parameter(
        0, "Seed", "For the states that the published model draws.", low=0, high=2**31 - 1
    )

    def brief(self) -> str:
        words = ["" if self.model == "frames" else self.model, "i.i.d." * (self.state == "iid")]
        return ", ".join(filter(None, words))


@dataclass(frozen=True)
class IlrmaParameters(Parameters):
    model: str = parameter(
        "ilrma",
        "Model",
        "ILRMA learns each source's spectra. AuxIVA follows only its loudness, and is rougher.",
        choices={"ilrma": "ILRMA", "auxiva": "AuxIVA"},
        basic=True,
    )
    window: float = parameter(
        384.0,
        "Window",
        "The longest echo that can be undone. Longer suits live rooms and long takes; shorter "
        "suits dry rooms and sources that move a little.",
        unit="ms",
        low=16,
        high=1024,
        basic=True,
    )
    spectra: int = parameter(
        8, "Spectra", "How many spectra ILRMA learns for each source.", low=1, high=32
    )
    iterations: int = parameter(
        30, "Iterations", "How many times the filters are improved.", low=1, high=1000
    )
    seed: int = parameter(
        0, "Seed", "Another seed gives other first spectra.", low=0, high=2**31 - 1
    )

    def brief(self) -> str:
        return "AuxIVA alone, " * (self.model == "auxiva") + f"{self.window:g} ms"


def _solve_ica(job: Job[IcaParameters]) -> Solving:
    from workbench.methods.fitting.panned import solve_ica

    return solve_ica(job)


def _solve_latent_ica(job: Job[LatentIcaParameters]) -> Solving:
    from workbench.methods.fitting.panned import solve_latent_ica

    return solve_latent_ica(job)


def _solve_ilrma(job: Job[IlrmaParameters]) -> Solving:
    from workbench.methods.fitting.room import solve

    return solve(job)


ICA = Method(
    name="ica",
    job="Unmix panned sources",
    algorithm="ICA",
    summary="Finds as many sources as there are channels, two to eight, if they differ only in "
    "level between the channels.",
    parameters=IcaParameters,
    solve=_solve_ica,
)
LATENT_ICA = Method(
    name="latent-ica",
    job="Unmix despite unison",
    algorithm="ICE",
    summary="ICA with a hidden state: unmixes two panned sources that sometimes play the same "
    "thing, and shows when.",
    parameters=LatentIcaParameters,
    solve=_solve_latent_ica,
)
ILRMA = Method(
    name="ilrma",
    job="Unmix a room",
    algorithm="ILRMA",
    summary="Finds as many sources as there are microphones, two to eight, through a room's "
    "delays and echoes.",
    parameters=IlrmaParameters,
    solve=_solve_ilrma,
)
