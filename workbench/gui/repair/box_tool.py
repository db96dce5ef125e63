"""Drawing a box on the spectrogram to have it repaired, and showing those that have been."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from workbench.gui.repair.review import Review
from workbench.gui.viewers.display_options import DisplayOptions
from workbench.gui.viewers.spectrogram import Spectrogram
from workbench.gui.widgets import theme
from workbench.methods.hints import Box
from workbench.methods.repair.family import REMOVED

TOOL = "Heal"
_SMALLEST = 3  # pixels; anything less is a slip of the hand


class BoxTool:
    def __init__(self, spectrogram: Spectrogram, display: DisplayOptions, review: Review) -> None:
        self._spectrogram, self._display, self._review = spectrogram, display, review
        self._drawn: QRectF | None = None
        review.changed.connect(spectrogram.update)

    def draw(self, painter: QPainter) -> None:
        view, run = self._spectrogram, self._spectrogram.app.run
        painter.setPen(QPen(theme.colour("text"), 1, Qt.PenStyle.DashLine))
        for box in run.hints if run and self._review.repairs is not None else ():
            if isinstance(box, Box):
                corner = QPointF(view.x_of(box.start), view.y_of(box.high))
                painter.drawRect(QRectF(corner, QPointF(view.x_of(box.stop), view.y_of(box.low))))
        if self._drawn is not None:
            painter.setBrush(theme.faded(theme.colour("accent"), 0.2))
            painter.drawRect(self._drawn.normalized())

    def handle(self, event: QMouseEvent) -> bool:
        view, kind = self._spectrogram, event.type()
        if self._display.now.tool != TOOL:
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
