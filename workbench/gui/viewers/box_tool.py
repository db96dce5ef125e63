"""A tool with which to draw a box on the spectrogram."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from workbench.gui.viewers.display_options import Tool
from workbench.gui.viewers.stage import Stage
from workbench.gui.widgets import theme
from workbench.methods.hints import Box

_SMALLEST = 3  # pixels; a smaller box is taken for an accident


class BoxTool:
    """`drawn` gets each new box, which has no source. `shown` gives the boxes to outline."""

    def __init__(
        self,
        stage: Stage,
        tool: Tool,
        drawn: Callable[[Box], object],
        shown: Callable[[], list[Box]],
    ) -> None:
        self._spectrogram, self._display, self._tool = stage.spectrogram, stage.display, tool
        self._on_drawn, self._shown = drawn, shown
        self._drawn: QRectF | None = None
        stage.spectrogram.overlays.append(self)

    def draw(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.colour("text"), 1, Qt.PenStyle.DashLine))
        for box in self._shown():
            painter.drawRect(self._spectrogram.rect_of(box))
        if self._drawn is not None:
            painter.setBrush(theme.faded(theme.colour("accent"), 0.2))
            painter.drawRect(self._drawn.normalized())

    def handle(self, event: QMouseEvent) -> bool:
        view, kind = self._spectrogram, event.type()
        if self._display.choices.tool != self._tool:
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
                self._on_drawn(Box(None, *times, *band))
        view.update()
        return True
