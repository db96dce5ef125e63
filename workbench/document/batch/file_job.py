"""One file's job in a batch: open, separate, export, save."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from workbench.audio.encodings import ENCODINGS
from workbench.audio.folders import scratch_folder
from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import AudioFormat
from workbench.core.steps import Steps, portion, relay
from workbench.document.batch.destination import JobRecord, OverwriteGuard
from workbench.document.batch.recipe import Recipe
from workbench.document.channels import join_channels, pick_channels
from workbench.document.edits.steps import Request
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import fit_notes
from workbench.document.io.export import Export
from workbench.document.io.export_format import check_video, suffix_of
from workbench.document.io.export_names import NAME, SOURCE, path_from
from workbench.document.io.files import (
    nearest_existing,
    refuse_recordings,
    require_space,
    require_writable,
    safe_name,
    with_suffix_fitting,
)
from workbench.document.io.opening import file_digest, open_recordings
from workbench.document.recording import Recording
from workbench.document.session.file import save_session
from workbench.document.session.format import SUFFIX
from workbench.document.state import SessionState
from workbench.document.version import Version

JobState = Literal["waiting", "running", "done", "skipped", "failed", "stopped"]


@dataclass(frozen=True)
class BatchOptions:
    """What all the jobs of a batch share."""

    recipe: Recipe
    out: Path
    overwrite: bool = False
    channels: Sequence[int] = ()  # those to process; none means all
    track: int | None = None  # the sound track to read, if not the recipe's or the default
    # If the files are sessions: the step that each gets, which the recipe only describes.
    request: Callable[[Version], Request] | None = None

    @property
    def settings(self) -> ExportSettings:
        """Those that the files are written with."""
        settings = self.recipe.export or ExportSettings()
        return replace(settings, pattern=settings.pattern or f"{NAME}/{SOURCE}")


class FileJob:
    """Several `files` are the channels of one recording. Other threads may read its progress.

    Its stems go under `root` by the pattern, and its session always to root/name/name.workbench.
    """

    STEMS_WRITTEN = 0.97  # the fraction from which only the session is left to save

    def __init__(
        self,
        name: str,
        files: Sequence[Path],
        root: Path,
        options: BatchOptions,
        guard: OverwriteGuard,
    ) -> None:
        self.files, self.folder = files, root / name
        self._name, self._root, self._options, self._guard = name, root, options, guard
        self._session = self.folder / with_suffix_fitting(name, SUFFIX)
        self._track = options.track or options.recipe.track
        self.state: JobState = "waiting"
        self.fraction = 0.0
        self.messages: list[str] = []  # notices or, once it has failed, the cause last
        self.written: list[Path] = []

    def expected_paths(self) -> list[Path]:
        """The files that it will write, as far as that can be told before the fit."""
        settings = self._options.settings
        chosen = ([*dict.fromkeys(map(str, each))] for each in (settings.only, settings.without))
        # Only opening a session tells which kind of video it has.
        suffix = suffix_of(settings, None if self._options.request else self.files[0])
        return [
            self._root / path_from(settings.pattern, self._name, safe_name(source), suffix)
            for source in settings.sound_names(self._options.recipe.stem_names, *chosen)
        ]

    def earlier_record(self) -> JobRecord | None:
        return JobRecord.read(self._session, self._options.out)

    def steps(self) -> Steps[JobState]:
        options, earlier = self._options, self.earlier_record()
        if earlier and not options.overwrite and (yield from portion(self._is_done(earlier), 0, 0)):
            return "skipped"
        self._check_destination()
        state, digests = yield from portion(self._process(), 0, 0.7)
        assert state.shown

        export = Export(state.shown, self._root, options.settings, name=self._name)
        self._guard.protect(export.paths)
        self._guard.claim(export.paths, self.files[0])
        export.check(state.all_recordings(), options.overwrite, self._guard.inputs)
        exported = yield from portion(export.steps(), 0.7, 0.96)
        self.messages += exported.notices
        if given := options.recipe.export:
            state = replace(state, export=replace(export.settings, pattern=given.pattern))
        record = JobRecord(
            self._fingerprint(digests), {path: path.stat().st_size for path in exported.paths}
        )
        with explained(f"Cannot write to {self.folder}"):
            self.folder.mkdir(parents=True, exist_ok=True)
        saving = save_session(state, self._session, extras={"job": record.as_json(self._session)})
        yield from portion(saving, self.STEMS_WRITTEN, 1)
        if earlier:
            self._remove_stems_of(earlier, exported.paths, state)
        self.written = [*exported.paths, self._session]
        return "done"

    def _process(self) -> Steps[tuple[SessionState, list[str]]]:
        """The session to export, and the digests of the files."""
        options, tracks = self._options, [self._track] if self._track else []
        if options.settings.is_video:
            check_video(self.files, tracks, options.channels, options.settings)
        opened = yield from portion(open_recordings(self.files, self._check_size, tracks), 0, 0.16)
        self.messages += [notice for each in opened for notice in each.notices]
        recording = opened[0]
        if len(opened) > 1:
            recording = yield from portion(join_channels(opened), 0.16, 0.18)
            self.messages += recording.notices
        if options.channels:
            recording = yield from portion(pick_channels(recording, options.channels), 0.18, 0.2)
        fitting = options.recipe.apply(recording)
        version = yield from relay(fitting, lambda progress: 0.2 + 0.8 * progress.fraction)
        self.messages += fit_notes(version.steps)
        return SessionState().adding(version), [each.file.sha256 for each in opened if each.file]

    def _fingerprint(self, digests: list[str]) -> str:
        """Defaults add nothing to it, so that jobs which release 0.2.0 finished are known."""
        options, settings = self._options, self._options.settings
        job = [digests, list(options.channels), settings.encoding, options.recipe.fingerprint()]
        if settings != ExportSettings(settings.encoding, pattern=f"{NAME}/{SOURCE}"):
            job.append(asdict(settings))
        job += [self._track] * bool(self._track)
        return hashlib.sha256(json.dumps(job).encode()).hexdigest()

    def _is_done(self, earlier: JobRecord) -> Steps[bool]:
        digests = []
        for path in self.files:
            digests.append((yield from file_digest(path)))
        if earlier.fingerprint != self._fingerprint(digests):
            return False
        for stem in earlier.sizes:
            if not earlier.is_as_written(stem):
                raise WorkbenchError(
                    f"{stem} has gone or changed since this job wrote it. Allow overwriting "
                    "(--overwrite) to make the stems again."
                )
        return True

    def _remove_stems_of(self, old: JobRecord, new: Sequence[Path], state: SessionState) -> None:
        """Those of the job that this one replaced would no longer sum with the others."""
        for stem in old.sizes:
            with suppress(WorkbenchError, OSError):
                self._guard.protect([stem])
                self._guard.claim([stem], self.files[0])
                refuse_recordings([stem], state.all_recordings())
                if old.is_as_written(stem) and not any(map(stem.samefile, new)):
                    stem.unlink()

    def _check_destination(self) -> None:
        # Without {source}, the pattern alone tells the file's name.
        is_known = SOURCE not in self._options.settings.pattern and not self._options.request
        known = self.expected_paths() if is_known else []
        with explained(f"Cannot write to {self.folder}"):
            self._guard.protect([self._session, *known])
            if self._session.exists() and not self._options.overwrite:
                raise WorkbenchError(
                    f"{self.folder} holds another job's output. Allow overwriting (--overwrite) "
                    "or choose another folder."
                )
            if any(map(Path.exists, known)) and not self._options.overwrite:
                raise WorkbenchError(f"{known[0]} exists. Use --overwrite to replace it.")
            require_writable(self.folder)

    def _check_size(self, recording: Recording) -> None:
        """Before a long file is decoded, from what its header says."""
        options, settings = self._options, self._options.settings
        for parameters in options.recipe.settings:
            parameters.require_memory_for(min(recording.seconds, options.recipe.longest))
        with explained(f"Cannot write to {self.folder}"):
            if settings.is_video:
                size = self.files[0].stat().st_size
            else:
                channels = len(options.channels) or recording.channels
                audio = AudioFormat(recording.rate, channels, recording.frames)
                codec = ENCODINGS[settings.encoding].codec
                size = codec.fewest_bytes(codec.fitted(audio, settings.rate))
            size *= len(self.expected_paths())
            if nearest_existing(self.folder).stat().st_dev == scratch_folder().stat().st_dev:
                size += 4 * recording.frames * recording.channels  # the decoded audio
            require_space(self.folder, size)
