"""Exporting stems, the remix, or the video with its new sound."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from workbench.audio.encodings import FORMATS
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.document.io.export import Export, Exported
from workbench.document.io.export_names import SOURCE
from workbench.document.io.files import safe_name
from workbench.document.recording import Recording
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.state import AppState
from workbench.gui.separate.export_options import ExportOptions, first_settings
from workbench.gui.separate.fits import Fits
from workbench.gui.widgets.dialog import Dialog, ask
from workbench.gui.widgets.folder_field import FolderField
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.layout import form_layout
from workbench.gui.widgets.text import label
from workbench.gui.widgets.theme import set_style_property

_NAMES_SHOWN = 8
_last_folders: WeakKeyDictionary[Recording, Path] = WeakKeyDictionary()


class ExportDialog(Dialog):
    """Steps that are out of date are fitted first, so no stale sound is ever written."""

    def __init__(self, parent: QWidget, app: AppState, fits: Fits, version: Version) -> None:
        super().__init__(parent, "Export", "Export")
        self._app, self._fits, self._version = app, fits, version
        usual = app.settings.export_format if app.settings.export_format in FORMATS else "wav"
        last = replace(app.state.export or first_settings(version, usual), shown_names=True)
        recording = version.recording
        self.options = ExportOptions(self, version, last, SOURCE)
        self.span = Choice(
            {None: "The whole recording"}
            | ({app.timeline.selected_frames: "The selection"} if app.timeline.selection else {}),
            "Whole stems line up with the recording in any editor.",
        )
        beside = recording.file.path.parent if recording.file else app.settings.folder
        suggestion = _last_folders.get(recording, beside / safe_name(f"{recording.title} stems"))
        self.folder = FolderField(beside, suggestion, "It is made if it does not exist.")
        self.summary = label("", "dim", wrap=True)
        self.summary.setMinimumHeight(3 * self.fontMetrics().height())
        rows = self.options.rows()
        if app.timeline.selection:
            rows["Range"] = self.span
        rows["Folder"] = self.folder.with_button()
        self.fill(form_layout(rows), self.summary, None)
        for signal in (self.options.changed, self.span.currentIndexChanged, fits.changed):
            signal.connect(self._summarise)
        app.changed.connect(self._follow_version)
        fits.update([version.id], "", lambda: None)
        self._summarise()

    def _export(self) -> Export:
        return Export(self._version, self.folder.path(), self.options.settings(), self.span.value())

    def _follow_version(self) -> None:
        """A fit may land while this is open."""
        self._version = self._app.state.version(self._version.id) or self._version
        self.options.follow(self._version)

    def _summarise(self) -> None:
        version, rate = self._version, self._version.recording.rate
        try:
            version.require_commands_run()
            export = self._export()
            notices = export.format.notices
        except WorkbenchError as error:
            self._refuse(error)
            return
        first, last = self.span.value() or (0, version.recording.frames)
        text = f"Writes {_listed(export.paths)}: {clock_text((last - first) / rate)}."
        fitted = [step for step in version.steps if isinstance(step, Step) and not step.bypassed]
        if step := version.next_to_fit:
            text += f" Step {version.place_of(step.id) + 1} is brought up to date first."
        elif parts := [str(version.place_of(step.id) + 1) for step in fitted if step.span]:
            text += f" Only a selection is processed by step {', '.join(parts)}."
        self.summary.setText(" ".join([text, *notices]))
        set_style_property(self.summary, "role", "dim")

    def _refuse(self, error: WorkbenchError) -> None:
        self.summary.setText(str(error))
        set_style_property(self.summary, "role", "warning")

    def accept(self) -> None:
        def when_current() -> None:
            if isValid(self) and self.isVisible():
                try:
                    self._start()
                except WorkbenchError as error:
                    self._refuse(error)

        self._fits.update([self._version.id], "The export", when_current)

    def _start(self) -> None:
        app, export, folder = self._app, self._export(), self.folder.path()
        recordings = list(app.state.all_recordings())
        existing, spare = export.existing(), export.spare(recordings)
        export.check(recordings, overwrite=True)
        answer = self._ask_to_replace(existing, spare) if existing or spare else "replace"
        if not answer:
            return
        export.check(recordings, overwrite=answer != "keep")
        _last_folders[self._version.recording] = folder
        if not export.settings.is_video:  # the next recording may have no picture
            app.settings.export_format = export.settings.encoding
        app.remember_export(export.settings)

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
