"""The packets that are copied from a video, on the clock that its sound was read by."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from workbench.audio.decoding.timeline import is_clock_jump
from workbench.audio.decoding.track_reader import is_broadcast

Packet: TypeAlias = "av.Packet[Any]"


def seconds_of(packet: Packet) -> float | None:
    """When it is decoded, if it says."""
    stamp = packet.pts if packet.dts is None else packet.dts
    return None if stamp is None else float(stamp * packet.time_base)


def packets_of(
    source: InputContainer, streams: Sequence[Stream], picture: Stream
) -> Iterator[Packet]:
    """In the file's order."""
    for stream in source.streams:
        if stream not in streams:
            stream.discard = Discard.all
    packets: Iterator[Packet] = (each for each in source.demux(list(streams)) if each.size)
    return _on_one_clock(packets, picture) if is_broadcast(source) else packets


def _on_one_clock(packets: Iterator[Packet], picture: Stream) -> Iterator[Packet]:
    """Where clips were joined, a stream's clock starts anew. Here each clip follows the last.

    The picture goes on at its pace, as the decoder assumes, and other tracks move with it.
    """
    offsets, interval = [0.0], 0.0  # of each clip; between two pictures
    clips: dict[int, int] = {}  # by stream, as is `latest`
    latest: dict[int, float] = {}
    waiting: deque[tuple[Packet, int]] = deque()  # for the picture to reach their clip
    for packet in packets:
        index, time = packet.stream_index, seconds_of(packet)
        if packet.stream.type not in ("video", "audio"):  # whose packets are far apart anyway
            clips[index] = len(offsets) - 1
        elif time is not None:
            step = time - latest.get(index, time)
            latest[index], clips[index] = time, clips.get(index, 0) + is_clock_jump(step)
            if index == picture.index and is_clock_jump(step):
                offsets.append(offsets[-1] + interval - step)
            elif index == picture.index:
                interval = step
        waiting.append((packet, clips.get(index, 0)))
        # A track can also jump by itself, and must not hold up the others for good.
        while waiting and (waiting[0][1] < len(offsets) or len(waiting) > 500):
            packet, clip = waiting.popleft()
            clips[packet.stream_index] = min(clips.get(packet.stream_index, 0), len(offsets) - 1)
            yield _delayed(packet, offsets[min(clip, len(offsets) - 1)])
    yield from (_delayed(packet, offsets[-1]) for packet, _ in waiting)


def _delayed(packet: Packet, seconds: float) -> Packet:
    ticks = round(seconds / packet.time_base)
    packet.pts = None if packet.pts is None else packet.pts + ticks
    packet.dts = None if packet.dts is None else packet.dts + ticks
    return packet
