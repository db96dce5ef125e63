"""Removing noise from speech with a trained neural network."""

from dataclasses import dataclass

from workbench.methods.denoising.family import NOISE, SOURCES, TAKES, reduction_parameter
from workbench.methods.factorization.family import seed_parameter
from workbench.methods.method import Job, Method, Solving
from workbench.methods.parameters import Parameters


@dataclass(frozen=True)
class DenoiseParameters(Parameters):
    reduction: float = reduction_parameter()
    seed: int = seed_parameter()


def _solve(job: Job[DenoiseParameters]) -> Solving:
    from workbench.methods.denoising.fitting import solve

    return solve(job)


DENOISE = Method(
    name="denoise",
    job="Remove noise",
    algorithm="Neural network",
    summary="A trained neural network keeps speech and takes out the noise, even if it changes.",
    parameters=DenoiseParameters,
    solve=_solve,
    sources=SOURCES,
    muted=SOURCES[NOISE:],
    takes=TAKES,
)
