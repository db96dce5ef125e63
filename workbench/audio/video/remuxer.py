"""Copying a video's streams into a new file, and encoding new sound between their packets."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from workbench.audio.codecs import Codec
from workbench.audio.decoding.parts import FilePart
from workbench.audio.decoding.track_reader import is_broadcast, open_container, picture_of
from workbench.audio.encoder import Encoder, encoder_delay
from workbench.audio.metadata import STALE_TAGS
from workbench.audio.video.containers import Container
from workbench.audio.video.packets import Packet, packets_of, seconds_of
from workbench.audio.video.retiming import Retimer, Slip
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import AudioFormat

_PACKET_SECONDS = 0.04  # whole milliseconds, which is all that Matroska can state
_BLU_RAY_PACKET_SECONDS = 0.005
_LONGEST_WAIT = "1000000"  # microseconds of packets that FFmpeg holds back for a sparse stream
_TAIL_SECONDS = 2.0  # a file that is cut short may break off so much before its sound does


@dataclass(frozen=True)
class VideoPlan:
    """How one video is written again."""

    path: Path
    container: Container
    tracks: tuple[int, ...]  # the numbers of those to replace; several get a channel each
    codec: Codec
    audio: AudioFormat  # of the new sound
    origin: float  # the time of its first sample, on the file's clock
    copied: frozenset[int]  # the indices of the streams that are kept
    marks_delay: bool  # players are told to skip the encoder's delay


def open_video(path: Path) -> AbstractContextManager[InputContainer]:
    return open_container(FilePart(path, 0, path.stat().st_size))


@contextmanager
def remuxing(plan: VideoPlan, file: IO[bytes], slips: Sequence[Slip] = ()) -> Iterator["Remuxer"]:
    """`slips` put the sound on the file's clock, if it is not."""
    with open_video(plan.path) as source:
        options = {**plan.container.options, "max_interleave_delta": _LONGEST_WAIT}
        if plan.container.muxer in ("mov", "mp4"):
            options["movie_timescale"] = str(plan.audio.rate)  # in which late starts are stated
        with av.open(file, "w", plan.container.muxer, container_options=options) as output:
            yield Remuxer(plan, source, output, slips)


class Remuxer:
    def __init__(
        self,
        plan: VideoPlan,
        source: InputContainer,
        output: OutputContainer,
        slips: Sequence[Slip],
    ) -> None:
        picture, rate = picture_of(source), plan.audio.rate
        assert picture
        self._plan, self._output, self._picture = plan, output, picture
        start = plan.origin if is_broadcast(source) else max(plan.origin, 0)
        start *= plan.container.has_timestamps
        # Where players are not told to skip the encoder's delay, it takes the place of the
        # sound's first milliseconds, as it did in the old track.
        if not plan.marks_delay:
            start += encoder_delay(plan.codec, plan.audio) / rate
        self._frame = round(start * rate)  # the time of the next to be encoded
        self._retimer = Retimer([(0, plan.origin - self._frame / rate), *slips], rate)
        self._unsent = np.zeros((0, plan.audio.channels), np.float32)

        output.metadata.update(source.metadata)
        output.set_chapters(source.chapters())
        replaced = [source.streams.audio[number - 1] for number in plan.tracks]
        encoders, self._copies = {}, {}
        for stream in source.streams:
            if stream in replaced:
                assert isinstance(stream, av.AudioStream)
                encoders[stream.index] = self._add_sound(stream)
            elif stream.index in plan.copied and (copy := _add_copy(output, stream)):
                self._copies[stream.index] = copy
        self._encoders = [encoders[stream.index] for stream in replaced]
        for stream in source.streams.data:  # FFmpeg makes a timecode track of these tags
            for name in stream.metadata.keys() & {"timecode", "reel_name"}:
                self._copies[picture.index].metadata.setdefault(name, stream.metadata[name])
        self._packets = packets_of(source, [source.streams[i] for i in self._copies], picture)
        self._read_to = self._picture_ends = -math.inf  # in seconds
        self._latest: dict[int, int] = {}  # each stream's last timestamp

    def _add_sound(self, old: av.AudioStream) -> Encoder:
        plan, audio = self._plan, self._plan.audio
        if len(plan.tracks) > 1:
            audio = audio._replace(channels=1, layout=())
        keeps_layout = plan.codec.is_uncompressed and old.channels == audio.channels
        layout = old.layout.name if keeps_layout else ""
        template = old if plan.container.marks_delay and not plan.marks_delay else None
        encoder = Encoder(self._output, plan.codec, audio, self._frame, layout, template)
        _describe(encoder.stream, old)
        for name in old.metadata:
            if name.lower().startswith(STALE_TAGS) and name != "handler_name":
                del encoder.stream.metadata[name]
        return encoder

    def write(self, samples: Floats) -> None:
        """Takes the next block of the sound, and copies the packets up to its end."""
        is_blu_ray = self._plan.codec.encoder == "pcm_bluray"
        seconds = _BLU_RAY_PACKET_SECONDS if is_blu_ray else _PACKET_SECONDS
        size = round(seconds * self._plan.audio.rate)
        for block in self._retimer(samples):
            self._unsent = np.concatenate([self._unsent, block])
            while len(self._unsent) >= size:
                self._send(self._unsent[:size])
                self._unsent = self._unsent[size:]

    def finish(self) -> None:
        if len(self._unsent):
            self._send(self._unsent)
        if self._plan.container.muxer == "mxf":  # which would drop pictures that have no sound
            rate, channels = self._plan.audio[:2]
            while (missing := round(self._picture_ends * rate) - self._frame) > 0:
                self._send(np.zeros((missing, channels), np.float32))
        for encoder in self._encoders:
            encoder.finish()
        self._copy_until(math.inf)

    def _send(self, samples: Floats) -> None:
        self._frame += len(samples)
        self._copy_until(self._frame / self._plan.audio.rate)
        for encoder, channels in zip(
            self._encoders, np.split(samples, len(self._encoders), axis=1), strict=True
        ):
            encoder.write(channels)

    def _copy_until(self, seconds: float) -> None:
        while self._read_to <= seconds and (packet := self._next_packet()) is not None:
            index, time = packet.stream_index, seconds_of(packet)
            if index == self._picture.index and time is not None:
                self._read_to = time
                shown = time if packet.pts is None else packet.pts * packet.time_base
                length = (packet.duration or 0) * packet.time_base
                self._picture_ends = max(self._picture_ends, float(shown + length))
            elif packet.stream.type == "audio" and packet.dts is not None:
                if packet.dts <= self._latest.get(index, -math.inf):
                    continue  # joined clips overlap
                self._latest[index] = packet.dts
            packet.stream = self._copies[index]
            self._output.mux(packet)

    def _next_packet(self) -> "Packet | None":
        try:
            return next(self._packets, None)
        except av.InvalidDataError as error:
            plan = self._plan
            if self._read_to - plan.origin > plan.audio.frames / plan.audio.rate - _TAIL_SECONDS:
                return None
            raise WorkbenchError(
                f"The picture of {plan.path.name} is damaged, and cannot be copied past "
                f"{max(self._read_to - plan.origin, 0):.1f} s."
            ) from error


def _add_copy(output: OutputContainer, old: Stream) -> Stream | None:
    """None if it has no packets to copy."""
    is_cover = bool(old.disposition & Disposition.attached_pic)
    if is_cover and "mimetype" in old.metadata:  # Matroska's is a file, which FFmpeg shows as video
        with open_video(Path(old.container.name)) as again:
            image = bytes(next(again.demux(old.index)))
        output.add_attachment(old.metadata["filename"], old.metadata["mimetype"], image)
        return None
    new = output.add_stream_from_template(old, opaque=True)
    _describe(new, old)
    if isinstance(old, av.VideoStream):
        assert isinstance(new, av.VideoStream)
        context = new.codec_context
        if output.format.name in ("mov", "mp4", "avi") and not is_cover:
            context.codec_tag = old.codec_tag  # which tells ProRes profiles apart, for example
        # A timecode counts at the nominal rate, which the average of a phone's video is not.
        nominal, average = old.guessed_rate, old.average_rate or old.guessed_rate
        if nominal and average:
            context.framerate = nominal if abs(nominal / average - 1) < 0.05 else average
        if old.sample_aspect_ratio:
            context.sample_aspect_ratio = old.sample_aspect_ratio
    return new


def _describe(new: Stream, old: Stream) -> None:
    new.metadata.update(old.metadata)
    new.disposition = old.disposition
    if old.container.format.name == "mpegts":
        new.id = old.id
