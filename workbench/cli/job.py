"""One file's way through `workbench run`."""

import argparse
import hashlib
import json
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.audio.encodings import ENCODINGS
from workbench.cli.inputs import Inputs
from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import finish
from workbench.document.export import Export
from workbench.document.files import safe_name
from workbench.document.fitting import Request, fit, span_in_frames
from workbench.document.recording import file_digest, open_recording
from workbench.document.session.file import read_manifest, save_session
from workbench.document.session.format import SUFFIX
from workbench.document.work import Work
from workbench.methods.method import Method
from workbench.methods.parameters import Parameters


def folder_name(path: Path) -> str:
    """The file's name less its extension, unless that would lead out of the folder."""
    return path.stem if path.stem.strip(".") else safe_name(path.name)


class FileJob:
    def __init__(
        self,
        path: Path,
        method: Method[Any],
        parameters: Parameters,
        inputs: Inputs,
        options: argparse.Namespace,
    ) -> None:
        self._path, self._method, self._parameters = path, method, parameters
        self._inputs, self._options = inputs, options
        self._folder: Path = options.out / folder_name(path)
        self._session = self._folder / (folder_name(path) + SUFFIX)

    def execute(self) -> None:
        options, name = self._options, self._path.name
        earlier = self._earlier_job()
        if earlier and not options.overwrite and self._is_done(earlier):
            report_notices([f"{name} was skipped: {self._folder} already holds this job."])
            return
        self._check_destination()
        recording = with_progress(f"{name}: opening", open_recording(self._path))
        report_notices(recording.notices)
        span = options.span and span_in_frames(recording, *options.span)
        request = Request(
            self._method, self._parameters, recording, span, *self._inputs.for_audio(recording)
        )
        run = with_progress(f"{name}: {self._method.algorithm}", fit(request))
        report_notices(run.notices)
        work = Work().adding(recording).adding(run)

        export = Export(run, self._folder, ENCODINGS[options.format])
        self._inputs.protect(export.paths)
        export.check(work.all_recordings(), options.overwrite)
        exported = with_progress(f"{name}: exporting", export.steps())
        report_notices(exported.notices)
        assert recording.file
        stems = [path.name for path in exported.paths]
        # The session is written last, so it vouches for the stems.
        job = {"fingerprint": self._fingerprint(recording.file.sha256), "stems": stems}
        with_progress(f"{name}: saving", save_session(work, self._session, extras={"job": job}))
        # Stems of the job that this one replaced would no longer sum with the others.
        for path in self._folder.iterdir():
            if path.name in earlier.get("stems", ()) and path.name not in stems:
                with suppress(WorkbenchError, OSError):
                    self._inputs.protect([path])
                    path.unlink()
        print(*exported.paths, self._session, sep="\n")

    def _fingerprint(self, digest: str) -> str:
        options = self._options
        job = [digest, self._method.name, self._parameters.values(), options.span, options.format]
        return hashlib.sha256(json.dumps([*job, self._inputs.fingerprint]).encode()).hexdigest()

    def _earlier_job(self) -> Mapping[str, Any]:
        with suppress(WorkbenchError):
            return read_manifest(self._session).get("job", {})
        return {}

    def _is_done(self, earlier: Mapping[str, Any]) -> bool:
        same = earlier["fingerprint"] == self._fingerprint(finish(file_digest(self._path)))
        return same and all((self._folder / stem).is_file() for stem in earlier["stems"])

    def _check_destination(self) -> None:
        with explained(f"Cannot write to {self._folder}"):
            self._inputs.protect([self._session])
            if self._session.exists() and not self._options.overwrite:
                raise WorkbenchError(
                    f"{self._folder} holds another job's output. Use --overwrite to replace it."
                )
            nearest = next(
                f for f in (self._folder, *self._folder.absolute().parents) if f.exists()
            )
            tempfile.TemporaryFile(dir=nearest).close()
