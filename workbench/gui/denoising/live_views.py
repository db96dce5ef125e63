"""The pictures of live mode that scroll, and the input meter."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from workbench.core.arrays import Bytes, Floats
from workbench.display.glyphs import on_rows
from workbench.gui.denoising import gauge
from workbench.gui.denoising.painting import (
    axis_width,
    draw_frequencies,
    draw_glowing,
    draw_heading,
    frequency_view,
)
from workbench.gui.viewers.canvas import Canvas
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import tip
from workbench.methods.denoising.pictures import FrameTrace

_PANES = {"input": "Original", "target": "Cleaned", "removed": "Removed"}
_GAP = 10
_METER_DB = 60


class Spectrograms(Canvas):
    """The last five seconds three times over, on one scale. A click chooses which is heard."""

    chosen = Signal(str)

    def __init__(self, colours: tuple[str, str]) -> None:
        super().__init__()
        self._colours, self._heard = colours, ""
        self._shown: tuple[Bytes, Floats] | None = None
        self._boxes: dict[str, QRectF] = {}
        self.setMinimumHeight(110)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(tip("The last five seconds, on one scale. Click one to hear it."))

    def show_spectrograms(self, shades: Bytes, frequencies: Floats, heard: str) -> None:
        self._shown, self._heard = (shades, frequencies), heard
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        line = painter.fontMetrics().height() + 6
        plot = QRectF(self.rect()).adjusted(axis_width(painter), line, 0, 0)
        width = (plot.width() - 2 * _GAP) // 3
        colours = theme.colour("dim"), *map(theme.ink, self._colours)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, (key, name) in enumerate(_PANES.items()):
            box = QRectF(plot.left() + index * (width + _GAP), plot.top(), width, plot.height())
            self._boxes[key], heard = box, key == self._heard
            head = QRectF(box.left(), 0, width, line)
            draw_heading(painter, head, name, colours[index], "on the speakers" * heard)
            painter.fillRect(box, theme.colour("plot"))
            if self._shown:
                shades, frequencies = self._shown
                view = frequency_view(min(frequencies[-1], 16000))
                rows = on_rows(shades[index], frequencies, view.bands(self.pixels(box.height())))
                draw_glowing(painter, box, (255 * rows * rows).astype(np.uint8), colours[index])
                if index == 0:
                    draw_frequencies(painter, plot, view)
            if heard:
                painter.setPen(colours[index])
                painter.drawRect(box.adjusted(0, 0, -1, -1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for key, box in self._boxes.items():
            if box.left() <= event.position().x() <= box.right():
                self.chosen.emit(key)


class LiveGauge(Canvas):
    moved = Signal(float)  # the threshold

    def __init__(self, colour: str) -> None:
        super().__init__()
        self._colour, self._box, self._dragging = colour, QRectF(), False
        self._trace: FrameTrace | None = None
        self.restyled()
        self.setMouseTracking(True)
        self.setToolTip(tip(gauge.HELP))

    def restyled(self) -> None:
        self.setFixedHeight(gauge.height(self.fontMetrics()))
        super().restyled()

    def show_trace(self, trace: FrameTrace) -> None:
        self._trace = trace
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        box = self._box = QRectF(self.rect()).adjusted(axis_width(painter), 0, 0, 0)
        painter.fillRect(box, theme.colour("plot"))
        if trace := self._trace:
            times = np.linspace(trace.start, 0, self.pixels(box.width()) + 1)
            gauge.draw_curve(painter, box, trace, times, theme.ink(self._colour))
            if trace.threshold is not None:
                gauge.draw_threshold(painter, box, trace, times, trace.threshold)

    def _is_on_line(self, event: QMouseEvent) -> bool:
        threshold = self._trace.threshold if self._trace else None
        return gauge.is_on_threshold(event.position().y(), self._box, threshold)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging = self._is_on_line(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging and event.buttons():
            self.moved.emit(gauge.threshold_at(event.position().y(), self._box))
        elif self._is_on_line(event):
            self.setCursor(Qt.CursorShape.SizeVerCursor)
        else:
            self.unsetCursor()


class Meter(Canvas):
    background = "window"

    def __init__(self) -> None:
        super().__init__()
        self.decibels = -math.inf
        self.restyled()
        self.setAccessibleName("Input level")
        self.setToolTip(tip("The input's peak level. Red means that it is clipping."))

    def restyled(self) -> None:
        self.setFixedHeight(self.fontMetrics().height())
        super().restyled()

    def show_peak(self, peak: float) -> None:
        self.decibels = 20 * math.log10(peak) if peak > 1e-5 else -math.inf
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        width = self.width() - painter.fontMetrics().horizontalAdvance("−100 dB")
        painter.setPen(theme.colour("dim"))
        words = f"{self.decibels:.0f} dB".replace("-", "−").replace("inf", "∞")
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, words)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        level = min(max(1 + self.decibels / _METER_DB, 0), 1)
        for share, name in ((1, "line"), (level, "error" if self.decibels > -0.5 else "accent")):
            painter.setBrush(theme.colour(name))
            painter.drawRoundedRect(QRectF(0, self.height() / 2 - 3, share * width, 6), 3, 3)
