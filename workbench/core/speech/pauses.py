"""Without a noise sample, a file's pauses stand in for one.

A first run of the network finds them. They only inform the later runs: the guard takes them for no
proof of noise, since they may hold breaths.
"""

from collections.abc import Generator

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import LOOK_AHEAD, NO_PROFILE, profile_of
from workbench.core.speech.frames import WIDTHS
from workbench.core.speech.gains import CHUNK, GainEstimator, SpeechNetwork
from workbench.core.speech.sample import along
from workbench.core.threads import spans

# Set on the validation voices. The network keeps less than the first share of a pause's power.
# Pauses under the second share of the mean power are not used, since the voice is nearly clean.
_PAUSE, _FAINT = 0.01, 0.002
_FEWEST = 12  # frames: 0.2 s
_SEARCHED, _OF_EVERY = 256, 768  # frames. A stretch longer than the second is searched in part


def pause_profiles(
    network: SpeechNetwork, spectra: Complexes, power: Floats
) -> Generator[int, None, list[Floats]]:
    """For each frame of one channel, the profile of the pauses around it.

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

    return along(len(spectra), profile)
