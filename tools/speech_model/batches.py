"""Batches for truncated backpropagation through time.

Many streams of scenes run side by side, and each step advances a random few of them by a chunk. So
the network meets long recordings with its state carried along, and batches still differ.
"""

from dataclasses import dataclass

import numpy as np
import torch

from tools.speech_model.library import Library
from tools.speech_model.scenes import Scene, scene
from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import FEATURES, LOOK_AHEAD, Features
from workbench.core.speech.frames import BANDS, FINE, band_products

CHUNK = 80  # frames
_STREAMS = 96


def _reduced(spectra: Complexes, mixture: Complexes) -> Complexes:
    """Spectra with one value for each band: `(frames, BANDS)`.

    A wide band's value has the band's power, and its angle gives the correlation with the mixture.
    The error of one gain for the band is then the same as over its bins.
    """
    power = band_products(spectra, spectra)[:, FINE:]
    mixed = band_products(mixture, mixture)[:, FINE:]
    along = band_products(spectra, mixture)[:, FINE:] / np.sqrt(mixed + 1e-30)
    return np.c_[spectra[:, :FINE], along + 1j * np.sqrt(np.maximum(power - along**2, 0))]


def signals_of(drawn: Scene) -> Complexes:
    """The mixture and the target as the loss takes them: `(frames, 2, BANDS)`."""
    return np.stack([_reduced(x, drawn.mixture) for x in (drawn.mixture, drawn.target)], axis=1)


class _Stream:
    """Scenes of one recording, which differ in voice, noise and level."""

    def __init__(self, state: list[torch.Tensor]) -> None:
        self.state = state
        self.features = Features()
        self.mixture = np.zeros((0, 0), np.complex64)
        # The mixture and the target, as late as the features.
        self.signals = np.zeros((LOOK_AHEAD, 2, BANDS), np.complex64)

    def start_scene(self, rng: np.random.Generator, library: Library) -> None:
        drawn = scene(rng, library, CHUNK * int(rng.integers(2, 9)))
        self.signals = np.concatenate([self.signals, signals_of(drawn)])
        gain = np.float32(10 ** rng.normal(0, 0.3))
        self.mixture, self.profile = drawn.mixture * gain, drawn.profile.copy()
        self.profile[0] += 2 * np.log(gain)

    def advance(self, features: Floats, signals: Complexes) -> None:
        self.features.write(self.mixture[:CHUNK], self.profile, features)
        signals[:] = self.signals[:CHUNK]
        self.mixture, self.signals = self.mixture[CHUNK:], self.signals[CHUNK:]


@dataclass(frozen=True)
class Batch:
    features: torch.Tensor  # (streams, CHUNK, BANDS, FEATURES)
    signals: torch.Tensor  # (streams, CHUNK, 2, BANDS), complex
    state: list[torch.Tensor]


class Batches:
    """`initial` is the network's state for one stream, each tensor with the streams on axis 0."""

    def __init__(self, library: Library, initial: list[torch.Tensor], size: int, seed: int) -> None:
        self._library, self._initial, self._size = library, initial, size
        self._rng = np.random.default_rng(seed)
        self._streams = [_Stream(initial) for _ in range(_STREAMS)]
        self._drawn: list[_Stream] = []

    def next(self) -> Batch:
        features = np.empty((self._size, CHUNK, BANDS, FEATURES), np.float32)
        signals = np.empty((self._size, CHUNK, 2, BANDS), np.complex64)
        self._drawn = []
        for row, index in enumerate(self._rng.choice(_STREAMS, self._size, replace=False)):
            if not len(self._streams[index].mixture):
                if self._rng.random() < 0.6:
                    self._streams[index] = _Stream(self._initial)
                self._streams[index].start_scene(self._rng, self._library)
            self._streams[index].advance(features[row], signals[row])
            self._drawn.append(self._streams[index])
        state = [torch.cat(parts) for parts in zip(*(s.state for s in self._drawn), strict=True)]
        return Batch(torch.from_numpy(features), torch.from_numpy(signals), state)

    def keep(self, state: list[torch.Tensor]) -> None:
        """Take the state in which the network ended the last batch."""
        for row, stream in enumerate(self._drawn):
            stream.state = [part[row : row + 1].detach().clone() for part in state]
