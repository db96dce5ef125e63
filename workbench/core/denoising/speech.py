"""Speech in changing noise: an adapting speech dictionary, then a small network for the mask."""

from collections.abc import Mapping

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.adapting import NOISE_ATOMS, AdaptingDictionary
from workbench.core.denoising.air import Air
from workbench.core.denoising.atoms import kl_kmeans
from workbench.core.denoising.bands import SPEECH_BANDS, Bands
from workbench.core.denoising.cues import Cues
from workbench.core.denoising.frames import Frames
from workbench.core.denoising.network import MaskNetwork
from workbench.core.denoising.separator import Noise, Separator, Verdict, target_share
from workbench.core.denoising.steady import SteadyGuard


def typical_noise(frames: Floats, seed: int = 0) -> Noise:
    """The noise as `SpeechSeparator` wants it, from magnitudes (frames, bands)."""
    return Noise(frames, kl_kmeans(frames, NOISE_ATOMS, seed))


def _below_the_edge(magnitudes: Floats) -> Floats:
    """The speech bands, with those from 7.5 to 8 kHz replaced by those just under them.

    Resamplers and codecs empty that strip in some recordings and not in others, which would
    mislead the network.
    """
    return magnitudes[:, np.r_[: SPEECH_BANDS - 8, SPEECH_BANDS - 16 : SPEECH_BANDS - 8]]


class SpeechSeparator(Separator):
    """`model` holds the arrays that tools/speech_model writes."""

    def __init__(self, bands: Bands, noise: Noise, model: Mapping[str, Array]) -> None:
        self.bands = bands
        self._dictionary = AdaptingDictionary(np.exp(model["log_atoms"], dtype=float), noise.atoms)
        self.first_atoms = self._dictionary.speech_atoms.copy()
        self._cues, self._network = Cues(noise.frames), MaskNetwork(model)
        self._guard = SteadyGuard(noise.frames)
        self.set_noise(noise)

    def set_noise(self, noise: Noise) -> None:
        self._dictionary.set_noise(_below_the_edge(noise.atoms))
        self._cues.set_noise(_below_the_edge(noise.frames))
        self._guard.set_noise(noise.frames)
        self._air = Air(self.bands, noise) if self.bands.count > SPEECH_BANDS else None
        self.noise_atoms, self.target_atoms = noise.atoms, self._dictionary.speech_atoms

    def reset(self) -> None:
        self._dictionary.reset()

    def separate(self, frames: Frames) -> Verdict:
        v = frames.magnitudes
        heard = Frames(_below_the_edge(v), _below_the_edge(frames.newest))
        fit = self._dictionary.fit(heard.magnitudes, learn=not self.frozen)
        masks = self._network.masks(self._cues.of(heard, fit))
        self._guard.raise_masks(masks, v, target_share(masks, v[:, :SPEECH_BANDS]))
        if self._air:
            masks = np.hstack([masks, self._air.masks(v, masks)])
        activations = fit.activations * v[:, :SPEECH_BANDS].sum(axis=1, keepdims=True)
        target, noise = np.hsplit(activations, [len(self.target_atoms)])
        return Verdict(masks, target, noise, target_share(masks, v), np.zeros(len(v), bool))
