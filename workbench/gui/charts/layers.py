"""Turns each kind of layer into graphics items.

The items are placed in pixels. pyqtgraph's own curves lie in the data's units and rely on cosmetic
pens, which are too thin on dense screens and which many programs draw wrongly in an SVG.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsSimpleTextItem,
)

from workbench.core.arrays import Bytes, Floats
from workbench.core.display.pooling import pool
from workbench.display.figures import (
    Bars,
    Figure,
    FigureLayer,
    Heatmap,
    LanePlot,
    Line,
    Markers,
    Rectangle,
    Table,
    Text,
    XSpan,
)
from workbench.display.pixels import shade
from workbench.gui.charts.axes import to_view
from workbench.gui.charts.style import ChartStyle, ink
from workbench.gui.widgets import theme

Items = Iterator[QGraphicsItem]

_LINE_WIDTHS = {"solid": 1.8, "marked": 1.8, "dashed": 1.2, "thick": 3}
_DENSE_POINTS = 400  # Qt strokes a wide line through more points far slower than a thin one
_CLOUD_POINTS = 100  # more markers than this are drawn small, from a cached picture
_SYMBOLS = {  # each shape's symbol in pyqtgraph, and its size in pixels
    "speck": ("s", 4.5), "dot": ("o", 10), "square": ("s", 8.4), "ring": ("o", 15),
    "small ring": ("o", 7), "diamond": ("d", 11), "left": ("t3", 12), "right": ("t2", 12),
}  # fmt: skip
_SHADES = 64
_NEGATIVE, _POSITIVE = 0, 1  # blue and orange in the palette
_NO_PEN = QPen(Qt.PenStyle.NoPen)


class LayerItems:
    """Makes the items for one figure, in the pixels of a view box that has its size and range."""

    def __init__(self, figure: Figure, view_box: pyqtgraph.ViewBox, style: ChartStyle) -> None:
        self._figure, self._style, self._transform = figure, style, view_box.childTransform()
        self._width, self._height = view_box.width(), view_box.height()

    def of(self, layer: FigureLayer) -> Items:
        match layer:
            case Line():
                yield from self._line(layer, *self._pixels(layer.x, layer.y))
            case Markers():
                yield from self._markers(layer, *self._pixels(layer.x, layer.y))
            case Rectangle():
                x, y = self._pixels(layer.x, layer.y)
                fill = theme.faded(ink(layer.colour), layer.opacity)
                yield _box(x.min(), y.min(), np.ptp(x), np.ptp(y), fill, QPen(ink(layer.colour)))
            case Text():
                yield self._text(layer.text, *self._pixels(layer.x, layer.y), ink(layer.colour))
            case XSpan():
                x, _ = self._pixels([layer.start, layer.stop], 1)
                if layer.stop > layer.start:
                    yield _box(
                        x[0], 0, x[1] - x[0], self._height, theme.faded(ink(layer.colour), 0.2)
                    )
                else:
                    pen = QPen(ink(layer.colour), self._style.scale, Qt.PenStyle.DashLine)
                    yield _path(x, np.array([0, self._height]), pen)
            case Heatmap():
                yield _HeatmapItem(layer, QRectF(0, 0, self._width, self._height), self._style)
            case LanePlot():
                yield from self._lanes(layer)
            case Bars():
                yield from self._bars(layer)
            case Table():
                yield from self._table(layer)

    def _pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        t, x, y = self._transform, to_view(self._figure.x, x), to_view(self._figure.y, y)
        return t.m11() * x + t.dx(), t.m22() * y + t.dy()

    def _line(self, line: Line, x: Floats, y: Floats) -> Items:
        thin = line.style == "thin" or len(x) > _DENSE_POINTS
        pen = QPen(ink(line.colour), 1 if thin else self._style.scale * _LINE_WIDTHS[line.style])
        pen.setStyle(Qt.PenStyle.DashLine if line.style == "dashed" else Qt.PenStyle.SolidLine)
        yield _path(x, y, pen)
        if line.style == "marked":
            known = np.isfinite(y)
            yield self._symbols(x[known], y[known], "o", 5.6 * self._style.scale, ink(line.colour))

    def _markers(self, markers: Markers, x: Floats, y: Floats) -> Items:
        (symbol, size), colour = _SYMBOLS[markers.shape], ink(markers.colour)
        scale = min(self._style.scale / 2 + self._width / 600, self._style.scale)  # less if cramped
        # An outline in the background's colour makes a marker stand out from a heatmap.
        halo = ink("plot")
        if markers.shape == "speck":
            size = 2.2 if len(x) > _CLOUD_POINTS else size
            yield self._symbols(x, y, symbol, size * scale, theme.faded(colour, 0.75))
        elif markers.shape.endswith("ring"):
            yield self._symbols(x, y, symbol, size * scale, None, QPen(halo, 3.4 / 15))
            yield self._symbols(x, y, symbol, size * scale, None, QPen(colour, 1.7 / 15))
        else:
            yield self._symbols(x, y, symbol, size * scale, colour, QPen(halo, 1.2 / size))
        for number, (left, top) in enumerate(zip(x, y, strict=True) if markers.numbered else (), 1):
            left += 14 * self._style.scale * (1 if left < self._width / 2 else -1)  # inwards
            for pen in (QPen(halo, 3 * self._style.scale), _NO_PEN):
                item = self._text(str(number), left, top, colour, bold=True)
                item.setPen(pen)
                yield item

    def _symbols(
        self,
        x: Floats,
        y: Floats,
        symbol: str,
        size: float,
        fill: QColor | None,
        pen: QPen = _NO_PEN,
    ) -> QGraphicsItem:
        """The pen's width is a fraction of `size`."""
        cached = self._style.density is not None and len(x) > _CLOUD_POINTS
        item = pyqtgraph.ScatterPlotItem(antialias=True, useCache=cached)
        item.fragmentAtlas.setDevicePixelRatio(self._style.density or 1)
        item.setData(x, y, symbol=symbol, size=size, brush=fill, pen=pen)
        return item

    def _text(
        self, text: str, x: float, y: float, colour: QColor, bold: bool = False
    ) -> QGraphicsSimpleTextItem:
        item, font = QGraphicsSimpleTextItem(text), QFont(self._style.font)
        font.setBold(bold)
        item.setFont(font)
        item.setBrush(colour)
        item.setPos(QPointF(float(x), float(y)) - item.boundingRect().center())
        return item

    def _lanes(self, lanes: LanePlot) -> Items:
        # Keep at most one value for each pixel, the one furthest from zero.
        (count, length), width = lanes.values.shape, self._width
        columns, pitch = max(min(round(width), length), 2), self._height / count
        curves = pool(lanes.values.T, np.linspace(-0.5, length - 0.5, columns + 1)).T
        x = np.r_[0, 0, np.linspace(0, width, 2 * columns + 1)[1::2], width, width]
        for row, curve in enumerate(curves):
            colour, depth = ink(lanes.colours[row]), max(-float(curve.min()), 0)
            height = (pitch - 3) / max(max(float(curve.max()), 0) + depth, 1)
            zero = (row + 1) * pitch - 1 - depth * height
            yield _box(0, zero, width, 1, theme.faded(colour, 0.35))
            below = colour if lanes.waveforms else ink("error")
            for part, fill in ((curve.clip(min=0), colour), (curve.clip(max=0), below)):
                if part.any():
                    outline = np.concatenate([[0, part[0]], part, [part[-1], 0]])
                    yield _path(x, zero - height * outline, _NO_PEN, fill)

    def _bars(self, bars: Bars) -> Items:
        height = min(0.7 * self._height / len(bars.values), 1.5 * self._style.line_height)
        for row in np.flatnonzero(np.isfinite(bars.values)).tolist():
            (left, right), y = self._pixels(sorted([0, bars.values[row]]), -row)
            yield _box(left, y - height / 2, max(right - left, 1), height, ink(bars.colours[row]))
            text = f"{bars.values[row]:.1f}".replace("-", "−")
            width = self._style.metrics.horizontalAdvance(text) + 10
            if right + width < self._width:
                yield self._text(text, right + width / 2, y, ink("text"))
            else:  # on the bar, where dark text can be read in both themes
                yield self._text(text, right - width / 2, y, QColor("#16181d"))

    def _table(self, table: Table) -> Items:
        """The names stand on the left, and the numbers are aligned right."""
        pitch, margin = self._height / (len(table.values) + 1), self._style.line_height
        column = (self._width - margin) / (len(table.columns) + 1.6)
        numbers = [[f"{x:.1f}".replace("inf", "∞") for x in row] for row in table.values.tolist()]
        for row, texts in enumerate([table.columns, *numbers]):
            y = (row + 0.5) * pitch
            if row:
                yield _box(0, row * pitch, self._width, 1, ink("line"))
                name = self._text(table.names[row - 1], 0, y, ink(table.colours[row - 1]), True)
                name.setX(margin)
                yield name
            for index, text in enumerate(texts):
                cell = self._text(text.replace("-", "−"), 0, y, ink("text" if row else "dim"))
                cell.setX((index + 2.6) * column - cell.boundingRect().width())
                yield cell


def _path(x: Floats, y: Floats, pen: QPen, fill: QColor | None = None) -> QGraphicsItem:
    item = QGraphicsPathItem(pyqtgraph.arrayToQPath(x, y, connect="finite"))
    item.setPen(pen)
    item.setBrush(fill or QBrush())
    return item


def _box(
    left: float, top: float, width: float, height: float, fill: QColor, pen: QPen = _NO_PEN
) -> QGraphicsItem:
    item = QGraphicsRectItem(float(left), float(top), float(width), float(height))
    item.setPen(pen)
    item.setBrush(fill)
    return item


def heatmap_pixels(heatmap: Heatmap) -> Bytes:
    """RGBA (rows, columns, 4), shaded like the spectrogram in Separate."""
    (low, high), colours, indices = heatmap.limits, heatmap.colours, heatmap.colour_indices
    if low < 0 < high:
        colours, indices = (_NEGATIVE, _POSITIVE), (heatmap.values > 0).astype(int)
        brightness = 0.85 * np.minimum(abs(heatmap.values) / high, 1) ** 0.7
    else:
        brightness = 0.9 * np.minimum((heatmap.values - low) / (high - low), 1)
    ramp, paper = np.linspace(0, 1, _SHADES, dtype=np.float32)[None], theme.rgb(ink("plot"))
    table = np.concatenate([shade(ramp, None, [theme.rgb(ink(c))], paper)[0] for c in colours])
    codes = (np.nan_to_num(brightness).clip(0, 1) * (_SHADES - 1)).astype(int)
    pixels = table[codes if indices is None else codes + _SHADES * indices]
    if heatmap.walls is not None:
        pixels[heatmap.walls, :3] = theme.rgb(ink("wave"))
    return pixels


class _HeatmapItem(pyqtgraph.ImageItem):
    def __init__(self, heatmap: Heatmap, box: QRectF, style: ChartStyle) -> None:
        pixels = heatmap_pixels(heatmap)[::-1]
        for axis in (0, 1) if style.density is None and not heatmap.smooth else ():
            # Enlarge the cells, or an SVG viewer would blur them.
            pixels = pixels.repeat(max(200 // pixels.shape[axis], 1), axis)
        super().__init__(pixels, axisOrder="row-major", autoLevels=False, rect=box)
        self._smooth = heatmap.smooth

    def paint(self, painter: QPainter, *arguments: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
        super().paint(painter, *arguments)
