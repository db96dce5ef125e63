"""A figure's axes: their ranges, ticks and labels.

pyqtgraph draws a logarithmic axis by plotting log10 of the data. "View coordinates" are those
plotted values: the logarithm on such an axis, and the data's own value on any other.
"""

import html
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from workbench.core.arrays import Floats
from workbench.display.figures import Axis, Bars, Figure, LanePlot, Line, Markers, Range, Rectangle
from workbench.gui.charts.style import ChartStyle, ink, number_text

_PADDING = 0.06  # of the data's range, at each end of an axis without limits
_GAP = 4  # pixels between two numbers, for them to read as two


def to_view(axis: Axis, values: ArrayLike) -> Floats:
    values = np.asarray(values, float)
    return np.log10(np.maximum(values, 1e-30)) if axis.log else values


def from_view(axis: Axis, value: float) -> float:
    return 10**value if axis.log else value


def y_axis_of(figure: Figure) -> Axis:
    """Lanes and bars have an axis of their names, on which row n is centred at y = -n."""
    for layer in figure.layers:
        if isinstance(layer, LanePlot | Bars):
            names = {-float(row): name for row, name in enumerate(layer.names)}
            return replace(figure.y, limits=(0.5 - len(layer.values), 0.5), ticks=names)
    return figure.y


def view_ranges(figure: Figure) -> tuple[Range, Range]:
    """The ranges of x and y in view coordinates."""
    curves = [layer for layer in figure.layers if isinstance(layer, Line | Markers | Rectangle)]
    bars = [[0, *layer.values] for layer in figure.layers if isinstance(layer, Bars)]
    xs, ys = [curve.x for curve in curves], [curve.y for curve in curves]
    return _view_range(figure.x, [*xs, *bars]), _view_range(y_axis_of(figure), ys)


def _view_range(axis: Axis, series: list[Any]) -> Range:
    data = np.concatenate([[], *map(np.ravel, [axis.limits] if axis.limits else series)])
    data = to_view(axis, data[np.isfinite(data) & (data > 0 if axis.log else True)])
    low, high = (float(data.min()), float(data.max())) if len(data) else (0.0, 1.0)
    span = high - low or abs(low) or 1
    padding = 0 if axis.limits else _PADDING * span
    return low - padding, low + span + padding


class ChartAxis(pyqtgraph.AxisItem):
    """An axis with a grid, in the theme's colours, whose text stays inside the figure's cell."""

    def __init__(self, side: str, view_box: pyqtgraph.ViewBox, parent: object) -> None:
        self._cell, self._configuration = QRectF(), object()
        super().__init__(side, pen=QPen(Qt.PenStyle.NoPen), linkView=view_box, parent=parent)
        self.setStyle(maxTickLevel=0, tickAlpha=0.55, autoExpandTextSpace=False)
        self.enableAutoSIPrefix(False)
        self.setZValue(view_box.zValue() - 1)  # the grid lies behind the data

    def choose_ticks(self, axis: Axis, length: float, style: ChartStyle) -> Mapping[float, str]:
        """Text by view coordinate, for an axis that is `length` pixels long."""
        if axis.ticks is not None or axis.label is None:
            return {float(to_view(axis, x)): text for x, text in (axis.ticks or {}).items()}
        low, high = self.range
        room = min(length / style.scale / (44 if self.orientation == "bottom" else 30), 10)  # ticks
        per_decade = room / (high - low)
        if not axis.log or high - low < 0.8:  # too narrow for the powers of ten to be of use
            first, last = from_view(axis, low), from_view(axis, high)
            widest = (last - first) * min(2.2 / room, 0.5)
            ((step, _),) = self.tickSpacing(0, 2.25 * widest, 0)  # the round number below `widest`
            values = [n * step for n in range(math.floor(first / step), math.ceil(last / step) + 1)]
        else:  # pyqtgraph would label all of 1 to 9 in each decade, or none of them
            multiples = (1, 2, 5) if per_decade > 2.9 else (1, 3) if per_decade > 1.8 else (1,)
            decades = range(math.floor(low), math.ceil(high) + 1)
            stride = math.ceil(0.7 / per_decade)
            values = [m * 10.0**e for e in decades if e % stride == 0 for m in multiples]
        ticks = {float(to_view(axis, x)): number_text(x) for x in values}
        return {at: text for at, text in ticks.items() if low <= at <= high}

    def configure(
        self, axis: Axis, ticks: Mapping[float, str], box: QRectF, cell: QRectF, style: ChartStyle
    ) -> None:
        """Put the axis in `box`, beside the plotting area, and keep its text inside `cell`."""
        configuration = axis, ticks, box, cell, style.font, ink("dim").name()
        if configuration == self._configuration:
            return  # pyqtgraph then reuses its picture of the axis, which is slow to make
        self._configuration, self._cell = configuration, cell.translated(-box.topLeft())
        self._has_names, vertical = axis.label is None, self.orientation == "left"
        room = cell.height() if vertical else cell.width()
        label = style.metrics.elidedText(axis.label or "", Qt.TextElideMode.ElideMiddle, int(room))
        self.label.setFont(style.font)
        self.setLabel(html.escape(label), color=ink("dim").name())
        self.setTickFont(style.font)
        self.setTicks([list(ticks.items())])
        self.setGrid(not self._has_names and 255)
        self.setWidth(box.width()) if vertical else self.setHeight(box.height())
        self.setGeometry(box)
        self.resizeEvent()  # centres the label
        text = self.label.mapRectToParent(self.label.boundingRect().adjusted(4, 4, -4, -4))
        self.label.setPos(self.label.pos() + self._inside_cell(text).topLeft() - text.topLeft())

    def _inside_cell(self, box: QRectF) -> QRectF:
        cell = self._cell
        left = max(min(box.left(), cell.right() - box.width()), cell.left())
        top = max(min(box.top(), cell.bottom() - box.height()), cell.top())
        return QRectF(left, top, box.width(), box.height())

    # The rest overrides AxisItem. Pens are made when it paints, so they follow the theme.

    def textPen(self) -> QPen:
        return QPen(ink("text" if self._has_names else "dim"))

    def tickPen(self) -> QPen:
        return QPen(Qt.PenStyle.NoPen) if self._has_names else QPen(ink("line"))

    def boundingRect(self) -> QRectF:
        """Wide enough that pyqtgraph keeps the numbers at the ends, which it drops otherwise."""
        return self._cell.adjusted(-50, -50, 50, 50)

    def drawPicture(self, painter: QPainter, line: Any, ticks: Any, texts: Any) -> None:
        has_numbers_in_a_row = self.orientation == "bottom" and not self._has_names
        shown = []
        for box, flags, text in texts:
            moved = self._inside_cell(box)
            # A number that is pushed in from the cell's edge may run into the next: "100200".
            if has_numbers_in_a_row and abs(moved.left() - box.left()) > 1:
                padded = moved.adjusted(-_GAP, 0, _GAP, 0)
                if any(padded.intersects(other) for other, _, _ in texts if other is not box):
                    continue
            shown.append((moved, flags, text))
        super().drawPicture(painter, line, ticks, shown)
