"""What the methods that remove a noise share."""

from collections.abc import Iterable
from typing import Any, ClassVar

from workbench.core.denoising.reduction import MOST_REDUCTION
from workbench.methods.hints import Exemplar, Hint, Mark, hints_of
from workbench.methods.method import Takes
from workbench.methods.parameters import Parameters, parameter

TARGET, NOISE = 0, 1  # the ids of the sources, and the indices of the components
SOURCES = ("Target", "Noise")
TAKES = frozenset({Takes.NOISE, Takes.SOUNDS})


class DenoisingParameters(Parameters):
    """The settings that every denoising method has.

    This is not a dataclass, so each method declares the fields in the order that its form shows
    them.
    """

    learns_target_first: ClassVar[bool] = False  # rather than frame by frame while it separates

    reduction: float


def noise_marks(hints: Iterable[Hint]) -> list[Mark]:
    """The marks that say that only the noise sounds, or that the target is silent."""
    return [m for m in hints_of(hints, Mark) if m.source == (TARGET if m.silent else NOISE)]


def samples_of(hints: Iterable[Hint], source: int) -> list[Exemplar]:
    return [hint for hint in hints_of(hints, Exemplar) if hint.source == source]


def reduction_parameter() -> Any:
    return parameter(
        30.0,
        "Reduction",
        "How far the noise is turned down. What stays of it is steady, as room tone; "
        "60 dB removes it all.",
        unit="dB",
        low=0,
        high=MOST_REDUCTION,
        basic=True,
        instant=True,
    )
