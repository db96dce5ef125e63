"""What the refining network is told beside the features: the first masks, and what they imply.

With m the mean of the forward and backward gains and P a cell's power, the voice is m² P, and the
noise is the mean of P over nearby frames, weighted by (1 - m)².

| value | content |
|---|---|
| 0, 1 | the logits of the forward and of the backward gain |
| 2 | log power of the voice over its level in all bands, during the seconds around |
| 3, 4 | log power over the band's noise: within 0.1 s, and within 2 s |
| 5 | the same over the noise's geometric mean, which loud events hardly move |
| 6 | log power over the band's voice within 2 s |
| 7 | the log SNR of all bands within 2 s |
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel
from workbench.core.speech.frames import BANDS, WIDTHS

CONTEXT = 8
_NEAR, _FAR = 6, 120  # frames: time constants
_DEPTH = 1e-8  # power this far under the level counts as none


def context_of(power: Floats, forward: Floats, backward: Floats) -> Floats:
    """`(frames, BANDS, CONTEXT)` from one channel's power and gains, each `(frames, BANDS)`."""
    totals = power @ WIDTHS
    scale = np.float32(1 / (totals.max() + 1e-30))
    # Digital silence says nothing of voice or noise.
    sounds = np.where(totals[:, None] > 0, np.float32(1), np.float32(1e-6))
    level = _around(totals[:, None] * scale + np.float32(1e-18), sounds, _FAR)
    least = level * np.float32(_DEPTH / BANDS)
    power = power * scale + least
    mask = (forward + backward) / 2
    voice, weights = mask * mask * power + least, (np.square(1 - mask) + np.float32(1e-3)) * sounds
    logs, noise = np.log(power), _around(power, weights, _FAR)
    voices = _around(voice, sounds.repeat(BANDS, axis=1), _FAR)
    voice_level = np.log(voices @ WIDTHS + 1e-3 * level[:, 0])[:, None]
    values = (
        _logit(forward) / 3,
        _logit(backward) / 3,
        (np.log(voice) - voice_level + 12) / 4,
        (logs - np.log(_around(power, weights, _NEAR))) / 2,
        (logs - np.log(noise)) / 2.5,
        (logs - _around(logs, weights, _FAR)) / 2.5,
        (logs - np.log(voices)) / 3,
        np.broadcast_to((voice_level - np.log(noise @ WIDTHS)[:, None] - 2) / 3, power.shape),
    )
    context = np.empty((CONTEXT, *power.shape), np.float32)
    for value, out in zip(values, context, strict=True):
        np.clip(value, -5, 5, out=out)
    return context.transpose(1, 2, 0)  # interleaving is quicker block by block, in the cache


def mean_gain(context: Floats) -> Floats:
    """Of the forward and the backward gain, `(frames, BANDS)`."""
    return 0.5 + 0.25 * (np.tanh(1.5 * context[..., 0]) + np.tanh(1.5 * context[..., 1]))


def _logit(gains: Floats) -> Floats:
    return np.log((gains + np.float32(1e-5)) / (np.float32(1 + 1e-5) - gains))


@kernel
def _around(values: Floats, weights: Floats, frames: int) -> Floats:
    """Weighted means along axis 0, under a window that falls exponentially to both sides."""
    count, width = values.shape
    decay = np.float32(1 - 1 / frames)
    sums = np.zeros((count + 1, width), np.float32)
    totals = np.zeros_like(sums)
    for t in range(count):
        for k in range(width):
            sums[t + 1, k] = decay * sums[t, k] + weights[t, k] * values[t, k]
            totals[t + 1, k] = decay * totals[t, k] + weights[t, k]
    later, later_total = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for t in range(count - 1, -1, -1):
        row, total = sums[t + 1], totals[t + 1]
        for k in range(width):
            row[k] = (row[k] + later[k]) / (total[k] + later_total[k])
            later[k] = decay * (later[k] + weights[t, k] * values[t, k])
            later_total[k] = decay * (later_total[k] + weights[t, k])
    return sums[1:]
