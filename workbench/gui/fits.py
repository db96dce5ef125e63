"""Fits under way: starting them, showing them as they go, and landing their results."""

from collections.abc import Callable, Generator

from PySide6.QtCore import QObject, Signal

from workbench.document.edits import with_later_edits
from workbench.document.fitting import Request, fit, refit
from workbench.document.run import Run, Stem
from workbench.gui.studio import Moment, Studio
from workbench.gui.tasks import Task
from workbench.methods.method import Progress

Making = Generator[float | Progress, None, Run]


class Fits(QObject):
    """One at a time: the newest request cancels the one before."""

    changed = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.task: Task | None = None
        self._request: Request | None = None  # of a new run
        self._revised: Run | None = None  # or the run that is being refitted
        self._started_from: int | None = None
        studio.tasks.polled.connect(self._show_progress)
        studio.changed.connect(self._cancel_if_pointless)

    @property
    def is_making_a_run(self) -> bool:
        return self.task is not None and self._request is not None

    def start(self, request: Request, paused: bool = False) -> None:
        def land(run: Run) -> None:
            self._studio.edit(f"Run {run.method.algorithm}", self._studio.work.adding(run))
            self._announce(run)

        self._begin("Starting", fit(request), land, paused)
        self._request, self._started_from = request, self._studio.work.current
        self.changed.emit()

    def refit(self, label: str, run: Run) -> None:
        """Make `run`, with its new hints, the present at once, and then fit it again."""
        self.revise(label, run, refit(run))

    def extend(self, run: Run) -> None:
        self.revise("Apply to whole", run, refit(run, extend=True))

    def revise(self, label: str, run: Run, steps: Making) -> None:
        """Swap the run for the one that `steps` makes of it. With `run` it is one undo step."""
        studio, gesture = self._studio, object()
        self.cancel()
        before = studio.work.entry(run.id)
        studio.edit_run(label, run, gesture)

        def land(fitted: Run) -> None:
            latest = studio.work.entry(run.id)
            assert isinstance(latest, Run)
            studio.edit_run(label, with_later_edits(fitted, run, latest), gesture)
            if fitted.span != run.span:
                studio.select(None)
            if fitted.notices != run.notices:
                self._announce(fitted)

        def take_back(error: BaseException) -> None:
            # A hint that the method refuses would block every later refit.
            if before is not run and studio.work.entry(run.id) is run:
                studio.document.retract(gesture)
                studio.stage(None)
            studio.tasks.report(error)

        self._begin(label, steps, land, failed=take_back)
        self._revised = run
        self.changed.emit()

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()
            self._forget(self.task)

    def pause(self, paused: bool) -> None:
        if self.task:
            self.task.pause(paused)
            self.changed.emit()

    def step(self) -> None:
        if self.task:
            self.task.step()
            self.changed.emit()

    def _begin(
        self,
        title: str,
        steps: Making,
        land: Callable[[Run], None],
        paused: bool = False,
        failed: Callable[[BaseException], None] | None = None,
    ) -> None:
        self.cancel()
        task = self.task = self._studio.tasks.start(
            title,
            _prepared(steps),
            land,
            ended=lambda: self._forget(task),
            failed=failed,
            paused=paused,
        )

    def _forget(self, task: Task) -> None:
        if task is self.task:
            self.task = self._request = self._revised = None
            if self._studio.moment and self._studio.moment.run is None:
                self._studio.show_moment(None)
            self.changed.emit()

    def _announce(self, run: Run) -> None:
        for notice in run.notices:
            self._studio.notify(notice)

    def _show_progress(self) -> None:
        studio, task, request = self._studio, self.task, self._request
        if not (task and request and task.pictures):
            return
        watching = studio.input is request.input and studio.work.current == self._started_from
        if watching and not (studio.moment and studio.moment.pictures is task.pictures):
            studio.show_moment(Moment(task.pictures, request.span or (0, request.input.frames)))

    def _cancel_if_pointless(self) -> None:
        """Undo or delete may have taken away what the fit is for."""
        work = self._studio.work
        if self._request:
            signal = self._request.input
            if work.entry(signal.run.id if isinstance(signal, Stem) else signal.id) is None:
                self.cancel()
        elif self._revised:
            latest, revised = work.entry(self._revised.id), self._revised
            basis = (latest.result, latest.hints) if isinstance(latest, Run) else None
            if basis != (revised.result, revised.hints):
                self.cancel()


def _prepared(steps: Making) -> Making:
    """Do on the worker what the window would otherwise do on first showing the run."""
    run = yield from steps
    return prepare(run)


def prepare(run: Run) -> Run:
    _ = run.result.descriptions, run.result.added_peak, run.result.pictures.prepared(), run.heard
    return run
