"""Sound that arrives in real time: from a microphone, or from a recording played as if live."""

import queue
import threading
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Any

import numpy as np

from workbench.audio import devices
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal

_PREFERRED_RATE = 48000
_STALLED_SECONDS = 2.0


class Feed(ABC):
    """A source of live audio.

    Blocks queue up from `start` on, so none is lost if `read` is late.
    """

    name: str
    rate: int
    channels: int
    latency = 0.0  # seconds from a sound being made to its block being queued
    overruns = 0

    def __init__(self) -> None:
        self._blocks: queue.SimpleQueue[Floats] = queue.SimpleQueue()

    @abstractmethod
    def start(self, block: int) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def read(self) -> list[Floats]:
        """All the blocks that have come, after waiting for the first."""
        try:
            blocks = [self._blocks.get(timeout=_STALLED_SECONDS)]
        except queue.Empty:
            devices.rescan()
            raise WorkbenchError(
                f"{self.name} has stopped sending sound. Check that it is plugged in, then start "
                "again."
            ) from None
        return blocks + [self._blocks.get() for _ in range(self._blocks.qsize())]


class Microphone(Feed):
    def __init__(self, device: str | None) -> None:
        super().__init__()
        self.name = f"The microphone “{device}”" if device else "The microphone"
        self._device, self._open = device, ExitStack()
        with devices.portaudio() as sounddevice:
            found = devices.find_device(sounddevice, "input", device)
            self.rate, self.channels = devices.usable_rate(
                sounddevice, "input", found, _PREFERRED_RATE
            )

    def start(self, block: int) -> None:
        with ExitStack() as opening:
            sounddevice = opening.enter_context(devices.portaudio())
            stream = sounddevice.InputStream(
                self.rate,
                block,
                devices.find_device(sounddevice, "input", self._device)["index"],
                self.channels,
                latency=6 * block / self.rate,  # a large buffer adds no delay to an input
                callback=self._receive,
            )
            opening.callback(stream.close)
            stream.start()
            self.latency, self._open = block / self.rate, opening.pop_all()

    def close(self) -> None:
        close_in_background(self._open)

    def _receive(self, samples: Floats, _frames: int, _clock: Any, status: Any) -> None:
        self.overruns += bool(status.input_overflow)
        self._blocks.put(np.nan_to_num(samples))  # which also copies PortAudio's buffer


class LoopedFeed(Feed):
    """A signal played in a loop, in real time."""

    def __init__(self, signal: Signal, name: str) -> None:
        super().__init__()
        self.name, self.rate, self.channels = name, signal.rate, signal.channels
        self._signal, self._closed = signal, threading.Event()

    def start(self, block: int) -> None:
        threading.Thread(target=self._play, args=(block,), name="replay", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _play(self, block: int) -> None:
        due, position = time.monotonic(), 0
        while not self._closed.wait(max(due - time.monotonic(), 0)):
            self._blocks.put(self._signal.read(position, position + block))
            position = position + block if position + block < self._signal.frames else 0
            due = max(due + block / self.rate, time.monotonic() - 1)  # catch up at most 1 s


def close_in_background(opened: ExitStack) -> None:
    """Close a stream on another thread, since that can block if its device has gone."""
    closer = threading.Thread(target=opened.close, name="closer", daemon=True)
    closer.start()
    closer.join(0.5)
