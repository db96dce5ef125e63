"""Laying figures out on a page, with their titles, axes and legends."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from workbench.gui.lessons import layers
from workbench.gui.lessons.scales import Frame, number_text, scales_of
from workbench.gui.widgets import theme
from workbench.lessons.figures import Band, Bars, Figure, Image, Lanes, Layout, Line, Points, Stack

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CENTRE = Qt.AlignmentFlag.AlignCenter

Key = Line | Points | Band | Image  # a layer that has an entry in the legend


def paint_layout(painter: QPainter, page: QRectF, layout: Layout) -> list[Frame]:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    frames = _frames(painter.font(), page, layout)
    for frame in frames:
        painter.save()
        _paint_figure(painter, frame)
        painter.restore()
    return frames


def _frames(font: QFont, cell: QRectF, layout: Layout) -> list[Frame]:
    if not isinstance(layout, Stack):
        return [_frame(font, cell, layout)] if layout else []
    gap = QFontMetrics(font).height() * (0.9 if layout.across else 0.4)
    length = (cell.width() if layout.across else cell.height()) + gap
    edges = (np.cumsum([0, *layout.shares]) / (sum(layout.shares) or 1) * length).round().tolist()
    frames = []
    for item, start, stop in zip(layout.items, edges, edges[1:], strict=False):
        box = (
            QRectF(cell.left() + start, cell.top(), stop - start - gap, cell.height())
            if layout.across
            else QRectF(cell.left(), cell.top() + start, cell.width(), stop - start - gap)
        )
        frames += _frames(font, box, item)
    return _aligned(frames, layout, QFontMetrics(font).height())


def _aligned(frames: list[Frame], stack: Stack, line: int) -> list[Frame]:
    """A stack's own figures line up, so that their axes can be read together."""
    own = [frame for frame in frames if any(frame.figure is item for item in stack.items)]
    for frame in own:
        plot = frame.plot
        if stack.across:
            foot = frame.cell.bottom() - (2 * line + 2) * bool(frame.figure.x.label)
            plot.translate(0, max(other.plot.top() for other in own) - plot.top())
            excess = max(plot.bottom() - foot, 0)
            plot.adjust(0, 0, -excess * frame.figure.square, -excess)
        elif not frame.figure.square:
            plot.setLeft(max(other.plot.left() for other in own if not other.figure.square))
    return frames


def _frame(font: QFont, cell: QRectF, figure: Figure) -> Frame:
    metrics, (x, y) = QFontMetrics(font), scales_of(figure)
    line = metrics.height()
    names = _row_names(figure)
    if figure.y.label:
        names = [text for _, text in y.ticks(cell.height() / (2.6 * line))]
    left = max(map(metrics.horizontalAdvance, names), default=-6) + 6
    left += line + 2 if figure.y.label else 0
    bottom = 2 * line + 2 if figure.x.label else 0
    plot = cell.adjusted(left, line + 3, 0, -bottom)
    keys, side = _keys(figure), min(plot.width(), plot.height())
    room = side if figure.square else plot.width()
    if keys and _title_width(font, figure) + sum(_key_width(metrics, k) for k in keys) > room:
        plot.setTop(plot.top() + line * len(_legend_rows(metrics, keys, cell.width())))
    if figure.square:
        side = min(plot.width(), plot.height())
        plot = QRectF(plot.left() + (plot.width() - side) / 2, plot.top(), side, side)
    plot = QRectF(plot.toRect())
    plot.setSize(plot.size().expandedTo(QRectF(0, 0, 4, 4).size()))
    return Frame(figure, cell, plot, x, y)


def _paint_figure(painter: QPainter, frame: Frame) -> None:
    painter.fillRect(frame.plot, theme.colour("plot"))
    _paint_heading(painter, frame)
    _paint_axes(painter, frame)
    painter.setClipRect(frame.plot)
    for layer in frame.figure.layers:
        layers.paint_layer(painter, frame, layer)


def _paint_axes(painter: QPainter, frame: Frame) -> None:
    figure, plot, cell, metrics = frame.figure, frame.plot, frame.cell, painter.fontMetrics()
    line, grid = metrics.height(), theme.faded(theme.colour("line"), 0.55)
    painter.setPen(theme.colour("dim"))
    if figure.x.label:
        for value, text in frame.x.ticks(plot.width() / (2.9 * line)):
            x, width = float(frame.across(value)), metrics.horizontalAdvance(text) + 2
            painter.fillRect(QRectF(round(x), plot.top(), 1, plot.height() + 3), grid)
            left = min(max(x - width / 2, cell.left()), cell.right() - width)
            painter.drawText(QRectF(left, plot.bottom() + 2, width, line), _CENTRE, text)
        _centred(painter, plot.center().x(), plot.bottom() + line + 2, cell, figure.x.label)
    widest = 0
    for value, text in frame.y.ticks(cell.height() / (2.6 * line)) if figure.y.label else ():
        y, widest = float(frame.pixels(1, value)[1]), max(widest, metrics.horizontalAdvance(text))
        painter.fillRect(QRectF(plot.left() - 3, round(y), plot.width() + 3, 1), grid)
        top = min(max(y - line / 2, plot.top() - 3), plot.bottom() - line + 4)
        painter.drawText(
            QRectF(cell.left(), top, plot.left() - 5 - cell.left(), line), _RIGHT, text
        )
    if figure.y.label:
        painter.save()
        painter.translate(plot.left() - widest - line - 8, 0)
        painter.rotate(-90)
        upright = QRectF(-cell.bottom(), 0, cell.height() - line, line)
        _centred(painter, -plot.center().y(), 0, upright, figure.y.label)
        painter.restore()
    names = _row_names(figure)
    painter.setPen(theme.colour("text"))
    for index, name in enumerate(names):
        middle = layers.row_of(plot, index, len(names)).center().y()
        box = QRectF(cell.left(), middle - line / 2, plot.left() - 5 - cell.left(), line)
        painter.drawText(box, _RIGHT, name)


def _centred(painter: QPainter, x: float, top: float, within: QRectF, text: str) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, round(within.width()))
    width = metrics.horizontalAdvance(text)
    left = min(max(x - width / 2, within.left()), within.right() - width)
    painter.drawText(QPointF(left, top + metrics.ascent()), text)


def _paint_heading(painter: QPainter, frame: Frame) -> None:
    figure, plot, cell = frame.figure, frame.plot, frame.cell
    font, metrics = painter.font(), painter.fontMetrics()
    line, width = metrics.height(), _title_width(font, figure)
    left = max(min(plot.left(), cell.right() - width + line), cell.left())
    painter.setFont(_bold(font))
    painter.setPen(theme.colour("text"))
    title = painter.fontMetrics().elidedText(
        figure.title, Qt.TextElideMode.ElideRight, round(cell.width()) + 4
    )
    painter.drawText(QPointF(left, cell.top() + metrics.ascent()), title)
    painter.setFont(font)
    own_rows = plot.top() - cell.top() > 1.8 * line
    for index, keys in enumerate(_legend_rows(metrics, _keys(figure), cell.width())):
        total = sum(_key_width(metrics, key) for key in keys) - 0.6 * line
        x = (
            max(min(plot.left(), cell.right() - total), cell.left())
            if own_rows
            else plot.right() - total
        )
        for key in keys:
            _paint_key(painter, x, cell.top() + line * (index + own_rows), key)
            x += _key_width(metrics, key)


def _paint_key(painter: QPainter, left: float, top: float, key: Key) -> None:
    metrics = painter.fontMetrics()
    line, (before, after) = metrics.height(), _key_texts(key)
    painter.setPen(theme.colour("dim"))
    painter.drawText(QPointF(left, top + metrics.ascent()), before)
    left += metrics.horizontalAdvance(before)
    box = QRectF(left, top + 0.25 * line, _swatch_width(metrics, key), 0.55 * line)
    painter.drawText(QPointF(box.right() + 4, top + metrics.ascent()), after)
    x, y = np.array([box.left(), box.right()]), np.full(2, box.center().y())
    if isinstance(key, Line):
        layers.paint_line(painter, x, y, key if key.style == "dashed" else replace(key, style=""))
    elif isinstance(key, Points):
        layers.paint_points(painter, x.mean(keepdims=True), y[:1], key)
    elif isinstance(key, Band):
        layers.paint_band(painter, box.adjusted(0, -2, 0, 2), key)
    else:
        ramp = np.linspace(*key.limits, 32)[None]
        layers.paint_image(painter, box, Image(ramp, key.limits, colours=key.colours, smooth=True))


def _keys(figure: Figure) -> list[Key]:
    drawn = (layer for layer in figure.layers if not isinstance(layer, Lanes | Bars))
    return [key for key in drawn if (key.unit if isinstance(key, Image) else key.name)]


def _key_texts(key: Key) -> tuple[str, str]:
    if isinstance(key, Image):
        low, high = (number_text(float(f"{x:.2g}")) for x in key.limits)
        return f"{key.unit}  {low} ", high
    return "", key.name


def _swatch_width(metrics: QFontMetrics, key: Key) -> float:
    return metrics.height() * (2.4 if isinstance(key, Image) else 0.9)


def _key_width(metrics: QFontMetrics, key: Key) -> float:
    text = metrics.horizontalAdvance("".join(_key_texts(key)))
    return text + _swatch_width(metrics, key) + 4 + 0.6 * metrics.height()


def _legend_rows(metrics: QFontMetrics, keys: list[Key], width: float) -> list[list[Key]]:
    rows: list[list[Key]] = []
    for key in keys:
        if not rows or sum(_key_width(metrics, k) for k in [*rows[-1], key]) > width + 8:
            rows.append([])
        rows[-1].append(key)
    return rows


def _row_names(figure: Figure) -> list[str]:
    return [n for layer in figure.layers if isinstance(layer, Lanes | Bars) for n in layer.names]


def _bold(font: QFont) -> QFont:
    bold = QFont(font)
    bold.setWeight(QFont.Weight.DemiBold)
    return bold


def _title_width(font: QFont, figure: Figure) -> float:
    metrics = QFontMetrics(_bold(font))
    return metrics.horizontalAdvance(figure.title) + metrics.height()
