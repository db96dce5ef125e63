"""Removing mains hum and buzz."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.methods.method import Family, Method
from workbench.methods.parameters import parameter
from workbench.methods.repair.family import SOURCES
from workbench.methods.subtraction.family import SubtractionParameters

_LOWEST_HZ = 40


@dataclass(frozen=True)
class DehumParameters(SubtractionParameters):
    frequency: float = parameter(
        0.0,
        "Frequency",
        "The hum's fundamental, to within 1.5%. 0 looks around 50 and 60 Hz. With a frequency, "
        "even very faint hum or a held note is removed.",
        unit="Hz",
        low=0,
        high=130,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.frequency < _LOWEST_HZ:
            raise WorkbenchError(
                f"Frequency must be at least {_LOWEST_HZ} Hz, or 0 to look for it, "
                f"not {self.frequency:g}."
            )


DEHUM = Method(
    name="dehum",
    family=Family.SUBTRACTION,
    job="Remove hum",
    algorithm="Harmonic subtraction",
    summary="Finds mains hum or buzz, follows its drift, and subtracts all its harmonics.",
    parameters=DehumParameters,
    solver="workbench.methods.subtraction.fit_dehum:solve",
    sources=SOURCES,
)
