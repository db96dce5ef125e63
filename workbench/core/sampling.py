"""Picking rows out of an array: evenly spaced ones, or between two by interpolation."""

import numpy as np

from workbench.core.arrays import Array, Floats


def evenly_spaced(values: Array, most: int) -> Array:
    """At most `most` of the values: the middle one of each of so many equal parts."""
    count = min(most, len(values))
    return values[((np.arange(count) + 0.5) * len(values) / max(count, 1)).astype(int)]


def rows_at(rows: Array, positions: Floats) -> Floats:
    """Rows interpolated linearly at fractional indices. Beyond either end its row is repeated."""
    positions = np.clip(positions, 0, len(rows) - 1)
    below = positions.astype(int)
    blend = (positions - below).astype(np.float32).reshape(-1, *[1] * (rows.ndim - 1))
    return rows[below] * (1 - blend) + rows[np.minimum(below + 1, len(rows) - 1)] * blend
