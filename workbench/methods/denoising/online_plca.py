"""Online PLCA: remove a noise frame by frame, learning the target as it goes."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.methods.denoising.family import (
    SOURCES,
    TAKES,
    DenoisingParameters,
    reduction_parameter,
)
from workbench.methods.factorization.family import seed_parameter
from workbench.methods.method import Family, Method
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class OnlinePlcaParameters(DenoisingParameters):
    model: str = parameter(
        "published",
        "Model",
        "Online PLCA as Duan, Mysore and Smaragdis (2012) published it, or online IS-NMF to "
        "compare with. Both start from nothing, so they suit any target.",
        choices={"published": "Online PLCA", "is": "Online IS-NMF"},
        basic=True,
    )
    reduction: float = reduction_parameter()
    target_atoms: int = parameter(
        7, "Target atoms", "How many spectra the target may have.", low=1, high=24
    )
    noise_atoms: int = parameter(
        20, "Noise atoms", "How many spectra describe the noise.", low=1, high=64
    )
    buffer: float = parameter(
        960.0,
        "Buffer",
        "Online PLCA: how much of the latest target the atoms must go on explaining.",
        unit="ms",
        low=16,
        high=4000,
    )
    threshold: float = parameter(
        1.0,
        "Threshold",
        "Online PLCA: how far a frame must lie from the noise to be learned from, in standard "
        "deviations above the noise sample's own mean distance.",
        low=-10,
        high=100,
    )
    alpha: float = parameter(
        10.0,
        "Alpha",
        "Online PLCA: the buffer's weight against the present frame. More suits louder noise.",
        low=0,
        high=100,
    )
    warm_start: bool = parameter(
        True, "Warm start", "Online PLCA: begin each frame with the atoms of the one before."
    )
    seed: int = seed_parameter()

    def __post_init__(self) -> None:
        if self.model == "speech":
            raise WorkbenchError(
                "The speech model is a neural network, and is now the method denoise. Use denoise "
                "in place of online-plca, with no model."
            )
        super().__post_init__()

    def brief(self) -> str:
        return "IS-NMF" if self.model == "is" else ""


ONLINE_PLCA = Method(
    name="online-plca",
    family=Family.DENOISING,
    job="Watch noise removal learn",
    algorithm="Online PLCA",
    summary="Learns the noise from a sample, and a dictionary of the target frame by frame.",
    parameters=OnlinePlcaParameters,
    for_teaching=True,
    solver="workbench.methods.denoising.fitting:solve",
    sources=SOURCES,
    takes=TAKES,
)
