"""Live sound on an output device, through a queue that never lets the delay build up."""

from collections import deque
from contextlib import ExitStack
from queue import Empty, SimpleQueue

import numpy as np

from workbench.audio import devices
from workbench.audio.capture import close_aside
from workbench.audio.output_stream import OutputStream
from workbench.core.arrays import Floats

_LONGEST = 10  # blocks that may wait
_WATCHED = 250  # pulls over which the queue must have had blocks to spare before they are dropped
_SETTLED = 12  # pulls after which the device's buffer has filled


class JitterBuffer:
    """Blocks between two clocks. It drops what has piled up, and fades every break.

    A pull waits up to `patience` seconds for a late block, while the device plays what it holds.
    That spares the delay of a second buffer.
    """

    def __init__(self, block: int, channels: int, patience: float) -> None:
        self.dropouts, self._patience = 0, patience
        self._blocks: SimpleQueue[Floats] = SimpleQueue()
        self._spares: deque[int] = deque(maxlen=_WATCHED)
        self._rise = np.linspace(0, 1, block, dtype=np.float32)[:, None]
        self._last: Floats = np.zeros((block, channels), np.float32)
        self._flow = 0  # pulls since the last break

    @property
    def spare(self) -> float:
        """How many blocks have lately been waiting behind the one that plays."""
        return float(np.mean(list(self._spares.copy())[-30:] or [0]))

    def push(self, samples: Floats) -> None:
        self._blocks.put(samples)

    def pull(self) -> Floats:
        try:
            samples = self._blocks.get(self._flow > _SETTLED, self._patience)
        except Empty:
            # The last block backwards joins it without a step.
            tail = self._last[::-1] * (1 - self._rise) * (self._flow > 0)
            self.dropouts += self._flow > _SETTLED
            self._flow = 0
            return tail
        self._spares.append(waiting := self._blocks.qsize())
        needless = min(self._spares) - 1 if len(self._spares) == _WATCHED else 0
        if waiting >= _LONGEST or needless > 0:
            self.dropouts += self._flow > _SETTLED
            later = [self._blocks.get() for _ in range(needless if needless > 0 else waiting)]
            samples = samples + (later[-1] - samples) * self._rise
            self._spares.clear()
        self._last = samples if self._flow else samples * self._rise
        self._flow += 1
        return self._last


class LiveOutput:
    """Takes blocks of any number of channels, and plays the first two.

    The device holds `buffer` seconds, which is what rides out a busy moment.
    """

    def __init__(self, device: str | None, rate: int, block: int, buffer: float) -> None:
        self._block_seconds = block / rate
        self._cushion = JitterBuffer(block, 2, buffer)
        with ExitStack() as opening:
            sounddevice = opening.enter_context(devices.portaudio())
            found = devices.find_device(sounddevice, "output", device)
            self._outlet = OutputStream(
                sounddevice,
                found,
                rate,
                lambda _: self._cushion.pull(),
                block=self._block_seconds,
                latency=buffer,
                quality="LQ",  # the long filters hold sound back
            )
            self._stream = self._outlet.stream
            opening.callback(self._stream.close)
            self._stream.start()
            self._latency, self._open = self._stream.latency, opening.pop_all()

    @property
    def latency(self) -> float:
        """Seconds from `play` to the air, as far as the device tells."""
        return self._latency + (self._cushion.spare + 0.5) * self._block_seconds

    @property
    def dropouts(self) -> int:
        return self._cushion.dropouts + self._outlet.underruns

    @property
    def is_alive(self) -> bool:
        return self._stream.active

    def play(self, samples: Floats) -> None:
        self._cushion.push(samples[:, [0, min(samples.shape[1] - 1, 1)]])

    def close(self) -> None:
        close_aside(self._open)
