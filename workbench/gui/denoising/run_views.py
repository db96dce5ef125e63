"""A run's dictionary as it was at the playhead, and the curve of what taught it."""

from dataclasses import replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from workbench.core.arrays import Floats
from workbench.core.formatting import clock_text
from workbench.document.edits import change_source, solo_only
from workbench.document.run import Run
from workbench.document.source import PALETTE
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.denoising import gauge
from workbench.gui.denoising.atoms_view import AtomsView
from workbench.gui.denoising.controls import Listen, Reduction
from workbench.gui.viewers.canvas import TimeCanvas
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import column, label, tip
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.pictures import FrameTrace, LearningHistory
from workbench.methods.denoising.plca import PLCA


def with_setting(run: Run, name: str, value: float) -> Run:
    return replace(run, parameters=replace(run.parameters, **{name: value}))


def _colours(run: Run | None) -> tuple[str, str]:
    """Of the target and the noise. A fit under way has no run yet."""
    if run is None:
        return PALETTE[TARGET], PALETTE[NOISE]
    return run.source(run.owners[TARGET]).colour, run.source(run.owners[NOISE]).colour


class LearningView(AtomsView):
    """Not for `denoise`, whose result comes from its network and not from what its atoms learn."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._app, self._playback = context.app, context.playback
        self.hide()
        self._app.pictures_changed.connect(self._refresh)
        self._playback.moved.connect(self._refresh)

    def _refresh(self) -> None:
        app = self._app
        learning, run = app.pictures.get(LearningHistory), app.pictured_run
        self.setVisible(learning is not None and app.pictured_method is not DENOISE)
        if learning and not self.isHidden():
            start, stop = app.pictured_span
            seconds = min(max(_present(app, self._playback), start), stop)
            state = f"as learned by {clock_text(seconds, 1)}"
            if app.pictured_method is PLCA:
                state = "learned beforehand"
            self.show_moment(learning.at(seconds - start), _colours(run), state)


def _present(app: AppState, playback: PlaybackController) -> float:
    """The playhead's time or, during a fit, the time that it has reached."""
    learning = app.pictures.get(LearningHistory)
    if learning and app.pictured_run is None:
        return app.pictured_span[0] + len(learning.activation_levels) * float(
            learning.frame_seconds
        )
    return playback.seconds


class RunControls(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._app, self._playback = context.app, context.playback
        self.listen, self.reduction = Listen(self._listen_to), Reduction(self._reduce)
        self.setLayout(column(label("Listen to", "heading"), self.listen, self.reduction, margin=2))
        self.hide()
        self._playback.changed.connect(self._refresh)  # which follows every change of the work

    def _refresh(self) -> None:
        run = self._app.run
        self.setVisible(bool(run and run.result.pictures.get(LearningHistory)))
        if run and not self.isHidden():
            self.reduction.show_value(run.parameters.values()["reduction"])
            target, noise = (run.gains()[owner] > 0 for owner in run.owners)
            choices = {(True, False): "target", (False, True): "removed", (True, True): "input"}
            choice = "input" if self._playback.hearing_input else choices.get((target, noise))
            self.listen.show_choice(choice)

    def _listen_to(self, choice: str) -> None:
        run = self._app.run
        assert run
        if choice != "input":
            target, noise = run.owners
            run = change_source(change_source(run, noise, muted=True), target, muted=False)
            self._app.edit_run("Listen", solo_only(run, noise if choice == "removed" else None))
        self._playback.hear_input(choice == "input")

    def _reduce(self, decibels: float) -> None:
        assert self._app.run
        run = with_setting(self._app.run, "reduction", decibels)
        self._app.edit_run("Change the reduction", run, self.reduction.slider.gesture)


class GaugeStrip(TimeCanvas):
    background = "plot"

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.app, context.playback)
        self._fits = context.fits
        self._dragged: float | None = None
        self.restyled()
        self.setToolTip(tip(gauge.HELP))
        self.setAccessibleName("Threshold curve")
        self.hide()
        self.app.pictures_changed.connect(self._refresh)
        self.playback.moved.connect(self._follow_buffer)

    def restyled(self) -> None:
        self.setFixedHeight(gauge.height(self.fontMetrics()))
        super().restyled()

    def _refresh(self) -> None:
        self.setVisible(self.app.pictures.get(LearningHistory) is not None)
        self.invalidate()

    def _follow_buffer(self) -> None:
        if self._threshold() is not None:
            self.update()

    def _threshold(self) -> float | None:
        learning, run = self.app.pictures.get(LearningHistory), self.app.pictured_run
        if not (learning and learning.buffer_frames):
            return None
        if run is None:
            return float(learning.threshold)
        return run.parameters.values()["threshold"] if self._dragged is None else self._dragged

    def _box(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, 0, 0, -2)

    def _trace(self) -> tuple[FrameTrace, Floats]:
        learning, offset = self.app.pictures.get(LearningHistory), self.app.pictured_span[0]
        assert learning
        times = self.app.view.times(self.pixels(self.width())) - offset
        now = _present(self.app, self.playback) - offset
        return learning.trace(times[0], times[-1], now), times

    def draw(self, painter: QPainter) -> None:
        if self.app.pictures.get(LearningHistory):
            colour = theme.ink(_colours(self.app.pictured_run)[0])
            gauge.draw_curve(painter, self._box(), *self._trace(), colour)
            painter.fillRect(0, self.height() - 2, self.width(), 2, theme.colour("canvas"))

    def draw_overlay(self, painter: QPainter) -> None:
        if (threshold := self._threshold()) is not None:
            gauge.draw_threshold(painter, self._box(), *self._trace(), threshold)
        super().draw_overlay(painter)

    def _is_on_line(self, event: QMouseEvent) -> bool:
        movable = self._threshold() if self.app.pictured_run else None
        return gauge.is_on_threshold(event.position().y(), self._box(), movable)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._is_on_line(event):
            self._dragged = self._threshold()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged is not None:
            self._dragged = gauge.threshold_at(event.position().y(), self._box())
            self.update()
        elif not event.buttons() and self._is_on_line(event):
            self.setCursor(Qt.CursorShape.SizeVerCursor)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged, run = self._dragged, None, self.app.run
        if dragged is None or run is None:
            super().mouseReleaseEvent(event)
        elif dragged != self._threshold():
            self._fits.refit("Move the threshold", with_setting(run, "threshold", dragged))
            self.update()
