"""Exporting stems or the remix."""

import os
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QWidget

from workbench.audio.encodings import ENCODINGS
from workbench.core.display.view import clock_text
from workbench.core.errors import WorkbenchError
from workbench.document.export import Export, Exported
from workbench.document.files import safe_name
from workbench.document.recording import Recording
from workbench.document.run import Run
from workbench.gui.dialogs.base import Dialog
from workbench.gui.fits import Fits
from workbench.gui.studio import Studio
from workbench.gui.widgets import Choice, ask, button, label, row

_NAMES_SHOWN = 8
_last_folders: WeakKeyDictionary[Recording, Path] = WeakKeyDictionary()


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, studio: Studio, fits: Fits, run: Run) -> None:
        super().__init__(parent, "Export", "Export")
        self._studio, self._fits, self._run = studio, fits, run
        self.remix = Choice(
            {False: "Stems: a file for each source", True: "Remix: one file, as the mixer is set"},
            "Stems ignore the faders and sum to the input. The remix applies gain, mute and solo.",
        )
        self.span = Choice(
            {None: "The whole recording"}
            | ({studio.selected_frames: "The selection"} if studio.selection else {}),
            "Whole stems line up with the recording in any editor.",
        )
        self.encoding = Choice(
            {name: encoding.label for name, encoding in ENCODINGS.items()},
            "Float keeps peaks above full scale. The others lower all files alike if they must.",
        )
        if studio.settings.text("export format") in ENCODINGS:
            self.encoding.set_value(studio.settings.text("export format"))
        file = run.recording.file
        self._beside = file.path.parent if file else studio.settings.folder()
        suggestion = self._beside / safe_name(f"{run.recording.title} stems")
        self.folder = QLineEdit(str(_last_folders.get(run.recording, suggestion)))
        self.folder.setMinimumWidth(340)
        self.summary = label("", "dim", wrap=True)
        form = QFormLayout()
        form.addRow("Export", self.remix)
        form.addRow("Range", self.span)
        form.addRow("Format", self.encoding)
        form.addRow("Folder", row(self.folder, button("Choose…", "Choose a folder.", self._choose)))
        self.fill(form, self.summary, None)
        for choice in (self.remix, self.encoding):
            choice.currentIndexChanged.connect(self._summarise)
        for signal in (studio.changed, fits.changed):
            signal.connect(self._summarise)
        self._summarise()

    def _path(self) -> Path:
        return self._beside / os.path.expanduser(self.folder.text().strip())  # noqa: PTH111

    def _export(self) -> Export:
        encoding = ENCODINGS[self.encoding.value()]
        return Export(
            self._run, self._path(), encoding, remix=self.remix.value(), span=self.span.value()
        )

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export to", str(self._path().parent)):
            self.folder.setText(folder)

    def _summarise(self) -> None:
        """A fit may land while this is open, and what is exported must be what is on show."""
        run = self._run = self._studio.run or self._run
        text = f"Writes {_listed(self._export().paths)}."
        if self._fits.task:
            text = "Waiting for the fit that is under way."
        elif not run.is_whole:
            start, stop = (clock_text(end / run.input.rate, 1) for end in run.span)
            text += f" Only {start} to {stop} is processed; Apply to whole does the rest."
        self.summary.setText(text)
        self.confirm.setEnabled(self._fits.task is None)

    def accept(self) -> None:
        studio, export, folder = self._studio, self._export(), self._path()
        try:
            export.check(studio.work.all_recordings(), overwrite=True)
        except WorkbenchError as error:
            self.summary.setText(str(error))
            return
        existing = export.existing()
        if existing and not ask(self, "Replace existing files?", _listed(existing), "Replace"):
            return
        _last_folders[self._run.recording] = folder
        studio.settings.set_text("export format", self.encoding.value())

        def announce(exported: Exported) -> None:
            show = "Show folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
            text = " ".join([f"Exported {_listed(exported.paths)} to {folder}.", *exported.notices])
            studio.notify(text, "warning" if exported.notices else "done", show)

        studio.tasks.start("Exporting", export.steps(), announce)
        super().accept()


def _listed(paths: Sequence[Path]) -> str:
    names = ", ".join(path.name for path in paths[:_NAMES_SHOWN])
    return names + (f" and {len(paths) - _NAMES_SHOWN} more" if len(paths) > _NAMES_SHOWN else "")
