"""For work that is asked for again and again, where only the newest request matters."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from workbench.gui.app.tasks import Failed, Task, Tasks, TaskSteps

T = TypeVar("T")


class LatestTask(QObject):
    """Runs one task at a time, so its tasks can share caches without locks.

    A request that comes while a task runs waits for it, and replaces any other that is waiting.
    With `interrupt` the running task is cancelled. Otherwise it finishes and delivers its product;
    it may watch `superseded` to stop early.
    """

    changed = Signal()  # a task has started, or the last one has ended

    def __init__(
        self, tasks: Tasks, title: str = "", *, interrupt: bool = True, needs_kernels: bool = True
    ) -> None:
        super().__init__(tasks)
        self._start = partial(tasks.start, title, needs_kernels=needs_kernels)
        self._interrupt = interrupt
        self._running: Task | None = None
        self._waiting: Callable[[], Task] | None = None
        self.superseded = threading.Event()  # set once the running task is out of date

    @property
    def is_busy(self) -> bool:
        """Whether a product is still to come."""
        return bool(self._waiting or (self._running and not self._running.cancelled))

    def start(
        self,
        steps: TaskSteps[T],
        done: Callable[[T], object] | None = None,
        failed: Failed | None = None,
    ) -> None:
        self._waiting = lambda: self._start(steps, done, failed=failed)
        self.superseded.set()
        if self._running is None:
            self._start_waiting()
        elif self._interrupt:
            self._running.cancel()

    def cancel(self) -> None:
        self._waiting = None
        if self._running:
            self._running.cancel()
        self.superseded.set()

    def _start_waiting(self) -> None:
        start, self._waiting = self._waiting, None
        self.superseded.clear()
        self._running = start() if start else None
        if self._running:
            self._running.concluded.connect(self._start_waiting)
        self.changed.emit()
