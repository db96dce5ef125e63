"""Figures as files. It needs no window."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QRectF, QSize
from PySide6.QtGui import QFont, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from workbench.core.errors import explained
from workbench.document.io.files import replacing
from workbench.gui.lessons.charts import paint_layout
from workbench.gui.widgets import theme
from workbench.lessons.figures import Layout
from workbench.lessons.tables import as_csv

MARGIN = 10
_PIXEL_RATIO = 2


def figure_font(pixels: int) -> QFont:
    font = QFont()
    font.setPixelSize(pixels)
    return font


def save_figures(layout: Layout, path: Path, size: QSize, font: QFont) -> None:
    """As PNG, SVG or CSV, by the path's extension."""
    buffer = QBuffer()

    def paint(device: QPaintDevice) -> None:
        page = QRectF(0, 0, size.width(), size.height())
        with QPainter(device) as painter:
            painter.fillRect(page, theme.colour("canvas" if theme.is_dark() else "window"))
            painter.setFont(font)
            paint_layout(painter, page.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN), layout)

    if path.suffix.lower() == ".csv":
        buffer.setData(as_csv(layout))
    elif path.suffix.lower() == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # which can clip
        drawing.setOutputDevice(buffer)
        drawing.setResolution(96)
        drawing.setSize(size)
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        drawing.setTitle(path.stem)
        paint(drawing)
    else:
        picture = QImage(size * _PIXEL_RATIO, QImage.Format.Format_RGB32)
        picture.setDevicePixelRatio(_PIXEL_RATIO)
        paint(picture)
        picture.save(buffer, "PNG")  # type: ignore[call-overload]
    with explained(f"Cannot save {path}"), replacing(path) as file:
        file.write(buffer.data().data())
