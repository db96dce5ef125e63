"""Exporting a version: where its files go, and putting all of them there or none."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export_format import FileFormat, file_format, origin_of, suffix_of
from workbench.document.io.export_log import ExportLog
from workbench.document.io.export_names import SOURCE, path_from, require_distinct
from workbench.document.io.export_sounds import sounds_of
from workbench.document.io.export_writing import write_sounds
from workbench.document.io.files import (
    draft_of,
    folder_made,
    refuse_recordings,
    replace_together,
    require_space,
    require_writable,
    safe_name,
    sweep_drafts,
)
from workbench.document.recording import Recording
from workbench.document.stem import Span
from workbench.document.version import Version


@dataclass(frozen=True)
class Exported:
    paths: tuple[Path, ...]
    gain_db: float  # shared by all files: for their loudness, or so that none clips
    removed: tuple[Path, ...]  # spare stems of the export that this one replaced
    notices: tuple[str, ...]


class Export:
    """The version must be up to date. `name` stands for {name}; by default, the recording's title.

    Making one touches no file. It raises WorkbenchError if the settings choose a source that is not
    there, or make two files one. `check` is quick and changes nothing.
    """

    def __init__(
        self,
        version: Version,
        folder: Path,
        settings: ExportSettings = ExportSettings(),  # noqa: B008  (it is immutable)
        span: Span | None = None,
        name: str = "",
    ) -> None:
        self._version, self._folder, self._recording = version, folder, version.recording
        self._span = span or (0, version.recording.frames)
        self.settings = settings.resolved(version)  # which is what a session should remember
        self._sounds = sounds_of(version, self.settings)
        origin, pattern = origin_of(version.recording), settings.pattern or SOURCE
        name = name or safe_name(origin.file.path.stem if origin.file else origin.title)
        suffix = suffix_of(settings, origin.file.path if origin.file else None)
        self.paths = [folder / path_from(pattern, name, each.name, suffix) for each in self._sounds]
        require_distinct(self.paths, pattern, SOURCE)
        self._is_whole = self._span == (0, version.recording.frames)
        self._log = ExportLog(folder / path_from(pattern, name, SOURCE, suffix), version.recording)
        self._spare: list[Path] = []

    @cached_property
    def format(self) -> FileFormat:
        """The files' codec, rate and channels, with notices. It may raise, as `check` does."""
        return file_format(self._recording, self.settings, self._span)

    def existing(self) -> list[Path]:
        return [path for path in self.paths if os.path.lexists(path)]

    def spare(self, recordings: Iterable[Recording], inputs: Iterable[Path] = ()) -> list[Path]:
        """Stems of an earlier export of this recording, which would not sum with the new ones."""
        if not (self._is_whole and self.settings.writes_all_stems):
            return []
        in_use = {each.file.path for each in recordings if each.file}
        in_use.update(path.resolve() for path in inputs)
        existing = [path for path in self.paths if path.exists()]
        return [
            path
            for path in self._log.stems()
            if not any(map(path.samefile, existing)) and path.resolve() not in in_use
        ]

    def check(
        self, recordings: Iterable[Recording], overwrite: bool, inputs: Iterable[Path] = ()
    ) -> None:
        """Refuse now what would fail or do harm later. To `overwrite` is to remove `spare` too."""
        self._require_current()
        recordings = [self._recording, *self._recording.ingredients(), *recordings]
        self._recording.require_audio()
        size = len(self.paths) * self.format.fewest_bytes
        self._spare = self.spare(recordings, inputs) if overwrite else []
        with explained(f"Cannot write to {self._folder}"):
            refuse_recordings(self.paths, recordings)
            if not overwrite and (existing := self.existing()):
                raise WorkbenchError(f"{existing[0]} exists. Use --overwrite to replace it.")
            if folders := [path for path in self.paths if path.is_dir()]:
                raise WorkbenchError(f"{folders[0]} is a folder. Move it or rename the source.")
            for folder in self._folders():
                require_writable(folder)
            require_space(self.paths[0].parent, size)

    def steps(self) -> Steps[Exported]:
        """Files get their names only when all are whole, so a failure changes nothing."""
        self._require_current()
        format = self.format
        with explained(f"Cannot write to {self._folder}"), ExitStack() as cleanup:
            for folder in self._folders():
                cleanup.enter_context(folder_made(folder))
                sweep_drafts(folder)
            drafts = [cleanup.enter_context(draft_of(path)) for path in self.paths]
            result = yield from write_sounds(
                self._sounds, drafts, self._span, format, self.settings
            )
            files = zip(self._sounds, self.paths, drafts, result.are_silent, strict=True)
            written = {
                path: draft
                for sound, path, draft, is_silent in files
                # A silent Rest is left out, unless an older file would pass for it.
                if not (is_silent and sound.is_optional) or path.exists()
            }
            replace_together(written, self._spare)
        if self._is_whole:
            pairs = zip(self.paths, self._sounds, strict=True)
            self._log.add([path for path, sound in pairs if sound.is_stem and path in written])
        notices = [*format.notices, *result.notices]
        if self._spare:
            names = ", ".join(path.name for path in self._spare)
            notices.append(f"Removed what was left of the earlier export: {names}.")
        return Exported(tuple(written), result.gain_db, tuple(self._spare), tuple(notices))

    def _require_current(self) -> None:
        self._version.require_commands_run()
        if step := self._version.next_to_fit:
            raise WorkbenchError(f"The step “{step.title}” is out of date, so nothing was written.")

    def _folders(self) -> list[Path]:
        return list(dict.fromkeys(path.parent for path in self.paths))
