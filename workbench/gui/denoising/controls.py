"""The controls that denoising steps and live mode share."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QWidget

from workbench.core.denoising.reduction import MOST_REDUCTION
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Slider
from workbench.gui.widgets.layout import row
from workbench.gui.widgets.text import Readout, label
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.parameters import Parameters


class ListenTo(StrEnum):
    """The values are the keys of the live engine's `LISTENING`."""

    TARGET = "target"
    REMOVED = "removed"
    INPUT = "input"


LISTEN_LABELS = {
    ListenTo.TARGET: "Cleaned",
    ListenTo.REMOVED: "Removed",
    ListenTo.INPUT: "Original",
}
_HELP = {
    ListenTo.TARGET: "Hear what is kept, with the noise turned down.",
    ListenTo.REMOVED: "Hear only what is taken out. Nothing that you want should be in it.",
    ListenTo.INPUT: "Hear the original, at the same level and delay.",
}


class ListenButtons(QWidget):
    def __init__(self, chosen: Callable[[ListenTo], object]) -> None:
        super().__init__()
        self.buttons = {
            key: button(LISTEN_LABELS[key], _HELP[key], partial(chosen, key), toggles=True)
            for key in ListenTo
        }
        self._group = QButtonGroup(self)
        for each in self.buttons.values():
            each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            self._group.addButton(each)
        self.setLayout(row(*self.buttons.values(), spacing=2))

    def show_choice(self, key: ListenTo | None) -> None:
        self._group.setExclusive(False)
        for name, each in self.buttons.items():
            each.setChecked(name == key)
        self._group.setExclusive(True)


class ReductionSlider(QWidget):
    def __init__(self, moved: Callable[[float], object]) -> None:
        super().__init__()
        field = next(f for f in DenoiseParameters.fields() if f.name == "reduction")
        self.slider = Slider(0, round(MOST_REDUCTION), round(field.default), field.help)
        self.slider.setMinimumWidth(60)
        self._value = Readout("00.0 dB")
        self._value.setProperty("role", "")
        self.setLayout(row(label("Reduction", "dim"), self.slider, self._value))
        self.show_value(field.default)
        self.slider.moved.connect(self.show_value)
        self.slider.moved.connect(lambda value: moved(float(value)))

    def describe(self, parameters: Parameters) -> None:
        """Take the default and the help of another method's reduction."""
        field = next(f for f in parameters.fields() if f.name == "reduction")
        self.slider.describe(round(field.default), field.help)

    def show_value(self, decibels: float) -> None:
        self.slider.show_value(round(decibels))
        self._value.setText("all" if decibels >= MOST_REDUCTION else f"{decibels:.3g} dB")
