"""The base class of viewers on the time axis."""

from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from workbench.gui.app.playback import PlaybackController
from workbench.gui.viewers.viewer import Viewer, notches
from workbench.gui.widgets import theme

ZOOM_PER_NOTCH = 1.3
SCROLL_PER_NOTCH = 0.12


class TimeViewer(Viewer):
    """Shows the playhead and the selection, and takes the mouse as audio editors do.

    A click seeks, a drag selects, Ctrl+wheel or a pinch zooms, and Shift+wheel scrolls.
    """

    aligned_with: QWidget | None = None  # the viewer whose time axis a wider one lines up with

    def __init__(self, playback: PlaybackController, name: str = "", help: str = "") -> None:
        super().__init__(name, help)
        self.playback, self.timeline = playback, playback.timeline
        self._playhead_x = 0
        self._press: QPointF | None = None
        self._anchor: float | None = None  # the fixed end of the selection being dragged
        self.setMouseTracking(True)
        self.timeline.view_changed.connect(self.invalidate)
        self.timeline.selection_changed.connect(self.update)
        playback.moved.connect(self._move_playhead)

    def plot(self) -> QRect:
        """The part of the widget that time runs across."""
        other = self.aligned_with
        if other is None:
            return self.rect()
        left = self.mapFromGlobal(other.mapToGlobal(QPoint())).x()
        return QRect(left, 0, other.width(), self.height())

    def x_of(self, seconds: float) -> float:
        across = min(max(self.timeline.view.across(seconds), -1), 2)
        return self.plot().left() + across * self.plot().width()

    def across(self, x: float) -> float:
        return (x - self.plot().left()) / self.plot().width()

    def time_at(self, x: float) -> float:
        return self.timeline.view.time_at(self.across(x))

    def clicked(self, event: QMouseEvent) -> None:
        """Seek. A click outside the selection also clears the selection."""
        seconds, selection = self.time_at(event.position().x()), self.timeline.selection
        if selection and not selection[0] <= seconds <= selection[1]:
            self.timeline.select(None)
        self.playback.seek(seconds)

    def draw_overlay(self, painter: QPainter) -> None:
        plot = self.plot()
        painter.setClipRect(plot)
        if self.timeline.selection:
            left, right = (round(self.x_of(end)) for end in self.timeline.selection)
            accent = theme.colour("accent")
            painter.fillRect(left, 0, right - left, self.height(), theme.faded(accent, 0.16))
            for x in (left, right - 1):
                painter.fillRect(x, 0, 1, self.height(), accent)
        self._playhead_x = round(self.x_of(self.playback.seconds))
        painter.fillRect(self._playhead_x, 0, 1, self.height(), theme.colour("text"))

    def _move_playhead(self) -> None:
        x = round(self.x_of(self.playback.seconds))
        if x != self._playhead_x:
            for each in (x, self._playhead_x):
                self.update(each - 1, 0, 3, self.height())

    def _edge_near(self, x: float) -> int | None:
        ends = enumerate(self.timeline.selection or ())
        return next((index for index, end in ends if abs(self.x_of(end) - x) < 5), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            event.ignore()
            return
        self._press, self._anchor = event.position(), None
        edge = self._edge_near(event.position().x())
        if (
            event.button() == Qt.MouseButton.LeftButton
            and self.timeline.selection
            and edge is not None
        ):
            self._anchor = self.timeline.selection[1 - edge]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._press is None:
            self.show_cursor(Qt.CursorShape.SizeHorCursor, when=self._edge_near(x) is not None)
        elif event.buttons() & Qt.MouseButton.MiddleButton:
            self.timeline.look_at(
                self.timeline.view.scrolled((self._press.x() - x) / self.plot().width())
            )
            self._press = event.position()
        else:
            is_drag = abs(x - self._press.x()) > QApplication.startDragDistance() / 2
            if self._anchor is None and is_drag:
                self._anchor = self.time_at(self._press.x())
            if self._anchor is not None:
                self.timeline.select((self._anchor, self.time_at(x)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is not None and event.button() == Qt.MouseButton.LeftButton:
            if self._anchor is None:
                self.clicked(event)
            else:
                self.playback.enter_selection()
        self._press = self._anchor = None

    def zoom(self, factor: float, at: QPointF) -> None:
        across = min(max(self.across(at.x()), 0), 1)
        self.timeline.look_at(self.timeline.view.zoomed(factor, across))

    def wheelEvent(self, event: QWheelEvent) -> None:
        view, keys = self.timeline.view, event.modifiers()
        sideways = abs(event.angleDelta().x()) > abs(event.angleDelta().y())
        if keys & Qt.KeyboardModifier.ControlModifier:
            self.zoom(ZOOM_PER_NOTCH ** notches(event), event.position())
        elif keys & Qt.KeyboardModifier.ShiftModifier or (sideways and not keys):
            turned = event.angleDelta().x() / 120 if sideways else notches(event)
            self.timeline.look_at(view.scrolled(-SCROLL_PER_NOTCH * turned))
        else:
            self.wheeled(event)

    def wheeled(self, event: QWheelEvent) -> None:
        """Override this to use the wheel when neither Ctrl nor Shift is held."""
        event.ignore()
