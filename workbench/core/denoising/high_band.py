"""The mask above 8 kHz, where the speech dictionary ends and only sibilants and breath remain."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import TINY, dot, fit_activations, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import SPEECH_BANDS, Bands
from workbench.core.denoising.separator import NoiseModel
from workbench.core.jit.kernels import kernel

_EDGE_BANDS = 48  # the speech bands from 5 to 8 kHz, whose masks best predict those above
_VOICE_ATOMS = 4
_RISE_MARGIN = 0.96  # below 1, so that sound which may be either breath or hiss is kept
_NOISE_GAIN = 1.25  # makes up for the noise that the voice atoms always take


class HighBandMask:
    """Estimates the noise in the high bands, and gives a Wiener-like mask.

    The noise's atoms, and a few broad bumps that stand for the voice, are fitted to the high bands
    together with the noise already found between 5 and 8 kHz. Breath looks much like hiss, so the
    noise estimate may rise no further above its tracked floor than the noise sample did.
    """

    def __init__(self, bands: Bands, noise: NoiseModel) -> None:
        count = bands.count - SPEECH_BANDS
        distance = np.arange(count) / count * _VOICE_ATOMS - np.arange(_VOICE_ATOMS)[:, None]
        voice_atoms = np.pad(np.exp(-(distance**2)), ((0, 0), (_EDGE_BANDS, 0)))
        self._atoms = unit_sum_rows(
            np.vstack([voice_atoms, unit_sum_rows(noise.atoms[:, -count - _EDGE_BANDS :])])
        )
        low, high = np.percentile(noise.frames[:, SPEECH_BANDS:].sum(axis=1), (25, 95))
        self._rise = float(_RISE_MARGIN * high / (low + 1e-6 * high + 1e-300))
        self._voice = np.zeros(count)  # its power in the last frame
        self._state = np.zeros(3)  # the voice's presence, the floor, the frames since silence

    def masks(self, magnitudes: Floats, speech_masks: Floats) -> Floats:
        return _masks(magnitudes, speech_masks, self._atoms, self._rise, self._voice, self._state)


@kernel
def _masks(
    frames: Floats,
    speech_masks: Floats,
    atoms: Floats,
    max_rise: float,
    voice: Floats,
    state: Floats,
) -> Floats:
    edge, masks = SPEECH_BANDS - _EDGE_BANDS, np.ones((len(frames), len(voice)), np.float32)
    denominators, noise = np.ones(len(atoms), np.float32), np.empty(atoms.shape[1], np.float32)
    for t in range(len(frames)):
        total, high = frames[t, edge:].sum(), frames[t, SPEECH_BANDS:]
        if high.sum() == 0:
            state[2] = 0
            continue
        v, below = (frames[t, edge:] / total).astype(np.float32), speech_masks[t, edge:]
        sibilant = dot(below, v[:_EDGE_BANDS]) / (v[:_EDGE_BANDS].sum() + TINY)
        presence = min(max(3 * sibilant, 2 * speech_masks[t, 8:128].mean(), 0.7 * state[0]), 1)
        # The floor falls at once, and rises quickly only while nobody speaks.
        risen = state[1] * (1.001 + 0.05 * (1 - presence) ** 4)
        floor = min(risen, 0.8 * risen + 0.2 * high.sum()) if state[2] > 4 else high.sum()
        state[0], state[1], state[2] = presence, floor, state[2] + 1

        v[:_EDGE_BANDS] *= np.sqrt(1 - below * below)
        denominators[:_VOICE_ATOMS] = 1.15 - 0.1 * presence
        h = fit_activations(v, atoms, denominators, 20, True)
        reconstruct(atoms[_VOICE_ATOMS:], h[_VOICE_ATOMS:], noise)
        at_floor = floor / noise[_EDGE_BANDS:].sum()
        scale = min(max(_NOISE_GAIN * total, at_floor), max_rise * at_floor)
        power, noise_power = high**2, (scale * noise[_EDGE_BANDS:]) ** 2
        voice_power = 0.2 * voice + 0.8 * np.maximum(power - noise_power * (2 - presence), 0)
        mask = np.sqrt(voice_power / (voice_power + noise_power)) * min(0.1 + 2 * presence, 1)
        # Single bands exceed the noise by chance, but their sum does so far less, so the sum limits
        # the mask. It misses breath that is below the noise, so it is raised during speech.
        surplus = (1 + presence) * max((power - np.minimum(noise_power, 1.5 * power)).sum(), 0)
        masks[t] = mask * min(np.sqrt(surplus / ((mask**2 * power).sum() + 1e-300)), 1)
        voice[:] = masks[t] ** 2 * power
    return masks
