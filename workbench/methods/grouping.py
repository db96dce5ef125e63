"""Groupings of any result that has atoms to judge by."""

from collections.abc import Mapping

from workbench.core.grouping.automatic import group_components
from workbench.core.threads import serial_blas
from workbench.methods.pictures import Factors
from workbench.methods.result import Result

# The ways to group, by name, with the words for each. The first is the default.
CUES: Mapping[str, str] = {"overall": "Overall likeness"}


def automatic_owners(result: Result, sources: int, cue: str = "overall") -> tuple[int, ...]:
    """For each component a source from 0, loudest first. No `sources` means one each."""
    factors = result.pictures.get(Factors)
    assert factors is not None
    with serial_blas():
        owners = group_components(
            factors.atoms,
            factors.activations,
            factors.frequencies,
            factors.frame_seconds,
            sources or result.components,
        )
    return tuple(owners.tolist())
