"""The Lessons workspace: one experiment of one lesson at a time."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import qtawesome
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from workbench.core.jit import compiling
from workbench.display.figure_layout import figures_in, with_earlier_figures
from workbench.display.figures import AudioClip
from workbench.gui.app.context import WindowContext
from workbench.gui.app.workspaces import Workspace
from workbench.gui.charts.style import ink
from workbench.gui.lessons.controls import ButtonRow, ExperimentControls
from workbench.gui.lessons.lesson_text import LessonText
from workbench.gui.lessons.playback import LessonPlayback
from workbench.gui.lessons.presentation_mode import PresentationMode
from workbench.gui.lessons.runner import ExperimentRequest, LessonRunner
from workbench.gui.lessons.view import LessonView
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.layout import column, container, grow, row, set_visible
from workbench.gui.widgets.text import label
from workbench.gui.widgets.theme import set_style_property
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.experiment import Drag, Experiment, LessonOutput
from workbench.lessons.own_sounds import OwnSound

_TYPE_SIZE, _LARGE_TYPE_SIZE = 12, 14
_LINES_ON_A_SLIDE = 42  # lines of the figures' font that fit into the screen's height
_BUSY_AFTER_MS = 250


class LessonsWorkspace(QWidget):
    changed = Signal()  # the page, or what can be done with it

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self.setObjectName("lessons")
        self._pages = [(name, key) for name in NAMES for key in lesson_named(name).pages]
        self.page = self._pages[0]
        self.output: LessonOutput | None = None
        self._experiments: dict[tuple[str, str], Experiment] = {}  # as the user left them
        self._inputs: dict[str, dict[str, Any]] = {name: {} for name in NAMES}
        self._asked: dict[ExperimentRequest, tuple[str, str]] = {}  # each with its page
        self._answered: ExperimentRequest | None = None  # the request of the output on screen

        self.runner, self.playback = LessonRunner(context.app.tasks), LessonPlayback(context)
        self.view, self.controls, self.text = LessonView(), ExperimentControls(), LessonText()
        self.tabs, self.tools, self.sounds = ButtonRow("tab"), ButtonRow(), ButtonRow()
        self.finding, self._busy = label("", "finding", wrap=True, clip=True), label("", "dim")
        self._busy.hide()
        self.finding.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self._busy_timer = QTimer(self, interval=_BUSY_AFTER_MS)
        # For presentation mode, which hides the toolbar and its Reset button.
        self.reset_button = button("Reset", "Undo your changes to this experiment.", self.reset)
        help = "Show the cost and the update, or give their room to the figures."
        self.formulas_button = button("Formulas", help, toggles=True)
        self.formulas_button.setChecked(True)
        self.formulas_button.toggled.connect(self.text.banner_formulas.setVisible)
        strip = row(
            self.tabs, None, self._busy, self.tools, self.formulas_button, self.reset_button
        )
        head = column(self.text.banner, strip, spacing=4)
        head.setContentsMargins(10, 6, 10, 4)
        foot = column(self.finding, row(self.sounds, None), self.controls, spacing=5)
        foot.setContentsMargins(12, 6, 12, 6)
        stage = column(head, grow(self.view), container(foot, "panel"), spacing=0)
        self.setLayout(row(self.text.panel, container(stage, "stage"), spacing=0))
        self.setFocusProxy(self.view)
        self.presentation = PresentationMode(context, self, [self.text.panel])

        self.runner.loaded.connect(self._take_experiment)
        self.runner.shown.connect(self._take_output)
        self.runner.task.changed.connect(self._follow_runner)
        self._busy_timer.timeout.connect(self._show_busy)
        self.tabs.clicked.connect(lambda key: self.open(self.page[0], key))
        self.tools.clicked.connect(self._take_tool)
        self.controls.changed.connect(lambda name, value: self.set(**{name: value}))
        self.sounds.clicked.connect(lambda name: self.playback.toggle(self._sounds()[name]))
        self.view.dragged.connect(self._drag)
        self.view.sound_clicked.connect(self.playback.toggle)
        self.view.pointed.connect(context.status.readout.setText)
        self.playback.moved.connect(self._show_playhead)
        self.playback.changed.connect(self._show_sounds)
        self.changed.connect(context.commands.refresh)
        context.workspaces.changed.connect(lambda: self._follow(context.workspaces.current))
        context.closers.append(self.rest)
        self.present(False)

    @property
    def experiment(self) -> Experiment | None:
        return self._experiments.get(self.page)

    def open(self, name: str, key: str = "") -> None:
        lesson = lesson_named(name)
        page = name, key or next(iter(lesson.pages))
        if page != self.page or self.output is None:
            self.page, self.output = page, None
            self.playback.stop()
            self.view.show_figures(None)
            self.finding.setText("")
        known, inputs = self.experiment, dict(self._inputs[name])
        self._ask(lambda: (known or lesson.experiment(page[1])).with_inputs(inputs))
        self._show_experiment()

    def turn(self, pages: int) -> None:
        index = self._pages.index(self.page) + pages
        if 0 <= index < len(self._pages):
            self.open(*self._pages[index])

    def set(self, **changes: Any) -> None:
        if self.experiment:
            self._change(replace(self.experiment, **changes))

    def give(self, lesson: str, name: str, sound: OwnSound | None) -> None:
        """Give a lesson a sound of the user's, or with None its own. It need not be on show."""
        self._inputs[lesson][name] = sound
        if lesson == self.page[0] and self.isVisible():
            if self.experiment:
                self._experiments[self.page] = self.experiment.with_inputs({name: sound})
            self.output = None  # so that no figure of the last sound stays under the new words
            self.open(*self.page)

    def reset(self) -> None:
        if self.experiment:
            self._change(type(self.experiment)())

    def rest(self) -> None:
        """Stop computing and playing, as when another workspace is opened."""
        self.present(False)
        self.runner.task.cancel()
        self.controls.set_playing(False)
        self.playback.stop()

    def present(self, on: bool) -> None:
        self.presentation.switch(on)
        set_visible(on, self.text.banner, self.formulas_button, self.reset_button)
        self._size_type()
        self.changed.emit()

    def _size_type(self) -> None:
        slide = round(self.screen().geometry().height() / _LINES_ON_A_SLIDE)
        beside_the_text = _LARGE_TYPE_SIZE if theme.has_large_type() else _TYPE_SIZE
        self.view.type_size = slide if self.presentation.is_on else beside_the_text
        self.view.invalidate()
        # Always two lines high, so that the figures do not move.
        self.finding.ensurePolished()
        self.finding.setFixedHeight(2 * self.finding.fontMetrics().lineSpacing() + 2)
        for widget in self.findChildren(QWidget):  # layouts keep heights from the former type
            widget.updateGeometry()

    def play_or_stop(self) -> None:
        """Play the first sound or, if there is none, the animation."""
        if self.playback.sound:
            self.playback.stop()
        elif self.output and self.output.sounds:
            self.playback.play(self.output.sounds[0])
        else:
            self.controls.set_playing(not self.controls.is_playing)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if direction:
            self.controls.step(direction)
        elif event.key() == Qt.Key.Key_P:
            self.controls.set_playing(not self.controls.is_playing)
        elif event.key() == Qt.Key.Key_Escape and self.playback.sound:
            self.playback.stop()
        elif event.key() == Qt.Key.Key_Escape:
            self.present(False)
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "presentation" in vars(self):
            self.sounds.offer({})  # their icons are in the theme's colours
            self._show_sounds()
            QTimer.singleShot(0, self, self._size_type)  # once the labels have their new font

    def _follow(self, current: Workspace) -> None:
        if current == Workspace.LESSONS:
            self.open(*self.page)
        else:
            self.rest()

    def _show_playhead(self) -> None:
        sound = self.playback.sound
        self.view.show_playhead(sound.name if sound else "", self.playback.seconds)
        if sound and self.experiment and self.experiment.follows_playhead:
            self.controls.move_to(self.playback.seconds)

    def _drag(self, drag: Drag) -> None:
        if self.experiment:
            self._change(self.experiment.dragged(drag))

    def _change(self, experiment: Experiment) -> None:
        if experiment != self.experiment:
            self._experiments[self.page] = experiment
            self._inputs[self.page[0]].update(experiment.inputs())
            self._ask(lambda: experiment)
            self._show_experiment()

    def _ask(self, request: ExperimentRequest) -> None:
        self._asked[request] = self.page
        self.runner.ask(request)

    def _take_experiment(self, request: ExperimentRequest, experiment: Experiment) -> None:
        if request is next(reversed(self._asked), None) and experiment is not self.experiment:
            self._experiments[self.page] = experiment
            self._show_experiment()

    def _take_output(self, request: ExperimentRequest, output: LessonOutput) -> None:
        if self._asked.get(request) != self.page:
            return
        first, self.output, self._answered = self.output is None, output, request
        earlier = None if output.is_error and output.layout is None else self.view.figures
        self.view.show_figures(with_earlier_figures(output.layout, earlier))
        self.finding.setText(re.sub(r"(?<= )-(?=\d)", "−", output.finding))
        set_style_property(self.finding, "problem", output.is_error)
        if self.playback.sound and not output.is_error:
            playing = self.playback.sound
            sound = self._sounds().get(playing.name, playing)
            follows = self.experiment and self.experiment.follows_playhead
            if not (follows and np.array_equal(sound.samples, playing.samples)):
                self.playback.play(sound)
        self._show_sounds()
        self._fade_outdated()
        if first or output.is_error:
            self.changed.emit()

    def _follow_runner(self) -> None:
        if not self.runner.task.is_busy:
            self._asked.clear()
            self._busy_timer.stop()
            self._busy.hide()
            self._fade_outdated()
            self.changed.emit()
        else:
            self._busy_timer.start()

    def _show_busy(self) -> None:
        self._busy.setText(f"{compiling.NOTICE}…" if compiling.under_way else "Computing…")
        self._busy.show()
        self._fade_outdated()

    def _fade_outdated(self) -> None:
        """Fade the figures of earlier settings, after a delay so that a drag does not flicker."""
        answered = self._answered is next(reversed(self._asked), self._answered)
        current = set(figures_in(self.output.layout if self.output and answered else None))
        outdated = set(figures_in(self.view.figures)) - current
        patient = self.runner.task.is_busy and self._busy.isHidden()
        self.view.fade(() if patient else outdated)
        self.finding.setEnabled(patient or answered)

    def _take_tool(self, name: str) -> None:
        self.view.tool = name
        self.tools.press(name)

    def _show_experiment(self) -> None:
        lesson, key, help = lesson_named(self.page[0]), self.page[1], "Show this experiment."
        own = any(isinstance(each, OwnSound) for each in self._inputs[lesson.name].values())
        self.text.show_page(lesson, key, self.experiment)
        self.tabs.offer({k: (lesson.page(k, own).title, help, None) for k in lesson.pages})
        self.tabs.press(key)
        tools = self.experiment.tools if self.experiment else {}
        self.controls.show_experiment(self.experiment)
        self.tools.offer({k: (k, help, theme.icon(icon)) for k, (icon, help) in tools.items()})
        self._take_tool(self.view.tool if self.view.tool in tools else next(iter(tools), ""))
        self._show_sounds()
        self.changed.emit()

    def _sounds(self) -> dict[str, AudioClip]:
        in_lanes = [sound for figure in figures_in(self.view.figures) for sound in figure.sounds]
        return {s.name: s for s in (*in_lanes, *(self.output.sounds if self.output else ()))}

    def _show_sounds(self) -> None:
        listed = self.output.sounds if self.output else ()
        help = "Hear it; click again to stop. Another sound takes over at the same place."
        icons = {s.name: qtawesome.icon("mdi6.volume-high", color=ink(s.colour)) for s in listed}
        self.sounds.offer({name: (name, help, icon) for name, icon in icons.items()})
        self.sounds.setVisible(bool(listed))
        self.sounds.press(self.playback.sound.name if self.playback.sound else "")
