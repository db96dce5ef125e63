"""Runs generators on worker threads, with progress, pause, single step and cancel."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from workbench.core.jit import compiling
from workbench.core.steps import Steps
from workbench.gui.app import warmup
from workbench.methods.method import Progress
from workbench.methods.pictures import Pictures

T = TypeVar("T")
_POLL_MS = 33
_REDRAW_SECONDS = 0.04
_LEAST_FRACTION = 0.02  # of a task must be done before its duration is estimated
TaskSteps = Generator[float | Progress, None, T]  # yields progress, and returns a product
Failed = Callable[[BaseException], object]


def as_steps(function: Callable[[], T]) -> Steps[T]:
    """Wrap a plain function, so that it can be run as a task."""
    yield 0.0
    return function()


class Task(QThread):
    """One generator on its own thread.

    The thread overwrites `fraction`, `stage` and `pictures`, and the window polls them. A signal
    for each step would flood the window's event queue.
    """

    concluded = Signal()  # on the window's thread, after the task's callbacks

    def __init__(self, title: str, steps: TaskSteps[Any], needs_kernels: bool) -> None:
        super().__init__()
        self.title, self._steps, self._needs_kernels = title, steps, needs_kernels
        self.fraction, self.stage = 0.0, title
        self.pictures: Pictures | None = None
        self.product: Any = None
        self.error: BaseException | None = None
        self.cancelled = self.paused = self.completed = False
        self._permits = 0  # single steps granted while paused
        self._orders = threading.Condition()
        self._busy_seconds = self._next_picture = 0.0
        # The window first redraws for the click, which takes twice as long beside busy workers.
        self._redrawn = threading.Event()
        QTimer.singleShot(0, self, self._redrawn.set)

    def cancel(self) -> None:
        self._order(cancelled=True)

    def pause(self, paused: bool) -> None:
        self._order(paused=paused, _permits=0)

    def step(self) -> None:
        self._order(paused=True, _permits=self._permits + self.paused)

    def _order(self, **changes: object) -> None:
        with self._orders:
            for name, value in changes.items():
                setattr(self, name, value)
            self._orders.notify()

    @property
    def expected_seconds(self) -> float:
        """The total working time, estimated from the progress so far."""
        return self._busy_seconds / max(self.fraction, _LEAST_FRACTION)

    def status(self) -> str:
        """The stage, and the time left once that can be estimated."""
        if self._needs_kernels and compiling.under_way and not (self.paused and self.pictures):
            return compiling.NOTICE
        if self.paused:
            return f"{self.stage}, paused"
        if self._busy_seconds < 0.5 or self.fraction < _LEAST_FRACTION:
            return self.stage
        left = self.expected_seconds - self._busy_seconds
        amount = f"{left / 60:.0f} min" if left > 90 else f"{left + 0.5:.0f} s"
        return f"{self.stage}, {amount} left"

    def run(self) -> None:
        try:
            self._redrawn.wait(_REDRAW_SECONDS)
            warmup.wait(self._needs_kernels)
            with closing(self._steps):
                while not self.cancelled:
                    began = time.perf_counter()
                    self._report(next(self._steps), began)
        except StopIteration as end:
            self.product, self.completed = end.value, True
        except Exception as error:
            self.error = error

    def _report(self, step: float | Progress, began: float) -> None:
        progress = step if isinstance(step, Progress) else Progress(step, self.title)
        now = time.perf_counter()
        self.fraction, self.stage = min(progress.fraction, 1), progress.stage
        self._busy_seconds += now - began
        if progress.pictures and (self.paused or now > self._next_picture):
            self.pictures = progress.pictures().prepared()
            # Pictures may take a fifth of the time at most.
            spent = time.perf_counter() - now
            self._next_picture = now + max(5 * spent, progress.picture_seconds)
        # A fit that starts paused runs on to its first picture, so that there is something to see.
        if self.pictures or (self._busy_seconds > 1 and not progress.preparing):
            with self._orders:
                self._orders.wait_for(lambda: self.cancelled or not self.paused or self._permits)
                self._permits = max(self._permits - 1, 0)


class Tasks(QObject):
    """Owns the running tasks, and calls back on the window's thread when each ends."""

    polled = Signal()  # often while any task runs, and once after each has ended

    def __init__(self, parent: QObject, report: Failed) -> None:
        """`report` gets the errors of tasks that do not handle their own."""
        super().__init__(parent)
        self._report, self._closed = report, False
        self._callbacks: dict[Task, Callable[[], None]] = {}
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self.polled)

    @property
    def running(self) -> list[Task]:
        return list(self._callbacks)

    def start(
        self,
        title: str,
        steps: TaskSteps[T],
        done: Callable[[T], object] | None = None,
        *,
        ended: Callable[[], object] | None = None,
        failed: Failed | None = None,
        needs_kernels: bool = True,
        paused: bool = False,
    ) -> Task:
        """Run `steps` on a new thread. A task with a `title` shows progress in the status bar.

        When it ends, `ended` is called first in any case. Then, unless the task was cancelled,
        `done` gets its product or `failed` gets its error.
        """
        task = Task(title, steps, needs_kernels)
        task.paused = paused

        def conclude() -> None:
            if ended:
                ended()
            if task.error and not task.cancelled:
                (failed or self._report)(task.error)
            elif task.completed and done and not task.cancelled:
                done(task.product)

        if not self._closed:
            self._callbacks[task] = conclude
            task.finished.connect(self._reap)
            task.start()
            self._timer.start()
        return task

    def cancel_all(self) -> None:
        for task in self._callbacks:
            task.cancel()

    def shut_down(self) -> None:
        """Cancel all tasks and wait for them, since destroying a running thread aborts."""
        self._closed = True
        self.cancel_all()
        for task in self._callbacks:
            task.wait()
        self._callbacks.clear()
        self._timer.stop()

    def _reap(self) -> None:
        task = self.sender()
        if isinstance(task, Task) and task in self._callbacks:
            task.wait()
            conclude = self._callbacks.pop(task)
            if not self._callbacks:
                self._timer.stop()
            try:
                conclude()
            finally:
                task.product = task.pictures = None
                task.concluded.emit()
                self.polled.emit()
