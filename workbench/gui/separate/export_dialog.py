"""Exporting stems or the remix."""

from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFormLayout, QWidget

from workbench.audio.encodings import ENCODINGS
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.document.io.export import Export, Exported
from workbench.document.io.files import safe_name
from workbench.document.recording import Recording
from workbench.document.run import Run
from workbench.gui.app.state import AppState
from workbench.gui.separate.fits import Fits
from workbench.gui.widgets.dialog import Dialog, ask
from workbench.gui.widgets.folder_field import FolderField
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.text import label

_NAMES_SHOWN = 8
_last_folders: WeakKeyDictionary[Recording, Path] = WeakKeyDictionary()


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, app: AppState, fits: Fits, run: Run) -> None:
        super().__init__(parent, "Export", "Export")
        self._app, self._fits, self._run = app, fits, run
        self.content = Choice(
            {
                "stems": "Stems: a file for each source",
                "remix": "Remix: one file, as the mixer is set",
            }
            | {track.id: f"Only “{track.name}”" for track in run.tracks},
            "Stems ignore the faders and sum to the input. The remix applies gain, mute and solo.",
        )
        self.span = Choice(
            {None: "The whole recording"}
            | ({app.timeline.selected_frames: "The selection"} if app.timeline.selection else {}),
            "Whole stems line up with the recording in any editor.",
        )
        self.encoding = Choice(
            {name: encoding.label for name, encoding in ENCODINGS.items()},
            "Float keeps peaks above full scale. The others lower all files alike if they must.",
        )
        if app.settings.export_format in ENCODINGS:
            self.encoding.set_value(app.settings.export_format)
        file = run.recording.file
        beside = file.path.parent if file else app.settings.folder
        suggestion = beside / safe_name(f"{run.recording.title} stems")
        self.folder = FolderField(
            beside, _last_folders.get(run.recording, suggestion), "It is made if it does not exist."
        )
        self.summary = label("", "dim", wrap=True)
        form = QFormLayout()
        form.addRow("Export", self.content)
        form.addRow("Range", self.span)
        form.addRow("Format", self.encoding)
        form.addRow("Folder", self.folder.with_button())
        self.fill(form, self.summary, None)
        for choice in (self.content, self.span, self.encoding):
            choice.currentIndexChanged.connect(self._summarise)
        for signal in (app.changed, fits.changed):
            signal.connect(self._summarise)
        self._summarise()

    def _export(self) -> Export:
        content = self.content.value()
        exists = any(track.id == content for track in self._run.tracks)  # a fit may empty Rest
        return Export(
            self._run,
            self.folder.path(),
            ENCODINGS[self.encoding.value()],
            remix=content == "remix",
            span=self.span.value(),
            only=[content] if exists else None,
        )

    def _summarise(self) -> None:
        """A fit may land while this is open, and what is exported must be what is on show."""
        run = self._run = self._app.run or self._run
        first, last = self.span.value() or (0, run.input.frames)
        length = clock_text((last - first) / run.input.rate)
        text = f"Writes {_listed(self._export().paths)}: {length} at {run.input.rate / 1000:g} kHz."
        if self._fits.task:
            text = "Waiting for the fit that is under way."
        elif not run.is_whole:
            start, stop = (clock_text(end / run.input.rate, 1) for end in run.span)
            text += f" Only {start} to {stop} is processed; Apply to whole does the rest."
        self.summary.setText(text)
        self.confirm.setEnabled(self._fits.task is None)

    def accept(self) -> None:
        app, export, folder = self._app, self._export(), self.folder.path()
        recordings = list(app.work.all_recordings())
        existing, spare = export.existing(), export.spare(recordings)
        try:
            export.check(recordings, overwrite=True)
            answer = self._ask_to_replace(existing, spare) if existing or spare else "replace"
            export.check(recordings, overwrite=answer != "keep")
        except WorkbenchError as error:
            self.summary.setText(str(error))
            return
        if not answer:
            return
        _last_folders[self._run.recording] = folder
        app.settings.export_format = self.encoding.value()

        def announce(exported: Exported) -> None:
            show = "Show folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
            text = " ".join([f"Exported {_listed(exported.paths)} to {folder}.", *exported.notices])
            app.notify(text, "warning" if exported.notices else "done", show)

        app.tasks.start("Exporting", export.steps(), announce)
        super().accept()

    def _ask_to_replace(self, existing: Sequence[Path], spare: Sequence[Path]) -> str | None:
        if not existing:
            detail = f"The folder holds earlier stems of this recording: {_listed(spare)}."
            return ask(
                self, "Replace the earlier export?", detail, keep="Keep both", replace="Replace"
            )
        removed = f"\n\nThe rest of that export is removed: {_listed(spare)}" if spare else ""
        return ask(self, "Replace existing files?", _listed(existing) + removed, replace="Replace")


def _listed(paths: Sequence[Path]) -> str:
    names = ", ".join(path.name for path in paths[:_NAMES_SHOWN])
    return names + (f" and {len(paths) - _NAMES_SHOWN} more" if len(paths) > _NAMES_SHOWN else "")
