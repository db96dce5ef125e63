"""Where one job of a batch writes, what it may not overwrite, and its record of what it wrote."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.document.io.export_names import path_key
from workbench.document.session.file import read_manifest


@dataclass
class OverwriteGuard:
    """What the jobs of one batch keep each other from overwriting."""

    inputs: Sequence[Path]
    _claims: dict[str, str] = field(default_factory=dict)  # which file's job has each path
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in self.inputs if path.exists()}

    def protect(self, outputs: Iterable[Path]) -> None:
        """No file that the batch reads is overwritten, whatever the user has agreed to."""
        for output in filter(Path.exists, outputs):
            if _identity(output) in self._input_identities:
                raise WorkbenchError(
                    f"{output} is one of this command's inputs and is never overwritten. "
                    "Choose another --out folder."
                )

    def claim(self, outputs: Iterable[Path], file: Path) -> None:
        """For names that only a fit could tell, and so no check beforehand."""
        with self._lock:
            for output in outputs:
                if (owner := self._claims.setdefault(path_key(output), str(file))) != str(file):
                    raise WorkbenchError(
                        f"{output} is also a file of {owner}. Put / between the pattern's fields."
                    )


def _identity(path: Path) -> tuple[int, int]:
    """The same for all the names and links of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


@dataclass(frozen=True)
class JobRecord:
    """It is kept in the job's session, which is written last and so proves the stems whole."""

    fingerprint: str  # of all that the stems depend on
    sizes: Mapping[Path, int | None]  # of each stem, if that was noted

    @classmethod
    def read(cls, session: Path, out: Path) -> "JobRecord | None":
        """Paths that lead out of `out` are left out, so that nothing there is ever removed."""
        with suppress(WorkbenchError, KeyError, TypeError, AttributeError):
            job = read_manifest(session)["job"]
            paths = {name: Path(os.path.normpath(session.parent / name)) for name in job["stems"]}
            sizes = {
                path: job.get("sizes", {}).get(name)
                for name, path in paths.items()
                if Path(os.path.abspath(path)).is_relative_to(os.path.abspath(out))  # noqa: PTH100
            }
            return cls(job["fingerprint"], sizes)
        return None

    def as_json(self, session: Path) -> dict[str, Any]:
        sizes = {
            Path(os.path.relpath(path, session.parent)).as_posix(): size
            for path, size in self.sizes.items()
        }
        return {"fingerprint": self.fingerprint, "stems": list(sizes), "sizes": sizes}

    def is_as_written(self, stem: Path) -> bool:
        return stem.is_file() and self.sizes[stem] in (None, stem.stat().st_size)
