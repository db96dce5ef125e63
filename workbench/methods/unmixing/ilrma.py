"""ILRMA: sources in a room, heard by several microphones."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method
from workbench.methods.parameters import Parameters, parameter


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


ILRMA = Method(
    name="ilrma",
    family=Family.UNMIXING,
    job="Unmix a room",
    algorithm="ILRMA",
    summary="Finds as many sources as there are microphones, two to eight, through a room's "
    "delays and echoes.",
    parameters=IlrmaParameters,
    solver="workbench.methods.unmixing.fit_ilrma:solve",
)
