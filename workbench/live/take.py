"""The recent input of live mode. Nothing is written to disk unless the user asks."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from workbench.audio.capture import Feed
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.steps import Steps
from workbench.document.recording import Recording
from workbench.live.take_file import TakeFile

KEPT_SECONDS = 30
NOISE_SECONDS = 3


def recording_of(name: str, rate: int, blocks: Iterable[Floats]) -> Recording:
    return Recording.of(name, np.concatenate(list(blocks)), rate)


def record_noise(feed: Feed) -> Steps[Recording]:
    block, blocks = feed.rate // 20, list[Floats]()
    with closing(feed):
        feed.start(block)
        while len(blocks) < 20 * NOISE_SECONDS:
            blocks += feed.read()
            yield len(blocks) / (20 * NOISE_SECONDS)
    return recording_of("from the microphone", feed.rate, blocks)


class LiveTake:
    """The last half minute in memory and, between `begin` and `end`, everything on disk.

    The recording's own file vanishes with the program, so a copy is written that outlasts a crash.
    """

    def __init__(self, rate: int, channels: int, block: int) -> None:
        self._rate, self._channels, self._block = rate, channels, block
        self._recent: deque[Floats] = deque(maxlen=round(KEPT_SECONDS * rate / block))
        self._unwritten: deque[Floats] = deque()
        self.recording: Recording | None = None
        self._copy: TakeFile | None = None
        self.seconds = 0.0  # since the start
        self.notices: list[str] = []

    def add(self, samples: Floats) -> None:
        """Queue a block. The audio thread calls this and must not wait, so `write` does the I/O."""
        self._recent.append(samples)
        self.seconds += len(samples) / self._rate
        if self.recording:
            self._unwritten.append(samples)

    def keep(self, seconds: float = KEPT_SECONDS, name: str = "") -> Recording:
        blocks = list(self._recent.copy())[-round(seconds * self._rate / self._block) :]
        return recording_of(name or _name(), self._rate, blocks)

    def begin(self, path_for: Callable[[str], Path]) -> None:
        """`path_for` gives the path of the copy for the take's name."""
        self._unwritten.clear()
        self.recording = Recording(_name(), self._rate, self._channels, 0)
        try:
            self._copy = TakeFile(path_for(self.recording.name), self._rate, self._channels)
        except WorkbenchError as error:
            self._go_on_without_copy(error)

    def write(self) -> None:
        while self.recording and self._unwritten:
            samples = self._unwritten.popleft()
            self.recording.append(samples)
            try:
                if self._copy:
                    self._copy.append(samples)
            except WorkbenchError as error:
                self._go_on_without_copy(error)

    def _go_on_without_copy(self, error: WorkbenchError) -> None:
        self._close_copy()
        self.notices.append(f"{error} Recording goes on, but a crash would lose the rest of it.")

    def _close_copy(self) -> None:
        copy, self._copy = self._copy, None
        if copy:
            copy.close()

    def end(self) -> Recording | None:
        """What was written since `begin`, if anything."""
        self._close_copy()
        recording, self.recording = self.recording, None
        if recording:
            recording.complete()
        return recording if recording and recording.frames else None


def _name() -> str:
    return time.strftime("Live take %H-%M-%S")
