"""The files that keep compiled kernels from one start to the next.

Each version of the sources has a folder, and each kernel one file in it, with a checksum. A file
that is missing, damaged or cannot be written only means that its kernel is compiled again.
"""

import hashlib
import os
import shutil
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from workbench import core
from workbench.audio.folders import cache_folder
from workbench.core.errors import WorkbenchError

_UNUSED_SECONDS = 30 * 24 * 3600  # after which another installation's kernels are removed
_CHECKSUM_BYTES = 32


def kernels_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder(), "workbench-kernels")


class KernelCache:
    """`started` is the earliest time at which this process may have imported the sources."""

    def __init__(self, started: float) -> None:
        self._started = started
        # All of the core counts, since kernels take in helpers and constants from other files.
        self._root = Path(core.__file__).parent
        self._sources = sorted(self._root.rglob("*.py"))

    def read(self, key: str) -> bytes | None:
        with suppress(OSError, WorkbenchError):
            if self._sources_are_unchanged():
                stored = self._path(key).read_bytes()
                checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                return content if checksum == _checksum(key, content) else None
        return None

    def write(self, key: str, content: bytes) -> None:
        with suppress(OSError, WorkbenchError):
            if self._sources_are_unchanged():
                self._folder.mkdir(parents=True, exist_ok=True)
                self._path(key).write_bytes(_checksum(key, content) + content)

    def _path(self, key: str) -> Path:
        return self._folder / _digest(key.encode())

    def _sources_are_unchanged(self) -> bool:
        """False after an update under a running program, whose modules may then be old or new."""
        now = time.time()
        return not any(self._started < path.stat().st_mtime <= now for path in self._sources)

    @cached_property
    def _folder(self) -> Path:
        parent = kernels_folder()
        installation = _digest(os.fsencode(sys.prefix), os.fsencode(self._root))
        sources = _digest(*(path.read_bytes() for path in self._sources))
        folder = parent / f"{installation}-{sources}"
        with suppress(OSError):
            os.utime(folder)  # which marks it as in use
        for other in set(parent.glob("*-*")) - {folder}:
            with suppress(OSError):
                unused = time.time() - other.stat().st_mtime > _UNUSED_SECONDS
                if unused or other.name.startswith(installation):
                    shutil.rmtree(other)
        return folder


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]


def _checksum(key: str, content: bytes) -> bytes:
    """Damaged machine code would crash the program rather than raise an error."""
    return hashlib.sha256(key.encode() + content).digest()
