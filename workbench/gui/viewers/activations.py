"""The activations: when each atom sounds, in lanes under the spectrogram on its time axis."""

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from workbench.display.lanes import Lane
from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.viewers.component_mouse import ComponentMouse
from workbench.gui.viewers.lane_model import LaneModel
from workbench.gui.viewers.spectrogram import SpectrogramViewer
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.viewers.viewer import notches
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import CENTRED, RIGHT, draw_text, is_vector

_TALLEST = 64
_BAR = 10  # the scroll bar's width, at the left so that time runs to the right edge
_BUTTON = 22


class ActivationsViewer(TimeViewer):
    """Each lane has a label with a collapse button, number, description, energy and play button."""

    def __init__(
        self, app: AppState, playback: MixPlayback, model: LaneModel, under: SpectrogramViewer
    ):
        super().__init__(playback, "Activations")
        self._app, self._mix, self._model, self.aligned_with = app, playback, model, under
        self._mouse = ComponentMouse(self, app, model.groups)
        self._labels: QPixmap | None = None  # cached, since they do not change when the view moves
        self._bar = QScrollBar(Qt.Orientation.Vertical, self)
        self._bar.actionTriggered.connect(self._follow_bar)
        self.setMinimumHeight(70)
        for signal in (model.changed, under.reshaped, playback.changed):
            signal.connect(self.restyled)

    def restyled(self) -> None:
        model = self._model
        model.room = max(self.height() // (self.fontMetrics().height() + 6), 1)
        self._bar.setGeometry(0, 0, _BAR - 1, self.height())
        self._bar.setRange(0, max(len(model.all) - model.room, 0))
        self._bar.setPageStep(model.room)
        self._bar.setValue(model.first(model.room))
        self._bar.setVisible(len(model.all) > model.room)
        self._labels = None
        self.invalidate()

    def _follow_bar(self) -> None:
        self._model.scroll_to(self._bar.sliderPosition(), self._model.room)

    def rows(self) -> list[tuple[Lane, QRect]]:
        """The visible lanes, each with its label's box."""
        lanes = self._model.visible(self._model.room)
        height = min(self.height() // max(len(lanes), 1), _TALLEST)
        width = self.plot().left() - _BAR - 5
        return [(lane, QRect(_BAR, i * height, width, height - 2)) for i, lane in enumerate(lanes)]

    def draw(self, painter: QPainter) -> None:
        lanes, rows, plot = self._model.lanes, self.rows(), self.plot()
        if not lanes:
            return
        if is_vector(painter):
            self._draw_labels(painter)
        else:
            if self._labels is None:
                self._labels = self.painted(QSize(plot.left(), self.height()), self._draw_labels)
            painter.drawPixmap(0, 0, self._labels)
        start, stop = self._app.pictured_span
        times = self.timeline.view.times(self.pixels(plot.width()))
        curves = lanes.activations([lane for lane, _ in rows], times - start)
        covered = (times[1:] > start) & (times[:-1] < stop)
        for (lane, box), curve in zip(rows, curves, strict=True):
            target = QRectF(plot.left(), box.top(), plot.width(), box.height())
            background = "chosen" if self._model.is_chosen(lane) else "plot"
            painter.fillRect(target, theme.colour(background))
            signed = lanes.factors.envelope.signed
            values = curve * covered * (1 if signed else 0.96)
            self._model.draw_curve(painter, target, lane, values, signed, upright=False)

    def _draw_labels(self, painter: QPainter) -> None:
        for lane, box in self.rows():
            self._draw_label(painter, box, lane)

    def _draw_label(self, painter: QPainter, box: QRect, lane: Lane) -> None:
        colour = self._model.colour(lane)
        chosen, metrics, step = self._model.is_chosen(lane), painter.fontMetrics(), self._app.fitted
        painter.fillRect(box, theme.colour("chosen" if chosen else "window"))
        painter.fillRect(box.left(), box.top(), 3, box.height(), colour)
        number = QRect(box.left() + 16, box.top(), metrics.horizontalAdvance("000"), box.height())
        draw_text(painter, number, lane.number, colour, CENTRED)
        if lane.source is None or step is None:
            return
        if not self._model.is_bare:
            self._draw_buttons(painter, box, lane)
        rest = QRect(number.topRight() + QPoint(4, 0), box.bottomRight() - QPoint(_BUTTON, 0))
        if lane.share is not None:
            share = f"{lane.share:.0%}" if lane.share >= 0.005 else "<1%"
            draw_text(painter, rest, share, "dim", RIGHT)
            rest.setRight(rest.right() - metrics.horizontalAdvance(share) - 4)
        if lane.components <= step.locked:
            rest.setRight(rest.right() - 16)
            self._draw_icon(painter, "lock", box, rest.right() - box.left())
        draw_text(painter, rest, lane.label, "text", elide=True)

    def _draw_buttons(self, painter: QPainter, box: QRect, lane: Lane) -> None:
        if lane.collapsed or self._starts_its_source(lane):
            self._draw_icon(painter, "chevron-right" if lane.collapsed else "chevron-down", box, 3)
        icon = "volume-high" if self._model.is_chosen(lane) and self._mix.auditioning else "play"
        self._draw_icon(painter, icon, box, box.width() - _BUTTON + 2)

    def _draw_icon(self, painter: QPainter, name: str, box: QRect, x: int) -> None:
        glyph = theme.glyph(name, 16, self.devicePixelRatioF())
        painter.drawPixmap(box.left() + x, box.center().y() - 7, glyph)

    def _starts_its_source(self, lane: Lane) -> bool:
        return lane is next(each for each in self._model.all if each.source is lane.source)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        under = (row for row in self.rows() if row[1].top() <= point.y() <= row[1].bottom() + 2)
        lane, box = next(under, (None, QRect()))
        left_button = event.button() == Qt.MouseButton.LeftButton
        if point.x() >= self.plot().left() and event.button() != Qt.MouseButton.RightButton:
            super().mousePressEvent(event)
        elif lane is None or lane.source is None:
            self._app.choose(())
        elif left_button and point.x() < box.left() + 18 and self._starts_its_source(lane):
            self._model.toggle_collapsed(lane.source.id)
        elif left_button and point.x() > box.right() - _BUTTON:
            again = self._mix.auditioning and self._app.chosen == lane.components
            self._app.choose(lane.components)
            self._mix.audition(not again)
        else:
            self._mouse.press(event, lane.components)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if _BAR + 18 < event.position().x() < self.plot().left() - _BUTTON - 5:
            self._mix.audition(True)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._mouse.move(event)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._mouse.release()
        super().mouseReleaseEvent(event)

    def wheeled(self, event: QWheelEvent) -> None:
        self._model.scroll_by(-2 * notches(event), self._model.room)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyled()
