"""Live mode's scrolling spectrograms and curve, and its input meter."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from workbench.core.arrays import Bytes, Floats
from workbench.display.glyphs import on_rows
from workbench.gui.denoising import frame_curve
from workbench.gui.denoising.controls import LISTEN_LABELS, ListenTo
from workbench.gui.denoising.painting import draw_glowing, draw_heading, frequency_view
from workbench.gui.viewers.axes import draw_frequency_labels, frequency_axis_width
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import RIGHT, draw_text
from workbench.methods.denoising.pictures import FrameTrace

_PANES = ListenTo.INPUT, ListenTo.TARGET, ListenTo.REMOVED
_GAP = 10
_METER_DB = 60


class LiveSpectrograms(Viewer):
    """The last five seconds of the input, the target and the noise. A click plays that one."""

    chosen = Signal(object)  # a ListenTo

    def __init__(self, colours: tuple[str, str]) -> None:
        super().__init__(
            "Live spectrograms", "The last five seconds, on one scale. Click one to hear it."
        )
        self._colours = colours
        self._playing: ListenTo | None = None
        self._shown: tuple[Bytes, Floats] | None = None
        self._boxes: dict[ListenTo, QRectF] = {}
        self.setMinimumHeight(110)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_spectrograms(
        self, shades: Bytes, frequencies: Floats, playing: ListenTo | None
    ) -> None:
        self._shown, self._playing = (shades, frequencies), playing
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        line = painter.fontMetrics().height() + 6
        plot = QRectF(self.rect()).adjusted(frequency_axis_width(self.fontMetrics()), line, 0, 0)
        width = (plot.width() - 2 * _GAP) // 3
        colours = theme.colour("dim"), *map(theme.ink, self._colours)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, key in enumerate(_PANES):
            box = QRectF(plot.left() + index * (width + _GAP), plot.top(), width, plot.height())
            self._boxes[key], playing = box, key == self._playing
            head = QRectF(box.left(), 0, width, line)
            draw_heading(
                painter, head, LISTEN_LABELS[key], colours[index], "on the speakers" * playing
            )
            painter.fillRect(box, theme.colour("plot"))
            if self._shown:
                shades, frequencies = self._shown
                view = frequency_view(frequencies)
                rows = on_rows(shades[index], frequencies, view.bands(self.pixels(box.height())))
                draw_glowing(painter, box, (255 * rows * rows).astype(np.uint8), colours[index])
                if index == 0:
                    draw_frequency_labels(painter, plot, view, spacing=1.25, top=plot.top())
            if playing:
                painter.setPen(colours[index])
                painter.drawRect(box.adjusted(0, 0, -1, -1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for key, box in self._boxes.items():
            if box.left() <= event.position().x() <= box.right():
                self.chosen.emit(key)


class LiveFrameCurve(Viewer):
    moved = Signal(float)  # the threshold

    def __init__(self, colour: str) -> None:
        super().__init__("Live threshold curve", frame_curve.HELP)
        self._colour, self._box, self._dragging = colour, QRectF(), False
        self._trace: FrameTrace | None = None
        self.restyled()
        self.setMouseTracking(True)

    def restyled(self) -> None:
        self.setFixedHeight(frame_curve.height(self.fontMetrics()))
        super().restyled()

    def show_trace(self, trace: FrameTrace) -> None:
        self._trace = trace
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        box = self._box = QRectF(self.rect()).adjusted(
            frequency_axis_width(self.fontMetrics()), 0, 0, 0
        )
        painter.fillRect(box, theme.colour("plot"))
        if trace := self._trace:
            times = np.linspace(trace.start, 0, self.pixels(box.width()) + 1)
            frame_curve.draw_curve(painter, box, trace, times, theme.ink(self._colour))
            if trace.threshold is not None:
                frame_curve.draw_threshold(painter, box, trace, times, trace.threshold)

    def _is_on_line(self, event: QMouseEvent) -> bool:
        threshold = self._trace.threshold if self._trace else None
        return frame_curve.is_on_threshold(event.position().y(), self._box, threshold)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging = self._is_on_line(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging and event.buttons():
            self.moved.emit(frame_curve.threshold_at(event.position().y(), self._box))
        else:
            self.show_cursor(Qt.CursorShape.SizeVerCursor, when=self._is_on_line(event))


class Meter(Viewer):
    background = "window"

    def __init__(self) -> None:
        super().__init__("Input level", "The input's peak level. Red means that it is clipping.")
        self.decibels = -math.inf
        self.restyled()

    def restyled(self) -> None:
        self.setFixedHeight(self.fontMetrics().height())
        super().restyled()

    def show_peak(self, peak: float) -> None:
        self.decibels = 20 * math.log10(peak) if peak > 1e-5 else -math.inf
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        width = self.width() - painter.fontMetrics().horizontalAdvance("−100 dB")
        words = f"{self.decibels:.0f} dB".replace("-", "−").replace("inf", "∞")
        draw_text(painter, self.rect(), words, "dim", RIGHT)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        level = min(max(1 + self.decibels / _METER_DB, 0), 1)
        for share, name in ((1, "line"), (level, "error" if self.decibels > -0.5 else "accent")):
            painter.setBrush(theme.colour(name))
            painter.drawRoundedRect(QRectF(0, self.height() / 2 - 3, share * width, 6), 3, 3)
