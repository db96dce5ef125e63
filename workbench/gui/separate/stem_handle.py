"""The icon by which a stem is dragged into another program."""

import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDrag, QMouseEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from workbench.audio.folders import data_folder
from workbench.core.errors import explained
from workbench.core.steps import Steps
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export import Export
from workbench.document.io.files import safe_name
from workbench.document.stem import Audio
from workbench.document.version import Version
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.fits import Fits
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import ToolButton
from workbench.gui.widgets.text import tooltip

_HELP = "Drag this stem into another program, as a float WAV file."


class StemHandle(ToolButton):
    """The file is written when the drag begins. It is never deleted, as a DAW may link to it."""

    def __init__(self, app: AppState, fits: Fits, source_id: int) -> None:
        super().__init__()
        self._app, self._fits, self._source_id = app, fits, source_id
        self._press: QPointF | None = None
        self._held = self._writing = False
        self._written: tuple[tuple[Audio, str], Path] | None = None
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
        version = self._app.version
        if self._press is None or version is None or self._writing:
            return
        if (event.position() - self._press).manhattanLength() >= QApplication.startDragDistance():
            self._press = None
            self._fits.update([version.id], "The drag", partial(self._write, version.id))

    def _write(self, version_id: int) -> None:
        version = required(self._app.state.version(version_id))
        if not isValid(self) or self._source_id not in version.flow.stems:
            return
        content = version.stem(self._source_id), version.source(self._source_id).name
        if self._written and self._written[0] == content and self._written[1].is_file():
            self._offer(*self._written)
            return
        self._writing = True
        self._app.tasks.start(
            f"Writing {content[1]}",
            _written(version, self._source_id),
            partial(self._offer, content),
            ended=lambda: setattr(self, "_writing", False),
        )

    def _offer(self, content: tuple[Audio, str], path: Path) -> None:
        self._written = content, path
        if self._held and isValid(self):
            self._drag(path)
        else:
            self._app.notify(f"“{content[1]}” is ready. Drag it again.", "done")

    def _drag(self, path: Path) -> None:
        self._held = False
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        drag = QDrag(self.window())
        drag.setMimeData(data)
        drag.setPixmap(theme.icon("file-music").pixmap(32, 32))
        drag.exec(Qt.DropAction.CopyAction)


def _written(version: Version, source_id: int) -> Steps[Path]:
    parent = data_folder("dragged stems")
    prefix = f"{time.strftime('%Y-%m-%d')} {safe_name(version.recording.title)} "
    with explained(f"Cannot write to {parent}"):
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    export = Export(version, folder, ExportSettings(only=(source_id,), shown_names=True))
    export.check((), overwrite=False)
    return (yield from export.steps()).paths[0]
