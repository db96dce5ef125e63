"""A safeguard for speech in steady noise: sound well above a hiss or hum is always kept."""

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.denoising.bands import SPEECH_BANDS
from workbench.core.jit.kernels import kernel

_STEADY = 1.35  # a band is steady if its RMS / median is below this; Gaussian noise has 1.2
_ABOVE = 3.0  # sound is kept where its power exceeds this multiple of the noise's
_FORGETTING_FACTOR = 0.995  # per frame


class SteadyNoiseGuard:
    """Raises the mask during speech, in the bands where the noise sample was steady.

    The noise's power in each band is estimated from what the mask has been removing.
    """

    def __init__(self, noise_frames: Floats) -> None:
        self._removed = np.zeros((2, SPEECH_BANDS))  # weighted power, and the weight
        self.set_noise(noise_frames)

    def set_noise(self, noise_frames: Floats) -> None:
        frames = noise_frames[:, :SPEECH_BANDS]
        self._steady = np.sqrt(np.square(frames).mean(axis=0)) < _STEADY * np.median(frames, axis=0)

    def raise_masks(self, masks: Floats, magnitudes: Floats, shares: Floats) -> None:
        """Raise `masks` in place. `shares` is the target's share of each frame's energy."""
        _raise(masks, magnitudes, shares, self._steady, self._removed)


@kernel
def _raise(
    masks: Floats, frames: Floats, shares: Floats, steady: Booleans, removed: Floats
) -> None:
    for t in range(len(masks)):
        presence = min(2 * shares[t], 1) ** 2
        for f in range(SPEECH_BANDS):
            power, weight = frames[t, f] ** 2, (1 - masks[t, f]) ** 2 + 1e-9
            if power > 0:
                removed[0, f] = _FORGETTING_FACTOR * removed[0, f] + weight * power
                removed[1, f] = _FORGETTING_FACTOR * removed[1, f] + weight
                if steady[f]:
                    clear = 1 - _ABOVE * removed[0, f] / removed[1, f] / power
                    masks[t, f] = max(masks[t, f], presence * clear)
