"""Labels and tooltips. Text is never read as markup, because it may come from users."""

import html

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLabel, QSizePolicy, QWidget


def label(text: str = "", role: str = "", wrap: bool = False, clip: bool = False) -> QLabel:
    """The style sheet gives each `role` its look: heading, dim, clock, title and so on.

    With `clip`, long text is cut short rather than widening the window.
    """
    kind = _ElidedLabel if clip and not wrap else QLabel
    widget = kind(text.upper() if role == "heading" else text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if clip:
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


class _ElidedLabel(QLabel):
    def paintEvent(self, event: QPaintEvent) -> None:
        if not paint_if_too_long(self, self.text(), self.contentsRect()):
            super().paintEvent(event)


def paint_if_too_long(widget: QWidget, text: str, room: QRect) -> bool:
    """Paint a line that does not fit with an ellipsis at its end. Returns whether it did."""
    shown = widget.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
    if shown != text:
        with QPainter(widget) as painter:
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, shown)
    return shown != text


def show_text(widget: QLabel | QAbstractButton, text: str) -> None:
    """Set a widget's text, and hide the widget if there is none."""
    widget.setText(text)
    widget.setVisible(bool(text))


def elided(widget: QWidget, text: str, width: int) -> str:
    """The text with its middle left out, if that is needed to fit `width` pixels."""
    return widget.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)


def counted(count: int, noun: str) -> str:
    """For example "1 file" or "2 files"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Readout(QLabel):
    """A changing number. It is as wide as its `widest` text, so that nothing moves beside it."""

    def __init__(self, widest: str) -> None:
        super().__init__()
        self._widest = widest
        self.setProperty("role", "dim")
        self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self._widest) + QSize(2, 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


def tooltip(text: str) -> str:
    """Escape text for a tooltip, and let it wrap."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def menu_text(text: str) -> str:
    """Escape text for a menu or a button, where & would mark a shortcut key."""
    return text.replace("&", "&&")
