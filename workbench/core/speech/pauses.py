"""What a file's pauses tell the network of the noise.

Without a noise sample, they stand in for one. With a sample, they show events that it lacks: told
of steady room tone alone, the network would take clatter for the voice.

A first run of the network finds them. They only inform the later runs: the guard takes them for no
proof of noise, since they may hold breaths.
"""

from collections.abc import Generator, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import LOOK_AHEAD, MOST_SPREAD, NO_PROFILE, profile_of
from workbench.core.speech.frames import WIDTHS
from workbench.core.speech.gains import CHUNK, GainEstimator, SpeechNetwork
from workbench.core.speech.sample import FIT_EVERY, along
from workbench.core.threads import spans

# Set on the validation voices. The network keeps less than the first share of a pause's power.
# Pauses under the second share of the mean power are not used, since the voice is nearly clean.
_PAUSE, _FAINT = 0.01, 0.002
_FEWEST = 12  # frames: 0.2 s
_SEARCHED, _OF_EVERY = 256, 768  # frames. A stretch longer than the second is searched in part
# Where the pauses vary more than the sample, beyond chance, its spread rises by twice as much:
# pauses are found more often between events than in them.
_CHANCE, _WIDENING, _NEIGHBOURS = 0.1, 2, 16


def noise_profiles(
    network: SpeechNetwork, spectra: Complexes, power: Floats, sampled: Sequence[Floats]
) -> Generator[int, None, list[Floats]]:
    """For each frame of one channel, from the sample's profile there and the pauses around it.

    `power` is `(frames, BANDS)`, per bin. It yields the frames that each chunk stands for.
    """
    frames = np.arange(len(spectra))
    if len(frames) > _OF_EVERY:
        frames = frames[frames % _OF_EVERY < _SEARCHED]
    estimator, chunks = GainEstimator(network, 1), []
    for start, stop in spans(0, len(frames), 2 * CHUNK):
        chunks.append(estimator.estimate(spectra[frames[start:stop]][None]).gains[0])
        yield (stop - start) * len(spectra) // len(frames)
    gains, frames, totals = (
        np.concatenate(chunks)[LOOK_AHEAD:],
        frames[:-LOOK_AHEAD],
        power @ WIDTHS,
    )
    pauses = frames[(gains * gains * power[frames]) @ WIDTHS < _PAUSE * totals[frames]]

    def profile(near: slice) -> Floats:
        own = pauses[(near.start <= pauses) & (pauses < near.stop)]
        if len(own) < _FEWEST or totals[own].mean() < _FAINT * totals[near].mean():
            return NO_PROFILE
        return profile_of(spectra[own])

    found, profiles = along(len(spectra), profile), []
    for start, stop in spans(0, len(spectra), FIT_EVERY):
        profiles += [_combined(sampled[start], found[start])] * (stop - start)
    return profiles


def _combined(sample: Floats, of_pauses: Floats) -> Floats:
    known = sample[1] > 0
    if not known.any():
        return of_pauses
    excess = uniform_filter1d(known * (of_pauses[1] - sample[1]), _NEIGHBOURS) - _CHANCE
    spread = np.minimum(sample[1] + _WIDENING * known * excess.clip(min=0), MOST_SPREAD)
    return np.array([sample[0], spread], np.float32)
