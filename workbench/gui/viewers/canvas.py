"""Widgets that paint themselves once and keep the picture, so that a moving playhead is cheap."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from workbench.core.arrays import Bytes
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme

_ZOOM_PER_NOTCH = 1.3
_SCROLL_PER_NOTCH = 0.12
_PINCH = Qt.NativeGestureType.ZoomNativeGesture
_RESTYLING = QEvent.Type.StyleChange, QEvent.Type.FontChange, QEvent.Type.DevicePixelRatioChange


def draw_coverage(painter: QPainter, target: QRectF, coverage: Bytes, colour: QColor) -> None:
    """Fill a shape given as one byte of coverage per pixel, top row first."""
    coverage = np.ascontiguousarray(coverage)
    height, width = coverage.shape
    image = QImage(coverage.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(_ramp(colour.rgba()))
    painter.drawImage(target, image)


@lru_cache(64)
def _ramp(rgba: int) -> list[int]:
    return [(level * (rgba >> 24) // 255) << 24 | rgba & 0xFFFFFF for level in range(256)]


def notches(event: QWheelEvent) -> float:
    """How far the wheel turned. Some systems turn it sideways while a modifier is held."""
    return (event.angleDelta().y() or event.angleDelta().x()) / 120


class Canvas(QWidget):
    """`draw` is kept until `invalidate`; `draw_overlay` is painted over it every time."""

    background = "canvas"

    def __init__(self) -> None:
        super().__init__()
        self._picture: QPixmap | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def draw_overlay(self, painter: QPainter) -> None:
        """Nothing, unless a subclass has something that moves."""

    def invalidate(self) -> None:
        self._picture = None
        self.update()

    def pixels(self, length: float) -> int:
        """A length in the screen's own pixels."""
        return max(round(length * self.devicePixelRatioF()), 1)

    def picture(self) -> QPixmap:
        if self._picture is None:
            self._picture = self.painted(self.size(), self.draw)
        return self._picture

    def painted(self, size: QSize, draw: Callable[[QPainter], None]) -> QPixmap:
        picture = QPixmap(size * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(theme.colour(self.background))
        with QPainter(picture) as painter:
            painter.setFont(self.font())
            draw(painter)
        return picture

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = self.picture()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, picture)
            self.draw_overlay(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.invalidate()

    def event(self, event: QEvent) -> bool:
        if event.type() in _RESTYLING:
            self.restyled()
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == _PINCH:
            self.zoom(math.exp(event.value()), event.position())
            return True
        return super().event(event)

    def zoom(self, factor: float, at: QPointF) -> None:
        """What a pinch on a trackpad does: nothing, unless a subclass has an axis to zoom."""

    def restyled(self) -> None:
        """The theme, the type or the screen has changed."""
        self.invalidate()


class TimeCanvas(Canvas):
    """A canvas on the shared time axis, with the playhead, the selection and the mouse habits
    of audio editors: click seeks, drag selects, Ctrl+wheel or a pinch zooms, and Shift+wheel
    scrolls."""

    def __init__(self, app: AppState, playback: PlaybackController) -> None:
        super().__init__()
        self.app, self.playback = app, playback
        self._playhead_x = 0
        self._press: QPointF | None = None
        self._anchor: float | None = None  # the fixed end of the selection being dragged
        self.setMouseTracking(True)
        app.view_changed.connect(self.invalidate)
        app.selection_changed.connect(self.update)
        playback.moved.connect(self._move_playhead)

    def plot(self) -> QRect:
        """The part of the widget that time runs across."""
        return self.rect()

    def x_of(self, seconds: float) -> float:
        across = min(max(self.app.view.across(seconds), -1), 2)
        return self.plot().left() + across * self.plot().width()

    def across(self, x: float) -> float:
        return (x - self.plot().left()) / self.plot().width()

    def time_at(self, x: float) -> float:
        return self.app.view.time_at(self.across(x))

    def clicked(self, event: QMouseEvent) -> None:
        """A click outside the selection drops it."""
        seconds, selection = self.time_at(event.position().x()), self.app.selection
        if selection and not selection[0] <= seconds <= selection[1]:
            self.app.select(None)
        self.playback.seek(seconds)

    def draw_overlay(self, painter: QPainter) -> None:
        plot = self.plot()
        painter.setClipRect(plot)
        if self.app.selection:
            left, right = (round(self.x_of(end)) for end in self.app.selection)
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
        ends = enumerate(self.app.selection or ())
        return next((index for index, end in ends if abs(self.x_of(end) - x) < 5), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            event.ignore()
            return
        self._press, self._anchor = event.position(), None
        edge = self._edge_near(event.position().x())
        if event.button() == Qt.MouseButton.LeftButton and self.app.selection and edge is not None:
            self._anchor = self.app.selection[1 - edge]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._press is None:
            if self._edge_near(x) is None:
                self.unsetCursor()
            else:
                self.setCursor(Qt.CursorShape.SizeHorCursor)
        elif event.buttons() & Qt.MouseButton.MiddleButton:
            self.app.look_at(self.app.view.scrolled((self._press.x() - x) / self.plot().width()))
            self._press = event.position()
        else:
            if (
                self._anchor is None
                and abs(x - self._press.x()) > QApplication.startDragDistance() / 2
            ):
                self._anchor = self.time_at(self._press.x())
            if self._anchor is not None:
                self.app.select((self._anchor, self.time_at(x)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is not None and event.button() == Qt.MouseButton.LeftButton:
            if self._anchor is None:
                self.clicked(event)
            else:
                self.playback.enter_selection()
        self._press = self._anchor = None

    def zoom(self, factor: float, at: QPointF) -> None:
        across = min(max(self.across(at.x()), 0), 1)
        self.app.look_at(self.app.view.zoomed(factor, across))

    def wheelEvent(self, event: QWheelEvent) -> None:
        view, keys = self.app.view, event.modifiers()
        sideways = abs(event.angleDelta().x()) > abs(event.angleDelta().y())
        if keys & Qt.KeyboardModifier.ControlModifier:
            self.zoom(_ZOOM_PER_NOTCH ** notches(event), event.position())
        elif keys & Qt.KeyboardModifier.ShiftModifier or (sideways and not keys):
            turned = event.angleDelta().x() / 120 if sideways else notches(event)
            self.app.look_at(view.scrolled(-_SCROLL_PER_NOTCH * turned))
        else:
            self.wheeled(event)

    def wheeled(self, event: QWheelEvent) -> None:
        """The wheel turned with no modifier."""
        event.ignore()
