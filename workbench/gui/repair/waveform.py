"""The waveform before and after a repair, down to single samples, with the repairs marked."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.core.arrays import Booleans, Floats
from workbench.core.repair.runs import spans_of
from workbench.core.steps import Steps
from workbench.display.outlines import Outline, Outliner
from workbench.display.view import View
from workbench.document.repair_review import before_and_after, span_of
from workbench.document.step import Step
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState, required
from workbench.gui.repair.review import RepairReview
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import RIGHT, draw_area, draw_text
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.pictures import ClipHistogram, State

BEFORE, AFTER = 0, 1
_STRIP = 7  # the height of the bars along the top that mark the repairs
_BOLD = 500  # lines are bold up to this many samples; wide lines are slow to draw
_MOST_LEVELS = 500  # lines that are drawn in a lane
_DOTTED = 5  # samples get dots once they are this many pixels apart


def component_colour(app: AppState, component: int) -> QColor:
    return theme.ink(app.source_of(component).colour)


class Waveform(TimeViewer):
    """Shows two channels at a time. While new outlines are read, it stretches the old ones."""

    _was_read = Signal(int, Outliner, Outline)  # BEFORE or AFTER; from the worker

    def __init__(
        self, app: AppState, playback: PlaybackController, review: RepairReview, above: QWidget
    ):
        super().__init__(playback, "Before and after")
        self._app, self._review, self.aligned_with = app, review, above
        self.first_channel = 0
        self.outlines: dict[int, Outline] = {}
        self._outliners: dict[int, Outliner] = {}
        self._step: Step | None = None
        self._task = LatestTask(app.tasks)
        self._asked: object = None
        self.setMinimumHeight(110)
        self._was_read.connect(self._show_outline)
        review.changed.connect(self._follow_step)
        app.timeline.view_changed.connect(self._request)
        above.installEventFilter(self)

    def show_channels(self, first: int) -> None:
        self.first_channel = first
        self.invalidate()

    def _follow_step(self) -> None:
        self._step = self._app.fitted if self._review.repairs is not None else None
        signals = before_and_after(required(self._app.version), self._step) if self._step else ()
        if not (signals and self._outliners and self._outliners[BEFORE].signal is signals[BEFORE]):
            self.outlines, self._outliners, self.first_channel, self._asked = {}, {}, 0, None
        for which, signal in enumerate(signals):
            if which not in self._outliners or self._outliners[which].signal is not signal:
                self._outliners[which] = Outliner(signal)
        self.invalidate()
        self._request()

    def _request(self) -> None:
        view, columns = self.timeline.view, self.pixels(self.plot().width())
        asked = view.start, view.stop, columns, *self._outliners.values()
        if self._outliners and self.isVisible() and asked != self._asked:
            self._asked = asked
            self._task.start(self._read(dict(self._outliners), view, columns))

    def _read(self, outliners: dict[int, Outliner], view: View, columns: int) -> Steps[None]:
        for which, outliner in outliners.items():
            outline = yield from outliner.outline(view.start, view.stop, columns)
            self._was_read.emit(which, outliner, outline)

    def _show_outline(self, which: int, outliner: Outliner, outline: Outline) -> None:
        if outliner is self._outliners.get(which):
            self.outlines[which] = outline
            self.invalidate()

    def draw(self, painter: QPainter) -> None:
        step, plot = self._step, self.plot()
        if step is None:
            return
        channels = range(
            self.first_channel, min(self.first_channel + 2, required(self._app.recording).channels)
        )
        height = (plot.height() - _STRIP) / len(channels)
        peaks = [
            np.abs(ends[channels.start : channels.stop]).max(initial=0)
            for outline in self.outlines.values()
            for ends in (outline.lows, outline.highs)
        ]
        reach = 1.08 * float(max(peaks, default=1)) or 1.0
        lanes = [
            QRectF(plot.left(), _STRIP + n * height + 1, plot.width(), height - 2)
            for n in range(len(channels))
        ]
        for channel, lane in zip(channels, lanes, strict=True):
            painter.fillRect(lane, theme.colour("plot"))
            self._draw_scale(
                painter, lane, reach, channel_name(channel, required(self._app.recording).channels)
            )
        painter.setClipRect(plot)
        self._draw_repairs(painter, step)
        histogram = required(step.result).pictures.get(ClipHistogram)
        for channel, lane in zip(channels, lanes, strict=True):
            painter.setClipRect(lane)
            painter.setPen(QPen(theme.faded(theme.colour("dim"), 0.5), 1, Qt.PenStyle.DashLine))
            if histogram:
                self._draw_levels(painter, step, histogram.lines, lane, channel, reach)
            self._draw_channel(painter, lane, channel, reach)

    def _draw_levels(
        self, painter: QPainter, step: Step, lines: Floats, lane: QRectF, channel: int, reach: float
    ) -> None:
        """Each where it holds. One from before a low cut is no level of this waveform."""
        view, seconds = (
            self.timeline.view,
            lines[:, :2] / self.timeline.view.rate + self._app.pictured_span[0],
        )
        own = np.array(
            required(step.fit).basis.channels or range(required(self._app.recording).channels)
        )
        shown = (own[lines[:, 2].astype(int)] == channel) & (lines[:, 6] == 0)
        shown &= (seconds[:, 0] < view.stop) & (seconds[:, 1] > view.start)
        chosen = np.flatnonzero(shown)
        chosen = chosen[:: len(chosen) // _MOST_LEVELS + 1]
        spans, levels, plot = seconds[chosen], lines[chosen, 4:6], self.plot()
        ends = spans.clip(view.start, view.stop)
        levels = levels[:, :1] + np.diff(levels) * (ends - spans[:, :1]) / np.diff(spans)
        xs = plot.left() + view.across(ends) * plot.width()
        for (left, right), pair in zip(xs.tolist(), levels.clip(-1e6, 1e6).tolist(), strict=True):
            first, last = (round(_y_of(lane, reach, level)) for level in pair)
            painter.drawLine(QLineF(left, first, right, last))

    def _draw_scale(self, painter: QPainter, lane: QRectF, reach: float, name: str) -> None:
        decade = 10 ** math.floor(math.log10(0.85 * reach))
        tick, line = int(0.85 * reach / decade) * decade, painter.fontMetrics().height()
        for value in (tick, 0, -tick) if lane.height() > 4 * line else (0,):
            y = _y_of(lane, reach, value)
            painter.fillRect(QRectF(lane.left(), y, lane.width(), 1), theme.colour("window"))
            text = f"{value:.3g}".replace("-", "−") if value else name or "0"
            top = min(max(y - line / 2, lane.top()), lane.bottom() - line)
            colour = "text" if name and not value else "dim"
            draw_text(painter, QRectF(0, top, lane.left() - 5, line), text, colour, RIGHT)

    def _draw_repairs(self, painter: QPainter, step: Step) -> None:
        repairs, plot = required(self._review.repairs), self.plot()
        times = (
            self.timeline.view.times(plot.width()) - self._app.pictured_span[0] + 0.5 / repairs.rate
        )
        for rejected in (True, False):
            chosen = np.flatnonzero((repairs.states == State.REJECTED) == rejected)
            colour = theme.colour("dim") if rejected else component_colour(self._app, REMOVED)
            for left, right in spans_of(repairs.covered(times, chosen) > 0).tolist():
                x, width = plot.left() + left, right - left
                painter.fillRect(x, 0, max(width, 2), _STRIP - 2, colour)
                painter.fillRect(x, _STRIP, width, plot.height(), theme.faded(colour, 0.13))
        if self._review.index is not None:
            start, stop = span_of(step, self._review.index)
            left, right = (self.x_of(end - 0.5 / repairs.rate) for end in (start, stop))
            painter.setPen(theme.colour("text"))
            painter.drawRect(QRectF(left - 1, 0, right - left + 2, plot.height() - 1))

    def _draw_channel(self, painter: QPainter, lane: QRectF, channel: int, reach: float) -> None:
        colours = {
            BEFORE: component_colour(self._app, REMOVED),
            AFTER: component_colour(self._app, RESTORED),
        }
        before, after = self.outlines.get(BEFORE), self.outlines.get(AFTER)
        paired = bool(before and after and before.covers_the_same(after))
        # Samples from before are drawn only where they differ, so they can lie on top.
        on_top = bool(before and paired and before.lows is before.highs)
        for which, outline in sorted(self.outlines.items(), reverse=on_top):
            lows, highs = outline.lows[channel], outline.highs[channel]
            if outline.lows is not outline.highs:
                self._draw_area(painter, lane, outline, reach, lows, highs, colours[which])
                if which == AFTER and before and paired:
                    # The overlap is dimmed, so that what the repair changed stands out.
                    lows = np.maximum(lows, before.lows[channel])
                    highs = np.maximum(np.minimum(highs, before.highs[channel]), lows)
                    muted = theme.faded(theme.colour("plot"), 0.42)
                    self._draw_area(painter, lane, outline, reach, lows, highs, muted)
                continue
            shown = np.ones(len(lows), bool)
            if which == BEFORE and after and paired:
                shown = lows != after.lows[channel]
            self._draw_samples(painter, lane, outline, lows, shown, reach, colours[which])

    def _draw_area(
        self,
        painter: QPainter,
        lane: QRectF,
        outline: Outline,
        reach: float,
        lows: Floats,
        highs: Floats,
        colour: QColor,
    ) -> None:
        view, rows = self.timeline.view, self.pixels(lane.height())
        left, right = view.across(outline.start), view.across(outline.stop)
        if right - left < 50:  # or else the outline is from a much wider view, and too coarse
            bottoms, tops = (
                0.5 + (lows / reach - 1 / rows) / 2,
                0.5 + (highs / reach + 1 / rows) / 2,
            )
            x, width = lane.left() + left * lane.width(), (right - left) * lane.width()
            draw_area(painter, QRectF(x, lane.top(), width, lane.height()), bottoms, tops, colour)

    def _draw_samples(
        self,
        painter: QPainter,
        lane: QRectF,
        outline: Outline,
        values: Floats,
        shown: Booleans,
        reach: float,
        colour: QColor,
    ) -> None:
        times = np.linspace(outline.start, outline.stop, len(values))
        xs = lane.left() + self.timeline.view.across(times) * lane.width()
        ys = lane.center().y() - values / reach * lane.height() / 2
        points = [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        dotted = len(xs) > 1 and xs[1] - xs[0] >= _DOTTED
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for first, last in spans_of(shown).tolist():
            painter.setPen(QPen(colour, 1.6 if shown.sum() < _BOLD else 1))
            painter.drawPolyline(points[max(first - 1, 0) : last + 1])
            if dotted:
                painter.setPen(QPen(colour, 4.5, c=Qt.PenCapStyle.RoundCap))
                painter.drawPoints(points[first:last])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def clicked(self, event: QMouseEvent) -> None:
        super().clicked(event)
        self._pick(event.position().x())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A click on the spectrogram also selects a repair, for the arrow keys to start from."""
        released = event.type() == QEvent.Type.MouseButtonRelease
        if released and self._step and isinstance(event, QMouseEvent):
            self._pick(self.plot().left() + event.position().x())
        return False

    def _pick(self, x: float) -> None:
        self._review.pick(self.time_at(x), self.time_at(x + 4) - self.time_at(x))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._request()

    def showEvent(self, event: QShowEvent) -> None:
        self._request()


def channel_name(channel: int, channels: int) -> str:
    if channels > 2:
        return f"Ch {channel + 1}"
    return ("Left", "Right")[channel] if channels == 2 else ""


def _y_of(lane: QRectF, reach: float, value: float) -> float:
    return lane.center().y() - value / reach * lane.height() / 2
