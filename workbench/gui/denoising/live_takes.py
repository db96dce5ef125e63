"""Keeps a file of each live take until the work is saved, and offers it back after a crash."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.document.recording import Recording
from workbench.document.version import Version
from workbench.gui.app.file_actions import lock_for
from workbench.gui.app.state import AppState
from workbench.gui.widgets.dialog import ask
from workbench.live.take_file import SUFFIX, read_take, take_shape

_FOLDER = "live takes"
_POLL_MS = 100


class _LockedTakeFile:
    """A take's file, and the lock that tells other windows that it is in use."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem.rpartition(" ")[0]
        self.lock = lock_for(path)

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.lock.unlock()


class LiveTakes(QObject):
    def __init__(self, window: QWidget, app: AppState) -> None:
        super().__init__(window)
        self._window, self._app = window, app
        self._under_way: _LockedTakeFile | None = None
        self._unsaved: dict[_LockedTakeFile, Recording] = {}
        self._left_over: list[Path] = []
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._offer_next)
        app.changed.connect(self._remove_needless)

    def new_file(self, name: str) -> Path:
        """Where to write the copy of a take that is about to be recorded."""
        self._under_way = _LockedTakeFile(
            data_folder(_FOLDER) / f"{name} {secrets.token_hex(4)}{SUFFIX}"
        )
        self._under_way.lock.tryLock(0)
        return self._under_way.path

    def finish(self, take: Recording | None) -> None:
        """The take has ended and was added to the session. None means that it got no sound."""
        copy, self._under_way = self._under_way, None
        if copy and take:
            self._unsaved[copy] = take
        elif copy:
            copy.remove()

    def close(self) -> None:
        """Delete the files, as the user has saved or discarded the work. A running take's stays."""
        self._timer.stop()
        while self._unsaved:
            self._unsaved.popitem()[0].remove()

    def offer_soon(self) -> None:
        """Ask about each take that a crash left, once nothing else is being opened."""
        with suppress(WorkbenchError):  # without the folder there are none
            self._left_over = sorted(data_folder(_FOLDER).glob(f"*{SUFFIX}"))
        self._timer.start()

    def _remove_needless(self) -> None:
        app = self._app
        for copy, take in list(self._unsaved.items()):
            if take not in app.state.recordings or not app.document.has_unsaved_work:
                del self._unsaved[copy]
                copy.remove()

    def _offer_next(self) -> None:
        busy = any(task.title for task in self._app.tasks.running)
        if not self._left_over:
            self._timer.stop()
        elif not (busy or QApplication.activeModalWidget()):
            copy = _LockedTakeFile(self._left_over.pop(0))
            if copy.lock.tryLock(0) and copy.path.exists():
                try:
                    self._offer(copy)
                except WorkbenchError as error:
                    self._app.report(error)

    def _offer(self, copy: _LockedTakeFile) -> None:
        app, (rate, _, frames) = self._app, take_shape(copy.path)
        if not frames:
            copy.remove()
            return
        for known in app.state.recordings:
            if (known.name, known.frames) == (copy.name, frames):  # it came back with the session
                self._unsaved[copy] = known
                return

        def on_done(take: Recording) -> None:
            app.edit("Recover a live take", app.state.adding(Version(take)))
            self._unsaved[copy] = take

        day = time.strftime("%Y-%m-%d", time.localtime(copy.path.stat().st_mtime))
        detail = (
            f"“{copy.name}” of {day}, {clock_text(frames / rate, 1)} long, was not saved before "
            "the program ended. Cancel keeps it for the next start."
        )
        answer = ask(self._window, "Recover the live take?", detail, yes="Recover", no="Discard")
        if answer == "yes":
            steps = read_take(copy.path, copy.name)
            app.tasks.start(f"Recovering {copy.name}", steps, on_done, needs_kernels=False)
        elif answer == "no":
            copy.remove()
