"""One file's way through a batch: open, separate, export, save."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from workbench.audio.encodings import ENCODINGS
from workbench.audio.folders import scratch_folder
from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps, portion, relay
from workbench.document.batch.recipe import Recipe
from workbench.document.channels import join_channels, pick_channels
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import fit_notes
from workbench.document.io.export import Export
from workbench.document.io.files import require_space, with_suffix_fitting
from workbench.document.io.opening import file_digest, open_recordings
from workbench.document.recording import Recording
from workbench.document.session.file import read_manifest, save_session
from workbench.document.session.format import SUFFIX
from workbench.document.state import SessionState

State = Literal["waiting", "running", "done", "skipped", "failed", "stopped"]


@dataclass(frozen=True)
class BatchOptions:
    """What all the jobs of a batch share."""

    recipe: Recipe
    out: Path
    export: ExportSettings = field(default_factory=ExportSettings)
    overwrite: bool = False
    channels: Sequence[int] = ()  # those to process; none means all
    track: int | None = None  # the sound track to read, if not the recipe's or the default


class FileJob:
    """Several `files` are the channels of one recording. Other threads may read its progress."""

    STEMS_WRITTEN = 0.97  # the fraction from which only the session is left to save

    def __init__(
        self, name: str, files: Sequence[Path], order: BatchOptions, protected: Sequence[Path]
    ) -> None:
        self.files, self._order, self._protected = files, order, protected
        self.folder = order.out / name
        self._session = self.folder / with_suffix_fitting(name, SUFFIX)
        self._track = order.track or order.recipe.track
        self.state: State = "waiting"
        self.fraction = 0.0
        self.messages: list[str] = []  # notices or, once it has failed, the cause last
        self.written: list[Path] = []

    def steps(self) -> Steps[State]:
        order, earlier = self._order, self._earlier_job()
        if earlier and not order.overwrite and (yield from portion(self._is_done(earlier), 0, 0)):
            return "skipped"
        self._check_destination()
        recording, digests = yield from portion(self._open(), 0, 0.15)
        steps = order.recipe.apply(recording)
        version = yield from relay(steps, lambda progress: 0.15 + 0.55 * progress.fraction)
        self.messages += fit_notes(version.steps)
        state = SessionState((version,), version.id, order.recipe.export)

        export = Export(version, self.folder, order.export)
        self._protect(export.paths)
        export.check(state.all_recordings(), order.overwrite, self._protected)
        exported = yield from portion(export.steps(), 0.7, 0.96)
        self.messages += exported.notices
        stems = [path.name for path in exported.paths]
        # The session is written last, so it vouches for the stems.
        sizes = {path.name: path.stat().st_size for path in exported.paths}
        job = {"fingerprint": self._fingerprint(digests), "stems": stems, "sizes": sizes}
        yield from portion(
            save_session(state, self._session, extras={"job": job}), self.STEMS_WRITTEN, 1
        )
        # Stems of the job that this one replaced would no longer sum with the others.
        for path in self.folder.iterdir():
            if path.name in earlier.get("stems", ()) and path.name not in stems:
                with suppress(WorkbenchError, OSError):
                    self._protect([path])
                    if _is_as_written(path, earlier):
                        path.unlink()
        self.written = [*exported.paths, self._session]
        return "done"

    def _open(self) -> Steps[tuple[Recording, list[str]]]:
        """The recording to separate, and the digests of its files."""
        tracks = [self._track] if self._track else []
        opened = yield from portion(open_recordings(self.files, self._check_size, tracks), 0, 0.8)
        self.messages += [notice for each in opened for notice in each.notices]
        recording = opened[0]
        if len(opened) > 1:
            recording = yield from portion(join_channels(opened), 0.8, 0.9)
            self.messages += recording.notices
        if self._order.channels:
            recording = yield from portion(pick_channels(recording, self._order.channels), 0.9, 1)
        return recording, [each.file.sha256 for each in opened if each.file]

    def _fingerprint(self, digests: list[str]) -> str:
        order = self._order
        job = [digests, list(order.channels), order.export.encoding, order.recipe.fingerprint()]
        if order.export != ExportSettings(order.export.encoding):
            job.append(asdict(order.export))
        job += [self._track] * bool(self._track)
        return hashlib.sha256(json.dumps(job).encode()).hexdigest()

    def _earlier_job(self) -> Mapping[str, Any]:
        with suppress(WorkbenchError):
            return read_manifest(self._session).get("job", {})
        return {}

    def _is_done(self, earlier: Mapping[str, Any]) -> Steps[bool]:
        digests = []
        for path in self.files:
            digests.append((yield from file_digest(path)))
        if earlier["fingerprint"] != self._fingerprint(digests):
            return False
        for stem in earlier["stems"]:
            if not _is_as_written(path := self.folder / stem, earlier):
                raise WorkbenchError(
                    f"{path} has gone or changed since this job wrote it. Allow overwriting "
                    "(--overwrite) to make the stems again."
                )
        return True

    def _protect(self, outputs: Iterable[Path]) -> None:
        """No file that the batch reads is overwritten, whatever the user has agreed to."""
        for output in filter(Path.exists, outputs):
            if any(path.exists() and output.samefile(path) for path in self._protected):
                raise WorkbenchError(
                    f"{output} is one of this command's inputs and is never overwritten. "
                    "Choose another --out folder."
                )

    def _check_destination(self) -> None:
        with explained(f"Cannot write to {self.folder}"):
            self._protect([self._session])
            if self._session.exists() and not self._order.overwrite:
                raise WorkbenchError(
                    f"{self.folder} holds another job's output. Allow overwriting (--overwrite) "
                    "or choose another folder."
                )
            tempfile.TemporaryFile(dir=self._nearest_folder()).close()

    def _check_size(self, recording: Recording) -> None:
        """Before a long file is decoded, from what its header says."""
        order, encoding = self._order, ENCODINGS[self._order.export.encoding]
        channels = len(order.channels) or recording.channels
        encoding.check(channels)
        for parameters in order.recipe.settings:
            parameters.require_memory_for(min(recording.seconds, order.recipe.longest))
        with explained(f"Cannot write to {self.folder}"):
            folder = self._nearest_folder()
            size = encoding.fewest_bytes(order.recipe.stem_count * recording.frames * channels)
            if folder.stat().st_dev == scratch_folder().stat().st_dev:
                size += 4 * recording.frames * recording.channels  # the decoded audio
            require_space(folder, size)

    def _nearest_folder(self) -> Path:
        """Its own is made only once there is something to write."""
        return next(f for f in (self.folder, *self.folder.absolute().parents) if f.exists())


def _is_as_written(stem: Path, job: Mapping[str, Any]) -> bool:
    return stem.is_file() and job.get("sizes", {}).get(stem.name) in (None, stem.stat().st_size)
