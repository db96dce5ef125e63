"""Computing experiments off the window's thread. The newest request wins."""

import threading
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import failure_text
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas
from workbench.gui.app.tasks import Task, Tasks
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs

_BOARD_SECONDS = 0.1  # between the boards of a sweep
_GRACE_SECONDS = 0.08  # an outdated request may take this long to show something
_PAUSE_SECONDS = 0.05  # after a first board, so that a drag is not held up by what follows it

Request = Callable[[], Experiment]  # called on the worker, since a lesson's import takes a while


class Bench(QObject):
    """One task at a time, so that lessons can share what they remember without locks."""

    loaded = Signal(object, object)  # a request and its experiment
    shown = Signal(object, object)  # a request and a board
    changed = Signal()  # `is_busy`

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._tasks = tasks
        self._task: Task | None = None
        self._wanted: Request | None = None
        self._asked = threading.Event()

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def ask(self, request: Request | None) -> None:
        self._wanted = request
        self._asked.set()
        if request and self._task is None:
            self._asked.clear()
            self._task = self._tasks.start(
                "", self._steps(request), ended=lambda: self._ended(request)
            )
            self.changed.emit()

    def _ended(self, request: Request) -> None:
        self._task = None
        if self._wanted is not request:
            self.ask(self._wanted)
        self.changed.emit()

    def _steps(self, request: Request) -> Steps[None]:
        began, last_shown, waiting = time.perf_counter(), 0.0, None
        try:
            experiment = request()
            self.loaded.emit(request, experiment)
            for output in _on_one_thread(experiment.outputs()):
                now, waiting = time.perf_counter(), output or waiting
                if waiting and now > last_shown + _BOARD_SECONDS:
                    self.shown.emit(request, waiting)
                    self._asked.wait(0 if last_shown else _PAUSE_SECONDS)
                    last_shown, waiting = now, None
                if self._wanted is not request and (last_shown or now > began + _GRACE_SECONDS):
                    break
                yield 0
        except Exception as error:
            waiting = LessonOutput(None, failure_text(error), is_error=True)
        if waiting:
            self.shown.emit(request, waiting)


def _on_one_thread(outputs: Outputs) -> Outputs:
    """A lesson's products are so small that BLAS's threads cost several times what they save."""
    with serial_blas():
        yield from outputs
