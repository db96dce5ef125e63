"""Online PLCA: remove a noise frame by frame, learning the target as it goes."""

from dataclasses import dataclass

from workbench.methods.denoising import NOISE, SOURCES, TAKES, reduction_parameter
from workbench.methods.factorizing import seed_parameter
from workbench.methods.method import Job, Method, Solving
from workbench.methods.parameters import Parameters, parameter


@dataclass(frozen=True)
class OnlinePlcaParameters(Parameters):
    model: str = parameter(
        "speech",
        "Keep",
        "Speech starts from a dictionary of voices and adapts it. The published method starts "
        "from nothing, so it suits any target. Online IS-NMF is there to compare with.",
        choices={
            "speech": "Speech",
            "published": "Any sound, as published",
            "is": "Online IS-NMF",
        },
        basic=True,
    )
    reduction: float = reduction_parameter()
    target_atoms: int = parameter(
        7, "Target atoms", "Any sound: how many spectra the target may have.", low=1, high=24
    )
    noise_atoms: int = parameter(
        20, "Noise atoms", "Any sound: how many spectra describe the noise.", low=1, high=64
    )
    buffer: float = parameter(
        960.0,
        "Buffer",
        "As published: how much of the latest target the atoms must go on explaining.",
        unit="ms",
        low=16,
        high=4000,
    )
    threshold: float = parameter(
        1.0,
        "Threshold",
        "As published: how far a frame must lie from the noise to be learned from, in standard "
        "deviations above the noise sample's own mean distance.",
        low=-10,
        high=100,
    )
    alpha: float = parameter(
        10.0,
        "Alpha",
        "As published: the buffer's weight against the present frame. More suits louder noise.",
        low=0,
        high=100,
    )
    warm_start: bool = parameter(
        True, "Warm start", "As published: begin each frame with the atoms of the one before."
    )
    seed: int = seed_parameter()

    def brief(self) -> str:
        return {"speech": "speech", "published": "as published", "is": "IS-NMF"}[self.model]


def _solve(job: Job[OnlinePlcaParameters]) -> Solving:
    from workbench.methods.fitting.denoising import solve

    return solve(job)


ONLINE_PLCA = Method(
    name="online-plca",
    job="Remove noise",
    algorithm="Online PLCA",
    summary="Learns a noise from a sample of it and takes it out, even if it keeps changing.",
    parameters=OnlinePlcaParameters,
    solve=_solve,
    sources=SOURCES,
    muted=SOURCES[NOISE:],
    takes=TAKES,
)
