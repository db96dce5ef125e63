"""Grouping components into sources by how they sound, how they move and where they stand."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.grouping import measures, traits
from workbench.core.grouping.kmeans import weighted_kmeans
from workbench.core.grouping.profiles import Profiles

# Traits and measures, each with its weight.
Blend = Mapping[Callable[[Profiles], Floats], float]

BLENDS: Mapping[str, Blend] = {
    "timbre": {traits.partials: 2.5, traits.envelope: 0.8},
    "rhythm": {traits.onset_pattern: 1.3, traits.level_pattern: 1, traits.activity: 0.3},
    "percussive": {measures.sustain: 4, measures.attack: 1, measures.tonality: 2},
    "pitch": {measures.centroid: 1.5},
}
_MIDPOINT = 3.65  # the difference at which two components count as half apart


def blended_distances(profiles: Profiles, blend: Blend) -> Floats:
    """For each pair of components, how unlike they are, from 0 to 1."""
    weights = profiles.weights
    difference = np.zeros((len(weights), len(weights)))
    for cue, weight in blend.items():
        values = cue(profiles)
        distances = values if values.ndim == 2 else traits.squared_distances(values)
        # Halfway between a fixed scale and this recording's own, which separates best.
        difference += weight * distances / np.sqrt(weights @ distances @ weights + 1e-4)
    # A pair that is far apart anyway counts no more for being further: an odd component does not
    # get a source to itself.
    return (1 - np.eye(len(weights))) / (1 + np.exp(_MIDPOINT - difference))


def group_by_distance(
    profiles: Profiles, distances: Floats, sources: int, *, single_cue: bool
) -> Integers:
    """The source of each component from squared distances, with source 0 the loudest.

    On a single cue faint components are extremes, so there they count only by their energy.
    """
    weights = profiles.energies if single_cue else profiles.weights
    centred = distances - distances.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * (centred - centred.mean(axis=1, keepdims=True)))
    labels = weighted_kmeans(vectors * np.sqrt(np.maximum(values, 0)), weights, sources)
    return np.argsort(np.argsort(-np.bincount(labels, profiles.energies), kind="stable"))[labels]


def join_nearest_placed(
    profiles: Profiles, distances: Floats, owners: Integers, placed: Collection[int]
) -> Integers:
    """Each component that is not placed goes to the source of the nearest that is.

    While all placed ones are in one source, each other source is led by its most typical member.
    """
    leaders = sorted(placed)
    if len(taken := set(owners[leaders].tolist())) < 2:
        weights = profiles.weights
        for owner in sorted(set(owners.tolist()) - taken):
            members = np.flatnonzero(owners == owner)
            leaders.append(
                int(members[(distances[members][:, members] @ weights[members]).argmin()])
            )
    followed = owners[leaders][distances[:, leaders].argmin(axis=1)]
    followed[leaders] = owners[leaders]
    return followed
