"""Which files in a folder are stems that this program wrote there, and of which recording.

A later export removes only those. The log is kept in the program's own folder, so that the user's
holds nothing but audio. Without a log, nothing is removed.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError
from workbench.document.io.files import replacing
from workbench.document.recording import Recording, file_stamp


class ExportLog:
    def __init__(self, folder: Path, recording: Recording) -> None:
        self._folder, self._recording = folder, recording

    def stems(self) -> list[Path]:
        """The recording's stems in the folder that nobody has changed since."""
        return [self._folder / name for name in sorted(self._read())]

    def add(self, stems: Iterable[Path]) -> None:
        stamps = self._read() | {path.name: file_stamp(path) for path in stems}
        with suppress(OSError, WorkbenchError), replacing(self._path()) as file:
            file.write(json.dumps(stamps).encode())

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, WorkbenchError):
            stamps = json.loads(self._path().read_bytes()).items()
            return {n: stamp for n, stamp in stamps if file_stamp(self._folder / n) == tuple(stamp)}
        return {}

    def _path(self) -> Path:
        """A recording is known by its name, its length and excerpts, as not all have a file."""
        recording = self._recording
        digest = hashlib.sha256(os.fsencode(self._folder.resolve()))
        digest.update(ascii((recording.name, recording.frames)).encode())
        for start in range(0, recording.frames, recording.frames // 64 + 1):
            digest.update(recording.read(start, start + 256).tobytes())
        return data_folder("exports") / f"{digest.hexdigest()[:32]}.json"
