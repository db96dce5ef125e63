"""The small network that estimates whether two components belong to different sources.

It is a multilayer perceptron with two hidden layers, which tools/grouping_model trains. Fixed
weights on the cues could not say that a kick and a hi-hat belong together although they differ in
everything, or that a tone and its click do.
"""

from collections.abc import Mapping

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.grouping import measures, traits
from workbench.core.grouping.profiles import Profiles

_MEASURES = (
    measures.loudness, measures.centroid, measures.bandwidth, measures.log_width,
    measures.bass_share, measures.tonality, measures.density, measures.median_level,
    measures.sustain, measures.attack, measures.flux, measures.regularity, measures.recurrence,
)  # fmt: skip
_TRAITS = (
    traits.envelope, traits.partials, traits.spectrum, traits.blurred_spectrum, traits.peaks,
    traits.onset_pattern, traits.level_pattern, traits.activity, traits.levels, traits.soft_levels,
    traits.starts, traits.handover,
)  # fmt: skip
_POSITION_WEIGHT = 0.05  # position's direct weight; it breaks ties when all pairs are surely apart
_MOST_DEVIATIONS = 5  # inputs are clipped here, since training saw nothing further out


def pair_inputs(profiles: Profiles, positions: Floats | None) -> Floats:
    """The network's inputs (components, components, inputs): each pair's features and distances.

    Most appear twice: as they are, and relative to their mean over this recording.
    """
    weights = profiles.weights
    columns = []
    for trait in _TRAITS:
        distances = trait(profiles)
        columns += [distances, distances - weights @ distances @ weights]
    channels = np.zeros((len(weights), 1)) if positions is None else positions
    for points in (channels, channels[:, : (channels.shape[1] + 2) // 3]):  # all, then levels only
        columns += [
            np.log(traits.squared_distances(points) + 0.01),
            _position_distances(points, weights),
        ]
    own = np.column_stack([*(m(profiles) for m in _MEASURES), measures.cepstra(profiles)[:, :3]])
    own, both = (x.astype(np.float32) for x in (own, np.hstack([own, own - weights @ own])))
    pairs = np.stack(columns, axis=2, dtype=np.float32), np.abs(own[:, None] - own)
    return np.concatenate([*pairs, *np.broadcast_arrays(both[:, None], both)], axis=2)


def _position_distances(positions: Floats, weights: Floats) -> Floats:
    """The distance between each pair's positions, scaled to lie between 0 and 1."""
    distances = traits.squared_distances(positions)
    usual = weights @ distances @ weights + 0.003  # smaller distances are mostly chance
    return np.tanh(distances / usual / 2)


def standardised(inputs: Floats, model: Mapping[str, Array]) -> Floats:
    return np.clip((inputs - model["mean"]) / model["scale"], -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def different_source_probabilities(
    profiles: Profiles, positions: Floats | None, model: Mapping[str, Array]
) -> Floats:
    """For each pair of components, the probability that they belong to different sources."""
    inputs = pair_inputs(profiles, positions)
    values = standardised(inputs, model).reshape(-1, inputs.shape[2])
    for layer in "12":
        values = np.maximum(values @ model[f"weights{layer}"] + model[f"biases{layer}"], 0)
    logits = (values @ model["weights3"] + model["biases3"]).reshape(inputs.shape[:2]).astype(float)
    probabilities = (0.5 + 0.5 * np.tanh((logits + logits.T) / 4)) * (1 - np.eye(len(logits)))
    if positions is None:
        return probabilities
    return probabilities + _POSITION_WEIGHT * (
        _position_distances(positions, profiles.weights) - probabilities
    )
