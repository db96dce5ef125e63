"""What the views of a learning dictionary share."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from workbench.core.arrays import Bytes
from workbench.display.glyphs import glow_table
from workbench.display.view import View
from workbench.gui.widgets import theme

_table = lru_cache(16)(glow_table)


def draw_glowing(painter: QPainter, target: QRectF, shades: Bytes, colour: QColor) -> None:
    shades = np.ascontiguousarray(shades)
    height, width = shades.shape
    image = QImage(shades.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(_table(theme.rgb(colour), theme.rgb(theme.colour("plot"))))
    painter.drawImage(target, image)


def draw_heading(painter: QPainter, box: QRectF, name: str, colour: QColor, detail: str) -> None:
    """A coloured name, and after it as much of the detail as fits."""
    font, middle = painter.font(), Qt.AlignmentFlag.AlignVCenter
    bold = painter.font()
    bold.setBold(True)
    painter.setFont(bold)
    painter.setPen(colour)
    painter.drawText(box, middle, name)
    box = box.adjusted(painter.fontMetrics().horizontalAdvance(name) + 8, 0, 0, 0)
    painter.setFont(font)
    painter.setPen(theme.colour("dim"))
    fitting = painter.fontMetrics().elidedText(
        detail, Qt.TextElideMode.ElideRight, int(box.width())
    )
    painter.drawText(box, middle, fitting)


def frequency_view(highest: float) -> View:
    """A logarithmic axis from below the lowest voice."""
    whole = View(1, round(2 * highest), True, 0, 1)
    return View(1, whole.rate, True, 0, 1, float(whole.up(70)))


def axis_width(painter: QPainter) -> int:
    return painter.fontMetrics().horizontalAdvance("2.25 kHz") + 2


def draw_frequencies(painter: QPainter, plot: QRectF, view: View) -> None:
    """Labels to the left of the plot."""
    line = painter.fontMetrics().height()
    painter.setPen(theme.colour("dim"))
    for hz, text in view.frequency_ticks(plot.height() / (1.25 * line)):
        y = max(plot.bottom() - view.up(hz) * plot.height() - line / 2, plot.top())
        box = QRectF(0, min(y, plot.bottom() - line), plot.left() - 5, line)
        painter.drawText(box, Qt.AlignmentFlag.AlignRight, text)
