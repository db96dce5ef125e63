"""What the frame-by-frame methods have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from workbench.core.arrays import Booleans, Floats
from workbench.core.denoising.bands import Bands


@dataclass(frozen=True, eq=False)
class FrameOutput:
    """A separator's output for some frames. Activations are in the units of the magnitudes."""

    masks: Floats  # (frames, bands): the target's share
    target_activations: Floats  # (frames, target atoms)
    noise_activations: Floats  # (frames, noise atoms)
    # (frames,): the distance from the noise, in the threshold's units. A method without a threshold
    # gives the target's share of the energy instead.
    noise_distance: Floats
    learned: Booleans  # the frames that passed the threshold and went into the buffer


class Separator(ABC):
    """Turns frames, in order, into masks. The output does not depend on how many come per call."""

    bands: Bands
    noise_atoms: Floats  # (atoms, bands), rows that sum to one
    target_atoms: Floats  # likewise, as learned so far
    initial_atoms: Floats  # the target's atoms before any learning
    frozen = False  # stops the target's atoms from learning
    threshold: float | None = None
    buffer_frames = 0
    alpha = 0.0  # the buffer's weight

    @abstractmethod
    def separate(self, frames: Floats) -> FrameOutput:
        """`frames` are magnitudes (frames, bands)."""

    def set_noise(self, noise: "NoiseModel") -> None:
        """Switch to another noise model, which must have been learned for this method."""
        self.noise_atoms = noise.atoms

    def reset(self) -> None:
        """Forget what was learned about the target."""
        self.target_atoms = self.initial_atoms.copy()


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """What was learned from a sample of the noise."""

    frames: Floats  # (frames, bands) magnitudes, none of them silent, at no particular level
    atoms: Floats  # (atoms, bands), rows that sum to one


def target_share(masks: Floats, magnitudes: Floats) -> Floats:
    """How much of each frame's energy the masks give to the target, from 0 to 1."""
    target, noise = (((share * magnitudes) ** 2).sum(axis=1) for share in (masks, 1 - masks))
    return target / (target + noise + 1e-300)
