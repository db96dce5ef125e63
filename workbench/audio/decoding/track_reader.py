"""Decoding one sound track with FFmpeg."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Disposition

from workbench.audio.decoding.parts import FilePart
from workbench.audio.decoding.timeline import FrameLog, Placement
from workbench.core.arrays import Floats

_BLOCK = 1 << 16


@contextmanager
def open_container(part: FilePart) -> Iterator[InputContainer]:
    # Given a name, FFmpeg would take "take:1.wav" for a protocol. And with no protocols, a playlist
    # cannot reach for other files or the network.
    options = {"protocol_whitelist": "none"}
    with (
        part.open() as file,
        av.open(file, "r", metadata_errors="replace", container_options=options) as container,
    ):
        yield container


def picture_of(container: InputContainer) -> av.VideoStream | None:
    """The moving picture. Cover art is none."""
    pictures = container.streams.video
    return next((s for s in pictures if not s.disposition & Disposition.attached_pic), None)


def decode_track(parts: Sequence[FilePart], number: int, log: FrameLog) -> Iterator[av.AudioFrame]:
    """The track's frames through all the parts, each noted in `log`. Damage is skipped."""
    for part in parts:
        try:
            with open_container(part) as container:
                yield from _decode_part(container, number, log)
        except (av.FFmpegError, OSError):
            log.breaks_off = True


def _decode_part(container: InputContainer, number: int, log: FrameLog) -> Iterator[av.AudioFrame]:
    sound, picture = container.streams.audio[number - 1 : number], picture_of(container)
    if not sound:
        return
    wanted: list[av.stream.Stream] = [*sound]
    if picture and picture.duration and not is_broadcast(container):
        ends = np.cumsum([picture.start_time or 0, picture.duration])
        log.picture_times.extend(ends * float(picture.time_base or 0))
    elif picture:
        wanted.append(picture)  # only its packets tell how its clock runs
    for stream in container.streams:
        if stream not in wanted:
            stream.discard = Discard.all
    due = log.times[-1] + log.lengths[-1] if log.times else 0.0
    delay = None if log.times else 0.0  # a later part goes on where the one before it ended
    good_bytes = 0
    for packet in container.demux(wanted):
        if packet.stream is picture:
            if (stamp := packet.dts if packet.dts is not None else packet.pts) is not None:
                log.picture_times.append(stamp * float(packet.time_base))
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError:
            if not (is_bare(container) and b"ID3" in bytes(packet)):  # a tag between joined files
                before, lost = log.failures.get(len(log.times), (good_bytes, 0))
                log.failures[len(log.times)] = before, lost + packet.size
            continue
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            time, length = frame.time, frame.samples / frame.rate
            if delay is None:
                delay = due - (time or 0.0)
            log.times.append(due if time is None else time + delay)
            log.lengths.append(length)
            if (own := (frame.rate, frame.layout.name)) not in log.formats[-1:]:
                log.formats.append(own)
            due = log.times[-1] + length
            yield frame
        good_bytes += packet.size
    if container.format.name == "aac" and log.failures:  # FFmpeg skips the rest of its damage
        lost = ((container.size or 0) - good_bytes) // len(log.failures)
        log.failures = {index: (before, lost) for index, (before, _) in log.failures.items()}


def is_broadcast(container: InputContainer) -> bool:
    return container.format.name in ("mpegts", "mpeg")


def is_bare(container: InputContainer) -> bool:
    """Whether it is coded frames and nothing else, so that its timestamps only count them."""
    return container.format.name in ("mp3", "aac", "ac3", "eac3")


def placed_samples(
    frames: Iterator[av.AudioFrame], placement: Placement, rate: int, layout: str
) -> Iterator[Floats]:
    """The frames as float32 (frames, channels) of one rate and layout, each in its place."""
    channels = av.AudioLayout(layout).nb_channels
    converter: av.AudioResampler | None = None
    converting, overlap = None, 0

    def convert(frame: av.AudioFrame | None) -> Iterator[Floats]:
        nonlocal overlap
        for converted in converter.resample(frame) if converter else ():
            samples = converted.to_ndarray().reshape(-1, channels)
            if len(samples) > overlap:
                yield samples[overlap:].astype(np.float32, copy=False)
            overlap = max(overlap - len(samples), 0)

    def silence(count: int) -> Iterator[Floats]:
        for start in range(0, count, _BLOCK):
            yield np.zeros((min(count - start, _BLOCK), channels), np.float32)

    shift: int | None = round(placement.lead * rate)  # that is due before the next frame
    for index, frame in enumerate(frames):
        if index in placement.shifts:
            shift = (shift or 0) + round(placement.shifts[index] * rate)
        if index in placement.dropped:
            continue
        own = frame.rate, frame.format.name, frame.layout.name
        if own != converting or shift is not None:
            yield from convert(None)
            converter, converting = av.AudioResampler("flt", layout, rate, frame_size=_BLOCK), own
            gap, shift = (shift or 0) - overlap, None
            yield from silence(gap)
            overlap = max(-gap, 0)
        yield from convert(frame)
    yield from convert(None)
