"""An experiment's figures on screen, with playheads, draggable markers and lanes that play."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPen

from workbench.display.figures import AudioClip, Figure, Markers
from workbench.gui.charts.plot import Plot
from workbench.gui.charts.style import pixel_font
from workbench.gui.charts.view import ChartView
from workbench.gui.widgets import theme
from workbench.lessons.experiment import Drag, Handle

_GRAB_PIXELS = 11  # how near the pointer must be to pick up a marker


class LessonView(ChartView):
    dragged = Signal(Drag)
    sound_clicked = Signal(AudioClip)
    pointed = Signal(str)  # describes what is under the pointer, for the status bar
    margins = QMarginsF(10, 4, 10, 2)

    def __init__(self) -> None:
        super().__init__()
        self.faded: Collection[Figure] = ()
        self.tool = ""
        self.type_size = 12
        self._playing, self._seconds = "", 0.0
        self._drag: tuple[Plot, Drag] | None = None  # the latest step of the drag in progress
        self.setMouseTracking(True)
        self.setMinimumSize(420, 260)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def chart_font(self) -> QFont:
        return pixel_font(self.type_size)

    def fade(self, figures: Collection[Figure]) -> None:
        """Dim these figures, to show that they are out of date."""
        self.faded = figures
        self.update()

    def show_playhead(self, sound: str, seconds: float) -> None:
        """`sound` is the name of the clip that is playing, or empty if none is."""
        self._playing, self._seconds = sound, seconds
        self.update()

    def draw_overlay(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.colour("accent"), 2))
        for plot in self.page.plots:
            if plot.figure in self.faded:
                veil = theme.faded(theme.colour(self.background), 0.68)
                painter.fillRect(plot.cell.adjusted(-2, -1, 2, 1), veil)
            if self._playing and plot.figure.x.playhead:
                x, area = plot.pixel_of(self._seconds, 1).x(), plot.area
                playhead = QRectF(x, area.top(), 1, area.height()) & area
                painter.fillRect(playhead, theme.colour("text"))
            for box, sound in _lanes_of(plot):
                if sound.name == self._playing:
                    painter.drawRect(box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel, plot = event.position(), self.plot_at(event.position())
        if plot is None or event.button() != Qt.MouseButton.LeftButton:
            return
        handle = _handle_at(plot, pixel)
        if handle or (plot.figure.editable and plot.area.contains(pixel)):
            self._drag = plot, Drag(self.tool, plot.value_at(pixel), plot.value_at(pixel), handle)
            self.dragged.emit(self._drag[1])
        elif sound := _sound_at(plot, pixel):
            self.sound_clicked.emit(sound)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel, plot = event.position(), self.plot_at(event.position())
        if self._drag:
            plot, last = self._drag
            if (end := plot.value_at(pixel)) != last.end:
                self._drag = plot, Drag(self.tool, last.end, end, last.handle)
                self.dragged.emit(self._drag[1])
            return
        shape, readout = Qt.CursorShape.ArrowCursor, ""
        if plot and plot.area.contains(pixel):
            values = zip((plot.figure.x, plot.figure.y), plot.value_at(pixel), strict=True)
            readout = "    ".join(f"{axis.label}: {x:.4g}" for axis, x in values if axis.label)
            if _handle_at(plot, pixel):
                shape = Qt.CursorShape.OpenHandCursor
            elif plot.figure.editable:
                shape = Qt.CursorShape.CrossCursor
            elif sound := _sound_at(plot, pixel):
                shape, readout = Qt.CursorShape.PointingHandCursor, f"Click to hear {sound.name}"
        self.setCursor(shape)
        self.pointed.emit(readout)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")


def _handle_at(plot: Plot, pixel: QPointF) -> Handle | None:
    """The nearest draggable marker, if one is within reach."""
    distances = [
        (QLineF(plot.pixel_of(*point), pixel).length(), (layer.handle, index))
        for layer in plot.figure.layers
        if isinstance(layer, Markers) and layer.handle
        for index, point in enumerate(np.c_[layer.x, layer.y])
    ]
    distance, handle = min(distances, default=(np.inf, None))
    return handle if distance < _GRAB_PIXELS else None


def _lanes_of(plot: Plot) -> list[tuple[QRectF, AudioClip]]:
    """Each lane's box in pixels, with its audio."""
    sounds, area = plot.figure.sounds, plot.area
    lane = QRectF(area.left(), area.top(), area.width(), area.height() / max(len(sounds), 1))
    return [(lane.translated(0, row * lane.height()), sound) for row, sound in enumerate(sounds)]


def _sound_at(plot: Plot, pixel: QPointF) -> AudioClip | None:
    return next((sound for box, sound in _lanes_of(plot) if box.contains(pixel)), None)
