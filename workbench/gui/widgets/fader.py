"""A gain fader with a level meter in its track."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from workbench.document.source import LOUDEST_DB, QUIETEST_DB
from workbench.gui.widgets import theme
from workbench.gui.widgets.inputs import Slider

STEPS_PER_DB = 2
_HANDLE = 10
_FALL_DB_PER_FRAME = 1.5


class Fader(Slider):
    def __init__(self) -> None:
        low, high = (round(STEPS_PER_DB * end) for end in (QUIETEST_DB, LOUDEST_DB))
        super().__init__(low, high, 0, "Gain, over the source's meter. Double-click for 0 dB.")
        self.setFixedHeight(18)
        self.colour = QColor()
        self.level_db = QUIETEST_DB
        self._grip = 0.0  # from the handle's centre to the pointer, while it is dragged

    def show_peak(self, peak: float | None) -> None:
        """The meter rises at once and falls slowly. None clears it."""
        level = QUIETEST_DB
        if peak is not None:
            level = max(20 * math.log10(peak + 1e-9), self.level_db - _FALL_DB_PER_FRAME, level)
        if level != self.level_db:
            self.level_db = level
            self.update()

    def _x_of(self, db: float) -> float:
        along = (min(db, LOUDEST_DB) - QUIETEST_DB) / (LOUDEST_DB - QUIETEST_DB)
        return _HANDLE / 2 + along * (self.width() - _HANDLE)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            left = self._x_of(QUIETEST_DB)
            meter = theme.colour("error") if self.level_db > 0 else self.colour
            for db, colour in ((LOUDEST_DB, theme.colour("canvas")), (self.level_db, meter)):
                painter.setBrush(colour)
                painter.drawRoundedRect(QRectF(left, 6.5, self._x_of(db) - left, 5), 2.5, 2.5)
            painter.fillRect(QRectF(self._x_of(0) - 0.5, 3, 1, 12), theme.colour("wave"))
            painter.setBrush(theme.colour("accent" if self.hasFocus() else "text"))
            x = self._x_of(self.value() / STEPS_PER_DB)
            painter.drawRoundedRect(QRectF(x - 4, 1, 8, 16), 2.5, 2.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # The handle follows the pointer's movement, so a stray click never makes the gain jump.
        self.gesture = object()
        self._grip = event.position().x() - self._x_of(self.value() / STEPS_PER_DB)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        along = (event.position().x() - self._grip - _HANDLE / 2) / (self.width() - _HANDLE)
        self.setValue(round(self.minimum() + along * (self.maximum() - self.minimum())))
