"""What a factorization must obey besides fitting V."""

from dataclasses import dataclass

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.penalties import Penalty


@dataclass(frozen=True, eq=False)
class HintGrid:
    """What is known about the sources, which count from 0, on a spectrogram's grid."""

    allowed: Booleans  # (sources, frames): whether a source may sound
    paint: Integers | None = None  # (bins, frames): a cell's source plus one, or 0


@dataclass(frozen=True, eq=False)
class Constraints:
    penalties: tuple[Penalty, ...] = ()
    hints: HintGrid | None = None
    assignment: Integers | None = None  # (components,) each one's source, given with guidance
    fixed: Booleans | None = None  # (components,) whose atoms are not learned
    frame_weights: Floats | None = None  # (frames,) how much each frame teaches the atoms
    averaged: bool = False  # Smaragdis's update of H, the mean of each lag's own


UNCONSTRAINED = Constraints()
