"""A rough guess at whether a sound is speech, and how noisy it is.

As in Scheirer and Slaney (1997), a linear classifier looks at how the level moves at the rate of
syllables. It also looks at the partials, which in speech last from one frame to the next but not
for a tenth of a second, as notes do.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Floats

_HOP_SECONDS = 0.02  # frames are twice as long, so bins are 25 Hz apart
_BINS = slice(4, 150)
_FEWEST_FRAMES = 50
# A logistic regression on 70 readers in noise and 36 pieces of music, of which it gets 88% right.
_WEIGHTS, _BIAS = (1.5, 7.4, -16.2, -2.2), -0.55


def speech_and_noise(excerpts: Sequence[Floats], rate: int) -> tuple[bool, float]:
    """Whether (frames, channels) excerpts seem to be speech, and its dB above its pauses."""
    hop, mono = round(_HOP_SECONDS * rate), np.concatenate([x.mean(axis=1) for x in excerpts])
    frames = sliding_window_view(np.pad(mono, (0, 2 * hop)), 2 * hop)[::hop]
    frames = frames[frames.any(axis=1)] * np.hanning(2 * hop)
    if len(frames) < _FEWEST_FRAMES:
        return False, 0.0
    power = np.abs(np.fft.rfft(frames))[:, _BINS] ** 2
    power += 1e-6 * power.mean() + 1e-20
    level = 10 * np.log10(power.sum(axis=1))
    loud = level >= np.percentile(level, 60)
    partials = np.log(power) - uniform_filter1d(np.log(power), 9, axis=1)
    partials /= np.linalg.norm(partials, axis=1, keepdims=True) + 1e-9

    def persistence(lag: int) -> float:
        both = loud[lag:] & loud[:-lag]
        return float(
            (partials[lag:] * partials[:-lag]).sum(axis=1)[both].sum() / max(both.sum(), 1)
        )

    syllables, changes = uniform_filter1d(level, 3) - uniform_filter1d(level, 25), np.diff(level)
    attacks = np.tanh(np.mean(changes**3) / (changes.std() ** 3 + 1e-9))  # drums rise fast
    features = np.log(syllables.std() + 1e-9), persistence(1), persistence(5), attacks
    floor, top = np.percentile(level, (5, 95))
    return bool(np.dot(features, _WEIGHTS) + _BIAS > 0), float(top - floor)
