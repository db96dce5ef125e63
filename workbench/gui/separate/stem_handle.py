"""The icon by which a stem is dragged into another program."""

import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDrag, QMouseEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from workbench.audio.folders import data_folder
from workbench.core.errors import explained
from workbench.core.steps import Steps
from workbench.document.io.export import Export
from workbench.document.io.files import safe_name
from workbench.document.run import Run, Stem
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import ToolButton
from workbench.gui.widgets.text import tooltip

_HELP = "Drag this stem into another program, as a float WAV file."


class StemHandle(ToolButton):
    """The file is written when the drag begins. It is never deleted, as a DAW may link to it."""

    def __init__(self, app: AppState, source_id: int) -> None:
        super().__init__()
        self._app, self._source_id = app, source_id
        self._press: QPointF | None = None
        self._held = self._writing = False
        self._written: tuple[Stem, Path] | None = None
        self.setIcon(theme.icon("file-music-outline", "dim"))
        self.setProperty("role", "flat")
        self.setToolTip(tooltip(_HELP))
        self.setAccessibleName(_HELP)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press, self._held = event.position(), True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            self._app.notify(_HELP.replace("this stem", "this icon"), "done")
        self._press, self._held = None, False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        run = self._app.run
        if self._press is None or run is None or self._writing:
            return
        if (event.position() - self._press).manhattanLength() < QApplication.startDragDistance():
            return
        self._press, stem = None, Stem(run, self._source_id)
        if self._written:
            old, path = self._written
            if old.name == stem.name and old.is_current(run) and path.is_file():
                self._drag(path)
                return
        self._writing = True
        self._app.tasks.start(
            f"Writing {stem.name}",
            _write(run, self._source_id),
            lambda path: self._offer(stem, path),
            ended=lambda: setattr(self, "_writing", False),
        )

    def _offer(self, stem: Stem, path: Path) -> None:
        self._written = stem, path
        if self._held and isValid(self):
            self._drag(path)
        else:
            self._app.notify(f"“{stem.name}” is ready. Drag it again.", "done")

    def _drag(self, path: Path) -> None:
        self._held = False
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        drag = QDrag(self.window())
        drag.setMimeData(data)
        drag.setPixmap(theme.icon("file-music").pixmap(32, 32))
        drag.exec(Qt.DropAction.CopyAction)


def _write(run: Run, source_id: int) -> Steps[Path]:
    parent = data_folder("dragged stems")
    prefix = f"{time.strftime('%Y-%m-%d')} {safe_name(run.recording.title)} "
    with explained(f"Cannot write to {parent}"):
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    export = Export(run, folder, only=[source_id])
    export.check((), overwrite=False)
    return (yield from export.steps()).paths[0]
