"""The queue of a sweep. Each finished trial becomes an alternative, and joins the line-up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtWidgets import QProgressBar, QWidget

from workbench.core.errors import failure_text
from workbench.document.alternatives import with_step_replaced
from workbench.document.fitting import update
from workbench.document.recording import new_id
from workbench.document.state import SessionState
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task, TaskSteps
from workbench.gui.compare.lineup_model import LineupModel
from workbench.gui.separate.fits import prepare
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.layout import column, row
from workbench.gui.widgets.text import label
from workbench.listening.entries import Entry, worked_span
from workbench.listening.source_picking import entries_to_add
from workbench.listening.sweep import Trial

_LISTED = 3


class _QueuedTrial(NamedTuple):
    trial: Trial
    version: Version  # of which it makes an alternative
    step: Step | None  # that it replaces


class SweepQueue(QWidget):
    def __init__(self, model: LineupModel, app: AppState) -> None:
        super().__init__()
        self._model, self._app = model, app
        self.waiting: list[_QueuedTrial] = []  # the first is running
        self.task: Task | None = None
        self._done = 0
        self._list, self._progress = label("", "dim", wrap=True), QProgressBar(maximum=1000)
        skip = button("", "Skip this fit.", self.skip, "skip-next")
        stop = button("", "Stop the sweep (Esc).", self.stop, "close")
        controls = row(self._progress, skip, stop, spacing=4)
        self.setLayout(column(label("Sweep", "heading"), self._list, controls, spacing=4))
        app.tasks.polled.connect(self._refresh)
        self.hide()

    def add(self, version: Version, step: Step | None, trials: Sequence[Trial]) -> None:
        self.waiting += [_QueuedTrial(trial, version, step) for trial in trials]
        if self.task is None:
            self._done = 0
            self._next()

    def skip(self) -> None:
        if self.task:
            self.task.cancel()

    def stop(self) -> None:
        del self.waiting[1:]
        self.skip()

    def _is_wanted(self, queued: _QueuedTrial) -> bool:
        return queued.version.recording in self._app.state.recordings

    def _next(self) -> None:
        self.waiting, self.task = list(filter(self._is_wanted, self.waiting)), None
        if self.waiting:
            queued, source = self.waiting[0], self._app.source
            steps = _steps(queued, self._model.entries, source.id if source else None)
            self.task = self._app.tasks.start("", steps, ended=self._on_done, failed=lambda _: None)
        self._refresh()

    def _on_done(self) -> None:
        app, task, queued = self._app, self.task, self.waiting.pop(0)
        trial = queued.trial
        assert task
        if task.error:
            app.notify(f"{trial.title} was left out. {failure_text(task.error)}", "warning")
        elif task.completed and not task.cancelled and self._is_wanted(queued):
            version, entries = task.product
            app.edit(
                f"Run {trial.title}", replace(app.state.adding(version), current=app.state.current)
            )
            (start, stop), rate = worked_span(version), version.recording.rate
            self._model.add(entries, (start / rate, stop / rate))
        self._done += 1
        self._next()

    def _refresh(self) -> None:
        self.setVisible(self.task is not None)
        if self.task:
            total, titles = self._done + len(self.waiting), [t.trial.title for t in self.waiting]
            more = [f"and {len(titles) - _LISTED} more"] * (len(titles) > _LISTED)
            self._list.setText("\n".join(titles[:_LISTED] + more))
            self._progress.setValue(round(1000 * (self._done + self.task.fraction) / total))
            self._progress.setFormat(f"{self._done + 1} of {total}")


def _steps(
    queued: _QueuedTrial, present: Sequence[Entry], source_id: int | None
) -> TaskSteps[tuple[Version, list[Entry]]]:
    copy = replace(queued.version, id=new_id(), name="", notes="")
    version = yield from update(with_step_replaced(copy, queued.step, queued.trial.request)[0])
    version.require_commands_run("Bypass it for the sweep, or press its Update first.")
    for fit in SessionState((version,)).fits():
        prepare(fit)
    return version, entries_to_add(present, version, source_id, queued.trial.title)
