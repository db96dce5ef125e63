"""Live sound on an output device, through a queue that never lets the delay build up."""

from collections import deque
from contextlib import ExitStack
from queue import Empty, SimpleQueue

import numpy as np

from workbench.audio import devices
from workbench.audio.capture import close_in_background
from workbench.audio.output_stream import OutputStream
from workbench.core.arrays import Floats

_MOST_WAITING = 10  # blocks that may wait
_OBSERVED_PULLS = 250  # surplus blocks are dropped once they have waited through this many pulls
_SETTLING_PULLS = 12  # pulls after which the device's buffer has filled


class JitterBuffer:
    """A queue of blocks between the input's clock and the output's.

    It drops blocks that have piled up, and fades at every break. `pull` waits up to `timeout`
    seconds for a late block, while the device plays what it holds. That avoids the delay of a
    second buffer.
    """

    def __init__(self, block: int, channels: int, timeout: float) -> None:
        self.dropouts, self._timeout = 0, timeout
        self._blocks: SimpleQueue[Floats] = SimpleQueue()
        self._spares: deque[int] = deque(maxlen=_OBSERVED_PULLS)
        self._rise = np.linspace(0, 1, block, dtype=np.float32)[:, None]
        self._last: Floats = np.zeros((block, channels), np.float32)
        self._pulls_since_break = 0

    @property
    def spare(self) -> float:
        """How many blocks have lately been waiting behind the one that plays."""
        return float(np.mean(list(self._spares.copy())[-30:] or [0]))

    def push(self, samples: Floats) -> None:
        self._blocks.put(samples)

    def pull(self) -> Floats:
        try:
            samples = self._blocks.get(self._pulls_since_break > _SETTLING_PULLS, self._timeout)
        except Empty:
            # Fade out on the last block reversed, which continues it without a jump.
            tail = self._last[::-1] * (1 - self._rise) * (self._pulls_since_break > 0)
            self.dropouts += self._pulls_since_break > _SETTLING_PULLS
            self._pulls_since_break = 0
            return tail
        self._spares.append(waiting := self._blocks.qsize())
        surplus = min(self._spares) - 1 if len(self._spares) == _OBSERVED_PULLS else 0
        if waiting >= _MOST_WAITING or surplus > 0:
            self.dropouts += self._pulls_since_break > _SETTLING_PULLS
            later = [self._blocks.get() for _ in range(surplus if surplus > 0 else waiting)]
            samples = samples + (later[-1] - samples) * self._rise
            self._spares.clear()
        self._last = samples if self._pulls_since_break else samples * self._rise
        self._pulls_since_break += 1
        return self._last


class LiveOutput:
    """Takes blocks of any number of channels, and plays the first two.

    The device buffers `buffer` seconds, which covers moments when the computer is busy.
    """

    def __init__(self, device: str | None, rate: int, block: int, buffer: float) -> None:
        self._block_seconds = block / rate
        self._jitter_buffer = JitterBuffer(block, 2, buffer)
        with ExitStack() as opening:
            sounddevice = opening.enter_context(devices.portaudio())
            found = devices.find_device(sounddevice, "output", device)
            self._output = OutputStream(
                sounddevice,
                found,
                rate,
                lambda _: self._jitter_buffer.pull(),
                block=self._block_seconds,
                latency=buffer,
                quality="LQ",  # longer filters would add delay
            )
            self._stream = self._output.stream
            opening.callback(self._stream.close)
            self._stream.start()
            self._latency, self._open = self._stream.latency, opening.pop_all()

    @property
    def latency(self) -> float:
        """Seconds from `play` until the sound is heard, as far as the device reports it."""
        return self._latency + (self._jitter_buffer.spare + 0.5) * self._block_seconds

    @property
    def dropouts(self) -> int:
        return self._jitter_buffer.dropouts + self._output.underruns

    @property
    def is_alive(self) -> bool:
        return self._stream.active

    def play(self, samples: Floats) -> None:
        self._jitter_buffer.push(samples[:, [0, min(samples.shape[1] - 1, 1)]])

    def close(self) -> None:
        close_in_background(self._open)
