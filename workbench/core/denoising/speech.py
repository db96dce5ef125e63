"""Speech in changing noise: an adaptive speech dictionary, then a small network for the mask.

For each frame, `speech_dictionary` fits models of the speech and the noise, `features` describes
them, and `network` gives the mask up to 8 kHz. `steady` raises that mask in steady noise, and
`high_band` continues it above 8 kHz.
"""

from collections.abc import Mapping

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.atoms import kl_kmeans
from workbench.core.denoising.bands import SPEECH_BANDS, Bands
from workbench.core.denoising.features import Features
from workbench.core.denoising.frames import BandFrames
from workbench.core.denoising.high_band import HighBandMask
from workbench.core.denoising.network import MaskNetwork
from workbench.core.denoising.separator import FrameOutput, NoiseModel, Separator, target_share
from workbench.core.denoising.speech_dictionary import NOISE_ATOMS, AdaptiveDictionary
from workbench.core.denoising.steady import SteadyNoiseGuard


def typical_noise(frames: Floats, seed: int = 0) -> NoiseModel:
    """The noise model that `SpeechSeparator` needs, from magnitudes (frames, bands)."""
    return NoiseModel(frames, kl_kmeans(frames, NOISE_ATOMS, seed))


def _speech_bands(magnitudes: Floats) -> Floats:
    """The speech bands, with those from 7.5 to 8 kHz replaced by those just under them.

    Resamplers and codecs empty that strip in some recordings and not in others, which would
    mislead the network.
    """
    return magnitudes[:, np.r_[: SPEECH_BANDS - 8, SPEECH_BANDS - 16 : SPEECH_BANDS - 8]]


class SpeechSeparator(Separator):
    """`model` holds the arrays that tools/speech_model writes."""

    def __init__(self, bands: Bands, noise: NoiseModel, model: Mapping[str, Array]) -> None:
        self.bands = bands
        self._dictionary = AdaptiveDictionary(np.exp(model["log_atoms"], dtype=float), noise.atoms)
        self.initial_atoms = self._dictionary.speech_atoms.copy()
        self._features, self._network = Features(noise.frames), MaskNetwork(model)
        self._guard = SteadyNoiseGuard(noise.frames)
        self.set_noise(noise)

    def set_noise(self, noise: NoiseModel) -> None:
        self._dictionary.set_noise(_speech_bands(noise.atoms))
        self._features.set_noise(_speech_bands(noise.frames))
        self._guard.set_noise(noise.frames)
        self._high_band = (
            HighBandMask(self.bands, noise) if self.bands.count > SPEECH_BANDS else None
        )
        self.noise_atoms, self.target_atoms = noise.atoms, self._dictionary.speech_atoms

    def reset(self) -> None:
        self._dictionary.reset()

    def separate(self, frames: BandFrames) -> FrameOutput:
        v = frames.magnitudes
        speech_bands = BandFrames(_speech_bands(v), _speech_bands(frames.newest))
        fit = self._dictionary.fit(speech_bands.magnitudes, learn=not self.frozen)
        masks = self._network.masks(self._features.of(speech_bands, fit))
        self._guard.raise_masks(masks, v, target_share(masks, v[:, :SPEECH_BANDS]))
        if self._high_band:
            masks = np.hstack([masks, self._high_band.masks(v, masks)])
        activations = fit.activations * v[:, :SPEECH_BANDS].sum(axis=1, keepdims=True)
        target, noise = np.hsplit(activations, [len(self.target_atoms)])
        return FrameOutput(masks, target, noise, target_share(masks, v), np.zeros(len(v), bool))
