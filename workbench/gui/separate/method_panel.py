"""The form of the selected step, or of the next one, and the buttons that run it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from workbench.document.alternatives import with_step_replaced
from workbench.document.channels import channel_names
from workbench.document.edits.steps import Request, add_step, change_step, set_pending
from workbench.document.flow import Status
from workbench.document.recording import new_id
from workbench.document.step import Step
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.job_list import JobList, job_groups
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.channels_button import ChannelsButton
from workbench.gui.widgets.form import Form
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.layout import ScrollArea, column, container, grow, row, set_visible
from workbench.gui.widgets.text import label
from workbench.methods.method import Family, Method, Takes


class RunAction(Enum):
    """What the Run button does. The values are its texts."""

    ADD = "Run"
    ADD_ON_SELECTION = "Run on selection"
    UPDATE = "Update"
    AGAIN = "Run again"


class MethodPanel(QWidget):
    """It lists the jobs until one is chosen.

    While its method is that of the selected step, it edits that step. Otherwise Run adds a step on
    the selected source.
    """

    method_changed = Signal()
    started = Signal()
    unfolded = Signal(bool)  # whether it wants much room, with no fit to watch

    def __init__(self, app: AppState, fits: Fits) -> None:
        super().__init__()
        self._app, self._fits = app, fits
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.method: Method[Any] | None = None
        # Features may add to the request for a new step, or start a method in their own way.
        self.amendments: list[Callable[[Request], Request]] = []
        self.starters: dict[str, Callable[[], object]] = {}
        self.plug_ins: Sequence[Method[Any]] = ()
        self._offered: dict[str, Method[Any]] = {}
        self._forms: dict[Method[Any], Form] = {}
        self._followed: tuple[object, object, Step | None] = None, None, None
        self._heading = label("", "heading")
        self.jobs = JobList(app, self._choose_job)
        self.methods = Choice({}, "Another job becomes a further step.", min_characters=10)
        self.methods.setMaxVisibleItems(30)
        self._summary = label("", "dim", wrap=True)
        self._fields = column(self._summary)
        self.extras = column()  # for the controls of a method's further inputs
        self._chosen_job = container(column(self._fields, self.extras, spacing=4))
        self._settings = ScrollArea(column(self.jobs, self._chosen_job, None, spacing=0))
        self.source = Choice({}, "The source that the step works on.", min_characters=6)
        self.channels = ChannelsButton("The channels that the step works on. Others stay the same.")
        self._target = container(row(label("On", "dim"), grow(self.source), self.channels))
        buttons = self._build_buttons()
        self.setLayout(column(self._heading, self.methods, self._settings, self._target, buttons))

        self.methods.chosen.connect(self.choose_method)
        self.source.chosen.connect(self._choose_source)
        self.jobs.resized.connect(self.fit_height)
        app.changed.connect(self._follow_step)
        app.chosen_changed.connect(self._follow_source)
        fits.changed.connect(self.fit_height)
        fits.withdrawn.connect(self._offer_again)
        changes = app.timeline.selection_changed, fits.changed, self.channels.chosen
        for signal in (*changes, app.tasks.polled):
            signal.connect(self._refresh)
        self.offer(())

    def offer(self, plug_ins: Sequence[Method[Any]]) -> None:
        """List these plug-ins after the built-in jobs."""
        self.plug_ins, groups = plug_ins, job_groups(plug_ins)
        self._offered = {method.name: method for group in groups.values() for method in group}
        self.jobs.show_jobs(groups)
        self._list_methods()
        if self.method is None:
            self.choose_method(None)

    def _list_methods(self) -> None:
        """A step of a plug-in brings its own method, which may not be installed."""
        methods = self._offered | ({self.method.name: self.method} if self.method else {})
        self.methods.offer({name: f"{m.job} ({m.algorithm})" for name, m in methods.items()})
        if self.method:
            self.methods.set_value(self.method.name)

    def _build_buttons(self) -> QWidget:
        keys = key_text("Ctrl+R")
        self.run_button = button("Run", f"Fit it ({keys}).", self.run, role="primary", wide=True)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.progress.setMinimumWidth(50)
        self.pause_button = button("", "Pause or resume.", self.toggle_pause, "pause")
        help = "Fit one iteration, or a few frames, at a time (.)."
        self.step_button = button("", help, self.step, "debug-step-over")
        help = "Run as an alternative: in a copy of this version, in place of the selected step."
        self.alternative_button = button("", help, self.run_as_alternative, "source-branch")
        help = f"Cancel ({key_text('Esc')})."
        self.cancel_button = button("", help, self._fits.cancel, "close", "flat")
        help = "Extend this step to the whole recording, with the same dictionary and grouping."
        self.extend_button = button("Apply to whole", help, self.extend, wide=True)
        self._status = label("", "dim", clip=True)
        # The step button keeps its place when a fit starts, since it is clicked again and again.
        first = self.run_button, self.progress, self.pause_button, self.alternative_button
        status = row(grow(self._status), self.cancel_button)
        self._buttons = container(
            column(row(*first, self.step_button, spacing=4), status, self.extend_button, spacing=4)
        )
        return self._buttons

    @property
    def form(self) -> Form:
        return self._forms[required(self.method)]

    @property
    def edited(self) -> Step | None:
        """The selected step, if the form is its own."""
        step = self._app.step
        return step if isinstance(step, Step) and step.method is self.method else None

    def choose_method(self, chosen: Method[Any] | str | None) -> None:
        """A method or its name. None goes back to the list of jobs."""
        method = self._offered.get(chosen, self.method) if isinstance(chosen, str) else chosen
        self.method = method
        if method and method not in self._forms:
            elsewhere = [field.name for field in method.parameters.fields() if field.instant]
            form = self._forms[method] = Form(method.parameters, without=elsewhere)
            # At once, or a scroll bar would come and go, and cut the fields meanwhile.
            form.resized.connect(self._limit_height)
            form.edited.connect(self._refresh)
            self._fields.addWidget(form)
        for each, form in self._forms.items():
            form.setVisible(each is method)
        self.jobs.setVisible(method is None)
        set_visible(method, self.methods, self._chosen_job, self._buttons)
        self._list_methods()
        if method:
            self._summary.setText(method.summary)
            self._summary.setHidden(theme.has_large_type())
        self._show_target()
        if step := self.edited:
            self.form.show_parameters(step.parameters)
        self.method_changed.emit()
        self.fit_height()

    def _choose_job(self, method: Method[Any]) -> None:
        """One that has no settings, or a starter, starts at once."""
        self.choose_method(method)
        if not method.parameters.fields() or method.name in self.starters:
            self.run()

    def show_step(self) -> None:
        """Show the selected step's form or, if it has none, the jobs."""
        step = self._app.step
        self.choose_method(step.method if isinstance(step, Step) else None)

    def fit_height(self) -> None:
        """Take no more room than the fields need, once they have been laid out."""
        QTimer.singleShot(0, self, self._limit_height)

    def _limit_height(self) -> None:
        content = required(self._settings.widget())
        # Their layouts still hold the heights from before.
        for widget in (self.form if self.method else self.jobs, self._chosen_job, content):
            if layout := widget.layout():
                layout.invalidate()
                layout.activate()
        wrapped = content.heightForWidth(self.width())
        self._settings.wanted_height = wrapped if wrapped > 0 else content.sizeHint().height()
        self._settings.updateGeometry()
        is_long = self.method is None or self.form.fold.isChecked()
        self.unfolded.emit(is_long and self._fits.task is None)
        # Qt would pass the new height outwards only one level in each turn of the event loop.
        for outer in (self, self.parentWidget()):
            if outer and (layout := outer.layout()):
                layout.activate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_height()

    def request(self) -> Request:
        """What the form asks for, as a new step."""
        span, channels = self._app.timeline.selected_frames, self.channels.channels
        method, source = required(self.method), self.source.value()
        request = Request(method, self.form.parameters(), source, span, channels)
        for amend in self.amendments:
            request = amend(request)
        return request

    def plan(self) -> RunAction:
        """A second selection gets a step of its own, so that selections add up."""
        step, span = self.edited, self._app.timeline.selected_frames
        if step is None:
            return RunAction.ADD_ON_SELECTION if span else RunAction.ADD
        version = required(self._app.version)
        shown = self.form.parameters(typed=False), self.source.value(), self.channels.channels
        is_changed = shown != (step.parameters, step.source, step.channels)
        is_elsewhere = span and span != step.span and self.source.value() in version.flow.stems
        if is_elsewhere and (step.span or not is_changed):
            return RunAction.ADD_ON_SELECTION
        return (
            RunAction.UPDATE
            if is_changed or version.status(step) is not Status.CURRENT
            else RunAction.AGAIN
        )

    def can_run(self) -> bool:
        return self._app.is_ready and self.method is not None and self._fits.task is None

    def run(self, paused: bool = False) -> None:
        if not self.can_run():
            return
        request, version = self.request(), required(self._app.version)
        plan = self.plan()
        self.started.emit()  # first, since it clears the notices, and what follows may give one
        if plan is RunAction.AGAIN:
            self._fits.fit_again(paused)
        elif plan is RunAction.UPDATE:
            step = required(self.edited)
            changes = {"source": request.source, "channels": request.channels, "bypassed": False}
            version = change_step(version, step.id, parameters=request.parameters, **changes)
            self._fits.request("Change step", version, step.id, paused)
        elif starter := self.starters.get(request.method.name):
            starter()
        else:
            self.add(request, paused)

    def add(self, request: Request, paused: bool = False, undo_text: str = "") -> None:
        """Add a step to the version on show. It takes the selected source, unless it names one."""
        app, version = self._app, required(self._app.version)
        source = required(app.track).id if request.source is None else request.source
        if Takes.NOISE in request.method.takes:  # the step takes over the hints that waited for it
            version = set_pending(version, source, ())

        def edit() -> None:
            added = add_step(version, replace(request, source=source))
            self._fits.request(undo_text or request.method.job, added, added.steps[-1].id, paused)

        app.attempt(edit)

    def can_run_as_alternative(self) -> bool:
        return self.can_run() and isinstance(self._app.step, Step)

    def run_as_alternative(self) -> None:
        version, old, request = required(self._app.version), self._app.step, self.request()
        assert isinstance(old, Step)
        copy = replace(version, id=new_id(), name="", notes="")
        copy, step_id = with_step_replaced(copy, old, replace(request, span=old.span))
        self._fits.request("Run as an alternative", copy, step_id)
        self.started.emit()

    def step(self) -> None:
        if self._fits.task:
            self._fits.step()
        else:
            self.run(paused=True)

    def toggle_pause(self) -> None:
        self._fits.pause(not (self._fits.task and self._fits.task.paused))

    def can_extend(self) -> bool:
        return bool(self.edited and self.edited.span and self._fits.task is None)

    def extend(self) -> None:
        self._app.timeline.select(None)
        self._app.edit_step("Apply to whole", span=None)

    def _choose_source(self, source_id: int) -> None:
        if self.edited:
            self._refresh()
        else:
            self._app.choose_source(source_id)

    def _offer_again(self, step: Step) -> None:
        """Keep the form of a step that failed or was cancelled, to try with other settings."""
        self._app.select_step(None)
        self._app.choose_source(step.source)
        self.choose_method(step.method)
        self.form.show_parameters(step.parameters)
        self.channels.show_channels(channel_names(required(self._app.recording)), step.channels)

    def _follow_step(self) -> None:
        app, (recording, key, last) = self._app, self._followed
        step = app.step if isinstance(app.step, Step) else None
        now = app.version and app.version.id, app.step and app.step.id
        self._followed = app.recording, now, step
        if app.recording is not recording:  # a file never inherits the settings of the last
            for form in self._forms.values():
                form.reset()
        if now != key or app.recording is not recording:
            self.show_step()
        elif step and last and self.edited:
            # Only what has changed, so that other fields keep what was typed into them.
            before, values = last.parameters.values(), step.parameters.values()
            self.form.show_values({k: v for k, v in values.items() if v != before[k]})
            if (step.source, step.channels) != (last.source, last.channels):
                self._show_target()

    def _show_target(self) -> None:
        step, recording = self.edited, self._app.recording
        names = channel_names(recording) if recording else ()
        self.channels.show_channels(names, step.channels if step else ())
        self._offer_sources(step.source if step else None)

    def _follow_source(self) -> None:
        self._offer_sources(self.source.value() if self.edited else None)

    def _offer_sources(self, wanted: int | None) -> None:
        """Those that the step can take, by the names that they have before it."""
        app, step = self._app, self.edited
        if app.version is None:
            self._target.hide()
        else:
            version = app.version.before(step.id) if step else app.version
            chosen = required(app.track).id if wanted is None else wanted
            ids = dict.fromkeys([*(track.id for track in version.tracks), chosen])
            self.source.offer({each: version.source(each).name for each in ids})
            self.source.set_value(chosen)
            has_choice = len(ids) > 1 or version.recording.channels > 1
            self._target.setVisible(has_choice and (self.method is not None or len(ids) > 1))
        self._refresh()

    def _refresh(self) -> None:
        app, task, step = self._app, self._fits.task, self.edited
        heading = f"Step {required(app.version).place_of(step.id) + 1}" if step else "New step"
        self._heading.setText(heading.upper())
        self._heading.setVisible(self.method is not None or bool(app.version and app.version.steps))
        set_visible(task, self.progress, self.pause_button, self.cancel_button, self._status)
        self.run_button.setVisible(task is None)
        self.run_button.setEnabled(app.is_ready)
        plan = self.plan() if self.can_run() else RunAction.ADD
        self.run_button.setText(plan.value)
        theme.set_style_property(
            self.run_button, "role", "" if plan is RunAction.AGAIN else "primary"
        )
        self.alternative_button.setVisible(self.can_run_as_alternative())
        self.step_button.setEnabled(app.is_ready)
        self.step_button.setVisible(self.method is not None and _shows_iterations(self.method))
        self.extend_button.setVisible(self.can_extend())
        if task:
            self.progress.setValue(round(1000 * task.fraction))
            self.pause_button.setIcon(theme.icon("play" if task.paused else "pause"))
            self._status.setText(task.status())


def _shows_iterations(method: Method[Any]) -> bool:
    """Whether its pictures move while it is fitted, so that stepping shows something."""
    learns = method.family in (Family.FACTORIZATION, Family.UNMIXING, Family.DENOISING)
    return learns and not method.folds_pictures
