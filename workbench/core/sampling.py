"""Picking rows of an array: evenly spaced ones, or interpolated ones at fractional indices."""

import numpy as np

from workbench.core.arrays import Array, Floats


def evenly_spaced(values: Array, most: int) -> Array:
    """At most `most` values: cut `values` into that many equal parts, and take each middle."""
    count = min(most, len(values))
    return values[((np.arange(count) + 0.5) * len(values) / max(count, 1)).astype(int)]


def rows_at(rows: Array, positions: Floats) -> Floats:
    """Rows interpolated linearly at fractional indices, which are clamped to the array's ends."""
    positions = np.clip(positions, 0, len(rows) - 1)
    below = positions.astype(int)
    blend = (positions - below).astype(np.float32).reshape(-1, *[1] * (rows.ndim - 1))
    return rows[below] * (1 - blend) + rows[np.minimum(below + 1, len(rows) - 1)] * blend
