"""Small helpers for drawing with QPainter."""

import numpy as np
from PySide6.QtCore import QBuffer, QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QIcon,
    QImage,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPicture,
    QPixmap,
)
from PySide6.QtSvg import QSvgGenerator

from workbench.core.arrays import Bytes, Floats
from workbench.display.pixels import filled
from workbench.gui.widgets import theme

CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def draw_text(
    painter: QPainter,
    box: QRect | QRectF,
    text: str,
    colour: str | QColor = "dim",
    alignment: Qt.AlignmentFlag = LEFT,
    elide: bool = False,
) -> None:
    """`colour` may be the name of a theme colour. With `elide`, the text is cut to fit the box."""
    if elide:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.setPen(theme.colour(colour) if isinstance(colour, str) else colour)
    painter.drawText(box, alignment, text)


def draw_chip(painter: QPainter, box: QRectF, text: str, colour: QColor, radius: float = 0) -> None:
    """Draw text on a coloured badge. Its ends are semicircles, unless `radius` is given."""
    radius = radius or box.height() / 2
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)
    text_colour = QColor("#101216" if colour.lightness() > 80 else "#ffffff")
    draw_text(painter, box, text, text_colour, CENTRED)


def swatch(colour: QColor, digit: str) -> QIcon:
    """A square icon in this colour, with a digit on it."""
    picture = blank_pixmap(QSize(48, 48))
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(34)
        font.setBold(True)
        painter.setFont(font)
        draw_chip(painter, picture.rect().toRectF(), digit, colour, radius=10)
    return QIcon(picture)


def blank_pixmap(size: QSize, pixel_ratio: float = 1, background: str = "") -> QPixmap:
    """A pixmap in the theme colour `background`, or else transparent."""
    picture = QPixmap(size * pixel_ratio)
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(theme.colour(background) if background else Qt.GlobalColor.transparent)
    return picture


def draw_indexed(painter: QPainter, target: QRectF, pixels: Bytes, palette: list[int]) -> None:
    """Draw an image that is given as one index into `palette` per pixel, top row first."""
    pixels = np.ascontiguousarray(pixels)
    height, width = pixels.shape
    image = QImage(pixels.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(palette)
    painter.drawImage(target, image)


def draw_coverage(painter: QPainter, target: QRectF, coverage: Bytes, colour: QColor) -> None:
    """Fill a shape that is given as one byte of opacity per pixel, top row first."""
    draw_indexed(painter, target, coverage, _ramp(colour.rgba()))


def draw_area(
    painter: QPainter,
    target: QRectF,
    lows: Floats | float,
    highs: Floats,
    colour: QColor,
    upright: bool = False,
) -> None:
    """Fill between two curves, which run from 0 at the target's bottom to 1 at its top.

    If `upright`, they run from its left to its right, and their first point is at the top. On
    screen this is an image, which Qt draws many times faster than the path that an SVG gets.
    """
    if not is_vector(painter):
        across = target.width() if upright else target.height()
        coverage = filled(lows, highs, max(round(across * painter.device().devicePixelRatioF()), 1))
        draw_coverage(painter, target, coverage.T if upright else coverage[::-1], colour)
        return
    along = np.linspace(0, 1, len(highs) + 1).repeat(2)[1:-1]  # each value is one step wide
    low, high = (np.broadcast_to(x, highs.shape).clip(0, 1).repeat(2) for x in (lows, highs))
    along, out = np.r_[along, along[::-1]], np.r_[high, low[::-1]]
    turns = (out != np.roll(out, 1)) | (out != np.roll(out, -1)) | (along % 1 == 0)
    x, y = (out[turns], along[turns]) if upright else (along[turns], 1 - out[turns])
    x, y = target.left() + x * target.width(), target.top() + y * target.height()
    path = QPainterPath()
    path.addPolygon(list(map(QPointF, x.round(2).tolist(), y.round(2).tolist())))
    painter.fillPath(path, colour)


def is_vector(painter: QPainter) -> bool:
    return painter.paintEngine().type() == QPaintEngine.Type.SVG


def svg_device(buffer: QBuffer, size: QSize, title: str) -> QSvgGenerator:
    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the version that can clip
    drawing.setOutputDevice(buffer)
    drawing.setResolution(QPicture().logicalDpiY())  # the screen's, at which text is measured
    drawing.setSize(size)
    drawing.setViewBox(QRect(QPoint(), size))
    drawing.setTitle(title)
    drawing.setDescription("")
    return drawing


def _ramp(rgba: int) -> list[int]:
    return [(level * (rgba >> 24) // 255) << 24 | rgba & 0xFFFFFF for level in range(256)]
