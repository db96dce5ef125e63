"""The time axis and the frequency axis."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QWheelEvent

from workbench.display.view import View
from workbench.gui.app.playback import PlaybackController
from workbench.gui.viewers.spectrogram import SpectrogramViewer
from workbench.gui.viewers.time_viewer import ZOOM_PER_NOTCH, TimeViewer
from workbench.gui.viewers.viewer import Viewer, notches
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import RIGHT, draw_text


def frequency_axis_width(metrics: QFontMetrics) -> int:
    return metrics.horizontalAdvance("2.25 kHz") + 2


def draw_frequency_labels(
    painter: QPainter, plot: QRectF, view: View, spacing: float = 1.7, top: float = 0
) -> None:
    """Label the frequencies left of `plot`, at least `spacing` lines apart and below `top`."""
    line = painter.fontMetrics().height()
    for hz, text in view.frequency_ticks(plot.height() / (spacing * line)):
        y = max(plot.bottom() - view.up(hz) * plot.height() - line / 2, top)
        box = QRectF(0, min(y, plot.bottom() - line), plot.left() - 5, line)
        draw_text(painter, box, text, "dim", RIGHT)


class TimeAxis(TimeViewer):
    def __init__(self, playback: PlaybackController, name: str = "") -> None:
        super().__init__(playback, name)
        self.restyled()

    def restyled(self) -> None:
        self.setFixedHeight(self.fontMetrics().height() + 6)
        super().restyled()

    def draw(self, painter: QPainter) -> None:
        metrics = painter.fontMetrics()
        painter.setPen(theme.colour("dim"))
        for seconds, text in self.timeline.view.time_ticks(self.width() / 80):
            x = round(self.x_of(seconds))
            painter.fillRect(x, 5, 1, self.height(), theme.colour("line"))
            if x + 4 + metrics.horizontalAdvance(text) < self.width():
                painter.drawText(x + 4, metrics.ascent() + 3, text)


class FrequencyAxis(Viewer):
    """Its bottom lines up with the spectrogram's, and it reaches above the spectrogram's top."""

    def __init__(self, spectrogram: SpectrogramViewer) -> None:
        super().__init__(help="Turn the wheel here to zoom frequency; double-click to see it all.")
        self._timeline, self._spectrogram = spectrogram.timeline, spectrogram
        self._timeline.frequencies_changed.connect(self.invalidate)
        spectrogram.reshaped.connect(self.invalidate)
        self.restyled()

    def restyled(self) -> None:
        self.setFixedWidth(frequency_axis_width(self.fontMetrics()))
        super().restyled()

    def draw(self, painter: QPainter) -> None:
        height = self._spectrogram.height()
        plot = QRectF(self.width(), self.height() - height, 0, height)
        draw_frequency_labels(painter, plot, self._timeline.view)

    def zoom(self, factor: float, at: QPointF) -> None:
        up = min((self.height() - at.y()) / self._spectrogram.height(), 1)
        self._timeline.look_at(self._timeline.view.zoomed_in_frequency(factor, up))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(ZOOM_PER_NOTCH ** notches(event), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._timeline.look_at(self._timeline.view.zoomed_in_frequency(1e-3, 0))
