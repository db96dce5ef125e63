"""Playback on a sound device. A feeder thread does all that could keep the caller waiting."""

import threading
import time
from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import soxr

from workbench.audio import devices
from workbench.audio.transport import Chunk, Transport
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError

_CHUNK_SECONDS = 0.012  # also the length of a cross-fade
_LATENCY_SECONDS = 0.07
_IDLE_SECONDS = 1.5  # the device stays open this long, so that its buffer plays out
_STALLED_SECONDS = 3.0


class Player:
    """Give orders to `transport`, then call `wake`. Poll `failure` for why playback stopped."""

    def __init__(self, transport: Transport | None = None) -> None:
        self.transport = transport or Transport()
        self.device: str | None = None
        self.failure: str | None = None
        self._sent: deque[tuple[float, Chunk]] = deque(maxlen=100)  # with the time it is heard
        self._woken, self._closed = threading.Event(), False
        self._feeder = threading.Thread(target=self._feed, name="feeder", daemon=True)
        self._feeder.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
        self._feeder.join(2)

    def heard(self) -> tuple[int | None, Mapping[Hashable, float]]:
        """The frame that is leaving the speakers, if any, and each track's recent peak."""
        now = time.monotonic()
        recent = [chunk for due, chunk in self._sent.copy() if now - 0.05 < due <= now]
        if not recent:
            return None, {}
        tracks = recent[-1].peaks
        return recent[-1].position, {t: max(c.peaks.get(t, 0) for c in recent) for t in tracks}

    def _feed(self) -> None:
        while not self._closed:
            try:
                if self.transport.playing:
                    self._play()
                elif not self.transport.prepare():
                    self._woken.wait()
                    self._woken.clear()
            except Exception as error:  # whatever it is, the user must hear why the sound stopped
                if self.transport.playing:
                    self.transport.playing, self.failure = False, str(error)
                self._woken.wait()
                self._woken.clear()

    def _play(self) -> None:
        """Keep one stream fed, until it has been idle for a while or another is needed."""
        transport, name = self.transport, self.device
        assert transport.programme
        rate = transport.programme.rate
        with devices.portaudio() as sounddevice:
            device = devices.find_device(sounddevice, "output", name)
            output = _Output(sounddevice, device, rate, transport, self._sent)
            try:
                transport.prepare()
                output.stream.start()
                last_played = time.monotonic()
                while not self._closed and (name, rate) == (self.device, transport.programme.rate):
                    now = time.monotonic()
                    if not output.stream.active or now - output.last_called > _STALLED_SECONDS:
                        devices.rescan()
                        raise WorkbenchError(
                            "The sound device has gone, so playback stopped. Press Play to try "
                            "again, or choose another under Play > Output device."
                        )
                    if transport.playing:
                        last_played = now
                    elif now - last_played > _IDLE_SECONDS:
                        break
                    if not transport.prepare():
                        self._woken.wait(0.1)
                        self._woken.clear()
            finally:
                output.stream.close()


class _Output:
    """A stream at the audio's own rate if the device takes it, and resampled otherwise."""

    def __init__(
        self,
        sounddevice: Any,
        device: Mapping[str, Any],
        rate: int,
        transport: Transport,
        sent: deque[tuple[float, Chunk]],
    ) -> None:
        self._transport, self._sent, self._rate = transport, sent, rate
        self._chunk = round(_CHUNK_SECONDS * rate)
        self._waiting: Floats = np.zeros((0, 2), np.float32)
        self._resampler = None
        self.last_called = time.monotonic()
        device_rate, channels = devices.usable_rate(sounddevice, "output", device, rate)
        if device_rate != rate:
            self._resampler = soxr.ResampleStream(rate, device_rate, 2)
        self.stream = sounddevice.OutputStream(
            samplerate=device_rate,
            blocksize=round(_CHUNK_SECONDS * device_rate),
            latency=_LATENCY_SECONDS,
            callback=self._fill,
            device=device["index"],
            channels=channels,
        )

    def _fill(self, out: Floats, frames: int, clock: Any, _status: Any) -> None:
        self.last_called = time.monotonic()
        delay = clock.outputBufferDacTime - clock.currentTime
        due = self.last_called + (delay if 0 < delay < 1 else _LATENCY_SECONDS)
        programme = self._transport.programme
        if programme is None or programme.rate != self._rate:
            out.fill(0)  # until the feeder has opened a stream at the new rate
            return
        while len(self._waiting) < frames:
            chunk = self._transport.pull(self._chunk)
            self._sent.append((due, chunk))
            samples = chunk.samples
            if self._resampler:
                samples = self._resampler.resample_chunk(samples)
            self._waiting = np.concatenate([self._waiting, samples])
        samples, self._waiting = self._waiting[:frames], self._waiting[frames:]
        np.clip(samples if out.shape[1] == 2 else samples.mean(axis=1, keepdims=True), -1, 1, out)
