"""What a factorization must obey besides fitting V."""

from dataclasses import dataclass

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.penalties import Penalty


@dataclass(frozen=True, eq=False)
class HintGrid:
    """Marks and paint on a spectrogram's grid. Sources are numbered from 0."""

    allowed: Booleans  # (sources, frames): whether a source may sound
    paint: Integers | None = None  # (bins, frames): a cell's source plus one, or 0


@dataclass(frozen=True, eq=False)
class Constraints:
    """Everything optional about a fit. `TiledDescent` says how each enters the updates."""

    penalties: tuple[Penalty, ...] = ()
    hints: HintGrid | None = None
    assignment: Integers | None = None  # (components,): each one's source; needed with `hints`
    fixed: Booleans | None = None  # (components,): whether its atom is frozen
    frame_weights: Floats | None = None  # (frames,): each frame's weight in the update of W
    averaged: bool = False  # use Smaragdis's update of H, the mean of one update for each lag


UNCONSTRAINED = Constraints()
