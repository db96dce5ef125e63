"""The small network that judges whether two components are of different sources.

Fixed weights for each cue cannot say that a kick and a hi-hat belong together though they differ
in everything, or that a tone and its click do. tools/grouping_model trains it.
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
_POSITION_WEIGHT = 0.05  # its own say, which settles what to join when everything is surely apart
_MOST_DEVIATIONS = 5  # beyond them an input is like nothing that was trained on


def pair_inputs(profiles: Profiles, positions: Floats | None) -> Floats:
    """(components, components, inputs): what each of a pair is like, and how they differ.

    Most come twice: as they are, and against what is usual in this recording.
    """
    weights = profiles.weights
    columns = []
    for trait in _TRAITS:
        distances = trait(profiles)
        columns += [distances, distances - weights @ distances @ weights]
    channels = np.zeros((len(weights), 1)) if positions is None else positions
    for points in (channels, channels[:, : (channels.shape[1] + 2) // 3]):  # and by levels alone
        columns += [
            np.log(traits.squared_distances(points) + 0.01),
            _position_distances(points, weights),
        ]
    own = np.column_stack([*(m(profiles) for m in _MEASURES), measures.cepstra(profiles)[:, :3]])
    own, both = (x.astype(np.float32) for x in (own, np.hstack([own, own - weights @ own])))
    pairs = np.stack(columns, axis=2, dtype=np.float32), np.abs(own[:, None] - own)
    return np.concatenate([*pairs, *np.broadcast_arrays(both[:, None], both)], axis=2)


def _position_distances(positions: Floats, weights: Floats) -> Floats:
    """How far apart each pair stands, from 0 to 1."""
    distances = traits.squared_distances(positions)
    usual = weights @ distances @ weights + 0.003  # less than that is mostly chance
    return np.tanh(distances / usual / 2)


def standardised(inputs: Floats, model: Mapping[str, Array]) -> Floats:
    return np.clip((inputs - model["mean"]) / model["scale"], -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def different_source_probabilities(
    profiles: Profiles, positions: Floats | None, model: Mapping[str, Array]
) -> Floats:
    """For each pair of components, the chance that they are of different sources."""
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
