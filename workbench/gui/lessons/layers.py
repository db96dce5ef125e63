"""Painting each kind of layer into its frame."""

from typing import Any

import numpy as np
from pyqtgraph.functions import arrayToQPolygonF
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from workbench.core.display.pooling import pool
from workbench.display.pixels import shade
from workbench.document.source import PALETTE
from workbench.gui.lessons.scales import Frame
from workbench.gui.widgets import theme
from workbench.lessons.figures import Band, Bars, Colour, Image, Lanes, Layer, Line, Points

_LEVELS = 64
_NEGATIVE, _POSITIVE = 0, 1  # blue and orange


def ink(colour: Colour) -> QColor:
    if isinstance(colour, str):
        return theme.colour(colour)
    return theme.ink(PALETTE[colour % len(PALETTE)])


def unit_of(painter: QPainter) -> float:
    """Strokes and markers grow with the type."""
    return painter.fontMetrics().height() / 15


def row_of(plot: QRectF, index: int, count: int) -> QRectF:
    height = plot.height() / count
    return QRectF(plot.left(), plot.top() + index * height, plot.width(), height)


def paint_layer(painter: QPainter, frame: Frame, layer: Layer) -> None:
    match layer:
        case Line():
            paint_line(painter, *frame.pixels(layer.x, layer.y), layer)
        case Points():
            size = min(0.5 + frame.plot.width() / (600 * unit_of(painter)), 1)
            paint_points(painter, *frame.pixels(layer.x, layer.y), layer, size)
            if layer.numbered:
                _paint_numbers(painter, frame, layer)
        case Band():
            left, right = frame.across([layer.start, layer.stop])
            paint_band(
                painter, QRectF(left, frame.plot.top(), right - left, frame.plot.height()), layer
            )
        case Image():
            paint_image(painter, frame.plot, layer)
        case Lanes():
            _paint_lanes(painter, frame.plot, layer)
        case Bars():
            _paint_bars(painter, frame, layer)


def paint_line(painter: QPainter, x: Any, y: Any, line: Line) -> None:
    unit, finite = unit_of(painter), np.isfinite(y)
    # Qt strokes a wide line through many points a hundred times slower than a hairline.
    dense = line.style == "thin" or len(x) > 400
    pen = QPen(ink(line.colour), 1 if dense else (1.2 if line.style == "dashed" else 1.8) * unit)
    if line.style == "dashed":
        pen.setStyle(Qt.PenStyle.DashLine)
    painter.setPen(pen)
    for piece in np.split(np.arange(len(x)), np.flatnonzero(np.diff(finite)) + 1):
        if len(piece) and finite[piece[0]]:
            painter.drawPolyline(arrayToQPolygonF(x[piece], y[piece]))
    if line.style == "dotted":
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink(line.colour))
        for place in zip(x[finite].tolist(), y[finite].tolist(), strict=True):
            painter.drawEllipse(QPointF(*place), 2.8 * unit, 2.8 * unit)


def paint_points(painter: QPainter, x: Any, y: Any, points: Points, size: float = 1) -> None:
    unit, colour = size * unit_of(painter), ink(points.colour)
    if points.shape == "speck" and len(x):
        painter.setPen(QPen(theme.faded(colour, 0.75), (2.2 if len(x) > 100 else 4.5) * unit))
        painter.drawPoints(arrayToQPolygonF(x, y))
        return
    ring = points.shape == "ring"
    radius = unit * {"ring": 7.5, "square": 4.2}.get(points.shape, 5)
    painter.setBrush(Qt.BrushStyle.NoBrush if ring else colour)
    draw = painter.drawRect if points.shape == "square" else painter.drawEllipse
    halo = QPen(theme.colour("plot"), (3.4 if ring else 1.2) * unit)  # it shows on any map
    for pen in (halo, QPen(colour, 1.7 * unit)) if ring else (halo,):
        painter.setPen(pen)
        for left, top in zip((x - radius).tolist(), (y - radius).tolist(), strict=True):
            draw(QRectF(left, top, 2 * radius, 2 * radius))


def _paint_numbers(painter: QPainter, frame: Frame, points: Points) -> None:
    """Beside each point, towards the middle of the plot, with a halo that shows on any map."""
    unit, middle, font = unit_of(painter), frame.plot.center(), painter.font()
    font.setBold(True)
    for number, (x, y) in enumerate(zip(*frame.pixels(points.x, points.y), strict=True), 1):
        path = QPainterPath()
        path.addText(0, 0, font, str(number))
        place = QPointF(x + 14 * unit * (1 if x < middle.x() else -1), y)
        path.translate(place - path.boundingRect().center())
        painter.strokePath(path, QPen(theme.colour("plot"), 3 * unit))
        painter.fillPath(path, ink(points.colour))


def paint_band(painter: QPainter, box: QRectF, band: Band) -> None:
    if band.stop > band.start:
        painter.fillRect(box, theme.faded(ink(band.colour), 0.2))
    else:
        painter.setPen(QPen(ink(band.colour), unit_of(painter), Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(box.center().x(), box.top(), box.center().x(), box.bottom()))


def paint_image(painter: QPainter, box: QRectF, image: Image) -> None:
    (low, high), colours, owners = image.limits, image.colours, image.owners
    if low < 0 < high:
        colours, owners = (_NEGATIVE, _POSITIVE), (image.values > 0).astype(int)
        shares = 0.85 * np.minimum(abs(image.values) / high, 1) ** 0.7
    else:
        shares = 0.9 * np.minimum((image.values - low) / (high - low), 1)
    ramp, paper = np.linspace(0, 1, _LEVELS, dtype=np.float32), theme.rgb(theme.colour("plot"))
    table = np.concatenate(
        [shade(ramp[None], None, [theme.rgb(ink(c))], paper)[0] for c in colours]
    )
    codes = (np.nan_to_num(shares).clip(0, 1) * (_LEVELS - 1)).astype(int)
    pixels = table[codes if owners is None else codes + _LEVELS * owners]
    if image.walls is not None:
        pixels[image.walls, :3] = theme.rgb(theme.colour("wave"))
    if not image.smooth:  # or an SVG viewer would blur the cells
        pixels = pixels.repeat(max(200 // len(pixels), 1), 0).repeat(
            max(200 // pixels.shape[1], 1), 1
        )
    pixels = np.ascontiguousarray(pixels[::-1])
    height, width, _ = pixels.shape
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.smooth)
    picture = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBX8888)
    painter.drawImage(box, picture)


def _paint_lanes(painter: QPainter, plot: QRectF, lanes: Lanes) -> None:
    count, length = lanes.values.shape
    columns = max(min(round(plot.width()), length), 2)
    curves = pool(lanes.values.T, np.linspace(-0.5, length - 0.5, columns + 1)).T
    inner = np.linspace(plot.left(), plot.right(), 2 * columns + 1)[1::2]
    x = np.r_[plot.left(), plot.left(), inner, plot.right(), plot.right()]
    painter.setPen(Qt.PenStyle.NoPen)
    for index, curve in enumerate(curves):
        row, colour = row_of(plot, index, count).adjusted(0, 2, 0, -1), ink(lanes.colours[index])
        depth = max(-float(curve.min()), 0)
        height = row.height() / max(max(float(curve.max()), 0) + depth, 1)
        floor = row.bottom() - depth * height
        painter.fillRect(QRectF(row.left(), floor, row.width(), 1), theme.faded(colour, 0.35))
        below = colour if lanes.waves else theme.colour("error")
        for part, fill in ((curve.clip(min=0), colour), (curve.clip(max=0), below)):
            if part.any():
                painter.setBrush(fill)
                heights = np.r_[0, part[0], part, part[-1], 0]
                painter.drawPolygon(arrayToQPolygonF(x, floor - height * heights))


def _paint_bars(painter: QPainter, frame: Frame, bars: Bars) -> None:
    metrics = painter.fontMetrics()
    for index, value in enumerate(bars.values):
        if not np.isfinite(value):
            continue
        row, text = row_of(frame.plot, index, len(bars.values)), bars.form.format(value)
        left, right = np.sort(frame.across([0, value])).tolist()
        height = min(0.7 * row.height(), 1.5 * metrics.height())
        bar = QRectF(left, row.center().y() - height / 2, max(right - left, 1), height)
        painter.fillRect(bar, ink(bars.colours[index]))
        width = metrics.horizontalAdvance(text) + 10
        outside = right + width < row.right()
        painter.setPen(theme.colour("text") if outside else QColor("#16181d"))
        box = QRectF(right if outside else right - width, row.top(), width, row.height())
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text.replace("-", "−"))
