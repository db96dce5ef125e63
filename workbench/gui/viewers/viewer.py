"""The base class of widgets that draw themselves."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import (
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from workbench.gui.widgets.painting import blank_pixmap
from workbench.gui.widgets.text import tooltip

_PINCH = Qt.NativeGestureType.ZoomNativeGesture
_RESTYLING = QEvent.Type.StyleChange, QEvent.Type.FontChange, QEvent.Type.DevicePixelRatioChange


def notches(event: QWheelEvent) -> float:
    """How far the wheel turned. Some systems turn it sideways while a modifier is held."""
    return (event.angleDelta().y() or event.angleDelta().x()) / 120


class Viewer(QWidget):
    """Caches what `draw` paints until `invalidate`, so that a moving playhead is cheap.

    `draw_overlay` is painted over the cached picture every time.
    """

    background = "canvas"
    saves_overlay = False  # whether that is part of the chart, unlike a playhead

    def __init__(self, name: str = "", help: str = "") -> None:
        """A viewer on the stage can be saved as a picture under its `name`."""
        super().__init__(accessibleName=name, toolTip=tooltip(help))
        self._picture: QPixmap | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def draw_overlay(self, painter: QPainter) -> None:
        """Override this to draw things that move."""

    def draw_whole(self, painter: QPainter) -> None:
        """Draw it on any device, for a file. The background is the caller's to fill."""
        painter.setClipRect(self.rect())
        painter.setFont(self.font())
        painter.save()
        self.draw(painter)
        painter.restore()
        if self.saves_overlay:
            self.draw_overlay(painter)

    def show_cursor(self, shape: Qt.CursorShape, when: object) -> None:
        self.setCursor(shape if when else Qt.CursorShape.ArrowCursor)

    def invalidate(self) -> None:
        self._picture = None
        self.update()

    def pixels(self, length: float) -> int:
        """Convert a length to device pixels."""
        return max(round(length * self.devicePixelRatioF()), 1)

    def picture(self) -> QPixmap:
        if self._picture is None:
            self._picture = self.painted(self.size(), self.draw)
        return self._picture

    def painted(self, size: QSize, draw: Callable[[QPainter], None]) -> QPixmap:
        picture = blank_pixmap(size, self.devicePixelRatioF(), self.background)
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
        """Override this to zoom an axis. A pinch on a trackpad calls it."""

    def restyled(self) -> None:
        """Called when the theme, the font or the screen has changed."""
        self.invalidate()
