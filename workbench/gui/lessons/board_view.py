"""A board's figures on screen, and the pointer's work on them."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from workbench.gui.lessons.charts import paint_layout
from workbench.gui.lessons.layers import row_of
from workbench.gui.lessons.saving import MARGIN, figure_font
from workbench.gui.lessons.scales import Frame
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.lessons.experiment import Touch
from workbench.lessons.figures import Figure, Lanes, Layout, Points, Sound

_REACH = 11  # pixels within which a handle is caught


class BoardView(Viewer):
    touched = Signal(Touch)
    sound_clicked = Signal(Sound)
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.figures: Layout = None
        self.frames: list[Frame] = []
        self.faded: Collection[Figure] = ()
        self.tool = ""
        self.type_size = 12
        self._heard, self._seconds = "", 0.0
        self._stroke: tuple[Frame, tuple[float, float], tuple[str, int] | None] | None = None
        self.setMouseTracking(True)
        self.setMinimumSize(420, 260)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def show_figures(self, layout: Layout) -> None:
        self.figures = layout
        self.invalidate()

    def fade(self, figures: Collection[Figure]) -> None:
        self.faded = figures
        self.update()

    def show_playhead(self, sound: str, seconds: float) -> None:
        self._heard, self._seconds = sound, seconds
        self.update()

    def frame_at(self, point: QPointF) -> Frame | None:
        return next((frame for frame in self.frames if frame.cell.contains(point)), None)

    def draw(self, painter: QPainter) -> None:
        painter.setFont(figure_font(self.type_size))
        page = QRectF(self.rect()).adjusted(MARGIN, 4, -MARGIN, -2)
        self.frames = paint_layout(painter, page, self.figures)

    def draw_overlay(self, painter: QPainter) -> None:
        for frame in self.frames:
            if frame.figure in self.faded:
                veil = theme.faded(theme.colour(self.background), 0.68)
                painter.fillRect(frame.cell.adjusted(-2, -1, 2, 1), veil)
        if not self._heard:
            return
        painter.setPen(QPen(theme.colour("accent"), 2))
        for frame in self.frames:
            plot = frame.plot
            if frame.figure.x.heard and frame.x.low <= self._seconds <= frame.x.high:
                playhead = QRectF(float(frame.across(self._seconds)), plot.top(), 1, plot.height())
                painter.fillRect(playhead, theme.colour("text"))
            for box, sound in _lanes_of(frame):
                if sound.name == self._heard:
                    painter.drawRect(box)

    def _handle_at(self, frame: Frame, point: QPointF) -> tuple[str, int] | None:
        near = []
        for layer in frame.figure.layers:
            if isinstance(layer, Points) and layer.handle:
                x, y = frame.pixels(layer.x, layer.y)
                distances = np.hypot(x - point.x(), y - point.y()).tolist()
                near += [(d, (layer.handle, i)) for i, d in enumerate(distances) if d < _REACH]
        return min(near)[1] if near else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, frame = event.position(), self.frame_at(event.position())
        if frame is None or event.button() != Qt.MouseButton.LeftButton:
            return
        held = self._handle_at(frame, point)
        if held or (frame.figure.drawable and frame.plot.contains(point)):
            place = frame.units(point)
            self._stroke = frame, place, held
            self.touched.emit(Touch(self.tool, place, place, held))
        elif sound := _sound_at(frame, point):
            self.sound_clicked.emit(sound)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, frame = event.position(), self.frame_at(event.position())
        if self._stroke:
            frame, start, held = self._stroke
            if (end := frame.units(point)) != start:
                self._stroke = frame, end, held
                self.touched.emit(Touch(self.tool, start, end, held))
            return
        shape, readout = Qt.CursorShape.ArrowCursor, ""
        if frame and frame.plot.contains(point):
            axes = zip((frame.figure.x, frame.figure.y), frame.units(point), strict=True)
            readout = "    ".join(
                f"{axis.label}: {value:.4g}" for axis, value in axes if axis.label
            )
            if self._handle_at(frame, point):
                shape = Qt.CursorShape.OpenHandCursor
            elif frame.figure.drawable:
                shape = Qt.CursorShape.CrossCursor
            elif sound := _sound_at(frame, point):
                shape, readout = Qt.CursorShape.PointingHandCursor, f"Click to hear {sound.name}"
        self.setCursor(shape)
        self.pointed.emit(readout)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._stroke = None

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")


def _lanes_of(frame: Frame) -> list[tuple[QRectF, Sound]]:
    sounds = [s for layer in frame.figure.layers if isinstance(layer, Lanes) for s in layer.sounds]
    return [(row_of(frame.plot, index, len(sounds)), sound) for index, sound in enumerate(sounds)]


def _sound_at(frame: Frame, point: QPointF) -> Sound | None:
    return next((sound for box, sound in _lanes_of(frame) if box.contains(point)), None)
