"""Selecting and dragging components with the mouse, wherever they are shown."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, QObject, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QDrag, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import blank_pixmap, draw_chip

# The MIME type of a drag. It carries no data: what is dragged is always `AppState.chosen`.
COMPONENTS = "application/x-workbench-components"
Group = frozenset[int]  # components that are shown as one item


def components_by_source(app: AppState) -> list[Group]:
    return [frozenset({k}) for source in app.sources for k in members_of(app, source.id)]


def members_of(app: AppState, source_id: int) -> list[int]:
    """The components that the selected step sends to a source, by rising number."""
    step = app.grouped
    components = range(len(step.numbers)) if step else ()
    members = (k for k in components if app.source_of(k).id == source_id)
    return sorted(members, key=step.numbers.__getitem__) if step else []


class ComponentMouse(QObject):
    """A click selects, Ctrl adds, Shift extends, and a drag moves the selection to a source."""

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
        step, chosen = self._app.grouped, self._app.chosen
        if not (self._pressed and step and chosen):
            return
        distance = (event.position() - self._pressed[0]).manhattanLength()
        if distance < QApplication.startDragDistance():
            return
        self._pressed = None
        first = min(chosen, key=step.numbers.__getitem__)
        text = f"{step.numbers[first]}" + (f" +{len(chosen) - 1}" if len(chosen) > 1 else "")
        picture = blank_pixmap(QSize(self._widget.fontMetrics().horizontalAdvance(text) + 22, 22))
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour = theme.ink(self._app.source_of(first).colour)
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
    """Takes the mouse events of a widget that shows only components. A double click auditions."""

    def __init__(
        self,
        widget: QWidget,
        app: AppState,
        playback: MixPlayback,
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
