"""Computes a lesson's experiment in the background. A new request replaces the one before."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import failure_text
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.tasks import Tasks
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs

_OUTPUT_SECONDS = 0.1  # the least time between two outputs on screen
_GRACE_SECONDS = 0.08  # an outdated request may go on this long, to show its first output
_PAUSE_SECONDS = 0.05  # after the first output, in case a drag brings the next request

# Called on the worker, since importing a lesson is slow.
ExperimentRequest = Callable[[], Experiment]


class LessonRunner(QObject):
    """Runs one experiment at a time, so that lessons can share their caches without locks."""

    loaded = Signal(object, object)  # a request and its experiment
    shown = Signal(object, object)  # a request and an output

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self.task = LatestTask(tasks, interrupt=False)

    def ask(self, request: ExperimentRequest) -> None:
        self.task.start(self._steps(request))

    def _steps(self, request: ExperimentRequest) -> Steps[None]:
        began, last_shown, waiting, outdated = time.perf_counter(), 0.0, None, self.task.superseded
        try:
            experiment = request()
            self.loaded.emit(request, experiment)
            for output in _on_one_thread(experiment.outputs()):
                now, waiting = time.perf_counter(), output or waiting
                if waiting and now > last_shown + _OUTPUT_SECONDS:
                    self.shown.emit(request, waiting)
                    outdated.wait(0 if last_shown else _PAUSE_SECONDS)
                    last_shown, waiting = now, None
                if outdated.is_set() and (last_shown or now > began + _GRACE_SECONDS):
                    break
                yield 0
        except Exception as error:
            waiting = LessonOutput(None, failure_text(error), is_error=True)
        if waiting:
            self.shown.emit(request, waiting)


def _on_one_thread(outputs: Outputs) -> Outputs:
    """A lesson's matrices are so small that BLAS is several times faster on one thread."""
    with serial_blas():
        yield from outputs
