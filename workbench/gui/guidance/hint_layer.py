"""Hints drawn over the spectrogram, and the tools that paint them."""

import math
from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPen, QPixmap

from workbench.document.run import Run
from workbench.gui.viewers.display_options import DisplayOptions
from workbench.gui.viewers.spectrogram import Spectrogram
from workbench.gui.widgets import theme
from workbench.methods.hints import Box, Hint, Mark, Paint, Stroke

PAINT, BOX, ERASE = "Paint", "Box", "Erase"
_OPACITY = 0.36
_SMALLEST_BRUSH, _LARGEST_BRUSH = 3.0, 80.0


class HintLayer:
    """`guided` gives the run whose hints these are, and `drawn` gets each finished shape."""

    def __init__(
        self,
        spectrogram: Spectrogram,
        display: DisplayOptions,
        guided: Callable[[], Run | None],
        drawn: Callable[[Paint], object],
    ) -> None:
        self._canvas, self._app, self._display = spectrogram, spectrogram.app, display
        self._guided, self._drawn = guided, drawn
        self._radius = 11.0  # of the brush, on screen
        self._path: list[QPointF] = []
        self._pointer: QPointF | None = None
        self._wash: tuple[object, QPixmap] | None = None

    def resize_brush(self, factor: float) -> None:
        self._radius = min(max(self._radius * factor, _SMALLEST_BRUSH), _LARGEST_BRUSH)
        self._canvas.update()

    def hint_at(self, point: QPointF) -> Hint | None:
        """The latest mark, box or stroke there."""
        run = self._guided()
        hints = reversed(run.hints) if run else ()
        return next((h for h in hints if h.source is not None and self._covers(h, point)), None)

    def handle(self, event: QMouseEvent) -> bool:
        if self._display.now.tool not in (PAINT, BOX, ERASE):
            return False
        point, left = event.position(), event.button() == Qt.MouseButton.LeftButton
        self._pointer = point
        self._canvas.setCursor(Qt.CursorShape.CrossCursor)
        self._canvas.update()
        if event.type() == QEvent.Type.MouseMove:
            if self._path and (point - self._path[-1]).manhattanLength() > 2:
                self._path.append(point)
            return not event.buttons() & Qt.MouseButton.MiddleButton
        if left and event.type() != QEvent.Type.MouseButtonRelease:
            self._path = [point]
        elif left and self._path:
            self._path.append(point)
            shape, self._path = self._shape_in_hand(), []
            if shape:
                self._drawn(shape)
        return left

    def draw(self, painter: QPainter) -> None:
        run, canvas = self._guided(), self._canvas
        if run is None:
            return
        shapes = [hint for hint in (*run.hints, self._shape_in_hand()) if isinstance(hint, Paint)]
        if shapes:
            key = shapes, run.sources, self._app.view, canvas.size(), theme.is_dark()
            if self._wash is None or self._wash[0] != key:
                self._wash = key, self._washed(run, shapes)
            painter.drawPixmap(0, 0, self._wash[1])
        for hint in run.hints:
            if isinstance(hint, Mark):
                self._draw_mark(painter, hint, run)
        if self._display.now.tool in (PAINT, ERASE) and self._pointer and canvas.underMouse():
            source, erasing = self._app.source, self._display.now.tool == ERASE
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour = theme.ink(source.colour) if source and not erasing else theme.colour("text")
            painter.setPen(QPen(colour, 1.5))
            painter.drawEllipse(self._pointer, self._radius, self._radius)

    def _shape_in_hand(self) -> Paint | None:
        canvas, source, tool = self._canvas, self._app.source, self._display.now.tool
        if not (self._path and source):
            return None
        inside = [
            (min(max(p.x(), 0), canvas.width()), min(max(p.y(), 0), canvas.height()))
            for p in self._path
        ]
        points = tuple((canvas.time_at(x), max(canvas.frequency_at(y), 1)) for x, y in inside)
        if tool == BOX:
            times, frequencies = (sorted(pair) for pair in zip(points[0], points[-1], strict=True))
            flat = times[0] == times[1] or frequencies[0] == frequencies[1]
            return None if flat else Box(source.id, times[0], times[1], *frequencies)
        y = sum(y for _, y in inside) / len(inside)
        octaves = math.log2(canvas.frequency_at(y - self._radius) / max(canvas.frequency_at(y), 1))
        seconds = canvas.time_at(self._radius) - canvas.time_at(0)
        return Stroke(None if tool == ERASE else source.id, points, seconds, min(octaves, 2))

    def _washed(self, run: Run, shapes: Iterable[Paint]) -> QPixmap:
        """Later shapes replace earlier ones, as they do in the fit."""
        ratio = self._canvas.devicePixelRatioF()
        wash = QPixmap(self._canvas.size() * ratio)
        wash.setDevicePixelRatio(ratio)
        wash.fill(Qt.GlobalColor.transparent)
        with QPainter(wash) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for shape in shapes:
                edge = fill = QColor(0, 0, 0, 0)
                if shape.source is not None:
                    edge = theme.ink(run.source(shape.source).colour)
                    fill = theme.faded(edge, _OPACITY)
                if isinstance(shape, Box):
                    painter.setPen(edge)
                    painter.setBrush(fill)
                    painter.drawRect(self._box_of(shape))
                elif isinstance(shape, Stroke):
                    self._draw_stroke(painter, shape, edge, fill)
        return wash

    def _draw_stroke(self, painter: QPainter, stroke: Stroke, edge: QColor, fill: QColor) -> None:
        points, across, up = self._stroke_on_screen(stroke)
        painter.save()
        painter.scale(across, up)  # in which the brush is a unit circle
        path = [QPointF(point.x() / across, point.y() / up) for point in points]
        path.append(path[-1] + QPointF(1e-3, 0))  # a dab has no length, and would not be drawn
        for colour, width in ((edge, 2.0), (fill, max(2 - 2 / min(across, up), 0))):
            pen = QPen(colour, width)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            painter.drawPolyline(path)
        painter.restore()

    def _stroke_on_screen(self, stroke: Stroke) -> tuple[list[QPointF], float, float]:
        """Its points and its two radii."""
        view, width, height = self._app.view, self._canvas.width(), self._canvas.height()
        points = [
            QPointF(view.across(t) * width, (1 - view.up(f)) * height) for t, f in stroke.points
        ]
        hz = stroke.points[len(points) // 2][1]
        up = (view.up(hz * 2**stroke.octaves) - view.up(hz)) * height
        return points, max(stroke.seconds / (view.stop - view.start) * width, 1), max(up, 1)

    def _box_of(self, hint: Mark | Box) -> QRectF:
        """A mark is a flag along the top."""
        canvas = self._canvas
        top, bottom = 0.0, canvas.fontMetrics().height() + 2.0
        if isinstance(hint, Box):
            top, bottom = canvas.y_of(hint.high), canvas.y_of(hint.low)
        return QRectF(
            QPointF(canvas.x_of(hint.start), top), QPointF(canvas.x_of(hint.stop), bottom)
        )

    def _draw_mark(self, painter: QPainter, mark: Mark, run: Run) -> None:
        source, box = run.source(mark.source), self._box_of(mark)
        colour = theme.ink(source.colour)
        for x in (box.left(), box.right()):
            painter.fillRect(QRectF(x - 0.5, 0, 1, self._canvas.height()), theme.faded(colour, 0.7))
        painter.fillRect(box, theme.colour("plot") if mark.silent else colour)
        if mark.silent:
            painter.fillRect(box, QBrush(theme.faded(colour, 0.5), Qt.BrushStyle.BDiagPattern))
        painter.setPen(theme.colour("text") if mark.silent else QColor("#101216"))
        room = box.intersected(QRectF(self._canvas.rect())).adjusted(3, 0, -2, 0)
        text = f"{'not' if mark.silent else 'only'} {source.name}"
        text = painter.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideRight, int(room.width())
        )
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)

    def _covers(self, hint: Hint, point: QPointF) -> bool:
        if isinstance(hint, Stroke):
            points, across, up = self._stroke_on_screen(hint)
            return any(
                math.hypot((p.x() - point.x()) / across, (p.y() - point.y()) / up) < 1.3
                for p in points
            )
        if isinstance(hint, Mark):
            return hint.start <= self._canvas.time_at(point.x()) <= hint.stop
        return isinstance(hint, Box) and self._box_of(hint).contains(point)
