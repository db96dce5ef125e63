"""The time ruler and the frequency ruler."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent

from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.viewers.canvas import Canvas, TimeCanvas, notches
from workbench.gui.viewers.spectrogram import Spectrogram
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import tip


class TimeAxis(TimeCanvas):
    def __init__(self, app: AppState, playback: PlaybackController) -> None:
        super().__init__(app, playback)
        self.restyled()

    def restyled(self) -> None:
        self.setFixedHeight(self.fontMetrics().height() + 6)
        super().restyled()

    def draw(self, painter: QPainter) -> None:
        metrics = painter.fontMetrics()
        painter.setPen(theme.colour("dim"))
        for seconds, text in self.app.view.time_ticks(self.width() / 80):
            x = round(self.x_of(seconds))
            painter.fillRect(x, 5, 1, self.height(), theme.colour("line"))
            if x + 4 + metrics.horizontalAdvance(text) < self.width():
                painter.drawText(x + 4, metrics.ascent() + 3, text)


class FrequencyAxis(Canvas):
    """Stands level with the spectrogram's foot, and is taller than it."""

    def __init__(self, app: AppState, spectrogram: Spectrogram) -> None:
        super().__init__()
        self._app, self._spectrogram = app, spectrogram
        self.setToolTip(tip("Turn the wheel here to zoom frequency; double-click to see it all."))
        app.frequencies_changed.connect(self.invalidate)
        spectrogram.reshaped.connect(self.invalidate)
        self.restyled()

    def restyled(self) -> None:
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("2.25 kHz") + 2)
        super().restyled()

    def _top(self) -> int:
        return self.height() - self._spectrogram.height()

    def draw(self, painter: QPainter) -> None:
        line = painter.fontMetrics().height()
        painter.setPen(theme.colour("dim"))
        for hz, text in self._app.view.frequency_ticks(self._spectrogram.height() / (1.7 * line)):
            y = min(self._top() + self._spectrogram.y_of(hz) - line / 2, self.height() - line)
            painter.drawText(
                QRectF(0, y, self.width() - 5, line), Qt.AlignmentFlag.AlignRight, text
            )

    def zoom(self, factor: float, at: QPointF) -> None:
        up = min((self.height() - at.y()) / self._spectrogram.height(), 1)
        self._app.look_at(self._app.view.zoomed_in_frequency(factor, up))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.3 ** notches(event), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._app.look_at(self._app.view.zoomed_in_frequency(1e-3, 0))
