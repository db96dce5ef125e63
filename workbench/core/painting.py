"""Boxes and brush strokes on a spectrogram's grid.

`cells` is (times, frequencies). They are centred on the rising `times` and `hertz`, and last `step`
seconds. A shape that is smaller than a cell still takes one. A stroke's `points` are (n, 2) in
seconds and hertz, and its brush's `radii` are in seconds and octaves.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from workbench.core.arrays import Floats, Integers

Pair = tuple[float, float]

_POINT_SPACING = 0.5  # in radii of the brush
_SMALLEST_RADIUS = 1e-3


def paint_box(
    cells: Integers, label: int, times: Floats, step: float, hertz: Floats, span: Pair, band: Pair
) -> None:
    spare = max(step - (span[1] - span[0]), 0) / 2
    first, last = np.searchsorted(times, [span[0] - spare, span[1] + spare])
    cells[first:last, _rows(hertz, *sorted(band))] = label


def paint_stroke(
    cells: Integers,
    label: int,
    times: Floats,
    step: float,
    hertz: Floats,
    points: Floats,
    radii: Pair,
) -> None:
    # In units of its radii the brush is a circle of radius one.
    units = np.maximum(radii, [step / 2, _SMALLEST_RADIUS])
    path = np.column_stack([points[:, 0], _octaves(points[:, 1])]) / units
    # Points much closer than a radius add only time.
    travelled = np.cumsum(np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T))
    path = path[[*np.unique(travelled // _POINT_SPACING, return_index=True)[1], -1]]
    x, y = times / units[0], _octaves(hertz) / units[1]
    for (x0, y0), (x1, y1) in pairwise(path.tolist()):
        if max(x0, x1) + 1 < x[0] or min(x0, x1) - 1 > x[-1]:
            continue
        columns = slice(*np.searchsorted(x, [min(x0, x1) - 1, max(x0, x1) + 1]))
        rows = _rows(y, min(y0, y1) - 1, max(y0, y1) + 1)
        across, up = x[columns, None] - x0, y[rows] - y0
        if len(up) == 1:
            up = np.clip(up, min(y1 - y0, 0), max(y1 - y0, 0))  # a thin brush takes the nearest row
        length = (x1 - x0) ** 2 + (y1 - y0) ** 2 + 1e-12
        along = np.clip((across * (x1 - x0) + up * (y1 - y0)) / length, 0, 1)
        touched = (across - along * (x1 - x0)) ** 2 + (up - along * (y1 - y0)) ** 2 <= 1
        cells[columns, rows][touched] = label


def stroke_as_boxes(points: Floats, radii: Pair) -> Iterator[tuple[float, float, float, float]]:
    """(start, stop, low, high) along the path. Each grows while the path stays level or upright."""
    units = np.maximum(radii, _SMALLEST_RADIUS)
    turns = np.column_stack([points[:, 0], _octaves(points[:, 1])]) / units
    path = [turns[0]]
    for here, there in pairwise(turns):
        path.extend(np.linspace(here, there, math.ceil(2 * np.abs(there - here).max()) + 1)[1:])
    corners = [(path[0], path[0])]
    for point in path:
        low, high = np.minimum(corners[-1][0], point), np.maximum(corners[-1][1], point)
        if (high - low).min() <= 0.5:
            corners[-1] = low, high
        else:
            corners.append((point, point))
    half = math.sqrt(math.pi) / 2  # of the side of a square as large as the brush
    for low, high in corners:
        start, bottom = ((low - half) * units).tolist()
        stop, top = ((high + half) * units).tolist()
        yield start, stop, 2**bottom, 2**top


def _octaves(hertz: Floats) -> Floats:
    """Above 1 Hz."""
    return np.log2(np.maximum(hertz, 1.0))


def _rows(axis: Floats, low: float, high: float) -> slice:
    """Those between the two values or, if there are none, the nearest."""
    first, last = np.searchsorted(axis, low), np.searchsorted(axis, high, "right")
    if first == last and 0 < first < len(axis):
        first -= int(low - axis[first - 1] < axis[first] - high)
        last = first + 1
    return slice(first, last)
