"""What a denoising run shows: its atoms at the playhead, its frame curve, and its controls."""

from dataclasses import replace
from typing import cast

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
from workbench.gui.app.state import AppState, required
from workbench.gui.denoising import frame_curve
from workbench.gui.denoising.atoms_view import AtomsView
from workbench.gui.denoising.controls import ListenButtons, ListenTo, ReductionSlider
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import column
from workbench.gui.widgets.text import label
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.pictures import FrameTrace, LearningHistory
from workbench.methods.method import Family, Takes


def _parameters(run: Run) -> OnlinePlcaParameters:
    """Every denoising method has `reduction`. Those with a buffer of frames have `threshold`."""
    return cast(OnlinePlcaParameters, run.parameters)


def _colours(run: Run | None) -> tuple[str, str]:
    """The colours of the target and the noise. A running fit has no run yet."""
    if run is None:
        return PALETTE[TARGET], PALETTE[NOISE]
    return run.source(run.owners[TARGET]).colour, run.source(run.owners[NOISE]).colour


class LearningView(AtomsView):
    """Hidden for `denoise`, whose result comes from its network and not from its atoms."""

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
            seconds = min(max(_current_seconds(app, self._playback), start), stop)
            state = f"as learned by {clock_text(seconds, 1)}"
            if Takes.EXAMPLES in required(app.pictured_method).takes:
                state = "learned beforehand"
            self.show_atoms(learning.at(seconds - start), _colours(run), state)


def _current_seconds(app: AppState, playback: PlaybackController) -> float:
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
        self.listen, self.reduction = ListenButtons(self._listen_to), ReductionSlider(self._reduce)
        self.setLayout(column(label("Listen to", "heading"), self.listen, self.reduction, margin=2))
        self.hide()
        self._playback.changed.connect(self._refresh)  # this follows every change of the session

    def _refresh(self) -> None:
        run = self._app.run
        self.setVisible(bool(run and run.method.family is Family.DENOISING))
        if run and not self.isHidden():
            self.reduction.show_value(_parameters(run).reduction)
            target, noise = (run.gains()[owner] > 0 for owner in run.owners)
            if self._playback.hearing_input or (target and noise):
                self.listen.show_choice(ListenTo.INPUT)
            else:
                self.listen.show_choice(
                    ListenTo.TARGET if target else ListenTo.REMOVED if noise else None
                )

    def _listen_to(self, choice: ListenTo) -> None:
        run = required(self._app.run)
        if choice != ListenTo.INPUT:
            target, noise = run.owners
            run = change_source(change_source(run, noise, muted=True), target, muted=False)
            soloed = noise if choice == ListenTo.REMOVED else None
            self._app.edit_run("Listen", solo_only(run, soloed))
        self._playback.hear_input(choice == ListenTo.INPUT)

    def _reduce(self, decibels: float) -> None:
        run = required(self._app.run)
        run = replace(run, parameters=replace(_parameters(run), reduction=decibels))
        self._app.edit_run("Change the reduction", run, self.reduction.slider.gesture)


class FrameCurveStrip(TimeViewer):
    background = "plot"

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.playback, "Threshold curve", frame_curve.HELP)
        self._app, self._fits = context.app, context.fits
        self._dragged: float | None = None
        self.restyled()
        self.hide()
        self._app.pictures_changed.connect(self._refresh)
        self.playback.moved.connect(self._follow_buffer)

    def restyled(self) -> None:
        self.setFixedHeight(frame_curve.height(self.fontMetrics()))
        super().restyled()

    def _refresh(self) -> None:
        self.setVisible(self._app.pictures.get(LearningHistory) is not None)
        self.invalidate()

    def _follow_buffer(self) -> None:
        if self._threshold() is not None:
            self.update()

    def _threshold(self) -> float | None:
        learning, run = self._app.pictures.get(LearningHistory), self._app.pictured_run
        if not (learning and learning.buffer_frames):
            return None
        if run is None:
            return float(learning.threshold)
        return _parameters(run).threshold if self._dragged is None else self._dragged

    def _box(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, 0, 0, -2)

    def _trace(self) -> tuple[FrameTrace, Floats]:
        learning, offset = (
            required(self._app.pictures.get(LearningHistory)),
            self._app.pictured_span[0],
        )
        times = self.timeline.view.times(self.pixels(self.width())) - offset
        now = _current_seconds(self._app, self.playback) - offset
        return learning.trace(times[0], times[-1], now), times

    def draw(self, painter: QPainter) -> None:
        if self._app.pictures.get(LearningHistory):
            colour = theme.ink(_colours(self._app.pictured_run)[0])
            frame_curve.draw_curve(painter, self._box(), *self._trace(), colour)
            painter.fillRect(0, self.height() - 2, self.width(), 2, theme.colour("canvas"))

    def draw_overlay(self, painter: QPainter) -> None:
        if (threshold := self._threshold()) is not None:
            frame_curve.draw_threshold(painter, self._box(), *self._trace(), threshold)
        super().draw_overlay(painter)

    def _is_on_line(self, event: QMouseEvent) -> bool:
        movable = self._threshold() if self._app.pictured_run else None
        return frame_curve.is_on_threshold(event.position().y(), self._box(), movable)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._is_on_line(event):
            self._dragged = self._threshold()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged is not None:
            self._dragged = frame_curve.threshold_at(event.position().y(), self._box())
            self.update()
        elif not event.buttons() and self._is_on_line(event):
            self.setCursor(Qt.CursorShape.SizeVerCursor)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, self._dragged, run = self._dragged, None, self._app.run
        if dragged is None or run is None:
            super().mouseReleaseEvent(event)
        elif dragged != self._threshold():
            parameters = replace(_parameters(run), threshold=dragged)
            self._fits.refit("Move the threshold", replace(run, parameters=parameters))
            self.update()
