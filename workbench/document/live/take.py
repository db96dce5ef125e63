"""What has come in lately. Nothing reaches the disk unless the user asks."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from workbench.audio.capture import Feed
from workbench.core.arrays import Floats
from workbench.core.steps import Steps
from workbench.document.recording import Recording

KEPT_SECONDS = 30
NOISE_SECONDS = 3


def recording_of(name: str, rate: int, blocks: Iterable[Floats]) -> Recording:
    return Recording.of(name, np.concatenate(list(blocks)), rate)


def record_noise(feed: Feed) -> Steps[Recording]:
    block, blocks = feed.rate // 20, list[Floats]()
    with closing(feed):
        feed.start(block)
        while len(blocks) < 20 * NOISE_SECONDS:
            blocks += feed.take()
            yield len(blocks) / (20 * NOISE_SECONDS)
    return recording_of("from the microphone", feed.rate, blocks)


class Take:
    """The last half minute in memory and, between `begin` and `end`, everything on disk."""

    def __init__(self, rate: int, channels: int, block: int) -> None:
        self._rate, self._channels, self._block = rate, channels, block
        self._recent: deque[Floats] = deque(maxlen=round(KEPT_SECONDS * rate / block))
        self._unwritten: deque[Floats] = deque()
        self.recording: Recording | None = None
        self.seconds = 0.0  # since the start

    def add(self, samples: Floats) -> None:
        """For the audio thread, which must not wait for the disk: `write` does that."""
        self._recent.append(samples)
        self.seconds += len(samples) / self._rate
        if self.recording:
            self._unwritten.append(samples)

    def keep(self, seconds: float = KEPT_SECONDS, name: str = "") -> Recording:
        blocks = list(self._recent.copy())[-round(seconds * self._rate / self._block) :]
        return recording_of(name or _name(), self._rate, blocks)

    def begin(self) -> None:
        self._unwritten.clear()
        self.recording = Recording(_name(), self._rate, self._channels, 0)

    def write(self) -> None:
        while self.recording and self._unwritten:
            self.recording.append(self._unwritten.popleft())

    def end(self) -> Recording | None:
        """What was written since `begin`, if anything."""
        recording, self.recording = self.recording, None
        if recording:
            recording.complete()
        return recording if recording and recording.frames else None


def _name() -> str:
    return time.strftime("Live take %H-%M-%S")
