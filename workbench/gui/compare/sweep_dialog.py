"""The dialog for a sweep, which runs several methods, or one method over a range of a setting."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QRadioButton, QStackedWidget, QWidget

from workbench.core.errors import WorkbenchError
from workbench.document.edits.steps import Request
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.form import Form
from workbench.gui.widgets.inputs import Choice, checkbox, line_edit
from workbench.gui.widgets.layout import (
    ScrollArea,
    clear_layout,
    column,
    container,
    discard,
    form_layout,
    row,
)
from workbench.gui.widgets.text import counted, label, tooltip
from workbench.gui.widgets.theme import set_style_property
from workbench.listening import sweep
from workbench.methods import METHODS
from workbench.methods.method import Method
from workbench.methods.parameters import Field


class SweepDialog(Dialog):
    """`start` gets the trials, and whether they begin a new line-up."""

    def __init__(
        self,
        parent: QWidget,
        base: Request,
        source_name: str,
        start: Callable[[Sequence[sweep.Trial], bool], None],
        plug_ins: Sequence[Method[Any]] = (),
    ) -> None:
        super().__init__(parent, "Sweep", "Run them")
        self._base, self._source_name = base, source_name
        self.by_setting = QRadioButton("One method over a setting")
        self.by_setting.setChecked(True)
        self.by_method = QRadioButton("Several methods")
        known = *METHODS, *plug_ins, base.method
        self._swept = {m.name: m for m in known if m.parameters.fields() and not m.is_outside}
        titles = {name: f"{m.job} ({m.algorithm})" for name, m in self._swept.items()}
        self.ticks = {name: checkbox(title, "Run this method.") for name, title in titles.items()}
        self.method, self.setting = Choice(titles, "What to run."), Choice({}, "What to vary.")
        help = "A list such as 5 10 20, or a range such as 5 to 40 by 5."
        self.values = line_edit("", help, "5 10 20, or 5 to 40 by 5")
        # One tick for each value of a setting that is not a number.
        self.options: dict[object, QCheckBox] = {}
        self._options, self._forms = column(spacing=2), column()
        self.form = Form(base.method.parameters)
        help = "Empty the line-up first. Otherwise the results join it."
        self.fresh = checkbox("Start a new line-up", help)
        self.summary = label("", "dim", wrap=True)
        self.by_setting.setToolTip(tooltip("One fit for each value of a setting."))
        self.by_method.setToolTip(tooltip("One fit for each method that you tick."))
        values = column(self.values, self._options)
        fields = form_layout({"Method": self.method, "Vary": self.setting, "Values": values})
        others = label("Other settings", "heading"), ScrollArea(column(self._forms, None))
        pages = QStackedWidget()
        pages.addWidget(container(column(fields, *others, spacing=10)))
        pages.addWidget(ScrollArea(column(*self.ticks.values(), None)))
        kinds = row(self.by_setting, self.by_method, None, spacing=18)
        self.fill(kinds, pages, self.fresh, self.summary)
        self.resize(470, 460)
        self.ticks[base.method.name].setChecked(True)
        self.method.set_value(base.method.name)
        self._choose_method()
        self.by_method.toggled.connect(pages.setCurrentIndex)
        self.method.chosen.connect(self._choose_method)
        self.setting.chosen.connect(self._choose_setting)
        for tick in (self.by_method, *self.ticks.values()):
            tick.toggled.connect(self._refresh)
        self.values.textChanged.connect(self._refresh)
        self.accepted.connect(lambda: start(self.trials(), self.fresh.isChecked()))

    def trials(self) -> list[sweep.Trial]:
        if self.by_method.isChecked():
            methods = [self._swept[name] for name, tick in self.ticks.items() if tick.isChecked()]
            return sweep.over_methods(self._base, methods)
        method = self._swept[self.method.value()]
        base = sweep.request_for(self._base, method, self.form.parameters())
        values = [value for value, tick in self.options.items() if tick.isChecked()]
        if not self.options:
            values = sweep.parse_values(self._field(), self.values.text())
        return sweep.over_setting(base, self._field(), values)

    def _field(self) -> Field:
        fields = self._swept[self.method.value()].parameters.fields()
        return next(field for field in fields if field.name == self.setting.value())

    def _choose_method(self) -> None:
        method = self._swept[self.method.value()]
        discard(self.form)
        self.form = Form(method.parameters)
        self._forms.addWidget(self.form)
        if method is self._base.method:
            self.form.show_parameters(self._base.parameters)
        self.setting.offer({field.name: field.label for field in method.parameters.fields()})
        self._choose_setting()

    def _choose_setting(self) -> None:
        field = self._field()
        values = sweep.suggested_values(field, self.form.parameters().values()[field.name])
        for name, editor in self.form.editors.items():
            editor.setEnabled(name != field.name)
        clear_layout(self._options)
        self.options = {}
        if field.choices or isinstance(field.default, bool):
            for value in values:
                tick = checkbox(field.words(value), "Make a fit with this value.", checked=True)
                self.options[value] = tick
                tick.toggled.connect(self._refresh)
                self._options.addWidget(tick)
        else:
            self.values.setText("  ".join(f"{value:.10g}" for value in values))
        self.values.setVisible(not self.options)
        self._refresh()

    def _refresh(self) -> None:
        where = "the selection in " * bool(self._base.span) + f"“{self._source_name}”"
        try:
            count = len(self.trials())
            text = f"{counted(count, 'fit')} of {where}. Each becomes an alternative in Separate."
        except WorkbenchError as error:
            count, text = 0, str(error)
        self.summary.setText(text)
        set_style_property(self.summary, "role", "dim" if count else "warning")
        self.confirm.setEnabled(count > 0)
