"""Removing noise from speech with a trained neural network."""

from dataclasses import dataclass

from workbench.methods.denoising.family import (
    SOURCES,
    TAKES,
    DenoisingParameters,
    reduction_parameter,
)
from workbench.methods.factorization.family import seed_parameter
from workbench.methods.method import Family, Method


@dataclass(frozen=True)
class DenoiseParameters(DenoisingParameters):
    for_speech = True

    reduction: float = reduction_parameter()
    seed: int = seed_parameter()


DENOISE = Method(
    name="denoise",
    family=Family.DENOISING,
    job="Remove noise",
    algorithm="Neural network",
    summary="A trained neural network keeps speech and takes out the noise, even if it changes.",
    parameters=DenoiseParameters,
    folds_pictures=True,
    solver="workbench.methods.denoising.fitting:solve",
    sources=SOURCES,
    takes=TAKES,
)
