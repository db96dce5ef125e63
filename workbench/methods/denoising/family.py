"""What the methods that remove a noise share."""

from typing import Any

from workbench.core.denoising.reduction import MOST_REDUCTION
from workbench.methods.hints import Hint, Mark
from workbench.methods.method import Takes
from workbench.methods.parameters import parameter

TARGET, NOISE = 0, 1  # the ids of the sources, and the indices of the components
SOURCES = ("Target", "Noise")
TAKES = frozenset({Takes.NOISE, Takes.SOUNDS})


def is_noise_mark(hint: Hint) -> bool:
    """Only the noise sounds here or, which is the same, the target does not."""
    return isinstance(hint, Mark) and hint.source == (TARGET if hint.silent else NOISE)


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
        beside_result=True,
    )
