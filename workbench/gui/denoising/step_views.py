"""What a denoising step shows: its atoms at the playhead, its frame curve, and its controls."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from workbench.core.arrays import Floats
from workbench.core.formatting import clock_text
from workbench.document.edits.sources import change_source, solo_only
from workbench.document.source import PALETTE
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState, required
from workbench.gui.denoising import frame_curve
from workbench.gui.denoising.atoms_view import AtomsView
from workbench.gui.denoising.controls import ListenButtons, ListenTo, ReductionSlider
from workbench.gui.denoising.frame_view import FrameView
from workbench.gui.separate.mix_playback import PlaybackMode
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button
from workbench.gui.widgets.layout import column, container, row, set_visible
from workbench.gui.widgets.text import label
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import ONLINE_PLCA, OnlinePlcaParameters
from workbench.methods.denoising.pictures import FrameTrace, LearningHistory
from workbench.methods.method import Family


def _parameters(step: Step) -> OnlinePlcaParameters:
    """Every denoising method has `reduction`. Those with a buffer of frames have `threshold`."""
    return cast(OnlinePlcaParameters, step.parameters)


def _colours(app: AppState) -> tuple[str, str]:
    """The colours of what is kept and what is removed. A running fit has no sources yet."""
    if app.pictured_step is None:
        return PALETTE[TARGET], PALETTE[NOISE]
    return app.source_of(TARGET).colour, app.source_of(NOISE).colour


class LearningView(AtomsView):
    """The atoms at the playhead. It keeps `frames` up to date too.

    Both are hidden for `denoise`, whose results from release 0.2.0 have atoms that did little.
    """

    def __init__(self, context: WindowContext, frames: FrameView) -> None:
        super().__init__()
        self._app, self._playback, self._frames = context.app, context.playback, frames
        self._atom = 0
        set_visible(False, self, frames)
        self._app.pictures_changed.connect(self._refresh)
        self._playback.moved.connect(self._refresh)
        self.clicked.connect(self._choose_atom)

    def can_step(self) -> bool:
        step = self._app.pictured_step
        return step is not None and step.method is ONLINE_PLCA and not self._app.is_folded

    def step(self, frames: int) -> None:
        """Stop playing, and move the playhead by so many frames."""
        learning, start = (
            required(self._app.pictures.get(LearningHistory)),
            self._app.pictured_span[0],
        )
        self._playback.stop()
        frame = learning.frame_at(self._playback.seconds - start) + frames
        frame = min(max(frame, 0), len(learning.learned) - 1)
        self._playback.go_to(start + frame * float(learning.frame_seconds))

    def _choose_atom(self, atom: int) -> None:
        self._atom = atom
        self._refresh()

    def _refresh(self) -> None:
        app, method = self._app, self._app.pictured_method
        learning = None if method is DENOISE else app.pictures.get(LearningHistory)
        self.setVisible(learning is not None)
        self._frames.setVisible(learning is not None and method is ONLINE_PLCA)
        if learning:
            show = self._showing(self, self._frames, self._playback.playing)
            show(_current_seconds(app, self._playback))

    def copies(self) -> tuple[dict[QWidget, Viewer], Callable[[float], None]]:
        """For a video: a copy of each view that follows the playhead, and what sets their time."""
        atoms, frames = AtomsView(), FrameView()
        return {self: atoms, self._frames: frames}, self._showing(atoms, frames, playing=True)

    def _showing(
        self, atoms: AtomsView, frames: FrameView, playing: bool
    ) -> Callable[[float], None]:
        """A function that shows the present step at any time of the recording."""
        app, start = self._app, self._app.pictured_span[0]
        learning, colours = required(app.pictures.get(LearningHistory)), _colours(app)
        is_online = app.pictured_method is ONLINE_PLCA
        atoms.marked = min(self._atom, learning.snapshots.shape[1] - 1) if is_online else None

        def show(at: float) -> None:
            seconds, state = at - start, "learned beforehand"
            if atoms.marked is not None:
                seen = learning.atoms_after(learning.frame_at(seconds))[1]
                time = start + max(seen - 1, 0) * float(learning.frame_seconds)
                state = f"as learned by {clock_text(time, 1 if playing else 3)}"
                frames.show_details(learning.details(seconds, atoms.marked), colours)
            # While it plays, the screen refreshes more slowly than frames pass.
            atoms.show_atoms(learning.at(seconds, 3 if playing else 1), colours, state)

        return show


def _current_seconds(app: AppState, playback: PlaybackController) -> float:
    """The playhead's time or, during a fit, the time that it has reached."""
    learning = app.pictures.get(LearningHistory)
    if learning and app.pictured_step is None:
        return app.pictured_span[0] + (len(learning.learned) - 1) * float(learning.frame_seconds)
    return playback.seconds


class StepControls(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._app, self._playback = context.app, context.playback
        self.listen, self.reduction = ListenButtons(self._listen_to), ReductionSlider(self._reduce)
        steps = context.commands.some("play.previous_frame", "play.next_frame")
        self._frames = container(
            row(*(action_button(each, wide=True) for each in steps), spacing=2)
        )
        listening = label("Listen to", "heading"), self.listen, self.reduction
        self.setLayout(column(*listening, self._frames, margin=2))
        self.hide()
        self._playback.changed.connect(self._refresh)  # this follows every change of the session

    def _refresh(self) -> None:
        step = self._app.fitted
        self.setVisible(bool(step and step.method.family in (Family.DENOISING, Family.SUBTRACTION)))
        if step and not self.isHidden():
            self.reduction.describe(step.parameters)
            self._frames.setVisible(step.method is ONLINE_PLCA)
            self.reduction.show_value(_parameters(step).reduction)
            gains = required(self._app.version).gains()
            target, noise = (gains.get(owner, not k) > 0 for k, owner in enumerate(step.owners))
            if self._playback.hearing is PlaybackMode.ORIGINAL or (target and noise):
                self.listen.show_choice(ListenTo.INPUT)
            else:
                self.listen.show_choice(
                    ListenTo.TARGET if target else ListenTo.REMOVED if noise else None
                )

    def _listen_to(self, choice: ListenTo) -> None:
        if choice != ListenTo.INPUT:
            noise = self._app.source_of(NOISE).id
            version = change_source(required(self._app.version), noise, muted=True)
            version = change_source(version, self._app.source_of(TARGET).id, muted=False)
            soloed = noise if choice == ListenTo.REMOVED else None
            self._app.edit_version("Listen", solo_only(version, soloed))
        self._playback.hear(PlaybackMode.ORIGINAL if choice == ListenTo.INPUT else PlaybackMode.MIX)

    def _reduce(self, decibels: float) -> None:
        parameters = replace(_parameters(required(self._app.fitted)), reduction=decibels)
        gesture = self.reduction.slider.gesture
        self._app.edit_step("Change the reduction", gesture, parameters=parameters)


class FrameCurveStrip(TimeViewer):
    background = "plot"

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.playback, "Threshold curve", frame_curve.HELP)
        self._app = context.app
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
        learning, step = self._app.pictures.get(LearningHistory), self._app.pictured_step
        if not (learning and learning.buffer_frames):
            return None
        if step is None:
            return float(learning.threshold)
        return _parameters(step).threshold if self._dragged is None else self._dragged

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
            colour = theme.ink(_colours(self._app)[0])
            frame_curve.draw_curve(painter, self._box(), *self._trace(), colour)
            painter.fillRect(0, self.height() - 2, self.width(), 2, theme.colour("canvas"))

    def draw_overlay(self, painter: QPainter) -> None:
        if (threshold := self._threshold()) is not None:
            frame_curve.draw_threshold(painter, self._box(), *self._trace(), threshold)
        super().draw_overlay(painter)

    def _is_on_line(self, event: QMouseEvent) -> bool:
        movable = self._threshold() if self._app.pictured_step else None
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
        dragged, self._dragged, step = self._dragged, None, self._app.fitted
        if dragged is None or step is None:
            super().mouseReleaseEvent(event)
        elif dragged != self._threshold():
            parameters = replace(_parameters(step), threshold=dragged)
            self._app.edit_step("Move the threshold", parameters=parameters)
            self.update()
