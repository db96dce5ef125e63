"""The dark and the light theme: colours, fonts and icons."""

import json
from collections import defaultdict
from functools import cache
from importlib.resources import files
from string import Template

import qtawesome
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from workbench.display.pixels import Colour

NAMES = ("dark", "light")
_TINY, SMALL, _LARGE = 0.78, 0.89, 4 / 3  # font sizes, relative to the usual one
_RESOURCES = files("workbench.resources")
_ROLES = {
    "window": ("Window", "AlternateBase"),
    "card": ("Base", "Button", "ToolTipBase"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "dim": ("PlaceholderText",),
    "accent": ("Highlight", "Link", "Accent"),
    "on_accent": ("HighlightedText",),
}

# Changed in place, so that icons and widgets which hold one follow the theme.
_colours: dict[str, QColor] = defaultdict(QColor)


def apply(name: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    values = json.loads((_RESOURCES / "themes" / f"{name}.json").read_text("utf-8"))
    for key, value in values.items():
        colour(key).setRgba(QColor(value).rgba())
    palette = QPalette(colour("card"), colour("window"))
    for key, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colour(key))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("wave"))
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    style = Template((_RESOURCES / "themes" / "style.qss").read_text("utf-8"))
    icons = str(_RESOURCES / "icons").replace("\\", "/")
    small, tiny = (f"{font(share).pointSizeF():.1f}pt" for share in (SMALL, _TINY))
    application.setStyleSheet(style.substitute(values, icons=icons, small=small, tiny=tiny))


def set_large_type(large: bool) -> None:
    """Make the font a third larger than the system's, for a projector."""
    if large != has_large_type():
        usual = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
        usual.setPointSizeF(usual.pointSizeF() * (_LARGE if large else 1))
        QApplication.setFont(usual)
        apply("dark" if is_dark() else "light")


def has_large_type() -> bool:
    usual = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    return font().pointSizeF() > usual.pointSizeF()


def font(share: float = 1) -> QFont:
    """The program's font, at a share of its size."""
    scaled = QApplication.font()
    scaled.setPointSizeF(scaled.pointSizeF() * share)
    return scaled


def colour(name: str) -> QColor:
    """One of the colours in resources/themes. Copy it before changing it."""
    return _colours[name]


def is_dark() -> bool:
    return colour("window").lightness() < 128


def ink(source_colour: str) -> QColor:
    """A source's colour as it is drawn: a little darker in the light theme."""
    return QColor(source_colour) if is_dark() else QColor(source_colour).darker(118)


def faded(base: QColor, opacity: float) -> QColor:
    return QColor(base.red(), base.green(), base.blue(), round(255 * opacity))


def rgb(base: QColor) -> Colour:
    return base.red(), base.green(), base.blue()


def icon(name: str, tint: str = "text") -> QIcon:
    """A Material Design icon, such as "play"."""
    return qtawesome.icon(f"mdi6.{name}", color=colour(tint), color_disabled=colour("wave"))


def application_icon() -> QIcon:
    return QIcon(str(_RESOURCES / "icons" / "workbench.svg"))


def glyph(name: str, size: int, pixel_ratio: float) -> QPixmap:
    """A dim icon as a cached pixmap, for widgets that paint many of them."""
    return _glyph(name, size, pixel_ratio, colour("dim").rgba())


@cache
def _glyph(name: str, size: int, pixel_ratio: float, _rgba: int) -> QPixmap:
    return icon(name, "dim").pixmap(QSize(size, size), pixel_ratio)


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on, and apply the style sheet again."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()
