"""The mask above 8 kHz, where the speech dictionary ends and only sibilants and air are left."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.atoms import TINY, dot, explain, kernel, mix, unit_rows
from workbench.core.denoising.bands import SPEECH_BANDS, Bands

_EDGE = 48  # the speech bands from 5 to 8 kHz, whose verdict says most about those above
_HUMPS = 4


class Air:
    """Fits the noise's atoms to these bands and to the noise already found just below them.

    Broad humps stand for the voice, and they are cheap only while it is heard below.
    """

    def __init__(self, bands: Bands, noise_atoms: Floats) -> None:
        count = bands.count - SPEECH_BANDS
        distance = np.arange(count) / count * _HUMPS - np.arange(_HUMPS)[:, None]
        humps = np.pad(np.exp(-(distance**2)), ((0, 0), (_EDGE, 0)))
        self._atoms = unit_rows(np.vstack([humps, unit_rows(noise_atoms[:, -count - _EDGE :])]))
        self._state = np.zeros(count + 1)  # the voice's power in the last frame, and its presence

    def masks(self, magnitudes: Floats, speech_masks: Floats) -> Floats:
        return _masks(magnitudes, speech_masks, self._atoms, self._state)


@kernel
def _masks(frames: Floats, speech_masks: Floats, atoms: Floats, state: Floats) -> Floats:
    count, edge = frames.shape[1] - SPEECH_BANDS, SPEECH_BANDS - _EDGE
    masks = np.ones((len(frames), count), np.float32)
    costs, noise = np.ones(len(atoms), np.float32), np.empty(atoms.shape[1], np.float32)
    for t in range(len(frames)):
        total = frames[t, edge:].sum()
        if total == 0:
            continue
        v = (frames[t, edge:] / total).astype(np.float32)
        below = speech_masks[t, edge:]
        state[count] = max(dot(below, v[:_EDGE]) / (v[:_EDGE].sum() + TINY), 0.6 * state[count])
        presence = min(3 * state[count] + 0.3 * speech_masks[t, 8:128].mean(), 1)
        v[:_EDGE] *= np.sqrt(1 - below * below)
        costs[:_HUMPS] = 1.15 - 0.15 * presence
        h = explain(v, atoms, costs, 20, True)
        mix(atoms[_HUMPS:], h[_HUMPS:], noise)
        for f in range(count):
            heard, unwanted = frames[t, SPEECH_BANDS + f] ** 2, (total * noise[_EDGE + f]) ** 2
            voice = 0.3 * state[f] + 0.7 * max(heard - unwanted * (2 - presence), 0)
            masks[t, f] = np.sqrt(voice / (voice + unwanted)) * min(0.1 + 2 * presence, 1)
            state[f] = masks[t, f] ** 2 * heard
    return masks
