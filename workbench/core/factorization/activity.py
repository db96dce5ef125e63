"""Detecting when each source is active, from its components' activations."""

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, uniform_filter1d

from workbench.core.arrays import Booleans, Floats, Integers

_AUDIBLE = 0.02  # a group is active while it has more than this share of the power


def group_activity(h: Floats, groups: Integers, frame_seconds: float) -> Booleans:
    """Whether each group is active in each frame: (groups, frames).

    `h` holds powers, and `groups` gives each component's group from 0. Gaps shorter than 0.3 s are
    closed, and bursts shorter than 0.15 s are dropped.
    """
    frames = int(0.3 / frame_seconds) | 1
    powers = np.array([h[groups == group].sum(axis=0) for group in range(groups.max() + 1)], float)
    powers = uniform_filter1d(powers, frames // 2 | 1)
    total = powers.sum(axis=0)
    active = (powers > _AUDIBLE * total) & (powers > 1e-3 * powers.mean(axis=1, keepdims=True))
    active = np.pad(active, ((0, 0), (frames, frames)), "edge")
    closed = binary_closing(active, np.ones((1, frames), bool))
    return binary_opening(closed, np.ones((1, frames // 2 | 1), bool))[:, frames:-frames]
