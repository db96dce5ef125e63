"""Writing figures as PNG, SVG or CSV. It needs a QApplication, but no window."""

from pathlib import Path

import shiboken6
from PySide6.QtCore import QBuffer, QMarginsF, QSize
from PySide6.QtGui import QColor, QFont, QImage, QPaintDevice, QPainter

from workbench.core.errors import explained
from workbench.display.figure_csv import as_csv
from workbench.display.figure_layout import Layout
from workbench.document.io.files import replacing
from workbench.gui.charts.page import ChartPage
from workbench.gui.charts.style import ChartStyle
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import svg_device

MARGINS = QMarginsF(10, 10, 10, 10)


def save_figures(
    layout: Layout, path: Path, size: QSize, font: QFont, density: int = 2, paper: str = ""
) -> None:
    """The path's suffix chooses the format. A PNG has `density` times as many pixels as `size`.

    `paper` names the theme's colour for the background, if the usual one is not wanted.
    """
    background = theme.colour(paper or ("canvas" if theme.is_dark() else "window"))
    suffix, buffer = path.suffix.lower(), QBuffer()
    if suffix == ".csv":
        buffer.setData(as_csv(layout))
    elif suffix == ".svg":  # pyqtgraph's SVGExporter fails on the closed paths that Qt now writes
        drawing = svg_device(buffer, size, path.stem)
        _paint(drawing, layout, size, ChartStyle(font, None), background)
    else:
        picture = QImage(size * density, QImage.Format.Format_RGB32)
        picture.setDevicePixelRatio(density)
        _paint(picture, layout, size, ChartStyle(font, density), background)
        picture.save(buffer, "PNG")  # type: ignore[call-overload]
    with explained(f"Cannot save {path}"), replacing(path) as file:
        file.write(buffer.data().data())


def _paint(
    device: QPaintDevice, layout: Layout, size: QSize, style: ChartStyle, paper: QColor
) -> None:
    page = ChartPage()
    page.arrange(layout, size, MARGINS, style)
    with QPainter(device) as painter:
        painter.fillRect(page.rect(), paper)
        page.paint_on(painter)
    shiboken6.delete(page)  # or the garbage collector might do it on a worker's thread
