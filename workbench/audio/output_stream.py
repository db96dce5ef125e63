"""An output stream for stereo at any rate, whatever rate and channels the device has."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import soxr

from workbench.audio import devices
from workbench.core.arrays import Floats


class OutputStream:
    """Its callback calls `pull` for blocks of about `block` seconds, until it has enough.

    `pull` is told in how many seconds the block will be heard. `quality` is soxr's.
    """

    def __init__(
        self,
        sounddevice: Any,
        device: Mapping[str, Any],
        rate: int,
        pull: Callable[[float], Floats],
        *,
        block: float,
        latency: float,
        quality: str = "HQ",
    ) -> None:
        self.underruns = 0
        self._pull, self._latency = pull, latency
        self._waiting: Floats = np.zeros((0, 2), np.float32)
        device_rate, channels = devices.usable_rate(sounddevice, "output", device, rate)
        self._resampler = None
        if device_rate != rate:
            self._resampler = soxr.ResampleStream(rate, device_rate, 2, quality=quality)
        self.stream = sounddevice.OutputStream(
            samplerate=device_rate,
            blocksize=round(block * device_rate),
            latency=latency,
            callback=self._fill,
            device=device["index"],
            channels=channels,
        )

    def _fill(self, out: Floats, frames: int, clock: Any, status: Any) -> None:
        self.underruns += bool(status.output_underflow)
        delay = clock.outputBufferDacTime - clock.currentTime
        while len(self._waiting) < frames:
            samples = self._pull(delay if 0 < delay < 1 else self._latency)
            if self._resampler:
                samples = self._resampler.resample_chunk(np.ascontiguousarray(samples))
            self._waiting = np.concatenate([self._waiting, samples])
        samples, self._waiting = self._waiting[:frames], self._waiting[frames:]
        np.clip(samples if out.shape[1] == 2 else samples.mean(axis=1, keepdims=True), -1, 1, out)
