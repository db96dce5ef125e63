"""Choosing the runs of a sweep."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QRadioButton,
    QStackedWidget,
    QWidget,
)

from workbench.core.errors import WorkbenchError
from workbench.document.fitting import Request
from workbench.gui.widgets.controls import (
    Choice,
    Scrolling,
    column,
    holding,
    label,
    menu_text,
    restyle,
    row,
    tip,
)
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.form import Form
from workbench.listening import sweep
from workbench.methods import METHODS, method_named
from workbench.methods.parameters import Field


class SweepDialog(Dialog):
    """`start` gets the trials, and whether they begin a new line-up."""

    def __init__(
        self, parent: QWidget, base: Request, start: Callable[[Sequence[sweep.Trial], bool], None]
    ) -> None:
        super().__init__(parent, "Sweep", "Run them")
        self._base = base
        self.by_setting = QRadioButton("One method over a setting")
        self.by_setting.setChecked(True)
        self.by_method = QRadioButton("Several methods")
        titles = {method.name: f"{method.job} ({method.algorithm})" for method in METHODS}
        self.ticks = {name: QCheckBox(menu_text(title)) for name, title in titles.items()}
        self.method, self.setting = Choice(titles, "What to run."), Choice({}, "What to vary.")
        self.values = QLineEdit(placeholderText="5 10 20, or 5 to 40 by 5")
        self.options: dict[object, QCheckBox] = {}  # of a setting that is no number
        self._options, self._forms = column(spacing=2), column()
        self.form = Form(base.method.parameters)
        self.fresh = QCheckBox("Start a new line-up")
        self.summary = label("", "dim", wrap=True)
        helps: dict[QWidget, str] = {
            self.by_setting: "One run for each value of a setting.",
            self.by_method: "One run for each method that you tick.",
            self.values: "A list such as 5 10 20, or a range such as 5 to 40 by 5.",
            self.fresh: "Empty the line-up first. Otherwise the runs join it.",
            **dict.fromkeys(self.ticks.values(), "Run this method."),
        }
        for widget, help in helps.items():
            widget.setToolTip(tip(help))
        fields = QFormLayout()
        fields.setContentsMargins(0, 0, 0, 0)
        fields.addRow("Method", self.method)
        fields.addRow("Vary", self.setting)
        fields.addRow("Values", column(self.values, self._options))
        others = Scrolling(column(self._forms, None))
        pages = QStackedWidget()
        pages.addWidget(
            holding(column(fields, label("Other settings", "heading"), others, spacing=10))
        )
        pages.addWidget(Scrolling(column(*self.ticks.values(), None)))
        self.fill(
            row(self.by_setting, self.by_method, None, spacing=18), pages, self.fresh, self.summary
        )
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
            methods = [method_named(name) for name, tick in self.ticks.items() if tick.isChecked()]
            return sweep.over_methods(self._base, methods)
        base = sweep.request_for(
            self._base, method_named(self.method.value()), self.form.parameters()
        )
        values = [value for value, tick in self.options.items() if tick.isChecked()]
        if not self.options:
            values = sweep.parse_values(self._field(), self.values.text())
        return sweep.over_setting(base, self._field(), values)

    def _field(self) -> Field:
        fields = method_named(self.method.value()).parameters.fields()
        return next(field for field in fields if field.name == self.setting.value())

    def _choose_method(self) -> None:
        method = method_named(self.method.value())
        _discard(self.form)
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
        for tick in self.options.values():
            _discard(tick)
        self.options = {}
        if field.choices or isinstance(field.default, bool):
            for value in values:
                tick = self.options[value] = QCheckBox(menu_text(field.words(value)))
                tick.setChecked(True)
                tick.setToolTip(tip("Make a run with this value."))
                tick.toggled.connect(self._refresh)
                self._options.addWidget(tick)
        else:
            self.values.setText("  ".join(f"{value:.10g}" for value in values))
        self.values.setVisible(not self.options)
        self._refresh()

    def _refresh(self) -> None:
        signal, span = self._base.input, self._base.span
        where = "the selection in " * bool(span) + signal.name
        try:
            count = len(self.trials())
            text = f"{count} run{'s' * (count != 1)} on {where}. Each joins the history too."
        except WorkbenchError as error:
            count, text = 0, str(error)
        self.summary.setText(text)
        restyle(self.summary, "role", "dim" if count else "warning")
        self.confirm.setEnabled(count > 0)


def _discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()
