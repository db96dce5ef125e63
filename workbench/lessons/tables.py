"""The numbers behind figures, as CSV."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.lessons.figures import Axis, Band, Bars, Figure, Image, Lanes, Layout, figures_in


def as_csv(layout: Layout) -> bytes:
    """One row to a point, cell or bar. Each names its figure, its series and its axes."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["figure", "series", "x axis", "y axis", "x", "y", "value"])
    for figure in figures_in(layout):
        for series, *numbers in _rows(figure):
            written = ("" if x is None else f"{x:.6g}" for x in numbers)
            table.writerow([figure.title, series, figure.x.label, figure.y.label, *written])
    return text.getvalue().encode()


def _centres(axis: Axis, count: int) -> Floats:
    """The middles of equal cells along an axis."""
    assert axis.limits
    return (np.geomspace if axis.log else np.linspace)(*axis.limits, 2 * count + 1)[1::2]


def _rows(figure: Figure) -> Iterator[tuple[Any, ...]]:
    for number, layer in enumerate(figure.layers, 1):
        if isinstance(layer, Image):
            xs = _centres(figure.x, layer.values.shape[1])
            ys = _centres(figure.y, len(layer.values))
            for y, row in zip(ys.tolist(), layer.values.tolist(), strict=True):
                yield from ((layer.unit, x, y, v) for x, v in zip(xs.tolist(), row, strict=True))
        elif isinstance(layer, Lanes):
            places = _centres(figure.x, layer.values.shape[1]).tolist()
            for index, row in enumerate(layer.values.tolist()):
                name = f"{index + 1} {layer.names[index]}" if layer.names else index + 1
                yield from ((name, x, None, v) for x, v in zip(places, row, strict=True))
        elif isinstance(layer, Bars):
            yield from ((n, None, None, v) for n, v in zip(layer.names, layer.values, strict=True))
        elif isinstance(layer, Band):
            yield from ((layer.name or number, x, None, None) for x in (layer.start, layer.stop))
        else:
            pairs = zip(np.ravel(layer.x).tolist(), np.ravel(layer.y).tolist(), strict=True)
            yield from ((layer.name or number, x, y, None) for x, y in pairs)
