"""Widgets that take a value: a tick, text, a choice, a number or a slider's position."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QEvent, QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPaintEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
)

from workbench.gui.widgets.text import menu_text, tooltip


def checkbox(text: str, help: str, checked: bool = False) -> QCheckBox:
    box = QCheckBox(menu_text(text))
    box.setToolTip(tooltip(help))
    box.setChecked(checked)
    return box


def line_edit(text: str, help: str, placeholder: str = "", longest: int = 32767) -> QLineEdit:
    field = QLineEdit(text, placeholderText=placeholder, maxLength=longest)
    field.setToolTip(tooltip(help))
    return field


class Choice(QComboBox):
    """A drop-down list of values, each shown by its label.

    `chosen` is emitted only when the user chooses. With `min_characters` the box can be narrower
    than its longest label.
    """

    chosen = Signal(object)

    def __init__(self, choices: Mapping[Any, str], help: str, min_characters: int = 0) -> None:
        super().__init__()
        self.setToolTip(tooltip(help))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if min_characters:
            self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setMinimumContentsLength(min_characters)
        self._values: list[Any] = []
        self._labels: list[str] = []
        self.offer(choices)
        self.activated.connect(self._choose)

    def _choose(self) -> None:
        # A click does not move the focus here, so a number field would swallow the next keys.
        if isinstance(typing := self.window().focusWidget(), Number):
            typing.clearFocus()
        self.chosen.emit(self.value())

    def offer(self, choices: Mapping[Any, str]) -> None:
        if (list(choices), list(choices.values())) != (self._values, self._labels):
            self._values, self._labels = list(choices), list(choices.values())
            self.clear()
            self.addItems(self._labels)

    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value))

    def shown_text(self) -> str:
        """The text of the closed box. A long label loses its brackets, or ends at its comma."""
        option, metrics, text = QStyleOptionComboBox(), self.fontMetrics(), self.currentText()
        self.initStyleOption(option)
        field = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(*field, self).width()
        for whole in (text, text.partition(" (")[0]):
            if metrics.horizontalAdvance(whole) <= room:
                return whole
        return metrics.elidedText(text.partition(", ")[0] + "…", Qt.TextElideMode.ElideRight, room)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.shown_text()
        painter = QStylePainter(self)
        with painter:
            painter.setPen(self.palette().text().color())
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change what passes under the pointer


class Number(QDoubleSpinBox):
    """A number field that takes a decimal point or comma. Esc discards what was typed."""

    def __init__(self, low: float, high: float, decimals: int, unit: str, help: str) -> None:
        super().__init__()
        self.setLocale(QLocale.c())
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSuffix(f" {unit}" if unit else "")
        self.setToolTip(tooltip(help))
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setKeyboardTracking(False)

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}"

    def validate(self, text: str, position: int) -> Any:
        text = text.replace(",", ".") if self.decimals() else text
        try:
            # Qt would drop a digit that leads out of range, and 300 would silently become 30.
            if not self.minimum() <= float(text.removesuffix(self.suffix())) <= self.maximum():
                return QValidator.State.Intermediate, text, position
        except ValueError:
            pass
        return super().validate(text, position)

    def fixup(self, text: str) -> str:
        try:
            value = float(text.removesuffix(self.suffix()))
        except ValueError:
            value = self.value()
        return self.textFromValue(min(max(value, self.minimum()), self.maximum())) + self.suffix()

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent):
            if event.key() == Qt.Key.Key_Escape:
                event.accept()
                return True
            if not self._needs(event):
                return True  # the event is not accepted, so the shortcut fires
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setValue(self.value())
        super().keyPressEvent(event)  # this passes Enter and Esc on to the window

    def _needs(self, event: QKeyEvent) -> bool:
        """False for the window's shortcuts that a text field would swallow.

        Those are Space and, on Linux, Ctrl+D and Ctrl+E.
        """
        control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        commands = (Qt.Key.Key_D, Qt.Key.Key_E) if control else (Qt.Key.Key_Space,)
        return event.key() not in commands

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Slider(QSlider):
    """A double click resets it. `moved` is emitted only for the user's own changes."""

    moved = Signal(int)

    def __init__(self, low: int, high: int, default: int, help: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.gesture = object()  # new for each drag, so that each is one undo step
        self.setRange(low, high)
        self.setValue(default)
        self.describe(default, help)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.valueChanged.connect(self.moved)

    def describe(self, default: int, help: str) -> None:
        self._default = default
        self.setToolTip(tooltip(help))
        self.setAccessibleName(help)

    def show_value(self, value: int) -> None:
        with QSignalBlocker(self):
            self.setValue(value)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture = object()
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.setValue(self._default)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
