"""Arrays cached on disk, in unnamed files that vanish when the program ends, even in a crash."""

import math
import os
import shutil
import tempfile
import threading
import weakref
from contextlib import AbstractContextManager, suppress
from functools import cache
from mmap import mmap
from queue import SimpleQueue
from typing import IO, Any

import numpy as np

from workbench.audio.folders import scratch_folder
from workbench.core.arrays import Array, Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import Signal

_FITS_IN_MEMORY = 64 << 20
_CHECK_BITS = 26  # a growing table checks the limit every 64 MB
_LIMIT_GB = "200"  # unless WORKBENCH_CACHE_GB says otherwise

_tables: "weakref.WeakSet[DiskRows]" = weakref.WeakSet()
_tables_lock = threading.Lock()
_discarded: SimpleQueue[IO[bytes] | mmap] = SimpleQueue()


def require_room(size: int, what: str) -> None:
    """Raise an error if `size` more bytes would exceed the free disk space or the cache's limit."""
    setting = os.environ.get("WORKBENCH_CACHE_GB", _LIMIT_GB)
    if not setting.replace(".", "", 1).isdecimal():
        raise WorkbenchError(f"WORKBENCH_CACHE_GB must be a number, not {setting!r}.")
    with _tables_lock:
        used = sum(table.size for table in _tables)
    needs, free = f"{what} needs {size / 1e6:,.0f} MB", shutil.disk_usage(scratch_folder()).free
    if size > free:
        raise WorkbenchError(
            f"{needs} in {scratch_folder()}, but the disk has {free / 1e6:,.0f} MB free. "
            "Make room, or set WORKBENCH_HOME to a folder on another disk."
        )
    if used + size > float(setting) * 1e9:
        raise WorkbenchError(
            f"{needs}, which would take the cache past its limit of {setting} GB. Start a new "
            "session, or raise WORKBENCH_CACHE_GB."
        )


def _caching() -> AbstractContextManager[None]:
    return explained(f"Cannot write to the cache in {scratch_folder()}")


def _close(file: IO[bytes] | mmap) -> None:
    if not isinstance(file, mmap):  # a mapping closes with its last reference, which is safer
        with suppress(OSError):  # closing flushes, which a full disk refuses again
            file.close()


def _close_discarded() -> None:
    while True:
        _close(_discarded.get())


@cache
def _start_closing() -> None:
    threading.Thread(target=_close_discarded, name="closing", daemon=True).start()


def _close_after(user: object, file: IO[bytes] | mmap) -> None:
    """On another thread, since deleting an hour of audio would stall the window for 0.3 s."""
    _start_closing()
    weakref.finalize(user, _discarded.put, file)


class DiskRows:
    """A table on disk that grows by rows.

    Any thread can read spans of it, without memory mapping.
    """

    def __init__(self, width: int, dtype: Any) -> None:
        self._width, self._dtype = width, np.dtype(dtype)
        self._lock = threading.Lock()
        with _caching():
            self._file = tempfile.TemporaryFile(dir=scratch_folder())  # noqa: SIM115
        _close_after(self, self._file)
        self.rows = 0
        with _tables_lock:
            _tables.add(self)

    @property
    def size(self) -> int:
        return self.rows * self._width * self._dtype.itemsize

    def append(self, rows: Array) -> None:
        data = np.ascontiguousarray(rows, self._dtype)
        if (self.size + data.nbytes) >> _CHECK_BITS != self.size >> _CHECK_BITS:
            require_room(data.nbytes, "More audio")  # its length may not have been known
        with self._lock, _caching():
            self._file.seek(self.size)
            self._file.write(data.reshape(-1).data)
            self._file.flush()
            self.rows += len(data)

    def read(self, start: int, stop: int) -> Array:
        """Rows that have not been written yet are zero."""
        rows = np.empty((stop - start, self._width), self._dtype)
        with self._lock:
            present = max(min(stop, self.rows) - start, 0)
            self._file.seek(start * self._width * self._dtype.itemsize)
            self._file.readinto(rows[:present].reshape(-1).data)
        rows[present:] = 0
        return rows


class CachedSignal(Signal):
    """Audio on disk, which can be read while it is still being written.

    Until `complete`, `frames` is the length that is expected.
    """

    def __init__(self, rate: int, channels: int, expected_frames: int) -> None:
        self.rate, self.channels, self.frames = rate, channels, max(expected_frames, 1)
        require_room(4 * channels * expected_frames, f"Audio of {self.seconds / 60:.0f} min")
        self._rows = DiskRows(channels, np.float32)
        self._complete = False

    def append(self, samples: Floats) -> None:
        self._rows.append(samples)
        self.frames = max(self.frames, self._rows.rows)

    def complete(self) -> None:
        self.frames, self._complete = self._rows.rows, True

    def is_ready(self, stop: int) -> bool:
        return self._complete or stop <= self._rows.rows

    def _read(self, start: int, stop: int) -> Floats:
        return self._rows.read(start, stop)


def allocate(shape: tuple[int, ...], dtype: Any) -> Array:
    """An array of zeros, which is memory-mapped from disk if it is large."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= _FITS_IN_MEMORY:
        return np.zeros(shape, dtype)
    require_room(size, "The result")
    with _caching(), tempfile.TemporaryFile(dir=scratch_folder()) as file:
        # Written out now: a full disk is an error here, but a crash once the file is mapped.
        zeros = bytes(1 << 20)
        for _ in range(-(-size // len(zeros))):
            file.write(zeros)
        file.flush()
        mapping = mmap(file.fileno(), size)
    array: Array = np.ndarray(shape, dtype, mapping)
    _close_after(array, mapping)
    return array
