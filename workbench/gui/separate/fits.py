"""Fits under way: starting them, showing them as they go, and landing their results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from workbench.document.edits import with_later_edits
from workbench.document.fitting import Request, fit, refit
from workbench.document.run import Run, Stem
from workbench.gui.app.state import AppState, FitPreview
from workbench.gui.app.tasks import Task, TaskSteps
from workbench.gui.app.workspaces import Workspace
from workbench.gui.widgets.dialog import ask

Making = TaskSteps[Run]

_LONG_SECONDS = 3  # a fit that takes longer is not dropped unasked


@dataclass
class _RunningFit:
    request: Request | None = None  # of a new run
    started_from: int | None = None  # the entry that was on show then
    revised: Run | None = None  # or the run that is being changed
    label: str = ""
    only_hints: bool = False  # a refit, whose work a later refit of the run includes
    overtaken: bool = False  # another fit was started after it


class Fits(QObject):
    """A new fit runs beside those under way, unless both would change the same run.

    The newest has the progress bar, the pictures and the controls. The status bar shows the others.
    """

    changed = Signal()

    def __init__(self, window: QWidget, app: AppState) -> None:
        super().__init__(app)
        self._window, self._app = window, app
        self._fits: dict[Task, _RunningFit] = {}  # the oldest first
        app.tasks.polled.connect(self._show_progress)
        app.changed.connect(self._cancel_if_pointless)

    @property
    def task(self) -> Task | None:
        """The newest fit under way."""
        return next(reversed(self._fits), None)

    @property
    def is_making_a_run(self) -> bool:
        return self.task is not None and self._fits[self.task].request is not None

    def start(self, request: Request, paused: bool = False) -> None:
        app = self._app
        new = _RunningFit(request, app.work.current)

        def on_done(run: Run) -> None:
            work = app.work.adding(run)
            if new.overtaken and app.work.current != new.started_from:
                work = replace(work, current=app.work.current)  # the user has moved on
                offer = "Show it", partial(self._show, run)
                app.notify(f"“{run.title}” is ready.", "info", offer, Workspace.SEPARATE)
            app.edit(f"Run {run.method.algorithm}", work)
            self._announce(run)

        self._begin("Starting", new, fit(request), on_done, paused)

    def refit(self, label: str, run: Run) -> None:
        """Make `run`, with its new hints, the present at once, and then fit it again."""
        self.revise(label, run, refit(run), only_hints=True)

    def extend(self, run: Run) -> None:
        self.revise("Apply to whole", run, refit(run, extend=True))

    def revise(self, label: str, run: Run, steps: Making, only_hints: bool = False) -> None:
        """Swap the run for the one that `steps` makes of it. With `run` it is one undo step."""
        app, gesture = self._app, object()
        new = _RunningFit(revised=run, label=label, only_hints=only_hints)
        if not self._make_way_for(new):
            return
        before = app.work.entry(run.id)
        app.edit_run(label, run, gesture)

        def on_done(fitted: Run) -> None:
            latest = app.work.entry(run.id)
            assert isinstance(latest, Run)
            app.edit_run(label, with_later_edits(fitted, run, latest), gesture)
            if fitted.span != run.span and app.work.current == run.id:
                app.timeline.select(None)
            if fitted.notices != run.notices:
                self._announce(fitted)

        def take_back(error: BaseException) -> None:
            # A hint that the method refuses would block every later refit.
            if before is not run and app.work.entry(run.id) is run:
                app.document.retract(gesture)
                app.show_input(None)
            app.report(error)

        self._begin(label, new, steps, on_done, failed=take_back)

    def cancel(self) -> None:
        if self.task:
            self._cancel(self.task)

    def pause(self, paused: bool) -> None:
        if self.task:
            self.task.pause(paused)
            self.changed.emit()

    def step(self) -> None:
        if self.task:
            self.task.step()
            self.changed.emit()

    def _make_way_for(self, new: _RunningFit) -> bool:
        """Cancel the fit that is changing the same run. False if the user would rather keep it."""
        for task, old in list(self._fits.items()):
            if old.revised and new.revised and old.revised.id == new.revised.id:
                included = old.only_hints and new.only_hints
                if not included and task.expected_seconds > _LONG_SECONDS:
                    detail = (
                        f"It is {task.fraction:.0%} done, and “{new.label}” changes the same run. "
                        "Cancel lets it finish."
                    )
                    if not ask(self._window, f"Stop “{old.label}”?", detail, yes="Stop it"):
                        return False
                self._cancel(task)
        return True

    def _begin(
        self,
        title: str,
        new: _RunningFit,
        steps: Making,
        on_done: Callable[[Run], None],
        paused: bool = False,
        failed: Callable[[BaseException], None] | None = None,
    ) -> None:
        for old in self._fits.values():
            old.overtaken = True
        task = self._app.tasks.start(
            title,
            _prepared(steps),
            on_done,
            ended=lambda: self._forget(task),
            failed=failed,
            paused=paused,
        )
        self._fits[task] = new
        self._drop_preview()
        self.changed.emit()

    def _cancel(self, task: Task) -> None:
        task.cancel()
        self._forget(task)

    def _forget(self, task: Task) -> None:
        was_newest = task is self.task
        if self._fits.pop(task, None):
            if was_newest:
                self._drop_preview()
            self.changed.emit()

    def _drop_preview(self) -> None:
        if self._app.preview and self._app.preview.run is None:
            self._app.show_preview(None)

    def _show(self, run: Run) -> None:
        if self._app.work.entry(run.id):
            self._app.show(run.id)

    def _announce(self, run: Run) -> None:
        for notice in run.notices:
            self._app.notify(notice, workspace=Workspace.SEPARATE)

    def _show_progress(self) -> None:
        app, task = self._app, self.task
        if not (task and task.pictures and (request := self._fits[task].request)):
            return
        started_from = self._fits[task].started_from
        watching = app.input is request.input and app.work.current == started_from
        if watching and not (app.preview and app.preview.pictures is task.pictures):
            span = request.span or (0, request.input.frames)
            app.show_preview(FitPreview(task.pictures, span, method=request.method))

    def _cancel_if_pointless(self) -> None:
        """Undo or delete may have taken away what a fit is for."""
        work = self._app.work
        for task, each in list(self._fits.items()):
            if each.request:
                signal = each.request.input
                if work.entry(signal.run.id if isinstance(signal, Stem) else signal.id) is None:
                    self._cancel(task)
            elif each.revised:
                latest = work.entry(each.revised.id)
                basis = (latest.result, latest.hints) if isinstance(latest, Run) else None
                if basis != (each.revised.result, each.revised.hints):
                    self._cancel(task)


def _prepared(steps: Making) -> Making:
    """Do on the worker what the window would otherwise do on first showing the run."""
    run = yield from steps
    return prepare(run)


def prepare(run: Run) -> Run:
    _ = run.result.descriptions, run.result.added_peak, run.result.pictures.prepared(), run.heard
    return run
