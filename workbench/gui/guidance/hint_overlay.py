"""Hints drawn over the spectrogram, and the tools that paint them."""

import math
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPen, QPixmap

from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import blank_pixmap, draw_text
from workbench.methods.hints import Box, Hint, Mark, Paint, Stroke, hints_of

_OPACITY = 0.36
_SMALLEST_BRUSH, _LARGEST_BRUSH = 3.0, 80.0


class HintOverlay:
    """`guided` gives the step whose hints are drawn, and `drawn` gets each finished shape."""

    def __init__(
        self,
        context: WindowContext,
        guided: Callable[[], Step | None],
        drawn: Callable[[Paint], object],
    ) -> None:
        self._app, self._display = context.app, context.stage.display
        self._viewer = context.stage.spectrogram
        self._guided, self._drawn = guided, drawn
        self._radius = 11.0  # of the brush, in pixels
        self._path: list[QPointF] = []
        self._pointer: QPointF | None = None
        self._cached: tuple[object, QPixmap] | None = None  # the paint, and what it was drawn from

    def resize_brush(self, factor: float) -> None:
        self._radius = min(max(self._radius * factor, _SMALLEST_BRUSH), _LARGEST_BRUSH)
        self._viewer.update()

    def hint_at(self, point: QPointF) -> Hint | None:
        """The latest mark or paint under a point."""
        hints = step.hints if (step := self._guided()) else ()
        seconds, rect_of = self._viewer.time_at(point.x()), self._viewer.rect_of
        under: list[Hint] = [m for m in hints_of(hints, Mark) if m.start <= seconds <= m.stop]
        for paint in hints_of(hints, Paint):
            if paint.source is not None and any(rect_of(b).contains(point) for b in paint.boxes()):
                under.append(paint)
        return max(under, key=hints.index, default=None)

    def handle(self, event: QMouseEvent) -> bool:
        if self._display.choices.tool not in (Tool.PAINT, Tool.BOX, Tool.ERASE):
            return False
        point, left = event.position(), event.button() == Qt.MouseButton.LeftButton
        self._pointer = point
        self._viewer.setCursor(Qt.CursorShape.CrossCursor)
        self._viewer.update()
        if event.type() == QEvent.Type.MouseMove:
            if self._path and (point - self._path[-1]).manhattanLength() > 2:
                self._path.append(point)
            return not event.buttons() & Qt.MouseButton.MiddleButton
        if left and event.type() != QEvent.Type.MouseButtonRelease:
            self._path = [point]
        elif left and self._path:
            self._path.append(point)
            shape, self._path = self._shape_being_drawn(), []
            if shape:
                self._drawn(shape)
        return left

    def draw(self, painter: QPainter) -> None:
        step, version, viewer = self._guided(), self._app.version, self._viewer
        if step is None or version is None:
            return
        unfinished, tool = self._shape_being_drawn(), self._display.choices.tool
        if shapes := hints_of(step.hints, Paint) + ([unfinished] if unfinished else []):
            key = shapes, version.sources, viewer.timeline.view, viewer.size(), theme.is_dark()
            if self._cached is None or self._cached[0] != key:
                self._cached = key, self._paint_picture(version, shapes)
            painter.drawPixmap(0, 0, self._cached[1])
        for mark in hints_of(step.hints, Mark):
            self._draw_mark(painter, mark, version)
        if tool in (Tool.PAINT, Tool.ERASE) and self._pointer and viewer.underMouse():
            source, erasing = self._app.source, tool == Tool.ERASE
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour = theme.ink(source.colour) if source and not erasing else theme.colour("text")
            painter.setPen(QPen(colour, 1.5))
            painter.drawEllipse(self._pointer, self._radius, self._radius)

    def _shape_being_drawn(self) -> Paint | None:
        viewer, source, tool = self._viewer, self._app.source, self._display.choices.tool
        if not (self._path and source):
            return None
        inside = [
            (min(max(p.x(), 0), viewer.width()), min(max(p.y(), 0), viewer.height()))
            for p in self._path
        ]
        points = tuple((viewer.time_at(x), max(viewer.frequency_at(y), 1)) for x, y in inside)
        if tool == Tool.BOX:
            times, frequencies = (sorted(pair) for pair in zip(points[0], points[-1], strict=True))
            flat = times[0] == times[1] or frequencies[0] == frequencies[1]
            return None if flat else Box(source.id, times[0], times[1], *frequencies)
        y = sum(y for _, y in inside) / len(inside)
        octaves = math.log2(viewer.frequency_at(y - self._radius) / max(viewer.frequency_at(y), 1))
        seconds = viewer.time_at(self._radius) - viewer.time_at(0)
        return Stroke(None if tool == Tool.ERASE else source.id, points, seconds, min(octaves, 2))

    def _paint_picture(self, version: Version, shapes: Iterable[Paint]) -> QPixmap:
        """Later shapes replace earlier ones, as they do in the fit."""
        picture = blank_pixmap(self._viewer.size(), self._viewer.devicePixelRatioF())
        with QPainter(picture) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for shape in shapes:
                edge = fill = QColor(0, 0, 0, 0)
                if shape.source is not None:
                    edge = theme.ink(version.source(shape.source).colour)
                    fill = theme.faded(edge, _OPACITY)
                if isinstance(shape, Stroke):  # its boxes would look ragged
                    self._draw_stroke(painter, shape, edge, fill)
                else:
                    painter.setPen(edge)
                    painter.setBrush(fill)
                    painter.drawRects([self._viewer.rect_of(box) for box in shape.boxes()])
        return picture

    def _draw_stroke(self, painter: QPainter, stroke: Stroke, edge: QColor, fill: QColor) -> None:
        points, across, up = self._stroke_on_screen(stroke)
        painter.save()
        painter.scale(across, up)  # in these units the brush is a circle of radius 1
        path = [QPointF(point.x() / across, point.y() / up) for point in points]
        # A single point has no length, and would not be drawn.
        path.append(path[-1] + QPointF(1e-3, 0))
        for colour, width in ((edge, 2.0), (fill, max(2 - 2 / min(across, up), 0))):
            pen = QPen(colour, width)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            painter.drawPolyline(path)
        painter.restore()

    def _stroke_on_screen(self, stroke: Stroke) -> tuple[list[QPointF], float, float]:
        """The stroke's points, and its horizontal and vertical radius, all in pixels."""
        view, width, height = self._app.timeline.view, self._viewer.width(), self._viewer.height()
        points = [
            QPointF(view.across(t) * width, (1 - view.up(f)) * height) for t, f in stroke.points
        ]
        hz = stroke.points[len(points) // 2][1]
        up = (view.up(hz * 2**stroke.octaves) - view.up(hz)) * height
        return points, max(stroke.seconds / (view.stop - view.start) * width, 1), max(up, 1)

    def _draw_mark(self, painter: QPainter, mark: Mark, version: Version) -> None:
        """A label along the top, with a line down from each end."""
        viewer, source = self._viewer, version.source(mark.source)
        left, right = map(viewer.x_of, mark.extent)
        box = QRectF(left, 0, right - left, viewer.fontMetrics().height() + 2)
        colour = theme.ink(source.colour)
        for x in (left, right):
            painter.fillRect(QRectF(x - 0.5, 0, 1, viewer.height()), theme.faded(colour, 0.7))
        painter.fillRect(box, theme.colour("plot") if mark.silent else colour)
        if mark.silent:
            painter.fillRect(box, QBrush(theme.faded(colour, 0.5), Qt.BrushStyle.BDiagPattern))
        room = box.intersected(QRectF(viewer.rect())).adjusted(3, 0, -2, 0)
        text = f"{'not' if mark.silent else 'only'} {source.name}"
        draw_text(painter, room, text, "text" if mark.silent else QColor("#101216"), elide=True)
