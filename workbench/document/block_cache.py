"""Rendered audio kept on disk, so that a step does not render every earlier one again."""

import itertools
import shutil
import sys
import threading
import weakref
from collections.abc import Callable

import numpy as np

from workbench.audio.cache import DiskRows
from workbench.audio.folders import scratch_folder
from workbench.core.arrays import Floats
from workbench.core.limits import MAX_STEPS

_MOST_BYTES = 20e9  # for all caches together, or a quarter of the free disk if that is less
_MOST_FILES = 200
_CHECK_EVERY = 64  # blocks

_caches: "weakref.WeakSet[BlockCache]" = weakref.WeakSet()
_caches_lock = threading.Lock()
_clock, _stored = itertools.count().__next__, itertools.count().__next__

# With nothing cached, reading the last step's input calls down through all the others.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + 20 * MAX_STEPS))


class BlockCache:
    """Blocks are rendered when first read. Those of the caches least recently used are dropped."""

    def __init__(self, channels: int, block: int) -> None:
        self._channels, self._block = channels, block
        self._lock = threading.Lock()
        self._rendering: dict[int, threading.Lock] = {}
        self._places: dict[int, tuple[DiskRows, int]] = {}  # by block: its file and first row
        self._file: DiskRows | None = None
        self._last_used = 0

    def read(self, start: int, stop: int, render: Callable[[int, int], Floats]) -> Floats:
        self._last_used, block, parts = _clock(), self._block, []
        for index in range(start // block, (stop - 1) // block + 1):
            first, last = max(start - index * block, 0), min(stop - index * block, block)
            # A second thread that wants the block waits for it, rather than render it too.
            with self._rendering.setdefault(index, threading.Lock()):
                if place := self._places.get(index):
                    parts.append(place[0].read(place[1] + first, place[1] + last))
                else:
                    samples = render(index * block, (index + 1) * block)
                    self._store(index, samples)
                    parts.append(samples[first:last])
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _store(self, index: int, samples: Floats) -> None:
        if self._file is None or _stored() % _CHECK_EVERY == 0:
            _make_room(self)
        with self._lock:
            file = self._file = self._file or DiskRows(self._channels, np.float32)
            file.append(samples)
            self._places[index] = file, file.rows - len(samples)

    def _drop(self) -> None:
        with self._lock:
            self._file, self._places = None, {}


def _make_room(growing: BlockCache) -> None:
    with _caches_lock:
        _caches.add(growing)
        sizes = {cache: file.size for cache in _caches if (file := cache._file)}
    room = min(_MOST_BYTES, (shutil.disk_usage(scratch_folder()).free + sum(sizes.values())) / 4)
    for cache in sorted(sizes, key=lambda cache: cache._last_used):
        if sum(sizes.values()) <= room and len(sizes) < _MOST_FILES:
            break
        cache._drop()
        del sizes[cache]
