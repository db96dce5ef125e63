"""The waveform of the whole recording, with a frame around the visible part."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from workbench.core.display.pooling import pool
from workbench.gui.app.playback import PlaybackController
from workbench.gui.viewers.render_thread import RenderThread
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_area


class Overview(TimeViewer):
    """While zoomed in, dragging here moves the frame."""

    def __init__(self, playback: PlaybackController, render_thread: RenderThread) -> None:
        super().__init__(playback, "Waveform overview")
        self._render_thread = render_thread
        self.setFixedHeight(44)
        render_thread.rendered.connect(self.invalidate)

    def x_of(self, seconds: float) -> float:
        return seconds / self.timeline.view.seconds * self.width()

    def time_at(self, x: float) -> float:
        return x / self.width() * self.timeline.view.seconds

    def _is_zoomed(self) -> bool:
        view = self.timeline.view
        return view.stop - view.start < view.seconds

    def draw(self, painter: QPainter) -> None:
        peaks, view = self._render_thread.peaks, self.timeline.view
        left = min(self.x_of(view.start), self.width() - 4)
        frame = QRectF(left, 0, max(self.x_of(view.stop) - left, 4), self.height())
        if self._is_zoomed():
            painter.fillRect(frame, theme.colour("chosen"))
        if peaks is not None:
            edges = np.linspace(0, len(peaks), self.pixels(self.width()) + 1) - 0.5
            half = np.maximum(0.47 * pool(peaks, edges) / (peaks.max() + 1e-30), 0.01)
            draw_area(painter, QRectF(self.rect()), 0.5 - half, 0.5 + half, theme.colour("wave"))
        if self._is_zoomed():
            painter.setPen(QPen(theme.colour("accent"), 2))
            painter.drawRect(frame.adjusted(1, 1, -1, -1))

    def _pans(self, event: QMouseEvent) -> bool:
        if not (self._is_zoomed() and event.buttons() & Qt.MouseButton.LeftButton):
            return False
        view, centre = self.timeline.view, self.time_at(event.position().x())
        half = (view.stop - view.start) / 2
        self.timeline.look_at(view.showing(centre - half, centre + half))
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._pans(event):
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._pans(event):
            super().mouseMoveEvent(event)
