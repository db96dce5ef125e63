"""Small audio and video files whose timestamps the tests choose."""

from dataclasses import dataclass, field
from fractions import Fraction

import av
import numpy as np
from av.stream import Disposition

from workbench.audio.transport import PlaybackSource
from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.document.playback import RECORDING

RATE = 16000


def beeps(seconds, *times, rate=RATE):
    """Faint hiss with a 10 ms beep at each of the times."""
    samples = 0.005 * np.random.default_rng(0).standard_normal(round(seconds * rate))
    for time in times:
        start = round(time * rate)
        samples[start : start + rate // 100] += 0.7 * np.cos(np.arange(rate // 100) * 6000 / rate)
    return samples.astype(np.float32)


def beep_times(samples, rate=RATE):
    loud = np.flatnonzero(np.abs(samples).reshape(len(samples), -1).max(axis=1) > 0.3)
    return (loud[np.diff(loud, prepend=-rate) > rate // 20] / rate).tolist()


@dataclass
class Sound:
    """`clock` gives a packet's time from its number and its true time, or None to lose it."""

    samples: np.ndarray
    codec: str = "flac"
    rate: int = RATE
    layout: str = "mono"
    clock: object = lambda number, time: time
    default: bool = False
    tags: dict = field(default_factory=dict)


def write_media(path, *sounds, picture=0.0, format=None, tags=None):
    """`picture` is the seconds of video, at 5 frames a second."""
    with av.open(str(path), "w", format=format) as container:
        container.metadata.update(tags or {})
        packets = _picture_packets(container, picture) if picture else []
        for sound in sounds:
            packets += _sound_packets(container, sound)
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            container.mux(packet)
    return path


def _picture_packets(container, seconds):
    stream = container.add_stream("mpeg4", 5, width=16, height=16)
    packets = []
    for number in range(round(5 * seconds)):
        frame = av.VideoFrame.from_ndarray(np.zeros((24, 16), np.uint8), "yuv420p")
        frame.pts = number
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def _sound_packets(container, sound):
    options = {"frame_size": "512"} if sound.codec == "flac" else {}
    stream = container.add_stream(sound.codec, sound.rate, options, layout=sound.layout)
    stream.metadata.update(sound.tags)
    stream.disposition = Disposition.default if sound.default else Disposition(0)
    packets = []
    for start in range(0, len(sound.samples), 512):
        block = np.ascontiguousarray(sound.samples[start : start + 512], np.float32)
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", sound.layout)
        frame.rate, frame.pts, frame.time_base = sound.rate, start, Fraction(1, sound.rate)
        packets += stream.encode(frame)
    kept = []
    for number, packet in enumerate(packets + stream.encode(None)):
        if (time := sound.clock(number, float(packet.pts * packet.time_base))) is not None:
            packet.pts = packet.dts = round(time / packet.time_base)
            kept.append(packet)
    return kept


def signal_playback(signal: Signal) -> PlaybackSource:
    def read(start: int, stop: int) -> Floats:
        return signal.read(start, stop)[None]

    return PlaybackSource(signal.rate, signal.frames, (RECORDING,), read, layout=signal.layout)
