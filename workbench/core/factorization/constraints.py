"""What a factorization must obey besides fitting V."""

from dataclasses import dataclass

from workbench.core.arrays import Booleans, Floats
from workbench.core.factorization.penalties import Penalty


@dataclass(frozen=True, eq=False)
class Constraints:
    """Everything optional about a fit. `TiledDescent` says how each enters the updates."""

    penalties: tuple[Penalty, ...] = ()
    allowed: Booleans | None = None  # (components, frames): whether it may sound
    fixed: Booleans | None = None  # (components,): whether its atom is frozen
    frame_weights: Floats | None = None  # (frames,): each frame's weight in the update of W
    averaged: bool = False  # use Smaragdis's update of H, the mean of one update for each lag


UNCONSTRAINED = Constraints()
