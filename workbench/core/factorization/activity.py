"""Who sounds when, from grouped activations."""

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, uniform_filter1d

from workbench.core.arrays import Booleans, Floats, Integers

_AUDIBLE = 0.02  # the share of the power from which a group counts as sounding


def group_activity(h: Floats, groups: Integers, frame_seconds: float) -> Booleans:
    """(groups, frames): who sounds when, without gaps or blips of less than a third of a second.

    `h` holds powers, and the groups count from 0.
    """
    frames = int(0.3 / frame_seconds) | 1
    powers = np.array([h[groups == group].sum(axis=0) for group in range(groups.max() + 1)], float)
    powers = uniform_filter1d(powers, frames // 2 | 1)
    total = powers.sum(axis=0)
    active = (powers > _AUDIBLE * total) & (powers > 1e-3 * powers.mean(axis=1, keepdims=True))
    active = np.pad(active, ((0, 0), (frames, frames)), "edge")
    closed = binary_closing(active, np.ones((1, frames), bool))
    return binary_opening(closed, np.ones((1, frames // 2 | 1), bool))[:, frames:-frames]
