"""File handling that several features share: asking for a file to read or write, and locks."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLockFile
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.document.io.files import safe_name
from workbench.document.io.opening import open_recording
from workbench.document.recording import Recording
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Failed
from workbench.gui.widgets.files import choose_file, choose_save_path


def open_audio_file(
    app: AppState,
    parent: QWidget,
    title: str,
    done: Callable[[Recording], object],
    failed: Failed | None = None,
) -> None:
    """Ask for an audio file and decode it in the background. It is not added to the session."""
    if path := choose_file(parent, title, app.settings.folder):
        app.tasks.start(f"Opening {path.name}", open_recording(path), done, failed=failed)


def ask_where(app: AppState, parent: QWidget, title: str, name: str, kind: str) -> Path | None:
    """Ask where to save a file, suggesting `name`. `kind` is its type in words."""
    stem, _, extension = name.rpartition(".")
    suggestion = app.settings.folder / f"{safe_name(stem)}.{extension}"
    return choose_save_path(parent, title, suggestion, f"{kind} (*.{extension})")


def save_file(
    app: AppState,
    parent: QWidget,
    title: str,
    name: str,
    kind: str,
    write: Callable[[Path], str | None],
) -> None:
    """`ask_where` to save a file, and `write` it.

    `write` may return a notice to show instead of "Saved".
    """
    if path := ask_where(app, parent, title, name, kind):
        try:
            app.notify(write(path) or f"Saved {path.name}.", "done")
        except WorkbenchError as error:
            app.report(error)


def lock_for(path: Path) -> QLockFile:
    """A lock beside the path, which tells other windows that the path is in use."""
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process has died, however old it is
    return lock
