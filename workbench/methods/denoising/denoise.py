"""Removing noise from speech with a trained neural network."""

from dataclasses import dataclass

from workbench.methods.denoising.family import (
    SOURCES,
    TAKES,
    DenoisingParameters,
    reduction_parameter,
)
from workbench.methods.method import Family, Method
from workbench.methods.parameters import parameter


@dataclass(frozen=True)
class DenoiseParameters(DenoisingParameters):
    reduction: float = reduction_parameter()
    seed: int = parameter(0, "Seed", "It has no effect.", retired=True)


DENOISE = Method(
    name="denoise",
    family=Family.DENOISING,
    job="Remove noise",
    algorithm="Neural network",
    summary="A trained neural network keeps speech or singing, and takes out the noise.",
    parameters=DenoiseParameters,
    folds_pictures=True,
    solver="workbench.methods.denoising.fit_denoise:solve",
    sources=SOURCES,
    takes=TAKES,
)
