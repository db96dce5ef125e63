"""Keeps versions up to date: fits each step that needs it, in order, in the background."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.core.errors import WorkbenchError, failure_text
from workbench.document.edits.steps import remove_step
from workbench.document.fit import Basis, Fit
from workbench.document.fitting import Fitting, fit_step
from workbench.document.landing import Fitted, with_fit
from workbench.document.step import Move, Step
from workbench.document.version import Version
from workbench.gui.app.state import AppState, FitPreview, required
from workbench.gui.app.tasks import Task, TaskSteps
from workbench.gui.app.workspaces import Workspace

T = TypeVar("T")
_SETTLING_MS = 100  # refits wait this long after an edit, so that a dragged slider starts only one


@dataclass(frozen=True)
class _Running:
    task: Task
    step: Step  # as it was when the task began
    basis: Basis | None  # what it is being fitted with; None for a revision
    is_watched: bool  # it has the progress bar and shows its pictures, as refits do not


class Fits(QObject):
    """Each version has at most one task.

    Any edit of a version's steps makes it wanted, and a wanted version is fitted until it is up to
    date, or the user cancels, or a fit fails. So opening a session never refits. An outside
    command is run once for each `request`, and never otherwise.
    """

    changed = Signal()
    landed = Signal(object)  # the Step, after its first fit or one with new settings
    withdrawn = Signal(object)  # the Step whose first fit failed or was cancelled

    def __init__(self, app: AppState) -> None:
        super().__init__(app)
        self._app = app
        # These four are by version id.
        self._running: dict[int, _Running] = {}
        self._steps: dict[int, tuple[Step | Move, ...]] = {}  # as last seen
        self._wanted: set[int] = set()
        self._asked: dict[int, set[int]] = {}  # the ids of requested steps that have yet to start
        self._waiting: list[tuple[str, Collection[int], Callable[[], object]]] = []
        self._gestures: dict[int, Hashable] = {}  # by step id: the last edit that asked for its fit
        self.failures: dict[tuple[int, int], str] = {}  # by the ids of version and step
        self._timer = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._timer.timeout.connect(self._start_needed)
        app.tasks.polled.connect(self._show_progress)
        app.loaded.connect(self._forget_session)
        app.changed.connect(self._follow_edits)

    @property
    def task(self) -> Task | None:
        """The watched task of the version on show."""
        running = self._running.get(self._app.state.current or 0)
        return running.task if running and running.is_watched else None

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._wanted)

    def is_refit(self, task: Task) -> bool:
        return any(each.task is task and not each.is_watched for each in self._running.values())

    def is_wanted(self, version: Version) -> bool:
        return version.id in self._wanted

    def needs_asking(self, version: Version, step: Step) -> bool:
        return step.method.is_outside and step.id not in self._asked.get(version.id, ())

    def task_of(self, version: Version, step: Step | Move) -> Task | None:
        running = self._running.get(version.id)
        return running.task if running and running.step.id == step.id else None

    def request(self, label: str, version: Version, step_id: int, paused: bool = False) -> None:
        """Make an edit that adds or changes a step, and fit at once.

        A version that is not in the session is added. If the step's method refuses, or a new step
        is cancelled, the edit is taken back.
        """
        state, gesture = self._app.state, object()
        self._gestures[step_id] = gesture
        edited = state.replacing(version) if state.version(version.id) else state.adding(version)
        self._app.edit(label, edited, gesture)
        self._wanted.add(version.id)
        self._asked.setdefault(version.id, set()).add(step_id)
        self._start_needed(paused)

    def update(self, version_ids: Collection[int], title: str, then: Callable[[], object]) -> None:
        """Call `then` once these versions are up to date. A `title` names what waits for that."""
        self._wanted.update(version_ids)
        self._waiting.append((title, version_ids, then))
        self._start_needed()

    def revise(
        self,
        label: str,
        steps: TaskSteps[T],
        land: Callable[[Version, T], Version],
        paused: bool = False,
    ) -> None:
        """Run a task on the selected step's fit. `land` makes an undoable edit of its product."""
        app, version_id, step = (
            self._app,
            required(self._app.version).id,
            required(self._app.fitted),
        )

        def on_done(product: T) -> None:
            version = required(app.state.version(version_id))
            app.attempt(lambda: app.edit_version(label, land(version, product)))

        self._stop(version_id)
        self._begin(version_id, label, steps, on_done, app.report, (step, None, True), paused)

    def fit_again(self, paused: bool = False) -> None:
        """Fit the selected step from the start, to watch it."""
        fitting = fit_step(required(self._app.version), required(self._app.fitted), afresh=True)
        self.revise("Run again", _prepared(fitting), with_fit, paused)

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()
            self._give_up(required(self._app.state.current))

    def pause(self, paused: bool) -> None:
        if self.task:
            self.task.pause(paused)
            self.changed.emit()

    def step(self) -> None:
        if self.task:
            self.task.step()
            self.changed.emit()

    def _forget_session(self) -> None:
        self._running, self._wanted, self._waiting, self.failures = {}, set(), [], {}
        self._asked = {}
        self._steps = {version.id: version.steps for version in self._app.state.versions}

    def _follow_edits(self) -> None:
        before, self._steps = self._steps, {v.id: v.steps for v in self._app.state.versions}
        edited = {key for key, steps in self._steps.items() if steps != before.get(key)}
        self._wanted = (self._wanted | edited) & self._steps.keys()
        self._asked = {key: ids for key, ids in self._asked.items() if key in self._wanted}
        self.failures = {key: text for key, text in self.failures.items() if key[0] not in edited}
        for version_id, running in list(self._running.items()):
            if not self._is_still_needed(version_id, running):
                self._stop(version_id)
        if edited or self._waiting:
            self._timer.start()

    def _is_still_needed(self, version_id: int, running: _Running) -> bool:
        version = self._app.state.version(version_id)
        step = version and version.step(running.step.id)
        if not (version and isinstance(step, Step) and step.fit is running.step.fit):
            return False
        if running.basis is None:
            return True
        is_next = step is version.first_due([step.id])
        return is_next and step.basis(version.flow.inputs[step.id]).matches(running.basis)

    def _start_needed(self, paused: bool = False) -> None:
        state = self._app.state
        for version in state.versions:
            if version.id in self._wanted and version.id not in self._running:
                asked = self._asked.get(version.id, set())
                if step := version.first_due(asked):
                    asked.discard(step.id)
                    self._fit(version, step, paused and version is state.shown)
                else:
                    self._wanted.remove(version.id)
                    asked.clear()
        ready = [each for each in self._waiting if self._wanted.isdisjoint(each[1])]
        self._waiting = [each for each in self._waiting if each not in ready]
        self.changed.emit()  # first, so that it does not undo what they show
        for title, version_ids, then in ready:
            if all(map(state.version, version_ids)) and self._have_run(version_ids, title):
                then()

    def _have_run(self, version_ids: Collection[int], title: str) -> bool:
        """Whether their outside commands are up to date. If not, it says so."""
        try:
            for version_id in version_ids:
                required(self._app.state.version(version_id)).require_commands_run()
        except WorkbenchError as error:
            if title:
                self._app.notify(f"{title} was stopped. {error}", "warning")
            return False
        return True

    def _fit(self, version: Version, step: Step, paused: bool) -> None:
        app, basis = self._app, step.basis(version.flow.inputs[step.id])
        is_afresh = step.fit is None or not basis.has_settings_of(step.fit.basis)

        def on_done(fitted: Fitted) -> None:
            self._gestures.pop(step.id, None)
            app.amend(with_fit(required(app.state.version(version.id)), fitted))
            self._announce(fitted)
            if is_afresh and app.version and app.version.id == version.id:
                self.landed.emit(app.version.step(step.id))

        title = "Starting" if is_afresh else f"Updating step {version.place_of(step.id) + 1}"
        steps, failed = _prepared(fit_step(version, step)), partial(self._fail, version.id, step)
        is_watched = is_afresh or step.method.is_outside
        self._begin(version.id, title, steps, on_done, failed, (step, basis, is_watched), paused)

    def _begin(
        self,
        version_id: int,
        title: str,
        steps: TaskSteps[Any],
        on_done: Callable[[Any], None],
        failed: Callable[[BaseException], None],
        about: tuple[Step, Basis | None, bool],
        paused: bool,
    ) -> None:
        def ended() -> None:
            if self._running.get(version_id) is running:
                (self._give_up if task.cancelled else self._release)(version_id)

        task = self._app.tasks.start(
            title, steps, on_done, ended=ended, failed=failed, paused=paused
        )
        task.concluded.connect(self._start_needed)
        running = self._running[version_id] = _Running(task, *about)
        self.changed.emit()

    def _stop(self, version_id: int) -> None:
        if running := self._running.get(version_id):
            running.task.cancel()
            self._release(version_id)

    def _release(self, version_id: int) -> None:
        del self._running[version_id]
        preview = self._app.preview
        if preview and preview.step is None and self.task is None:
            self._app.show_preview(None)
        self.changed.emit()

    def _give_up(self, version_id: int) -> None:
        """After the user has cancelled. A step that had a result stays, and is out of date."""
        running = self._running[version_id]
        self._release(version_id)
        if running.basis and running.step.fit is None:
            self._withdraw(version_id, running.step)
        if running.basis:
            self._halt(version_id)

    def _fail(self, version_id: int, step: Step, error: BaseException) -> None:
        self._app.report(error)
        before = self._app.state
        self._withdraw(version_id, step)
        if self._app.state is before:
            self.failures[version_id, step.id] = failure_text(error)
        self._halt(version_id)

    def _withdraw(self, version_id: int, step: Step) -> None:
        """Take back the edit that asked for the fit, or else remove a step that never had one."""
        app = self._app
        if gesture := self._gestures.pop(step.id, None):
            app.retract(gesture)
        if step.fit is None:
            version = app.state.version(version_id)
            if version and isinstance(left := version.step(step.id), Step) and left.fit is None:
                app.edit_version("Delete step", remove_step(version, step.id))
            if app.state.current == version_id:
                self.withdrawn.emit(step)

    def _halt(self, version_id: int) -> None:
        self._wanted.discard(version_id)
        self._asked.pop(version_id, None)
        for waiting in [each for each in self._waiting if version_id in each[1]]:
            self._waiting.remove(waiting)
            if waiting[0]:
                self._app.notify(
                    f"{waiting[0]} was stopped, since a step is out of date.", "warning"
                )
        self.changed.emit()

    def _announce(self, fitted: Fitted) -> None:
        known = fitted.step.fit.notices if fitted.step.fit else ()
        for notice in fitted.fit.notices:
            if notice not in known:
                self._app.notify(notice, workspace=Workspace.SEPARATE)

    def _show_progress(self) -> None:
        app, task = self._app, self.task
        if not (task and task.pictures and app.version):
            return
        step = self._running[app.version.id].step
        is_selected = app.step and app.step.id == step.id
        if is_selected and not (app.preview and app.preview.pictures is task.pictures):
            span = step.span or (0, app.version.recording.frames)
            app.show_preview(FitPreview(task.pictures, span, step.method))


def _prepared(fitting: Fitting) -> Fitting:
    fitted = yield from fitting
    prepare(fitted.fit)
    return fitted


def prepare(fit: Fit) -> None:
    """Do on a worker what the window would otherwise do on first showing the fit."""
    _ = fit.result.descriptions, fit.result.added_peak, fit.result.pictures.prepared()
