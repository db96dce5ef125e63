"""How often each sample value occurs, with the clip levels as handles."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter

from workbench.core.arrays import Booleans, Floats
from workbench.gui.app.state import AppState
from workbench.gui.repair.review import RepairReview
from workbench.gui.repair.waveform import channel_name, component_colour
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.keyboard import DELETE_KEYS
from workbench.gui.widgets.painting import draw_area
from workbench.gui.widgets.text import tooltip
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.pictures import ClipHistogram

_BINS_IN_A_BAR = 6  # wide enough for a spike to show
_BARS = 60  # their height
_PARKING = 12  # pixels at each end, for the handle of a side that is not clipped
_GRIP = 10
_NEAREST_TO_ZERO = 0.02  # of the peak
_NUDGE = 0.005  # of the peak
_NEVER = 1e30  # a level that no sample reaches


class ClipHistogramView(Viewer):
    """Shows two channels at a time. A level is set by releasing its handle, or by Enter."""

    background = "window"

    def __init__(self, app: AppState, review: RepairReview) -> None:
        super().__init__()
        self._app, self._review = app, review
        self._first_channel = 0
        self._dragged: tuple[int, int] | None = None  # channel and side
        self._pending: dict[tuple[int, int], float] = {}  # shown until the refit is done
        self._shown: ClipHistogram | None = None
        self._keyed = 0  # the index of the handle that the keys move
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Clip histogram")
        self.setToolTip(
            tooltip(
                "How often each sample value occurs; clipping is a spike at an end. Drag a level "
                "to set one for the whole channel, or off the end to leave that side alone. "
                "Double-click to have it found again.\nKeys: ↑ ↓ choose a level, ← → move it, "
                "Enter sets it, Delete has it found again."
            )
        )
        app.changed.connect(self.refresh)

    def show_channels(self, first: int) -> None:
        self._first_channel = first
        self.refresh()

    def refresh(self) -> None:
        self._shown = self._app.pictures.get(ClipHistogram)
        self._pending = {}
        self.restyled()

    def restyled(self) -> None:
        self.setFixedHeight(len(self._channels()) * self._pitch())
        super().restyled()

    def _channels(self) -> range:
        count = len(self._shown.counts) if self._shown else 0
        first = self._first_channel if self._first_channel < count else 0
        return range(first, min(first + 2, count))

    def _pitch(self) -> int:
        return _BARS + self.fontMetrics().height() + 10

    def lane(self, channel: int) -> QRectF:
        return QRectF(0, (channel - self._channels().start) * self._pitch(), self.width(), _BARS)

    def _level(self, channel: int, side: int) -> float:
        assert self._shown
        return self._pending.get((channel, side), float(self._shown.levels[channel, side]))

    def x_of(self, value: float) -> float:
        assert self._shown
        half = self.width() / 2
        if abs(value) > self._shown.peak:
            return half + math.copysign(half - 3, value)
        return half + value / self._shown.peak * (half - _PARKING)

    def draw(self, painter: QPainter) -> None:
        histogram = self._shown
        if not (histogram and self._app.fitted):
            return
        accent, line = component_colour(self._app, REMOVED), painter.fontMetrics().height()
        for channel in self._channels():
            lane = self.lane(channel)
            painter.fillRect(lane, theme.colour("plot"))
            bars = lane.adjusted(_PARKING, 9, -_PARKING, 0)
            edges = np.arange(0, histogram.counts.shape[1] + 1, _BINS_IN_A_BAR)
            counts = np.add.reduceat(histogram.counts[channel], edges[:-1])
            heights = np.log1p(counts) / np.log1p(counts.max())
            values = (2 * edges / edges[-1] - 1) * histogram.peak
            clipped_bars = self._clipped_bars(channel, 0, values)
            clipped_bars |= self._clipped_bars(channel, 1, values)
            for chosen, colour in ((~clipped_bars, theme.colour("wave")), (clipped_bars, accent)):
                draw_area(painter, bars, 0, heights * chosen, colour)
            caption = QRectF(0, lane.bottom() + 2, self.width(), line)
            painter.setPen(theme.colour("dim"))
            name = channel_name(channel, len(histogram.counts))
            painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, name)
            for side, flag in enumerate((Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)):
                level = self._level(channel, side)
                x, clipped = round(self.x_of(level)), abs(level) <= histogram.peak
                colour = accent if clipped else theme.colour("dim")
                beyond = QRectF(QPointF(x, lane.top()), QPointF(side * self.width(), lane.bottom()))
                grip, own = theme.colour("text" if clipped else "dim"), self._several(channel, side)
                for other in {round(self.x_of(each)) for each in own.tolist()}:
                    painter.fillRect(QRectF(other, lane.top(), 1, 5), grip)
                if not len(own):
                    painter.fillRect(beyond.normalized(), theme.faded(colour, 0.12))
                painter.fillRect(QRectF(x, lane.top(), 1, _BARS), theme.faded(grip, 0.5))
                painter.fillRect(QRectF(x - 3, lane.top(), 7, 8), grip)
                painter.setPen(grip)
                text = f"{level:+.4g}" if clipped else "not clipped"
                if len(own) and len(ends := histogram.extent(channel, side)) > 1:
                    text = f"{ends[0]:+.2g}…{abs(ends[1]):.2g}"
                painter.drawText(caption, flag, text.replace("-", "−"))

    def _several(self, channel: int, side: int) -> Floats:
        """A side's levels, unless it is simply clipped from its handle outwards."""
        assert self._shown
        lines = self._shown.own_lines(channel, side)
        simple = len(self._shown.extent(channel, side)) < 2 and not lines[:, 6].any()
        return np.zeros(0) if simple or (channel, side) in self._pending else lines[:, 4]

    def _clipped_bars(self, channel: int, side: int, edges: Floats) -> Booleans:
        level, own = self._level(channel, side), self._several(channel, side)
        if len(own):
            return np.histogram(own, edges)[0] > 0
        return edges[1:] >= level if side else edges[:-1] <= level

    def draw_overlay(self, painter: QPainter) -> None:
        if self.hasFocus() and self._shown:
            handle = self._keyed_handle()
            x, top = round(self.x_of(self._level(*handle))), self.lane(handle[0]).top()
            painter.fillRect(QRectF(x - 1, top, 3, _BARS), theme.colour("accent"))
            painter.fillRect(QRectF(x - 4, top, 9, 10), theme.colour("accent"))

    def _keyed_handle(self) -> tuple[int, int]:
        channel, side = divmod(self._keyed % (2 * len(self._channels())), 2)
        return self._channels()[channel], side

    def _move(self, handle: tuple[int, int], share: float) -> None:
        """Move a handle to a share of the peak. Above 1, that side is treated as not clipped."""
        assert self._shown
        level = max(share, _NEAREST_TO_ZERO) * self._shown.peak if share <= 1 else _NEVER
        self._pending[handle] = level if handle[1] else -level
        self.invalidate()

    def _set(self, handle: tuple[int, int] | None) -> None:
        if handle and handle in (pending := self._pending):
            self._review.set_level(*handle, pending[handle])
            self._pending = pending

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.key() in DELETE_KEYS:
            event.accept()  # or it would reject a repair
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        assert self._shown
        key, handle = event.key(), self._keyed_handle()
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._keyed += 1 if key == Qt.Key.Key_Down else -1
            self.update()
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            outwards = (key == Qt.Key.Key_Right) == bool(handle[1])
            share = min(abs(self._level(*handle)) / self._shown.peak, 1 + _NUDGE / 2)
            self._move(handle, share + (_NUDGE if outwards else -_NUDGE))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._set(handle)
        elif key in DELETE_KEYS:
            self._review.set_level(*handle, None)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.refresh()  # discard a level that was moved but not set

    def _handle_at(self, point: QPointF) -> tuple[int, int] | None:
        channel = self._channels().start + int(point.y() // self._pitch())
        side = int(point.x() > self.width() / 2)
        if channel not in self._channels():
            return None
        near = abs(self.x_of(self._level(channel, side)) - point.x()) <= _GRIP
        return (channel, side) if near else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        self._dragged = self._handle_at(event.position()) if left else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged:
            sign, half = (-1, 1)[self._dragged[1]], self.width() / 2
            self._move(self._dragged, sign * (event.position().x() - half) / (half - _PARKING))
        else:
            self.show_cursor(Qt.CursorShape.SizeHorCursor, when=self._handle_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged = self._dragged, None
        self._set(dragged)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if handle := self._handle_at(event.position()):
            self._review.set_level(*handle, None)
