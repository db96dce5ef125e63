"""Where each source lies between left and right, as evidence about single cells.

Masks that were found without stereo cues are multiplied by the likelihood ratio

    P(pan | source, band) / P(pan | band)

which is counted from the cells themselves, each weighted by the source's share of it. That is one
step of EM. It does nothing where all sources lie at the same place.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Floats, Integers

# Tuned on the development mixtures of tests/benchmarks/hinted_songs.py.
_BAND_EDGES = (250, 1000, 4000)  # in hertz
_ANGLES = 9
_PSEUDO_COUNT = 0.002  # of all cells, added to each count
_LEAST_EVIDENCE = 0.1  # in nats; weaker evidence is mostly the masks' own errors


@dataclass(frozen=True, eq=False)
class Positions:
    log_ratios: Floats  # (sources, bands * angles)

    @classmethod
    def count(cls, shares: Floats, pan: Floats, hertz: Floats) -> Self:
        """From the `shares` (sources, cells) of a sample of cells."""
        shape, bins = (len(_BAND_EDGES) + 1, _ANGLES), _histogram_bins(pan, hertz)
        counts = np.array([np.bincount(bins, each, np.prod(shape)) for each in shares])
        counts = counts.reshape(-1, *shape) / len(bins)
        in_band = counts.sum(axis=2, keepdims=True)
        expected = in_band * counts.sum(axis=0) / (in_band.sum(axis=0) + 1e-12)
        logs = np.log((counts + _PSEUDO_COUNT) / (expected + _PSEUDO_COUNT))
        logs -= np.clip(logs, -_LEAST_EVIDENCE, _LEAST_EVIDENCE)
        return cls(logs.reshape(len(shares), -1).astype(np.float32))

    def applied(self, shares: Floats, pan: Floats, hertz: Floats) -> Floats:
        weighted = shares * np.exp(self.log_ratios).take(_histogram_bins(pan, hertz), axis=1)
        return weighted / weighted.sum(axis=0)


def _histogram_bins(pan: Floats, hertz: Floats) -> Integers:
    angles = ((np.arcsin(np.clip(pan, -1, 1)) / np.pi + 0.5) * _ANGLES).astype(int)
    return np.searchsorted(_BAND_EDGES, hertz) * _ANGLES + np.minimum(angles, _ANGLES - 1)
