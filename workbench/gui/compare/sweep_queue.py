"""The queue of a sweep. Each finished run is added to the history and to the line-up."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QProgressBar, QWidget

from workbench.core.errors import failure_text
from workbench.document.fitting import fit
from workbench.document.run import Run, Stem
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task, TaskSteps
from workbench.gui.compare.lineup_model import LineupModel
from workbench.gui.separate.fits import prepare
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.layout import column, row
from workbench.gui.widgets.text import label
from workbench.listening.entries import Entry, newcomers
from workbench.listening.sweep import Trial

_LISTED = 3


class SweepQueue(QWidget):
    def __init__(self, model: LineupModel, app: AppState) -> None:
        super().__init__()
        self._model, self._app = model, app
        self.waiting: list[Trial] = []  # the first is running
        self.task: Task | None = None
        self._done = 0
        self._list, self._progress = label("", "dim", wrap=True), QProgressBar(maximum=1000)
        skip = button("", "Skip this run.", self.skip, "skip-next")
        stop = button("", "Stop the sweep (Esc).", self.stop, "close")
        controls = row(self._progress, skip, stop, spacing=4)
        self.setLayout(column(label("Sweep", "heading"), self._list, controls, spacing=4))
        app.tasks.polled.connect(self._refresh)
        self.hide()

    def add(self, trials: Sequence[Trial]) -> None:
        self.waiting += trials
        if self.task is None:
            self._done = 0
            self._next()

    def skip(self) -> None:
        if self.task:
            self.task.cancel()

    def stop(self) -> None:
        del self.waiting[1:]
        self.skip()

    def _is_wanted(self, trial: Trial) -> bool:
        """False if the trial's input has been removed from the history."""
        signal = trial.request.input
        return bool(self._app.work.entry(signal.run.id if isinstance(signal, Stem) else signal.id))

    def _next(self) -> None:
        self.waiting, self.task = list(filter(self._is_wanted, self.waiting)), None
        if self.waiting:
            trial, source = self.waiting[0], self._app.source
            steps = _steps(trial, self._model.entries, source.id if source else None)
            self.task = self._app.tasks.start("", steps, ended=self._on_done, failed=lambda _: None)
        self._refresh()

    def _on_done(self) -> None:
        app, task, trial = self._app, self.task, self.waiting.pop(0)
        assert task
        if task.error:
            app.notify(f"{trial.title} was left out. {failure_text(task.error)}", "warning")
        elif task.completed and not task.cancelled and self._is_wanted(trial):
            run, entries = task.product
            work = replace(app.work.adding(run), current=app.work.current)
            app.edit(f"Run {trial.title}", work)
            self._model.add(entries, (run.start_seconds, run.span[1] / run.input.rate))
        self._done += 1
        self._next()

    def _refresh(self) -> None:
        self.setVisible(self.task is not None)
        if self.task:
            total, titles = self._done + len(self.waiting), [t.title for t in self.waiting]
            more = [f"and {len(titles) - _LISTED} more"] * (len(titles) > _LISTED)
            self._list.setText("\n".join(titles[:_LISTED] + more))
            self._progress.setValue(round(1000 * (self._done + self.task.fraction) / total))
            self._progress.setFormat(f"{self._done + 1} of {total}")


def _steps(
    trial: Trial, present: Sequence[Entry], source_id: int | None
) -> TaskSteps[tuple[Run, list[Entry]]]:
    run = prepare((yield from fit(trial.request)))
    return run, newcomers(present, run, source_id, trial.title)
