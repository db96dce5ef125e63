"""The colours, sizes and number format that all charts share."""

from PySide6.QtGui import QColor, QFont, QFontMetrics

from workbench.display.figures import ColourKey
from workbench.document.source import PALETTE
from workbench.gui.widgets import theme


class ChartStyle:
    """Sizes for one font. `density` is the device's pixel ratio, or None for a vector file."""

    def __init__(self, font: QFont, density: float | None) -> None:
        self.font, self.density, self.metrics = font, density, QFontMetrics(font)
        self.line_height = self.metrics.height()
        self.scale = self.line_height / 15  # strokes and markers grow with the type


def ink(colour: ColourKey) -> QColor:
    """The colour in the current theme."""
    if isinstance(colour, str):
        return theme.ink(colour) if colour.startswith("#") else theme.colour(colour)
    return theme.ink(PALETTE[colour % len(PALETTE)])


def pixel_font(pixels: int) -> QFont:
    font = QFont()
    font.setPixelSize(pixels)
    return font


def number_text(x: float) -> str:
    """Short enough for a tick: 2k for 2000, and 1e−5 for 0.00001."""
    text = f"{x / 1000:.4g}k" if 1000 <= abs(x) < 1e6 else f"{x:.4g}".replace("e-0", "e-")
    return text.replace("-", "−")
