"""Getting paths from the user, through file dialogs or by drag and drop."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.audio.encodings import LISTED_SUFFIXES
from workbench.gui.widgets.dialog import ask

AUDIO_FILES = " ".join(f"*{suffix}" for suffix in LISTED_SUFFIXES)
AUDIO_FILTER = f"Audio and video ({AUDIO_FILES});;All files (*)"


def choose_file(parent: QWidget, title: str, start: Path, kinds: str = AUDIO_FILTER) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(start), kinds)
    return Path(name) if name else None


def choose_files(parent: QWidget, title: str, start: Path, kinds: str = AUDIO_FILTER) -> list[Path]:
    return list(map(Path, QFileDialog.getOpenFileNames(parent, title, str(start), kinds)[0]))


def choose_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(name) if name else None


def choose_save_path(parent: QWidget, title: str, suggestion: Path, kinds: str) -> Path | None:
    """Ask where to save. The path gets the suggestion's extension, whatever the user typed."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), kinds)
    if not name or name.lower().endswith(suggestion.suffix):
        return Path(name) if name else None
    path = Path(name + suggestion.suffix)  # the dialog has not checked whether this one exists
    agreed = not path.exists() or ask(parent, f"Replace {path.name}?", "It exists.", yes="Replace")
    return path if agreed else None


class FileDrop(QObject):
    """Calls `dropped` with the files that another program drops on the widget."""

    def __init__(self, widget: QWidget, dropped: Callable[[list[Path]], object]) -> None:
        super().__init__(widget)
        self._dropped = dropped
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # which includes entering and moving
            return False
        urls = [] if event.source() else event.mimeData().urls()
        paths = [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
        event.setAccepted(bool(paths))
        if event.type() == QEvent.Type.Drop:
            # Deferred, so that a question to the user does not block the other program.
            QTimer.singleShot(0, self, lambda: self._dropped(paths))
        return True
