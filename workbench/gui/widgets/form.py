"""A form that is generated from a method's parameters."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Choice, Number, checkbox, line_edit
from workbench.gui.widgets.layout import column, container, grid, grow, row
from workbench.gui.widgets.text import label
from workbench.methods.parameters import Field, Parameters

_LABEL_WIDTH = 80
_Editor = Choice | Number | QCheckBox | QLineEdit


class Form(QWidget):
    """Shows the basic fields, with the others folded under Advanced."""

    resized = Signal()
    edited = Signal()

    def __init__(self, kind: type[Parameters], without: Collection[str] = ()) -> None:
        super().__init__()
        self.setObjectName("form")
        self._kind = kind
        fields = [field for field in kind.fields() if field.name not in without]
        self.editors = {field.name: _editor(field) for field in fields}
        self._unshown: dict[str, Any] = {}  # the values of the settings in `without`
        basic = self._grid([field for field in fields if field.basic])
        self._advanced = container(self._grid([field for field in fields if not field.basic]))
        self.fold = button(
            "Advanced", "Show or hide the other settings.", None, "menu-right", "fold", toggles=True
        )
        self.fold.toggled.connect(self._unfold)
        self.setLayout(column(basic, self.fold, self._advanced, spacing=4))
        self.fold.setVisible(any(not field.basic for field in fields))
        self._unfold(False)
        self.show_parameters(kind())
        for editor in self.editors.values():
            _change_of(editor).connect(self.edited)

    def parameters(self, typed: bool = True) -> Parameters:
        """With `typed`, a number that is still being typed is taken as finished."""
        for editor in self.editors.values():
            if typed and isinstance(editor, Number):
                editor.interpretText()
        shown = {name: _value(editor) for name, editor in self.editors.items()}
        return self._kind(**shown, **self._unshown)

    def reset(self) -> None:
        self.show_parameters(self._kind())
        self.fold.setChecked(False)

    def show_parameters(self, parameters: Parameters) -> None:
        self.show_values(parameters.values())

    def show_values(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            editor = self.editors.get(name)
            if editor is None:
                self._unshown[name] = value
            elif isinstance(editor, QCheckBox):
                editor.setChecked(value)
            elif isinstance(editor, Choice):
                editor.set_value(value)
            elif isinstance(editor, QLineEdit):
                editor.setText(value)
            else:
                editor.setValue(value)

    def focus_first_field(self) -> None:
        shown = (editor for editor in self.editors.values() if editor.isVisible())
        next(shown, self.fold).setFocus(Qt.FocusReason.TabFocusReason)

    def _grid(self, fields: list[Field]) -> QGridLayout:
        layout = grid(spacing=3)
        for line, field in enumerate(fields):
            name, editor = label(field.label, wrap=True), self.editors[field.name]
            name.setToolTip(editor.toolTip())
            name.setBuddy(editor)
            if field.basic and field.choices:  # in large type its words need the whole line
                name.setWordWrap(False)
                layout.addLayout(row(name, grow(editor)), line, 0, 1, 2)
            else:
                layout.addWidget(name, line, 0)
                layout.addWidget(editor, line, 1)
        layout.setColumnMinimumWidth(0, _LABEL_WIDTH)
        layout.setColumnStretch(1, 1)
        return layout

    def _unfold(self, open: bool) -> None:
        self._advanced.setVisible(open)
        self.fold.setIcon(theme.icon("menu-down" if open else "menu-right", "dim"))
        self.resized.emit()


def _editor(field: Field) -> _Editor:
    if field.is_text:
        return line_edit("", field.help)
    if field.choices:
        return Choice(field.choices, field.help, min_characters=6)
    if isinstance(field.default, bool):
        return checkbox("", field.help)
    # Enough for a tiny default, such as a plug-in's epsilon.
    leading_zeros = max(-math.floor(math.log10(abs(field.default) or 1)) - 3, 0)
    decimals = 0 if isinstance(field.default, int) else 6 + leading_zeros
    help = f"{field.help}\nFrom {field.low:.10g} to {field.words(field.high)}."
    number = Number(field.low, field.high, decimals, field.unit, help)
    number.setMinimumWidth(60)
    if decimals and field.high - field.low <= 10:
        number.setSingleStep(0.1)
    return number


def _value(editor: _Editor) -> Any:
    if isinstance(editor, QLineEdit):
        return editor.text()
    return editor.isChecked() if isinstance(editor, QCheckBox) else editor.value()


def _change_of(editor: _Editor) -> SignalInstance:
    if isinstance(editor, QLineEdit):
        return editor.textChanged
    if isinstance(editor, Number):
        return editor.valueChanged
    return editor.toggled if isinstance(editor, QCheckBox) else editor.currentIndexChanged
