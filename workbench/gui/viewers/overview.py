"""The waveform of the whole recording, with a frame around the part that is on show."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from workbench.core.arrays import Floats
from workbench.core.display.pooling import pool
from workbench.display.pixels import filled
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.viewers.canvas import TimeCanvas, draw_coverage
from workbench.gui.viewers.render_thread import RenderThread
from workbench.gui.widgets import theme


class Overview(TimeCanvas):
    """While zoomed in, dragging here moves the frame."""

    def __init__(
        self, app: AppState, playback: PlaybackController, render_thread: RenderThread
    ) -> None:
        super().__init__(app, playback)
        self._render_thread = render_thread
        self._drawn: Floats = np.zeros(0)
        self._shape = np.zeros((0, 0), np.uint8)
        self.setFixedHeight(44)
        self.setAccessibleName("Waveform overview")
        render_thread.developed.connect(self.invalidate)

    def x_of(self, seconds: float) -> float:
        return seconds / self.app.view.seconds * self.width()

    def time_at(self, x: float) -> float:
        return x / self.width() * self.app.view.seconds

    def _is_zoomed(self) -> bool:
        view = self.app.view
        return view.stop - view.start < view.seconds

    def draw(self, painter: QPainter) -> None:
        peaks, view = self._render_thread.peaks, self.app.view
        size = self.pixels(self.height()), self.pixels(self.width())
        left = min(self.x_of(view.start), self.width() - 4)
        frame = QRectF(left, 0, max(self.x_of(view.stop) - left, 4), self.height())
        if self._is_zoomed():
            painter.fillRect(frame, theme.colour("chosen"))
        if peaks is not None:
            if self._shape.shape != size or not np.array_equal(peaks, self._drawn):
                edges = np.linspace(0, len(peaks), size[1] + 1) - 0.5
                half = np.maximum(0.47 * pool(peaks, edges) / (peaks.max() + 1e-30), 0.01)
                self._drawn, self._shape = peaks, filled(0.5 - half, 0.5 + half, size[0])
            draw_coverage(painter, QRectF(self.rect()), self._shape, theme.colour("wave"))
        if self._is_zoomed():
            painter.setPen(QPen(theme.colour("accent"), 2))
            painter.drawRect(frame.adjusted(1, 1, -1, -1))

    def _pans(self, event: QMouseEvent) -> bool:
        if not (self._is_zoomed() and event.buttons() & Qt.MouseButton.LeftButton):
            return False
        view, centre = self.app.view, self.time_at(event.position().x())
        half = (view.stop - view.start) / 2
        self.app.look_at(view.showing(centre - half, centre + half))
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._pans(event):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._pans(event):
            super().mouseMoveEvent(event)
