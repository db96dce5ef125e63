"""Choosing and dragging components, which works alike wherever they are shown."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QDrag, QMouseEvent, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme

# What is dragged is always the studio's choice, so the drag itself carries nothing.
COMPONENTS = "application/x-workbench-components"
Group = frozenset[int]


def draw_chip(painter: QPainter, box: QRectF, text: str, colour: QColor, radius: float = 0) -> None:
    """Round, unless it is given a radius."""
    radius = radius or box.height() / 2
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)
    painter.setPen(QColor("#101216" if colour.lightness() > 80 else "#ffffff"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


class ComponentMouse(QObject):
    """Click chooses, Ctrl adds, Shift extends, and dragging carries the choice to a source."""

    def __init__(self, widget: QWidget, app: AppState, order: Callable[[], list[Group]]) -> None:
        super().__init__(widget)
        self._widget, self._app, self._order = widget, app, order
        self._pressed: tuple[QPointF, Group] | None = None

    def press(self, event: QMouseEvent, group: Group) -> None:
        chosen, keys = self._app.chosen, event.modifiers()
        if keys & Qt.KeyboardModifier.ControlModifier:
            self._app.choose(chosen ^ group)
        elif keys & Qt.KeyboardModifier.ShiftModifier and group:
            order = self._order()
            ends = [index for index, each in enumerate(order) if each & (chosen | group)]
            self._app.choose(chosen.union(*order[min(ends) : max(ends) + 1]))
        else:
            if not (group and group <= chosen):
                self._app.choose(group)
            if group and event.button() == Qt.MouseButton.LeftButton:
                self._pressed = event.position(), group

    def move(self, event: QMouseEvent) -> None:
        run, chosen = self._app.run, self._app.chosen
        if not (self._pressed and run and chosen):
            return
        if (
            event.position() - self._pressed[0]
        ).manhattanLength() < QApplication.startDragDistance():
            return
        self._pressed = None
        first = min(chosen, key=run.numbers.__getitem__)
        text = f"{run.numbers[first]}" + (f" +{len(chosen) - 1}" if len(chosen) > 1 else "")
        picture = QPixmap(self._widget.fontMetrics().horizontalAdvance(text) + 22, 22)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour = theme.ink(run.source(run.owners[first]).colour)
            draw_chip(painter, QRectF(picture.rect()), text, colour)
        data = QMimeData()
        data.setData(COMPONENTS, b"")
        drag = QDrag(self._widget.window())  # the widget itself may be gone before the drag ends
        drag.setMimeData(data)
        drag.setPixmap(picture)
        drag.exec(Qt.DropAction.MoveAction)

    def release(self) -> None:
        if self._pressed:
            self._app.choose(self._pressed[1])
        self._pressed = None


class PlainComponentMouse(ComponentMouse):
    """Follows the mouse by itself, on a widget that shows only components. Double-click hears."""

    def __init__(
        self,
        widget: QWidget,
        app: AppState,
        playback: PlaybackController,
        order: Callable[[], list[Group]],
        group_at: Callable[[QPointF], Group],
    ) -> None:
        super().__init__(widget, app, order)
        self._playback, self._group_at = playback, group_at
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        match event.type():
            case QEvent.Type.MouseButtonPress:
                self.press(event, self._group_at(event.position()))
            case QEvent.Type.MouseMove:
                self.move(event)
            case QEvent.Type.MouseButtonRelease:
                self.release()
            case QEvent.Type.MouseButtonDblClick:
                self._playback.audition(True)
        return False
