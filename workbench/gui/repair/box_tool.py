"""The Heal tool: draw a box on the spectrogram to have it repaired."""

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from workbench.gui.app.context import WindowContext
from workbench.gui.repair.review import RepairReview
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets import theme
from workbench.methods.hints import Box, hints_of
from workbench.methods.repair.family import REMOVED

_SMALLEST = 3  # pixels; a smaller box is taken for an accident


class BoxTool:
    def __init__(self, context: WindowContext, review: RepairReview) -> None:
        self._app, self._review = context.app, review
        self._spectrogram, self._display = context.stage.spectrogram, context.stage.display
        self._drawn: QRectF | None = None
        review.changed.connect(self._spectrogram.update)

    def draw(self, painter: QPainter) -> None:
        run = self._app.run
        painter.setPen(QPen(theme.colour("text"), 1, Qt.PenStyle.DashLine))
        if run and self._review.repairs is not None:
            for box in hints_of(run.hints, Box):
                painter.drawRect(self._spectrogram.rect_of(box))
        if self._drawn is not None:
            painter.setBrush(theme.faded(theme.colour("accent"), 0.2))
            painter.drawRect(self._drawn.normalized())

    def handle(self, event: QMouseEvent) -> bool:
        view, kind = self._spectrogram, event.type()
        if self._display.choices.tool != Tool.HEAL:
            self._drawn = None
            return False
        view.setCursor(Qt.CursorShape.CrossCursor)
        if kind == QEvent.Type.MouseButtonPress and event.button() == Qt.MouseButton.LeftButton:
            self._drawn = QRectF(event.position(), event.position())
        if self._drawn is None:
            return event.buttons() == event.button() == Qt.MouseButton.NoButton
        self._drawn.setBottomRight(event.position())
        if kind == QEvent.Type.MouseButtonRelease:
            box, self._drawn = self._drawn.normalized() & QRectF(view.rect()), None
            if min(box.width(), box.height()) >= _SMALLEST:
                times = (float(view.time_at(x)) for x in (box.left(), box.right()))
                band = (float(view.frequency_at(y)) for y in (box.bottom(), box.top()))
                self._review.add(Box(REMOVED, *times, *band))
        view.update()
        return True
