"""Which files are stems that this program wrote, of which recording and by which pattern.

A later export removes only those. The log is kept in the program's own folder, so that the user's
holds nothing but audio. Without a log, nothing is removed.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError
from workbench.document.io.files import replacing
from workbench.document.recording import Recording, file_stamp


class ExportLog:
    """`place` is the path of the stems, with {source} still in it."""

    def __init__(self, place: Path, recording: Recording) -> None:
        self._place, self._recording = place, recording

    def stems(self) -> list[Path]:
        """The recording's stems in that place that nobody has changed since."""
        return sorted(map(Path, self._read()))

    def add(self, stems: Sequence[Path]) -> None:
        if stems:
            stamps = self._read() | {str(path.resolve()): file_stamp(path) for path in stems}
            with suppress(OSError, WorkbenchError), replacing(self._path()) as file:
                file.write(json.dumps(stamps).encode())

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, WorkbenchError):
            stamps = json.loads(self._path().read_bytes()).items()
            return {path: stamp for path, stamp in stamps if file_stamp(Path(path)) == tuple(stamp)}
        return {}

    def _path(self) -> Path:
        """A recording is known by its name, its length and excerpts, as not all have a file."""
        recording = self._recording
        digest = hashlib.sha256(os.fsencode(self._place.resolve()))
        digest.update(ascii((recording.name, recording.frames)).encode())
        for start in range(0, recording.frames, recording.frames // 64 + 1):
            digest.update(recording.read(start, start + 256).tobytes())
        return data_folder("exports") / f"{digest.hexdigest()[:32]}.json"
