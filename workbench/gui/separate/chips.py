"""A source's components, as numbered chips."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from workbench.gui.app.state import AppState, required
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.viewers.component_mouse import (
    Group,
    PlainComponentMouse,
    components_by_source,
    members_of,
)
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_chip, draw_text
from workbench.gui.widgets.text import tooltip

_GAP = 4


class Chips(QWidget):
    def __init__(self, app: AppState, playback: MixPlayback, source_id: int) -> None:
        super().__init__()
        self._app, self._source_id = app, source_id
        PlainComponentMouse(self, app, playback, lambda: components_by_source(app), self._group_at)

    def boxes(self) -> dict[int, QRectF]:
        step, metrics = self._app.grouped, self.fontMetrics()
        if step is None:
            return {}
        width = metrics.horizontalAdvance("0" * max(len(str(max(step.numbers))), 2)) + 10
        height, across = metrics.height() + 4, max((self.width() - 2 + _GAP) // (width + _GAP), 1)
        first = QRectF(2, 2, width, height)
        return {
            component: first.translated(n % across * (width + _GAP), n // across * (height + _GAP))
            for n, component in enumerate(members_of(self._app, self._source_id))
        }

    def refresh(self) -> None:
        bottom = max((box.bottom() for box in self.boxes().values()), default=21)
        self.setFixedHeight(round(bottom) + 2)
        self.setVisible(self._app.grouped is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        step, boxes = self._app.grouped, self.boxes()
        if step is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not boxes:
                draw_text(painter, self.rect(), "Drop components here")
            colour = theme.ink(required(self._app.version).source(self._source_id).colour)
            for component, box in boxes.items():
                dimmed = self._app.chosen and component not in self._app.chosen
                painter.setOpacity(0.78 if dimmed else 1)
                draw_chip(painter, box, str(step.numbers[component]), colour)
                if component in step.placed | step.locked:
                    painter.setBrush(theme.colour("text"))
                    painter.setPen(theme.colour("card"))
                    painter.drawEllipse(box.topRight() + QPointF(-3, 2.5), 3.5, 3.5)
                if component in self._app.chosen:
                    painter.setPen(QPen(theme.colour("text"), 2))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)

    def _group_at(self, point: QPointF) -> Group:
        return frozenset(k for k, box in self.boxes().items() if box.contains(point))

    def event(self, event: QEvent) -> bool:
        step = self._app.grouped
        if step and isinstance(event, QHelpEvent):
            for component in self._group_at(QPointF(event.pos())):
                about = required(step.result).descriptions[component]
                text = f"{about.label or 'Component'}, {about.share:.1%} of the energy."
                if component < len(step.method.sources):
                    text = f"{step.method.sources[component]}."
                text += " Placed by hand." * (component in step.placed)
                text += " Locked." * (component in step.locked)
                text += "\nDouble-click to hear it. Drag it, or press a digit, to move it."
                QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._app.choose_source(self._source_id)
