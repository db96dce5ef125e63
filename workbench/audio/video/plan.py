"""Deciding how a video is written again, and finding out beforehand whether it can be."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Stream

from workbench.audio.codecs import OPUS, Codec
from workbench.audio.decoding.decoder import Decoder
from workbench.audio.decoding.track_reader import picture_of
from workbench.audio.video.containers import Container, container_of
from workbench.audio.video.remuxer import VideoPlan, open_video, remuxing
from workbench.core.errors import WorkbenchError, explained
from workbench.core.formatting import frequency_text
from workbench.core.signal import AudioFormat

_TRIAL_SECONDS = 0.2
_KINDS = {"audio": "a sound track", "subtitle": "a subtitle track", "video": "a second picture"}


def plan_video(
    path: Path, read: Sequence[int], replaced: Sequence[int], audio: AudioFormat, rate: int | None
) -> tuple[VideoPlan, list[str]]:
    """The plan and its notices. `audio` came from the tracks `read`, and replaces some of them.

    The start of the file is written in memory, since only FFmpeg knows all that a container takes.
    """
    origin = Decoder(path, read).origin
    with explained(f"Cannot read {path}"), open_video(path) as source:
        picture = _picture(source, path)
        container, old = container_of(source, path), source.streams.audio[replaced[0] - 1]
        track = audio._replace(channels=audio.channels // len(replaced))
        codec = container.codec_for(old, rate or audio.rate, track.channels)
        written, notices = codec.fitted(track, rate), codec.changes(track, rate)
        written = written._replace(channels=written.channels * len(replaced))
        marks_delay = container.marks_delay and not _hides_delay(container, old, codec)
        copied = frozenset([picture.index])
        plan = VideoPlan(
            path, container, tuple(replaced), codec, written, origin, copied, marks_delay
        )
        if container.is_matroska and _is_stretched(picture):
            notices.append(
                f"{path.name} states an aspect ratio other than its picture's, and that cannot be "
                "copied. Set it again, with mkvpropedit for example."
            )
        sounds = [source.streams.audio[number - 1] for number in replaced]
        others = [s for s in source.streams if s not in (picture, *sounds) and not _is_remade(s)]
        if not _works(_keeping(plan, others)):
            if not _works(plan):
                raise WorkbenchError(
                    f"{path.name} cannot be written again: {container.label} does not take its "
                    f"picture with {track.channels} channel(s) of {codec.encoder} at "
                    f"{frequency_text(written.rate)}. Export its sound, and join the two in a "
                    "video editor."
                )
            lost = [stream for stream in others if not _works(_keeping(plan, [stream]))]
            others = [stream for stream in others if stream not in lost]
            notices += [_lost_notice(path, stream) for stream in lost]
        return _keeping(plan, others), notices


def _picture(source: InputContainer, path: Path) -> av.VideoStream:
    picture = picture_of(source)
    if picture is None:
        raise WorkbenchError(f"{path.name} has no picture. Choose a format for sound alone.")
    # An edit list can skip the middle of a picture track. A copy can only trim its ends.
    if source.format.name.startswith("mov"):
        entries = picture.index_entries
        if any(a.timestamp >= b.timestamp for a, b in pairwise(entries)):
            raise WorkbenchError(
                f"{path.name} was cut in several places without recoding, so its picture cannot be "
                "copied. Export its sound, and join the two in a video editor."
            )
    return picture


def _hides_delay(container: Container, old: av.AudioStream, codec: Codec) -> bool:
    """Many programs heed a delay in Matroska only for Opus, so a track without one stays so."""
    is_same = old.codec_context.codec.id == av.Codec(codec.encoder, "w").id
    if not container.is_matroska or codec is OPUS or not (codec.is_lossy and is_same):
        return False
    assert isinstance(old.container, InputContainer)
    return not next(old.container.demux(old)).has_sidedata("skip_samples")


def _is_stretched(picture: av.VideoStream) -> bool:
    """Whether the file gives its pixels another shape than the picture's own data does."""
    shown, own = picture.sample_aspect_ratio, picture.codec_context.sample_aspect_ratio
    return abs((float(shown) if shown else 1) / (float(own) if own else 1) - 1) > 0.01


def _is_remade(stream: Stream) -> bool:
    """Timecode and chapter tracks are written anew, from what they say."""
    is_timecode = "timecode" in stream.metadata and stream.frames <= 1
    return stream.type == "data" and (is_timecode or stream.discard == Discard.all)


def _keeping(plan: VideoPlan, streams: Sequence[Stream]) -> VideoPlan:
    return replace(plan, copied=plan.copied | {stream.index for stream in streams})


def _works(plan: VideoPlan) -> bool:
    silence = np.zeros((round(_TRIAL_SECONDS * plan.audio.rate), plan.audio.channels), np.float32)
    try:
        with remuxing(plan, io.BytesIO()) as remuxer:
            remuxer.write(silence)
    except (av.FFmpegError, ValueError):
        return False
    return True


def _lost_notice(path: Path, stream: Stream) -> str:
    kind = _KINDS.get(stream.type, "a data track")
    name = stream.metadata.get("title") or stream.metadata.get("handler_name", "").strip()
    return (
        f"{path.name} has {kind}{f' ({name})' * bool(name)} that cannot be copied. It is left out."
    )
