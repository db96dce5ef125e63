"""ICA with a hidden state: two panned sources that are sometimes in unison."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method
from workbench.methods.parameters import Parameters, parameter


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


LATENT_ICA = Method(
    name="latent-ica",
    family=Family.UNMIXING,
    job="Unmix despite unison",
    algorithm="ICE",
    summary="ICA with a hidden state: unmixes two panned sources that sometimes play the same "
    "thing, and shows when.",
    parameters=LatentIcaParameters,
    for_teaching=True,
    solver="workbench.methods.unmixing.fit_ica:solve_latent_ica",
)
