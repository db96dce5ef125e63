"""The stage as it is now, with the playhead running across it, and atoms that follow it."""

from collections.abc import Generator
from functools import partial

import shiboken6
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from workbench.audio.video.writer import FRAME_RATE
from workbench.gui.app.context import WindowContext
from workbench.gui.app.snapshots import whole_figure
from workbench.gui.app.state import required
from workbench.gui.denoising.step_views import LearningView
from workbench.gui.videos.fit_movies import hear_remix
from workbench.gui.videos.movie import Movie, PaintStill, Still
from workbench.gui.viewers.overview import Overview
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme


def played_span(context: WindowContext) -> tuple[float, float]:
    """The seconds in view or, if some of those are selected, only those."""
    view, selection = context.app.timeline.view, context.app.timeline.selection
    start, stop = selection or (view.start, view.stop)
    start, stop = max(start, view.start), min(stop, view.stop)
    return (start, stop) if start < stop else (view.start, view.stop)


class PlayheadMovie(Movie):
    def __init__(self, context: WindowContext) -> None:
        view, figure = context.app.timeline.view, whole_figure(context)
        self._start, stop = played_span(context)
        first = round(self._start * view.rate)
        frames = first, max(round(stop * view.rate), first + 1)
        hear_remix(self, required(context.app.version), frames)
        self.seconds, self._picture = stop - self._start, figure.pixmap().toImage()
        self._ratio, pixels = self._picture.devicePixelRatio(), self._picture.size()
        self.size = QSize(pixels.width() // 2 * 2, pixels.height() // 2 * 2)
        self._playheads, self._boxes = [], figure.boxes
        self._copies: dict[QWidget, Viewer] = {}
        for widget, box in figure.boxes.items():
            if isinstance(widget, LearningView):
                self._copies, self._show_at = widget.copies()
                for original, copy in self._copies.items():
                    copy.setFont(original.font())
                    copy.resize(original.size())
            elif isinstance(widget, TimeViewer):
                plot = QRectF(widget.plot().translated(box.topLeft()))
                plot = QRectF(plot.topLeft() * self._ratio, plot.size() * self._ratio)
                ends = (
                    (0, view.seconds) if isinstance(widget, Overview) else (view.start, view.stop)
                )
                self._playheads.append((plot, ends[0] - self._start, ends[1] - self._start))

    def scene_at(self, seconds: float) -> int:
        return round(seconds * FRAME_RATE) if self._copies else 0

    def prepare(self, scene: int) -> Generator[None, None, PaintStill]:
        yield
        return partial(self._still, self._start + scene / FRAME_RATE)

    def _still(self, seconds: float) -> Still:
        image = self._picture.convertToFormat(QImage.Format.Format_RGB32).copy(
            0, 0, self.size.width(), self.size.height()
        )
        if self._copies:
            self._show_at(seconds)
        for original in self._copies.keys() & self._boxes.keys():  # those that were on show
            copy = self._copies[original]
            with QPainter(image) as painter:
                painter.translate(self._boxes[original].topLeft())
                painter.fillRect(copy.rect(), theme.colour(copy.background))
                copy.draw_whole(painter)
        return Still.of(image, self._playheads)

    def close(self) -> None:
        for copy in self._copies.values():
            shiboken6.delete(copy)
