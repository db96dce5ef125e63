"""The song network's masks, each chunk of which is computed when it is first needed."""

import threading
from collections.abc import Callable

import numpy as np

from workbench.core.arrays import Bytes
from workbench.core.song.splitter import CHUNK_FRAMES, SongSplitter
from workbench.core.steps import Steps
from workbench.core.threads import THREADS, parallel_map


class SongMasks:
    """`cells` is (frames, the mid and perhaps the side, stems, rows), from 0 to 255.

    Without a `splitter` they are all there, as after opening a session.
    """

    def __init__(self, cells: Bytes, splitter: SongSplitter | None = None) -> None:
        self.cells, self._splitter = cells, splitter
        self._missing = set(range(splitter.chunk_count if splitter else 0))
        self._locks = {chunk: threading.Lock() for chunk in self._missing}

    @property
    def is_complete(self) -> bool:
        return not self._missing

    def read(self, first: int, last: int) -> Bytes:
        for chunk in range(first // CHUNK_FRAMES, (last - 1) // CHUNK_FRAMES + 1):
            self._compute(chunk)
        return self.cells[first:last]

    def completion(self, wanted_frame: Callable[[], int]) -> Steps[None]:
        """Compute the missing chunks: first from the wanted frame on, then those before it."""
        while missing := list(self._missing):
            start = wanted_frame() // CHUNK_FRAMES
            missing.sort(key=lambda chunk: (chunk - start) % len(self._locks))
            parallel_map(self._compute, missing[:THREADS])
            yield 1 - len(self._missing) / len(self._locks)

    def _compute(self, chunk: int) -> None:
        if self._splitter is None or chunk not in self._missing:
            return
        with self._locks[chunk]:
            if chunk in self._missing:
                masks = self._splitter.chunk_masks(chunk)[: self.cells.shape[1]]
                frames = slice(*self._splitter.chunk_frames(chunk))
                self.cells[frames] = np.rint(255 * masks).transpose(2, 0, 1, 3)
                self._missing.remove(chunk)
