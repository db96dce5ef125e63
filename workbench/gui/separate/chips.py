"""A source's components, as numbered chips."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.viewers.component_mouse import Group, PlainComponentMouse, components_by_source
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_chip, draw_text
from workbench.gui.widgets.text import tooltip

_GAP = 4


class Chips(QWidget):
    def __init__(self, app: AppState, playback: MixPlayback, source_id: int) -> None:
        super().__init__()
        self._app, self._source_id = app, source_id
        PlainComponentMouse(
            self, app, playback, lambda: components_by_source(app.run), self._group_at
        )

    def boxes(self) -> dict[int, QRectF]:
        run, metrics = self._app.run, self.fontMetrics()
        if run is None:
            return {}
        width = metrics.horizontalAdvance("0" * max(len(str(max(run.numbers))), 2)) + 10
        height, across = metrics.height() + 4, max((self.width() - 2 + _GAP) // (width + _GAP), 1)
        first = QRectF(2, 2, width, height)
        return {
            component: first.translated(n % across * (width + _GAP), n // across * (height + _GAP))
            for n, component in enumerate(run.members(self._source_id))
        }

    def refresh(self) -> None:
        bottom = max((box.bottom() for box in self.boxes().values()), default=21)
        self.setFixedHeight(round(bottom) + 2)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        run, boxes = self._app.run, self.boxes()
        if run is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not boxes:
                empty = "Drop components here"
                if run.outside_owner == self._source_id and not run.is_whole:
                    empty = "All outside the selection"
                draw_text(painter, self.rect(), empty)
            colour = theme.ink(run.source(self._source_id).colour)
            for component, box in boxes.items():
                dimmed = self._app.chosen and component not in self._app.chosen
                painter.setOpacity(0.78 if dimmed else 1)
                draw_chip(painter, box, str(run.numbers[component]), colour)
                if component in run.placed | run.locked:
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
        run = self._app.run
        if run and isinstance(event, QHelpEvent):
            for component in self._group_at(QPointF(event.pos())):
                about = run.result.descriptions[component]
                text = f"{about.label or 'Component'}, {about.share:.1%} of the energy."
                text += " Placed by hand." * (component in run.placed)
                text += " Locked." * (component in run.locked)
                text += "\nDouble-click to hear it. Drag it, or press a digit, to move it."
                QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._app.choose_source(self._source_id)
