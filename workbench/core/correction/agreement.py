"""How well a way of dividing the sound agrees with the hints.

A *division* is a few masks, its *parts*, such as the song network's four stems. A *grouping* gives
each part to a source. Let m_r be the share of region r's energy that goes to the sources which its
hint allows, and m_t their share in any tile t of the same size. A grouping's agreement is

    Σ_r weight_r (2 log m_r - _RARITY log mean_t m_t²)

The second term is the size principle (Tenenbaum and Griffiths 2001): a hint says more for a
grouping under which such regions are rare. Without it, the best answer to hints about one source
would be to give that source everything.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from workbench.core.arrays import Booleans, Floats, Integers

# Tuned on the development mixtures of tests/benchmarks/hinted_songs.py.
_RARITY = 0.7
_LEAST_SHARE = 0.05
_LEAST_RARITY = 0.01
_CERTAINTY = 2.0  # the weight of the agreement against the prior
_EVEN_SPLIT_COST = 3.0  # in nats: people usually want one instrument against all the others


@dataclass(frozen=True, eq=False)
class Regions:
    """What the hints say: for each box, stroke, marked span or example, who may sound in it."""

    allowed: Booleans  # (regions, sources)
    is_painted: Booleans  # (regions,): the others cover all frequencies
    weights: Floats  # (regions,)

    def wrong_shares(self, energies: Floats) -> Floats:
        """The share of each region's `energies` (sources, regions) that its hint excludes."""
        return (_shares(energies) * ~self.allowed.T).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Division:
    """Its parts' energies in the hinted regions, and in tiles that cover the audio."""

    regions: Regions
    in_regions: Floats  # (parts, regions)
    in_tiles: Floats  # (parts, spans, bands)

    def groupings(self) -> Integers:
        """(groupings, parts): every way to give each source at least one part."""
        sources = self.regions.allowed.shape[1]
        every = product(range(sources), repeat=len(self.in_regions))
        return np.array([each for each in every if len(set(each)) == sources])

    def agreements(self) -> Floats:
        """For each of the `groupings`."""
        regions, groupings = self.regions, self.groupings()
        shares, total = _shares(self.in_regions), np.zeros(len(groupings))
        kinds = np.column_stack([regions.is_painted, regions.allowed])
        for kind in np.unique(kinds, axis=0):
            own, members = (kinds == kind).all(axis=1), kind[1:][groupings]
            tiles = self.in_tiles if kind[0] else self.in_tiles.sum(axis=2)
            tiles = tiles.reshape(len(tiles), -1)
            loudness = np.log1p(10 * tiles.sum(axis=0) / tiles.sum(axis=0).mean())
            usual = np.average((members @ _shares(tiles) + _LEAST_SHARE) ** 2, 1, loudness)
            found = 2 * np.log(members @ shares[:, own] + _LEAST_SHARE)
            rarity = _RARITY * np.log(usual + _LEAST_RARITY)
            total += (found - rarity[:, None]) @ regions.weights[own]
        return total

    def best_agreement(self) -> float:
        """That of the best grouping, for a region of weight one."""
        return float(self.agreements().max() / self.regions.weights.sum())

    def likely_grouping(self, overlaps: Floats) -> tuple[Floats, float]:
        """The probability (sources, parts) of each part's source, and the expected agreement.

        The prior prefers to leave a part where it is: `overlaps` (sources, parts) is how much of
        each part the sources hold now.
        """
        groupings, agreements = self.groupings(), self.agreements()
        members = np.equal.outer(range(len(overlaps)), groupings)  # (sources, groupings, parts)
        prior = np.einsum("sgp,sp->g", members, np.log(_shares(overlaps) + 0.02))
        prior -= _EVEN_SPLIT_COST * ((members.sum(axis=2) > 1).sum(axis=0) > 1)
        chances = softmax(_CERTAINTY * agreements + prior)
        expected = float(chances @ agreements / self.regions.weights.sum())
        return (chances @ members).astype(np.float32), expected


def _shares(energies: Floats) -> Floats:
    return energies / np.maximum(energies.sum(axis=0), 1e-300, dtype=float)
