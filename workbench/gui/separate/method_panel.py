"""Choosing a method and its settings, and running it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from workbench.document.fitting import Request
from workbench.document.run import Stem
from workbench.gui.app.state import AppState
from workbench.gui.separate.fits import Fits
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.form import Form
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.layout import ScrollArea, column, row
from workbench.gui.widgets.text import label
from workbench.methods import METHODS, method_named


class MethodPanel(QWidget):
    """With a run on show the form holds its settings, and Run makes a duplicate of it."""

    method_changed = Signal()
    started = Signal()
    unfolded = Signal(bool)  # whether the Advanced settings are open, with no fit to watch

    def __init__(self, app: AppState, fits: Fits) -> None:
        super().__init__()
        self._app, self._fits = app, fits
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        # Features may add to a request before it runs.
        self.amendments: list[Callable[[Request], Request]] = []
        self._forms: dict[str, Form] = {}
        self._shown_run: int | None = None
        self.methods = Choice(
            {method.name: f"{method.job} ({method.algorithm})" for method in METHODS},
            "What to do with the recording.",
            min_characters=10,
        )
        self.methods.setMaxVisibleItems(30)
        self.methods.chosen.connect(self.choose_method)
        self._summary = label("", "dim", wrap=True)
        self._fields = column(self._summary)
        self.extras = column()  # for the controls of a method's further inputs
        self._settings = ScrollArea(column(self._fields, self.extras, None, spacing=4))
        self._settings.setMinimumHeight(90)
        self._input = label("", wrap=True)

        self.run_button = button(
            "Run", f"Fit the method ({key_text('Ctrl+R')}).", self.run, role="primary"
        )
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.pause_button = button("", "Pause or resume.", self.toggle_pause, "pause")
        self.step_button = button(
            "Step", "Fit one iteration, or a few frames, at a time (.).", self.step
        )
        self.cancel_button = button(
            "", f"Cancel ({key_text('Esc')}).", fits.cancel, "close", "flat"
        )
        self.extend_button = button(
            "Apply to whole",
            "Extend this run from its selection to the whole recording, with the same "
            "dictionary and grouping.",
            self.extend,
        )
        for wide in (self.run_button, self.progress, self.extend_button):
            wide.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.progress.setMinimumWidth(50)
        self._status = label("", "dim")
        self._status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        # Step keeps its place when a fit starts, since it is clicked again and again.
        buttons = self.run_button, self.progress, self.pause_button, self.step_button
        status = row(self._status, self.cancel_button)
        status.setStretch(0, 1)
        self.setLayout(
            column(
                label("Method", "heading"), self.methods, self._settings, self._input,
                row(*buttons, spacing=4), status, self.extend_button,
            )
        )  # fmt: skip
        self.choose_method(METHODS[0].name)
        app.loaded.connect(self._reset)
        app.changed.connect(self._follow_run)
        fits.changed.connect(self.fit_height)
        for signal in (app.timeline.selection_changed, app.tasks.polled, fits.changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def form(self) -> Form:
        return self._forms[self.methods.value()]

    def choose_method(self, name: str) -> None:
        method = method_named(name)
        if name not in self._forms:
            elsewhere = [field.name for field in method.parameters.fields() if field.instant]
            self._forms[name] = Form(method.parameters, without=elsewhere)
            # At once, or a scroll bar would come and go, and cut the fields meanwhile.
            self._forms[name].resized.connect(self._limit_height)
            self._fields.addWidget(self._forms[name])
        for each, form in self._forms.items():
            form.setVisible(each == name)
        self.methods.set_value(name)
        self._summary.setText(method.summary)
        self.method_changed.emit()
        self.fit_height()

    def fit_height(self) -> None:
        """Take no more room than the fields need, once they have been laid out."""
        QTimer.singleShot(0, self, self._limit_height)

    def _limit_height(self) -> None:
        content = self._settings.widget()
        assert content
        for widget in (self.form, content):  # their layouts still hold the heights from before
            if layout := widget.layout():
                layout.invalidate()
                layout.activate()
        self._settings.wanted_height = content.heightForWidth(self.width())
        self._settings.updateGeometry()
        self.unfolded.emit(self.form.fold.isChecked() and self._fits.task is None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_height()

    def request(self) -> Request:
        app, method = self._app, method_named(self.methods.value())
        assert app.input
        request = Request(method, self.form.parameters(), app.input, app.timeline.selected_frames)
        run = app.run
        if run and run.method is method:
            request = replace(request, like=run)
        if run and run.hints and method.takes and method.sources == run.method.sources:
            request = replace(request, sources=run.sources, hints=run.hints)
        for amend in self.amendments:
            request = amend(request)
        return request

    def can_run(self) -> bool:
        return self._app.is_ready and self._fits.task is None

    def run(self, paused: bool = False) -> None:
        if self.can_run():
            self._fits.start(self.request(), paused)
            self.started.emit()

    def step(self) -> None:
        if self._fits.task:
            self._fits.step()
        else:
            self.run(paused=True)

    def toggle_pause(self) -> None:
        self._fits.pause(not (self._fits.task and self._fits.task.paused))

    def can_extend(self) -> bool:
        run = self._app.run
        return bool(run and not run.is_whole and self._fits.task is None)

    def extend(self) -> None:
        if self._app.run:
            self._fits.extend(self._app.run)

    def _reset(self) -> None:
        self._shown_run = None
        for form in self._forms.values():
            form.reset()
        self.choose_method(METHODS[0].name)

    def _follow_run(self) -> None:
        run = self._app.run
        if run and run.id != self._shown_run:
            self.choose_method(run.method.name)
            self.form.show_parameters(run.parameters)
        self._shown_run = run.id if run else None

    def _refresh(self) -> None:
        app, task = self._app, self._fits.task
        for widget in (self.progress, self.pause_button, self.cancel_button, self._status):
            widget.setVisible(task is not None)
        self.run_button.setVisible(task is None)
        self.run_button.setEnabled(app.is_ready)
        self.run_button.setText("Run on selection" if app.timeline.selection else "Run")
        self.step_button.setEnabled(app.is_ready)
        self.extend_button.setVisible(self.can_extend())
        stem = app.input if isinstance(app.input, Stem) and not app.run else None
        self._input.setVisible(stem is not None and task is None)
        if stem:
            self._input.setText(f"Run separates “{stem.name}” further. Esc goes back.")
        if task:
            self.progress.setValue(round(1000 * task.fraction))
            self.pause_button.setIcon(theme.icon("play" if task.paused else "pause"))
            self._status.setText(task.status())
