"""Grouping components into sources by how they sound, how they move and where they stand."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Floats, Integers
from workbench.core.grouping import traits
from workbench.core.grouping.kmeans import weighted_kmeans
from workbench.core.grouping.profiles import Profiles

Blend = Mapping[Callable[[Profiles], Floats], float]

# The overall weights are those of a logistic regression on whether two components share a source.
BLENDS: Mapping[str, Blend] = {
    "overall": {
        traits.onset_pattern: 0.85,
        traits.level_pattern: 0.65,
        traits.regularity: 1.2,
        traits.partials: 0.7,
        traits.envelope: 0.05,
        traits.depth: 0.3,
        traits.sustain: 0.25,
        traits.attack: 0.15,
        traits.activity: 0.05,
    },
    "timbre": {traits.partials: 2.5, traits.envelope: 0.8},
    "rhythm": {traits.onset_pattern: 1.3, traits.level_pattern: 1, traits.activity: 0.3},
    "percussive": {traits.sustain: 4, traits.attack: 1, traits.noisiness: 0.3},
    "pitch": {traits.height: 1.5},
}
_EVEN_ODDS = 3.2  # the difference at which two components are as likely apart as together
_STEREO_WEIGHT, _STEREO_MOST = 2.0, 3.0  # capped, since a drum kit is spread out too
_NEARLY_MONO = 0.01  # positions that spread less than this are mostly chance


def apartness(profiles: Profiles, blend: Blend, positions: Floats | None = None) -> Floats:
    """For each pair of components, roughly the chance that they are of different sources."""
    weights = _weights(profiles)
    difference = np.zeros((len(weights), len(weights)))
    for trait, weight in blend.items():
        distances = trait(profiles)
        # Halfway between a fixed scale and this recording's own, which separates best.
        difference += weight * distances / np.sqrt(weights @ distances @ weights + 1e-4)
    if positions is not None:
        distances = traits.squared_distances(positions)
        distances *= _STEREO_WEIGHT / np.sqrt(weights @ distances @ weights + _NEARLY_MONO)
        distances = _STEREO_MOST * np.tanh(distances / _STEREO_MOST)
        difference += distances - weights @ distances @ weights
    # A pair that is far apart anyway counts no more for being further: an odd component does not
    # get a source to itself.
    return expit(difference - _EVEN_ODDS) * (1 - np.eye(len(weights)))


def group_by_distance(profiles: Profiles, distances: Floats, sources: int) -> Integers:
    """The source of each component from squared distances, with source 0 the loudest."""
    centred = distances - distances.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * (centred - centred.mean(axis=1, keepdims=True)))
    labels = weighted_kmeans(vectors * np.sqrt(np.maximum(values, 0)), _weights(profiles), sources)
    return loudest_first(labels, profiles.energies)


def loudest_first(labels: Integers, energies: Floats) -> Integers:
    return np.argsort(np.argsort(-np.bincount(labels, energies), kind="stable"))[labels]


def follow(
    profiles: Profiles, distances: Floats, owners: Integers, placed: Collection[int]
) -> Integers:
    """Each component that is not placed goes to the source of the nearest that is.

    While all placed ones are in one source, each other source is led by its most typical member.
    """
    leaders = sorted(placed)
    if len(taken := set(owners[leaders].tolist())) < 2:
        weights = _weights(profiles)
        for owner in sorted(set(owners.tolist()) - taken):
            members = np.flatnonzero(owners == owner)
            leaders.append(
                int(members[(distances[members][:, members] @ weights[members]).argmin()])
            )
    followed = owners[leaders][distances[:, leaders].argmin(axis=1)]
    followed[leaders] = owners[leaders]
    return followed


def _weights(profiles: Profiles) -> Floats:
    """By amplitude: by energy a loud source is cut in two, and unweighted, hiss gets a source."""
    amplitudes = np.sqrt(profiles.energies)
    return amplitudes / amplitudes.sum()
