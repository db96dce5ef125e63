"""Live sound on an output device, through a queue that never lets the delay build up."""

from collections import deque
from contextlib import ExitStack
from typing import Any

import numpy as np
import soxr

from workbench.audio import devices
from workbench.audio.capture import close_aside
from workbench.core.arrays import Floats

_DEPTH = 3  # blocks that wait as a rule, the one about to play included
_LONGEST = 10
_WATCHED = 250  # pulls over which the queue must have had blocks to spare before one is dropped


class Cushion:
    """Blocks between two clocks. It refills when it runs dry and drops what has piled up, with a
    fade at every break."""

    def __init__(self, block: int, channels: int) -> None:
        self.dropouts = 0
        self._blocks: deque[Floats] = deque()
        self._depths: deque[int] = deque(maxlen=_WATCHED)
        self._rise = np.linspace(0, 1, block, dtype=np.float32)[:, None]
        self._last: Floats = np.zeros((block, channels), np.float32)
        self._flowing = False

    @property
    def depth(self) -> float:
        """How many blocks have lately been waiting."""
        return float(np.mean(list(self._depths)[-30:] or [_DEPTH]))

    def push(self, samples: Floats) -> None:
        self._blocks.append(samples)

    def pull(self) -> Floats:
        blocks = self._blocks
        if len(blocks) < (1 if self._flowing else _DEPTH):
            # The last block backwards joins it without a step.
            tail = self._last[::-1] * (1 - self._rise) * self._flowing
            self.dropouts += self._flowing
            self._flowing = False
            return tail
        self._depths.append(len(blocks))
        spare = len(self._depths) == _WATCHED and min(self._depths) > _DEPTH
        samples = blocks.popleft()
        if len(blocks) >= _LONGEST or spare:
            self.dropouts += self._flowing and not spare
            for _ in range((min(self._depths) - 1 if spare else len(blocks)) - _DEPTH):
                blocks.popleft()
            samples = samples + (blocks.popleft() - samples) * self._rise
            self._depths.clear()
        self._last = samples if self._flowing else samples * self._rise
        self._flowing = True
        return self._last


class Speakers:
    """Takes blocks of any number of channels, and plays the first two."""

    def __init__(self, device: str | None, rate: int, block: int) -> None:
        self._cushion, self._block_seconds = Cushion(block, 2), block / rate
        self._waiting: Floats = np.zeros((0, 2), np.float32)
        self._underruns = 0
        with ExitStack() as opening:
            sounddevice = opening.enter_context(devices.portaudio())
            found = devices.find_device(sounddevice, "output", device)
            device_rate, channels = devices.usable_rate(sounddevice, "output", found, rate)
            # The quick filter, since the long ones hold sound back.
            resampler = soxr.ResampleStream(rate, device_rate, 2, quality="LQ")
            self._resampler = resampler if device_rate != rate else None
            self._stream = sounddevice.OutputStream(
                device_rate,
                round(self._block_seconds * device_rate),
                found["index"],
                channels,
                latency=3 * self._block_seconds,
                callback=self._fill,
            )
            opening.callback(self._stream.close)
            self._stream.start()
            self._latency, self._open = self._stream.latency, opening.pop_all()

    @property
    def latency(self) -> float:
        """Seconds from `play` to the air, as far as the device tells."""
        return self._latency + (self._cushion.depth - 1) * self._block_seconds

    @property
    def dropouts(self) -> int:
        return self._cushion.dropouts + self._underruns

    @property
    def is_alive(self) -> bool:
        return self._stream.active

    def play(self, samples: Floats) -> None:
        self._cushion.push(samples[:, [0, min(samples.shape[1] - 1, 1)]])

    def close(self) -> None:
        close_aside(self._open)

    def _fill(self, out: Floats, frames: int, _clock: Any, status: Any) -> None:
        self._underruns += bool(status.output_underflow)
        while len(self._waiting) < frames:
            samples = self._cushion.pull()
            if self._resampler:
                samples = self._resampler.resample_chunk(np.ascontiguousarray(samples))
            self._waiting = np.concatenate([self._waiting, samples])
        samples, self._waiting = self._waiting[:frames], self._waiting[frames:]
        np.clip(samples if out.shape[1] == 2 else samples.mean(axis=1, keepdims=True), -1, 1, out)
