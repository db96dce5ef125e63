"""Rasterising boxes and brush strokes onto a spectrogram's grid.

`cells` is (times, frequencies), and a shape writes its `label` into the cells that it covers. Cells
are centred on `times` and `hertz`, both ascending, and each lasts `step` seconds. A shape smaller
than a cell still covers one. A stroke's `points` are (n, 2) in seconds and hertz, and its brush's
`radii` are in seconds and octaves.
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
    padding = max(step - (span[1] - span[0]), 0) / 2
    first, last = np.searchsorted(times, [span[0] - padding, span[1] + padding])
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
    # Drop points that are much closer together than a radius: they change nothing and cost time.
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
    """Approximate a stroke by boxes (start, stop, low, high).

    A box grows for as long as the path stays horizontal or vertical.
    """
    units = np.maximum(radii, _SMALLEST_RADIUS)
    vertices = np.column_stack([points[:, 0], _octaves(points[:, 1])]) / units
    path = [vertices[0]]
    for here, there in pairwise(vertices):
        path.extend(np.linspace(here, there, math.ceil(2 * np.abs(there - here).max()) + 1)[1:])
    corners = [(path[0], path[0])]
    for point in path:
        low, high = np.minimum(corners[-1][0], point), np.maximum(corners[-1][1], point)
        if (high - low).min() <= 0.5:
            corners[-1] = low, high
        else:
            corners.append((point, point))
    half = math.sqrt(math.pi) / 2  # half the side of a square with the brush's area
    for low, high in corners:
        start, bottom = ((low - half) * units).tolist()
        stop, top = ((high + half) * units).tolist()
        yield start, stop, 2**bottom, 2**top


def _octaves(hertz: Floats) -> Floats:
    """Frequencies as octaves above 1 Hz."""
    return np.log2(np.maximum(hertz, 1.0))


def _rows(axis: Floats, low: float, high: float) -> slice:
    """The rows of `axis` between `low` and `high` or, if there are none, the nearest row."""
    first, last = np.searchsorted(axis, low), np.searchsorted(axis, high, "right")
    if first == last and 0 < first < len(axis):
        first -= int(low - axis[first - 1] < axis[first] - high)
        last = first + 1
    return slice(first, last)
