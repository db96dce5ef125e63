"""A rough guess at whether a sound is speech, and how noisy it is.

After Scheirer and Slaney (1997): speech has much of its loudness modulation near the rate of
syllables, and pauses in which all bands fall together.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats

_FRAME_SECONDS = 0.02
_BAND_EDGES_HZ = (200, 500, 1000, 2000, 3800)
_FEWEST_FRAMES = 50


def speech_and_noise(excerpts: Sequence[Floats], rate: int) -> tuple[bool, float]:
    """Whether the (frames, channels) excerpts seem to be speech, and its level over its pauses."""
    hop = round(_FRAME_SECONDS * rate)
    mono = np.concatenate([excerpt.mean(axis=1) for excerpt in excerpts])
    frames = mono[: len(mono) // hop * hop].reshape(-1, hop) * np.hanning(hop)
    frames = frames[frames.any(axis=1)]
    if len(frames) < _FEWEST_FRAMES:
        return False, 0.0
    edges = np.minimum(np.array(_BAND_EDGES_HZ) * hop // rate, hop // 2)
    powers = np.add.reduceat(np.abs(np.fft.rfft(frames)) ** 2, edges, axis=1)[:, :-1] + 1e-20
    level = 10 * np.log10(powers.sum(axis=1))
    floor, loud = np.percentile(level, (5, 95))
    return bool(_features(powers) @ _WEIGHTS > 0), float(loud - floor)
