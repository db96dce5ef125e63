"""One mask for channels that are alike, which keeps their image, and masks of their own for others.

Two channels with gains g and powers P would share m = (g_a P_a + g_b P_b) / (P_a + P_b), the mask
that removes the same from their total. They are alike if that would change neither by much,
compared with the error that its own mask leaves, if that is a Wiener gain:

    Σ (m - g_a)² P_a  ≪  Σ g_a (1 - g_a) P_a        over the last seconds, and likewise for b

That holds for a stereo pair, also with panned voices. It fails for a clean lavalier beside a noisy
boom, and for timecode. A silent channel has no weight in any mask.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel
from workbench.core.speech.frames import BANDS

_DECAY = 1 - 1 / 1000  # per frame: a memory of 16 s
# The link fades between these ratios of change to error. They were set on the training's validation
# voices and noises: as stereo pairs with a voice panned by up to 12 dB, and as lavalier and boom.
_ALIKE, _UNLIKE = 0.8, 1.4
_INAUDIBLE = 1e-5  # of a channel's power; it counts as error, so that clean pairs stay linked


class ChannelLinker:
    def __init__(self, channels: int) -> None:
        self._changes, self._errors = np.zeros((channels, channels)), np.zeros(channels)

    def linked(self, gains: Floats, power: Floats) -> Floats:
        """The gains to use. They and the bands' summed `power` are `(channels, frames, BANDS)`."""
        if len(gains) == 1:
            return gains
        return _linked(gains, power + np.float32(1e-35), self._changes, self._errors)


@kernel
def _linked(gains: Floats, power: Floats, changes: Floats, errors: Floats) -> Floats:
    channels, frames, _ = gains.shape
    out, total = np.zeros(gains.shape, np.float32), np.empty(BANDS, np.float32)
    for t in range(frames):
        for a in range(channels):
            error = 0.0
            for band in range(BANDS):
                gain = gains[a, t, band]
                error += (gain * (1 - gain) + _INAUDIBLE) * power[a, t, band]
            errors[a] = _DECAY * errors[a] + error
            for b in range(channels):
                change = np.float32(0)
                for band in range(BANDS if a != b else 0):
                    share = power[b, t, band] / (power[a, t, band] + power[b, t, band])
                    step = share * (gains[b, t, band] - gains[a, t, band])
                    change += step * step * power[a, t, band]
                changes[a, b] = _DECAY * changes[a, b] + change
        for a in range(channels):
            total[:] = 0
            for b in range(channels):
                ratio = max(changes[a, b] / errors[a], changes[b, a] / errors[b])
                weight = np.float32(min((_UNLIKE - ratio) / (_UNLIKE - _ALIKE), 1))
                for band in range(BANDS if weight > 0 else 0):
                    out[a, t, band] += weight * power[b, t, band] * gains[b, t, band]
                    total[band] += weight * power[b, t, band]
            for band in range(BANDS):
                out[a, t, band] /= total[band]
    return out
