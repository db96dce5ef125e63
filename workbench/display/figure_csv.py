"""The numbers behind figures, as CSV."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.display.figure_layout import Layout, figures_in
from workbench.display.figures import Axis, Bars, Figure, Heatmap, LanePlot, Table, XSpan


def as_csv(layout: Layout) -> bytes:
    """One row for each point, cell or bar, with the names of its figure, series and axes."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["figure", "series", "x axis", "y axis", "x", "y", "value"])
    for figure in figures_in(layout):
        for series, *numbers in _rows(figure):
            written = ("" if x is None else f"{x:.6g}" for x in numbers)
            table.writerow([figure.title, series, figure.x.label, figure.y.label, *written])
    return text.getvalue().encode()


def _centres(axis: Axis, count: int) -> list[float]:
    """The centres of `count` cells that are equally wide on the axis."""
    assert axis.limits
    return (np.geomspace if axis.log else np.linspace)(*axis.limits, 2 * count + 1)[1::2].tolist()


def _rows(figure: Figure) -> Iterator[tuple[Any, ...]]:
    """Yields (series, x, y, value). A layer without a name is called by its number."""
    for number, layer in enumerate(figure.layers, 1):
        series = getattr(layer, "name", "") or number
        if isinstance(layer, Heatmap):
            ys, xs = map(_centres, (figure.y, figure.x), layer.values.shape)
            for y, row in zip(ys, layer.values.tolist(), strict=True):
                yield from ((layer.unit, x, y, v) for x, v in zip(xs, row, strict=True))
        elif isinstance(layer, LanePlot):
            xs = _centres(figure.x, layer.values.shape[1])
            for index, row in enumerate(layer.values.tolist()):
                name = f"{index + 1} {layer.names[index]}" if layer.names else index + 1
                yield from ((name, x, None, v) for x, v in zip(xs, row, strict=True))
        elif isinstance(layer, Bars):
            yield from ((n, None, None, v) for n, v in zip(layer.names, layer.values, strict=True))
        elif isinstance(layer, Table):
            for name, row in zip(layer.names, layer.values.tolist(), strict=True):
                cells = zip(layer.columns, row, strict=True)
                yield from ((f"{name}: {column}", None, None, v) for column, v in cells)
        elif isinstance(layer, XSpan):
            yield from ((series, x, None, None) for x in (layer.start, layer.stop))
        else:
            pairs = zip(np.ravel(layer.x).tolist(), np.ravel(layer.y).tolist(), strict=True)
            yield from ((series, x, y, None) for x, y in pairs)
