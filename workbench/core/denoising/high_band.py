"""The mask above 8 kHz, where the speech dictionary ends and only sibilants and air are left."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import TINY, dot, fit_activations, reconstruct, unit_sum_rows
from workbench.core.denoising.bands import SPEECH_BANDS, Bands
from workbench.core.denoising.separator import NoiseModel
from workbench.core.jit.kernels import kernel

_EDGE = 48  # the speech bands from 5 to 8 kHz, whose verdict says most about those above
_HUMPS = 4
_SWING_MARGIN = (
    0.96  # where faint air and steady hiss cannot be told apart, the air is given the benefit
)
_NOISE_GAIN = 1.25  # the humps always take some of the noise


class HighBandMask:
    """Fits the noise's atoms to these bands and to the noise already found just below them.

    Broad humps stand for the voice. Since breath looks much like hiss, the noise may also rise no
    further above its own floor than it did in the sample.
    """

    def __init__(self, bands: Bands, noise: NoiseModel) -> None:
        count = bands.count - SPEECH_BANDS
        distance = np.arange(count) / count * _HUMPS - np.arange(_HUMPS)[:, None]
        humps = np.pad(np.exp(-(distance**2)), ((0, 0), (_EDGE, 0)))
        self._atoms = unit_sum_rows(
            np.vstack([humps, unit_sum_rows(noise.atoms[:, -count - _EDGE :])])
        )
        low, high = np.percentile(noise.frames[:, SPEECH_BANDS:].sum(axis=1), (25, 95))
        self._swing = float(_SWING_MARGIN * high / (low + 1e-6 * high + 1e-300))
        self._voice = np.zeros(count)  # its power in the last frame
        self._state = np.zeros(3)  # the voice's presence, the floor, the frames since silence

    def masks(self, magnitudes: Floats, speech_masks: Floats) -> Floats:
        return _masks(magnitudes, speech_masks, self._atoms, self._swing, self._voice, self._state)


@kernel
def _masks(
    frames: Floats, speech_masks: Floats, atoms: Floats, swing: float, voice: Floats, state: Floats
) -> Floats:
    edge, masks = SPEECH_BANDS - _EDGE, np.ones((len(frames), len(voice)), np.float32)
    denominators, noise = np.ones(len(atoms), np.float32), np.empty(atoms.shape[1], np.float32)
    for t in range(len(frames)):
        total, high = frames[t, edge:].sum(), frames[t, SPEECH_BANDS:]
        if high.sum() == 0:
            state[2] = 0
            continue
        v, below = (frames[t, edge:] / total).astype(np.float32), speech_masks[t, edge:]
        sibilant = dot(below, v[:_EDGE]) / (v[:_EDGE].sum() + TINY)
        presence = min(max(3 * sibilant, 2 * speech_masks[t, 8:128].mean(), 0.7 * state[0]), 1)
        # The floor falls at once, and rises quickly only while nobody speaks.
        risen = state[1] * (1.001 + 0.05 * (1 - presence) ** 4)
        floor = min(risen, 0.8 * risen + 0.2 * high.sum()) if state[2] > 4 else high.sum()
        state[0], state[1], state[2] = presence, floor, state[2] + 1

        v[:_EDGE] *= np.sqrt(1 - below * below)
        denominators[:_HUMPS] = 1.15 - 0.1 * presence
        h = fit_activations(v, atoms, denominators, 20, True)
        reconstruct(atoms[_HUMPS:], h[_HUMPS:], noise)
        at_floor = floor / noise[_EDGE:].sum()
        scale = min(max(_NOISE_GAIN * total, at_floor), swing * at_floor)
        power, noise_power = high**2, (scale * noise[_EDGE:]) ** 2
        voice_power = 0.2 * voice + 0.8 * np.maximum(power - noise_power * (2 - presence), 0)
        mask = np.sqrt(voice_power / (voice_power + noise_power)) * min(0.1 + 2 * presence, 1)
        # Single bands rise above the noise by chance. Their sum does so far less. It misses the air
        # that hides under the noise, which is allowed for while the voice is present.
        surplus = (1 + presence) * max((power - np.minimum(noise_power, 1.5 * power)).sum(), 0)
        masks[t] = mask * min(np.sqrt(surplus / ((mask**2 * power).sum() + 1e-300)), 1)
        voice[:] = masks[t] ** 2 * power
    return masks
