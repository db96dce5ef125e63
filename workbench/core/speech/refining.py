"""The gains of a file, which can be heard both ways.

The first network knows only the past, so it runs forwards and backwards in time. A second network
takes what both runs worked out, and corrects the mean of their gains.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.context import context_of, mean_gain
from workbench.core.speech.features import FEATURES, LOOK_AHEAD
from workbench.core.speech.frames import BANDS, band_products, reversed_in_time
from workbench.core.speech.gains import CHUNK, GainEstimator, SpeechNetwork
from workbench.core.threads import spans

LEAD_IN = 12  # frames at each end in which the first network only warms up
_REACH = 13  # frames to either side on which a gain of the second network depends
# The networks err in different cells, so a blend beats either. Set on the validation voices.
_SHARE = 0.6  # of the second network
_BLOCK = 256  # frames in a call of the second network; more would leave the cache


class RefinerInputs(NamedTuple):
    """Named as the second network names them. Each has the frames on its first axis."""

    features: Floats
    context: Floats
    hidden: Floats


def heard_both_ways(
    network: SpeechNetwork, spectra: Complexes, hop: int, profiles: Sequence[Floats]
) -> Generator[int, None, RefinerInputs]:
    """For one channel's `(frames, bins)`, less `LEAD_IN` frames at each end.

    `profiles` has the noise profile around each frame. It yields the frames of each chunk.
    """
    estimator, count = GainEstimator(network, 2), len(spectra)
    features, chunks = np.empty((count, BANDS, FEATURES), np.float32), []
    for start, stop in spans(0, count, CHUNK):
        estimator.profiles = profiles[start], profiles[count - stop]
        backward = reversed_in_time(spectra[count - stop : count - start], hop)
        estimate = estimator.estimate(np.stack([spectra[start:stop], backward]))
        features[start:stop] = estimate.features[0]
        chunks.append((estimate.gains, estimate.hidden))
        yield stop - start
    kept = slice(LEAD_IN + LOOK_AHEAD, count - LEAD_IN + LOOK_AHEAD)
    gains, hidden = (np.concatenate(parts, axis=1)[:, kept] for parts in zip(*chunks, strict=True))
    power = band_products(spectra, spectra)[LEAD_IN:-LEAD_IN]
    context = context_of(power, gains[0], gains[1, ::-1])
    return RefinerInputs(features[kept], context, np.concatenate([hidden[0], hidden[1, ::-1]], 2))


def refine(
    refiner: SpeechNetwork, inputs: RefinerInputs, gains: Floats
) -> Generator[int, None, None]:
    """Fill `gains`, `(frames, BANDS)`. It yields the frames of each block."""
    for start, stop in spans(0, len(gains), _BLOCK):
        first = max(start - _REACH, 0)
        block = {name: x[None, first : stop + _REACH] for name, x in inputs._asdict().items()}
        refined = refiner.run(None, block)[0][0, start - first : stop - first]
        gains[start:stop] = _SHARE * refined + (1 - _SHARE) * mean_gain(inputs.context[start:stop])
        yield stop - start
