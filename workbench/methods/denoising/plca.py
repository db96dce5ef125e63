"""PLCA: remove a noise, learning the target from the whole recording or from an example."""

from dataclasses import dataclass

from workbench.methods.denoising.family import (
    SOURCES,
    TAKES,
    DenoisingParameters,
    reduction_parameter,
)
from workbench.methods.factorization.family import seed_parameter
from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class PlcaParameters(DenoisingParameters):
    learns_target_first = True

    reduction: float = reduction_parameter()
    target_atoms: int = parameter(
        20, "Target atoms", "How many spectra describe the target.", low=1, high=64
    )
    noise_atoms: int = parameter(
        20, "Noise atoms", "How many spectra describe the noise.", low=1, high=64
    )
    seed: int = seed_parameter()


PLCA = Method(
    name="plca",
    family=Family.DENOISING,
    job="Remove noise from any sound",
    algorithm="PLCA",
    summary="Learns the noise from a sample, and the target from the recording or an example.",
    parameters=PlcaParameters,
    solver="workbench.methods.denoising.fitting:solve",
    sources=SOURCES,
    takes=TAKES | {Takes.EXAMPLES},
)
