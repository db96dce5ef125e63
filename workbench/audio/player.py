"""Playback on a sound device. A feeder thread does all that could keep the caller waiting."""

import threading
import time
from collections import deque
from collections.abc import Hashable, Mapping
from functools import partial

import numpy as np

from workbench.audio import devices
from workbench.audio.output_stream import OutputStream
from workbench.audio.transport import OutputBlock, Transport
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError

_BLOCK_SECONDS = 0.012  # also the length of a cross-fade
_LATENCY_SECONDS = 0.07
_IDLE_SECONDS = 1.5  # the device stays open this long, so that its buffer plays out
_STALLED_SECONDS = 3.0


class Player:
    """Plays a `Transport`.

    Change that, then call `wake`. Poll `failure` for why playback stopped.
    """

    def __init__(self, transport: Transport | None = None) -> None:
        self.transport = transport or Transport()
        self.device: str | None = None
        self.failure: str | None = None
        self._sent: deque[tuple[float, OutputBlock]] = deque(maxlen=100)  # with its time to play
        self._last_pulled = 0.0
        self._woken, self._closed = threading.Event(), False
        self._feeder = threading.Thread(target=self._feed, name="feeder", daemon=True)
        self._feeder.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
        self._feeder.join(2)

    def now_playing(self) -> tuple[int | None, Mapping[Hashable, float]]:
        """The frame that is leaving the speakers, if any, and each track's recent peak."""
        now = time.monotonic()
        recent = [block for due, block in self._sent.copy() if now - 0.05 < due <= now]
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
            except Exception as error:  # of any kind: the user must be told why the sound stopped
                if self.transport.playing:
                    self.transport.playing, self.failure = False, str(error)
                self._woken.wait()
                self._woken.clear()

    def _play(self) -> None:
        """Keep one stream fed, until it has been idle for a while or another is needed."""
        transport, name = self.transport, self.device
        assert transport.playback
        rate = transport.playback.rate
        devices.rescan()  # the system may have another default device by now
        with devices.portaudio() as sounddevice:
            device = devices.find_device(sounddevice, "output", name)
            pull = partial(self._pull, rate)
            output = OutputStream(
                sounddevice, device, rate, pull, block=_BLOCK_SECONDS, latency=_LATENCY_SECONDS
            )
            try:
                transport.prepare()
                output.stream.start()
                last_played = self._last_pulled = time.monotonic()
                while not self._closed and (name, rate) == (self.device, transport.playback.rate):
                    now = time.monotonic()
                    if not output.stream.active or now - self._last_pulled > _STALLED_SECONDS:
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

    def _pull(self, rate: int, delay: float) -> Floats:
        self._last_pulled, frames = time.monotonic(), round(_BLOCK_SECONDS * rate)
        playback = self.transport.playback
        if playback is None or playback.rate != rate:
            return np.zeros((frames, 2), np.float32)  # until a stream is open at the new rate
        block = self.transport.pull(frames)
        self._sent.append((self._last_pulled + delay, block))
        return block.samples
