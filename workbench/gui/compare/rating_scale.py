"""The scale from 0 to 100 in five bands, on which one sound is rated."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import CENTRED, RIGHT, draw_text
from workbench.gui.widgets.text import tooltip
from workbench.listening.briefing import BANDS

_END = 22  # room for the handle past either end


class _Graduated(QWidget):
    def y_of(self, score: float) -> float:
        return _END + (1 - score / 100) * (self.height() - 2 * _END)


class ScaleLabels(_Graduated):
    bands: Sequence[str] = BANDS

    def set_bands(self, bands: Sequence[str]) -> None:
        self.bands = bands
        self.setMinimumWidth(max(map(self.fontMetrics().horizontalAdvance, bands)) + 12)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for score in range(0, 101, 10):
                is_band = score % 20
                box = QRectF(0, self.y_of(score) - 12, self.width() - 8, 24)
                text = self.bands[score // 20] if is_band else str(score)
                draw_text(painter, box, text, "text" if is_band else "dim", RIGHT)


class RatingScale(_Graduated):
    """It has no handle until it is rated, so that no starting point suggests a score."""

    touched = Signal()
    rated = Signal(int)
    released = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.score: int | None = None
        self.is_playing = False
        self.setAccessibleName(f"Rating of {name}")
        self.setToolTip(tooltip(f"Click or drag to rate {name}, or press ↑ ↓ while you hear it."))
        self.setMinimumSize(44, 180)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        middle, ink = self.width() / 2, theme.colour("accent" if self.is_playing else "wave")
        rule = theme.faded(ink, 0.35) if self.is_playing else theme.colour("line")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("chosen" if self.is_playing else "window"))
            painter.drawRoundedRect(self.rect(), 7, 7)
            for score in range(0, 101, 20):
                painter.fillRect(6, round(self.y_of(score)), self.width() - 12, 1, rule)
            painter.setBrush(rule)
            painter.drawRoundedRect(QRectF(middle - 3, _END, 6, self.height() - 2 * _END), 3, 3)
            if self.score is not None:
                y = self.y_of(self.score)
                painter.setBrush(ink)
                painter.drawRoundedRect(QRectF(middle - 3, y, 6, self.y_of(0) - y), 3, 3)
                handle = QRectF(middle - 20, y - 12, 40, 24)
                painter.drawRoundedRect(handle, 6, 6)
                draw_text(painter, handle, str(self.score), "on_accent", CENTRED)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.touched.emit()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.is_playing and event.buttons() & Qt.MouseButton.LeftButton:
            share = (self.y_of(0) - event.position().y()) / (self.height() - 2 * _END)
            self.rated.emit(round(100 * min(max(share, 0), 1)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.released.emit()
