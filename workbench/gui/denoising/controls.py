"""The controls that runs and live mode share."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QWidget

from workbench.core.denoising.reduction import MOST_REDUCTION
from workbench.gui.widgets.controls import Readout, Slider, button, label, row
from workbench.methods.denoising.denoise import DenoiseParameters

_LISTENING = {
    "target": ("Cleaned", "Hear the target, with the noise turned down."),
    "removed": ("Removed", "Hear only what is taken out. None of the target should be in it."),
    "input": ("Original", "Bypass: hear the input, at the same level and delay."),
}


class Listen(QWidget):
    def __init__(self, chosen: Callable[[str], object]) -> None:
        super().__init__()
        self.buttons = {
            key: button(text, help, lambda key=key: chosen(key))  # type: ignore[misc]
            for key, (text, help) in _LISTENING.items()
        }
        self._group = QButtonGroup(self)
        for each in self.buttons.values():
            each.setCheckable(True)
            each.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            self._group.addButton(each)
        self.setLayout(row(*self.buttons.values(), spacing=2))

    def show_choice(self, key: str | None) -> None:
        self._group.setExclusive(False)
        for name, each in self.buttons.items():
            each.setChecked(name == key)
        self._group.setExclusive(True)


class Reduction(QWidget):
    def __init__(self, moved: Callable[[float], object]) -> None:
        super().__init__()
        field = next(f for f in DenoiseParameters.fields() if f.name == "reduction")
        self.slider = Slider(0, round(MOST_REDUCTION), round(field.default), field.help)
        self.slider.setMinimumWidth(60)
        self._value = Readout("00.0 dB")
        self._value.setProperty("role", "")
        self.setLayout(row(label("Reduction", "dim"), self.slider, self._value))
        self.show_value(field.default)
        self.slider.moved.connect(lambda value: self.show_value(value))
        self.slider.moved.connect(lambda value: moved(float(value)))

    def show_value(self, decibels: float) -> None:
        self.slider.show_value(round(decibels))
        self._value.setText("all" if decibels >= MOST_REDUCTION else f"{decibels:.3g} dB")
