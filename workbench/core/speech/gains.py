"""The network's output, and how it is applied: a real gain from 0 to 1 for each band."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.jit.kernels import kernel
from workbench.core.speech.features import FEATURES, NO_PROFILE, Features
from workbench.core.speech.frames import BANDS, EDGES, FINE

CHUNK = 64  # frames of two channels in a call of the network; more would leave the cache


class SpeechNetwork(Protocol):
    """An `onnxruntime.InferenceSession` of a speech network. It holds no state between calls."""

    def get_inputs(self) -> Sequence[Any]: ...

    def run(self, output_names: None, input_feed: dict[str, Array]) -> Sequence[Any]: ...


class NetworkOutput(NamedTuple):
    """Each has the channels and the frames on its first axes."""

    gains: Floats  # for each band
    features: Floats  # what the network was told
    hidden: Floats  # what it worked out, for the refining network


class GainEstimator:
    """Runs the network on successive frames of several channels, each judged on its own.

    `profiles` holds each channel's noise profile, and may be changed between calls.
    """

    def __init__(self, session: SpeechNetwork, channels: int) -> None:
        self.profiles: Sequence[Floats] = [NO_PROFILE] * channels
        self._session = session
        self._features = [Features() for _ in range(channels)]
        self._state = {
            each.name: np.zeros((channels, *each.shape[1:]), np.float32)
            for each in session.get_inputs()[1:]
        }

    def estimate(self, spectra: Complexes) -> NetworkOutput:
        """For the frames `LOOK_AHEAD` before those of `spectra`."""
        features = np.empty((*spectra.shape[:2], BANDS, FEATURES), np.float32)
        channels = zip(self._features, spectra, self.profiles, features, strict=True)
        for extractor, channel, profile, out in channels:
            extractor.write(channel, profile, out)
        gains, hidden, *state = self._session.run(None, {"features": features, **self._state})
        self._state = dict(zip(self._state, state, strict=True))
        return NetworkOutput(gains, features, hidden)


@kernel
def apply_gains(spectra: Complexes, gains: Floats) -> None:
    """Scale `(channels, frames, bins)` in place by `(channels, frames, BANDS)`.

    Bins above 24 kHz follow the last band.
    """
    channels, frames, bins = spectra.shape
    for c in range(channels):
        for t in range(frames):
            spectrum, row = spectra[c, t], gains[c, t]
            for k in range(min(FINE, bins)):
                spectrum[k] *= row[k]
            for band in range(FINE, BANDS):
                stop = min(EDGES[band + 1], bins) if band < BANDS - 1 else bins
                gain = row[band]
                for k in range(np.uint64(EDGES[band]), np.uint64(stop)):
                    spectrum[k] = complex(spectrum[k].real * gain, spectrum[k].imag * gain)
