"""Drawing helpers for the atoms and the live spectrograms."""

from functools import lru_cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from workbench.core.arrays import Bytes, Floats
from workbench.display.glyphs import glow_table
from workbench.display.view import View
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_indexed, draw_text

_table = lru_cache(16)(glow_table)


def draw_glowing(painter: QPainter, target: QRectF, shades: Bytes, colour: QColor) -> None:
    palette = _table(theme.rgb(colour), theme.rgb(theme.colour("plot")))
    draw_indexed(painter, target, shades, palette)


def draw_heading(painter: QPainter, box: QRectF, name: str, colour: QColor, detail: str) -> None:
    """A coloured name, and after it as much of the detail as fits."""
    font, bold = painter.font(), painter.font()
    bold.setBold(True)
    painter.setFont(bold)
    draw_text(painter, box, name, colour)
    box = box.adjusted(painter.fontMetrics().horizontalAdvance(name) + 8, 0, 0, 0)
    painter.setFont(font)
    draw_text(painter, box, detail, elide=True)


def frequency_view(frequencies: Floats) -> View:
    """A logarithmic axis from 70 Hz, below the lowest voice, up to 16 kHz at most."""
    whole = View(1, round(2 * min(frequencies[-1], 16000)), True, 0, 1)
    return View(1, whole.rate, True, 0, 1, float(whole.up(70)))
