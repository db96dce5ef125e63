"""The controls for replaying a finished fit."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Slider
from workbench.gui.widgets.layout import row

_ALWAYS_THE_END = 1 << 20  # as the slider's default, which a double click goes to


class Scrubber(QWidget):
    """A slider over the steps of a fit, and a button that plays them one after another."""

    def __init__(self, help: str, milliseconds_at: Callable[[int], int]) -> None:
        """`milliseconds_at` says how long each step stays on screen."""
        super().__init__()
        self._milliseconds_at = milliseconds_at
        self.play = button("", "Replay the fit slowly.", self._toggle, "replay")
        self.slider = Slider(0, 1, _ALWAYS_THE_END, help)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.setLayout(row(self.play, self.slider))

    def show_last_of(self, steps: int) -> None:
        """Stop at the last of so many steps, without emitting `slider.moved`."""
        self._set_playing(False)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(steps - 1)
            self.slider.setValue(steps - 1)

    def _toggle(self) -> None:
        if not self._timer.isActive() and self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._set_playing(not self._timer.isActive())

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        self._set_playing(self.slider.value() < self.slider.maximum())

    def _set_playing(self, playing: bool) -> None:
        self._timer.stop()
        if playing:
            self._timer.start(self._milliseconds_at(self.slider.value()))
        self.play.setIcon(theme.icon("pause" if playing else "replay"))
