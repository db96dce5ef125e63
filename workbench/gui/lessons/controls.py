"""The row of an experiment's controls, and rows of buttons of which one is pressed."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCheckBox, QLabel, QToolButton, QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Choice, Slider, checkbox
from workbench.gui.widgets.layout import clear_layout, column, container, row
from workbench.gui.widgets.text import label
from workbench.lessons.experiment import Experiment
from workbench.methods.parameters import Field

_FRAME_MS = 50
_WIDEST_CONTROL = 360
_SMALLEST_BUTTON = 30, 24  # so that a long row of them never widens the window


class ButtonRow(QWidget):
    """`offer` takes each button's id with its text, its help and an optional icon."""

    clicked = Signal(str)

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self._role, self._row = role, row(spacing=4)
        self.buttons: dict[str, QToolButton] = {}
        self.setLayout(self._row)

    def offer(self, entries: Mapping[str, tuple[str, str, QIcon | None]]) -> None:
        shown = [(key, each.text()) for key, each in self.buttons.items()]
        if shown == [(key, text) for key, (text, _, _) in entries.items()]:
            return
        clear_layout(self._row)
        self.buttons = {}
        for key, (text, help, icon) in entries.items():
            each = button(
                text, help, partial(self.clicked.emit, key), role=self._role, toggles=True
            )
            each.setMinimumSize(*_SMALLEST_BUTTON)
            if icon:
                each.setIcon(icon)
                each.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self._row.addWidget(each)
            self.buttons[key] = each

    def press(self, key: str) -> None:
        for name, each in self.buttons.items():
            each.setChecked(name == key)


class ExperimentControls(QWidget):
    changed = Signal(str, object)  # a control's name and its value

    def __init__(self) -> None:
        super().__init__()
        self._row = row(spacing=18)
        self.setLayout(self._row)
        self._experiment: Experiment | None = None
        self.editors: dict[str, Slider | Choice | QCheckBox] = {}
        self._readings: dict[str, QLabel] = {}
        self._play: QToolButton | None = None
        self._animation = QTimer(self, interval=_FRAME_MS)
        self._animation.timeout.connect(self._advance)

    @property
    def is_playing(self) -> bool:
        return self._animation.isActive()

    def show_experiment(self, experiment: Experiment | None) -> None:
        controls = experiment.controls() if experiment else []
        same = type(experiment) is type(self._experiment)
        same &= [control.name for control in controls] == list(self.editors)
        self._experiment = experiment
        if not same:
            self._animation.stop()
            clear_layout(self._row)
            self.editors, self._readings, self._play = {}, {}, None
            for field in controls:
                self._add(
                    field, experiment is not None and field.name == experiment.animated_control
                )
            self._row.addStretch(1)
        for field in controls:
            editor, value = self.editors[field.name], getattr(experiment, field.name)
            if isinstance(editor, Slider):
                editor.show_value(list(field.choices or ()).index(value))
                self._readings[field.name].setText(field.words(value).replace("-", "−"))
            elif isinstance(editor, Choice):
                editor.set_value(value)
            else:
                editor.setChecked(value)

    def set_playing(self, playing: bool) -> None:
        if self._play and self._experiment:
            self._play.setIcon(theme.icon("pause" if playing else "play"))
            self._animation.stop()
            scrubber = self._scrubber()
            if playing:
                self._animation.start()
                scrubber.setValue(scrubber.value() % scrubber.maximum())

    def step(self, direction: int) -> None:
        if self._play:
            self.set_playing(False)
            self._scrubber().setValue(self._scrubber().value() + direction)

    def move_to(self, value: float) -> None:
        """Put the animated slider on the stop nearest to a value."""
        assert self._experiment
        name = self._experiment.animated_control
        stops = next(list(f.choices or ()) for f in self._experiment.fields() if f.name == name)
        self._scrubber().setValue(min(range(len(stops)), key=lambda n: abs(stops[n] - value)))

    def _scrubber(self) -> Slider:
        assert self._experiment
        scrubber = self.editors[self._experiment.animated_control]
        assert isinstance(scrubber, Slider)
        return scrubber

    def _advance(self) -> None:
        scrubber = self._scrubber()
        scrubber.setValue(scrubber.value() + 1)
        if scrubber.value() == scrubber.maximum():
            self.set_playing(False)

    def _add(self, field: Field, animated_control: bool) -> None:
        report = partial(self.changed.emit, field.name)
        heading, share = row(label(field.label, "dim"), None), 0
        editor: Slider | Choice
        if isinstance(field.default, bool):
            self.editors[field.name] = box = checkbox(field.label, field.help)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(report)
            self._row.addWidget(box, 0, Qt.AlignmentFlag.AlignBottom)
            return
        assert field.choices
        if isinstance(field.default, str):
            editor = choice = Choice(field.choices, field.help)
            choice.chosen.connect(report)
        else:
            stops: list[Any] = list(field.choices)
            editor = slider = Slider(0, len(stops) - 1, stops.index(field.default), field.help)
            slider.setPageStep(max(len(stops) // 10, 1))
            slider.setMinimumSize(70, 24)
            slider.moved.connect(lambda index: report(stops[index]))
            self._readings[field.name], share = label(), 4 if animated_control else 3
            heading.addWidget(self._readings[field.name])
        self.editors[field.name] = editor
        layout = row(column(heading, editor, spacing=1))
        if animated_control:
            help = f"Run through each {field.label.lower()} (P). The arrow keys step."
            self._play = button("", help, lambda: self.set_playing(not self.is_playing), "play")
            layout.insertWidget(0, self._play)
        control = container(layout)
        control.setMaximumWidth(_WIDEST_CONTROL)
        self._row.addWidget(control, share)
