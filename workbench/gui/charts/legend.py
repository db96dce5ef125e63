"""A figure's title and legend, as one paragraph of rich text.

Text wraps to the figure's width and grows with the type, which pyqtgraph's LegendItem does not.
"""

import html

import numpy as np
from PySide6.QtGui import QColor

from workbench.display.figures import Figure, FigureLayer, Heatmap, Line, Markers, XSpan
from workbench.gui.charts.layers import heatmap_pixels
from workbench.gui.charts.style import ink, number_text
from workbench.gui.widgets import theme

_MARKER_KEYS = {"speck": "▪", "square": "■", "ring": "<b>O</b>"}


def heading_html(figure: Figure, two_lines: bool = False) -> str:
    entries = [f"<nobr>{entry}</nobr>" for entry in map(_entry, figure.layers) if entry]
    title = _coloured(f"<b>{html.escape(figure.title)}</b>", ink("text")) if figure.title else ""
    parts = filter(None, [title, "&nbsp;&nbsp; ".join(entries)])
    return ("<br>" if two_lines else "&nbsp;&nbsp;&nbsp; ").join(parts)


def _entry(layer: FigureLayer) -> str:
    if isinstance(layer, Heatmap) and layer.unit:
        ramp = Heatmap(np.linspace(*layer.limits, 8)[None], layer.limits, colours=layer.colours)
        scale = "".join(_coloured("█", QColor(*rgb)) for rgb in heatmap_pixels(ramp)[0].tolist())
        low, high = (number_text(float(f"{x:.2g}")) for x in layer.limits)
        small = '<span style="font-size: small; letter-spacing: -2px">'
        return f"{html.escape(layer.unit)}&nbsp; {low} {small}{scale}</span>&nbsp; {high}"
    if not (isinstance(layer, Line | Markers | XSpan) and layer.name):
        return ""
    colour = ink(layer.colour)
    if isinstance(layer, Line):
        key = "╍╍" if layer.style == "dashed" else "━━"
    elif isinstance(layer, Markers):
        key = _MARKER_KEYS.get(layer.shape, "●")
    else:
        key, colour = ("■", theme.faded(colour, 0.3)) if layer.stop > layer.start else ("┆", colour)
    return f"{_coloured(key, colour)} {html.escape(layer.name)}"


def _coloured(text: str, colour: QColor) -> str:
    return f'<span style="color: {colour.name(QColor.NameFormat.HexArgb)}">{text}</span>'
