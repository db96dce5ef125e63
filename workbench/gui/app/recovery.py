"""Autosaves unsaved work, and offers to recover it after a crash."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError, failure_text
from workbench.document.document import Document
from workbench.document.recording import Recording
from workbench.document.session.autosave import Autosave
from workbench.document.session.file import Opened, read_manifest
from workbench.document.session.format import MANIFEST
from workbench.document.state import SessionState
from workbench.gui.app.file_actions import lock_for
from workbench.gui.app.file_controller import FileController
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.state import AppState
from workbench.gui.widgets.dialog import ask

_DELAY_MS = 1500


class CrashRecovery(QObject):
    """Each window autosaves to a folder of its own, which it keeps locked while it runs."""

    def __init__(self, window: QWidget, app: AppState, file_controller: FileController) -> None:
        super().__init__(window)
        self._window, self._app, self._file_controller = window, app, file_controller
        folder = data_folder("autosave") / secrets.token_hex(6)
        self._autosave, self._lock = Autosave(folder), lock_for(folder)
        self._lock.tryLock(0)
        self._task = LatestTask(app.tasks)
        self._saved: tuple[SessionState, list[Recording]] | None = None
        self._recovered_from: Path | None = None
        self._warned = False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._save)
        app.changed.connect(self._schedule)

    def offer(self, paths: Sequence[Path] = ()) -> None:
        """Ask about work that a crash left behind, the latest first. Then open `paths`."""
        manifests = data_folder("autosave").glob(f"*/{MANIFEST}")
        for manifest in sorted(manifests, key=lambda path: -path.stat().st_mtime):
            folder, lock = manifest.parent, lock_for(manifest.parent)
            if not lock.tryLock(0):
                continue
            detail = f"The program did not close normally. {_described(folder)}"
            answer = ask(
                self._window, "Recover unsaved work?", detail, recover="Recover", discard="Discard"
            )
            lock.unlock()
            if answer == "recover":
                self._file_controller.read_session(folder, partial(self._on_done, folder, paths))
                return
            if answer is None:
                break
            Autosave(folder).discard()
        self._file_controller.open(paths)

    def _on_done(self, folder: Path, paths: Sequence[Path], opened: Opened) -> None:
        manifest = read_manifest(folder)
        session = Path(manifest["autosave_of"]) if manifest.get("autosave_of") else None
        document = Document(opened.state)
        document.mark_saved(SessionState(), session)
        if stamp := manifest.get("autosave_stamp"):
            document.stamp = stamp[0], stamp[1]
        self._app.load(document)
        self._recovered_from = folder
        files = [each.file.path for each in opened.state.recordings if each.file]
        recovered = {*files, session and session.resolve()}
        self._file_controller.open([path for path in paths if path.resolve() not in recovered])

    def close(self) -> None:
        """Delete the autosave, because the user has saved the work or agreed to lose it."""
        self._timer.stop()
        self._autosave.discard()
        self._forget_recovered()
        self._lock.unlock()

    def _forget_recovered(self) -> None:
        if self._recovered_from:
            Autosave(self._recovered_from).discard()
            self._recovered_from = None

    def _schedule(self) -> None:
        if not self._app.document.has_unsaved_work:
            self._saved = None  # which frees a closed session's audio at once
        if not self._timer.isActive():
            self._timer.start()

    def _save(self) -> None:
        document, now = self._app.document, self._app.state
        if self._task.is_busy:
            self._timer.start()
        elif not document.has_unsaved_work:
            self._autosave.discard()
            self._forget_recovered()
            self._saved = None
        elif (state := (now, document.unsaved_audio)) != self._saved:

            def saved(_: None) -> None:
                self._saved, self._warned = state, False
                self._forget_recovered()

            session = document.path and str(document.path.resolve())
            extras = {"autosave_of": session, "autosave_stamp": document.stamp}
            self._task.start(self._autosave.save(now, extras), saved, self._warn)

    def _warn(self, error: BaseException) -> None:
        if not self._warned:
            self._warned = True
            self._app.notify(f"{failure_text(error)} Save your work elsewhere.", "warning")


def _described(folder: Path) -> str:
    saved = time.localtime((folder / MANIFEST).stat().st_mtime)
    what = "Work"
    with suppress(WorkbenchError, LookupError):  # an error is reported when it is recovered
        manifest = read_manifest(folder)
        names = [row["name"] for row in manifest["recordings"]]
        session = manifest.get("autosave_of")
        what = f"Work on {', '.join(names[:3])}{' and more' * (len(names) > 3)}"
        what += f", in {Path(session).name}," if session else ""
    return f"{what} was kept on {time.strftime('%Y-%m-%d at %H:%M', saved)}."
