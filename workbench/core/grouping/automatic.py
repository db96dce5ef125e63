"""Clustering components into sources by their timbre, rhythm, pitch or stereo position."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.grouping import measures, traits
from workbench.core.grouping.kmeans import weighted_kmeans
from workbench.core.grouping.profiles import Profiles

# How one cue is computed: traits and measures, each with its weight.
CueWeights = Mapping[Callable[[Profiles], Floats], float]

BLENDS: Mapping[str, CueWeights] = {
    "timbre": {traits.partials: 2.5, traits.envelope: 0.8},
    "rhythm": {traits.onset_pattern: 1.3, traits.level_pattern: 1, traits.activity: 0.3},
    "percussive": {measures.sustain: 4, measures.attack: 1, measures.tonality: 2},
    "pitch": {measures.centroid: 1.5},
}
_MIDPOINT = 3.65  # the summed difference that maps to a distance of 0.5


def blended_distances(profiles: Profiles, blend: CueWeights) -> Floats:
    """The distance between each pair of components, from 0 to 1: (components, components)."""
    weights = profiles.weights
    difference = np.zeros((len(weights), len(weights)))
    for cue, weight in blend.items():
        values = cue(profiles)
        distances = values if values.ndim == 2 else traits.squared_distances(values)
        # Dividing by the root of the mean distance is halfway between a fixed scale and this
        # recording's own, which separated best.
        difference += weight * distances / np.sqrt(weights @ distances @ weights + 1e-4)
    # The sigmoid saturates large distances, so that an outlier does not get a source to itself.
    return (1 - np.eye(len(weights))) / (1 + np.exp(_MIDPOINT - difference))


def group_by_distance(
    profiles: Profiles, distances: Floats, sources: int, *, single_cue: bool
) -> Integers:
    """Each component's source, from squared distances. Source 0 is the loudest.

    Classical multidimensional scaling turns the distances into points, which weighted k-means
    clusters. On a `single_cue`, faint components tend to be outliers, so they are weighted by their
    energy.
    """
    weights = profiles.energies if single_cue else profiles.weights
    centred = distances - distances.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * (centred - centred.mean(axis=1, keepdims=True)))
    labels = weighted_kmeans(vectors * np.sqrt(np.maximum(values, 0)), weights, sources)
    return np.argsort(np.argsort(-np.bincount(labels, profiles.energies), kind="stable"))[labels]


def join_nearest_placed(
    profiles: Profiles, distances: Floats, owners: Integers, placed: Collection[int]
) -> Integers:
    """Each component's source, after each has joined the nearest one that was `placed` by hand.

    If all placed components are in one source, each other source's most typical member counts as
    placed too, so that no source is emptied.
    """
    anchors = sorted(placed)
    if len(taken := set(owners[anchors].tolist())) < 2:
        weights = profiles.weights
        for owner in sorted(set(owners.tolist()) - taken):
            members = np.flatnonzero(owners == owner)
            anchors.append(
                int(members[(distances[members][:, members] @ weights[members]).argmin()])
            )
    followed = owners[anchors][distances[:, anchors].argmin(axis=1)]
    followed[anchors] = owners[anchors]
    return followed
