"""Reading a file's sound as one recording, and saying what could not be read."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from workbench.audio.decoding.legacy import place_as_release_0_2, slips
from workbench.audio.decoding.parts import FilePart, parts_of
from workbench.audio.decoding.timeline import (
    FrameLog,
    Placement,
    place_by_size,
    place_by_timestamps,
)
from workbench.audio.decoding.track_reader import (
    decode_track,
    is_bare,
    is_broadcast,
    open_container,
    picture_of,
    placed_samples,
)
from workbench.audio.metadata import read_metadata
from workbench.audio.tracks import Track, default_tracks
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE, MIN_RATE

_BLOCK = 1 << 16
_LOUDEST = 1e10  # beyond even unscaled 32-bit integers, so no sample but damage
_PADDING_SECONDS = 0.15  # lossy formats misstate their length by up to this
_TRUE_LENGTH = ("flac", "ogg", "mp3", "wv")  # formats that count their samples
_READ_AS_BEFORE = (
    "{} is read as release 0.2.0 read it, so that this session sounds as it did. That lost some of "
    "its sound or its timing: for new work, open the file again."
)


class Decoder:
    """A file's sound. Its rate and channels are known at once; `blocks` then gives the samples.

    Gaps and changes of format show only as the file is read. So `blocks` first assumes that there
    are none, and if `revise` then finds some, it is read once more.

    `tracks` are numbers from 1, and several give a channel each. `legacy` reads as 0.2.0 did.
    """

    def __init__(self, path: Path, tracks: Sequence[int] = (), legacy: bool = False) -> None:
        self._name, self._legacy = path.name, legacy
        with explained(f"Cannot open {path}"):
            self._size = path.stat().st_size
            self._parts = parts_of(path)
        if not self._size:
            raise WorkbenchError(f"{path.name} is empty (0 bytes).")
        self._is_in_parts = len(self._parts) > 1 or bool(self._parts[0].patch)
        if legacy:
            self._parts, tracks = [FilePart(path, 0, self._size)], (1,)
        try:
            with open_container(self._parts[0]) as container:
                self._inspect(container, tracks)
                self.metadata = read_metadata(path, container, self.tracks[0], self.rate)
        except (av.FFmpegError, OSError) as error:
            raise WorkbenchError(
                f"{path.name} is not an audio or video file, or is too damaged to read."
            ) from error
        self._check_limits()

    def _inspect(self, container: InputContainer, tracks: Sequence[int]) -> None:
        self.all_tracks = tuple(map(_track, enumerate(container.streams.audio, 1)))
        if not self.all_tracks:
            raise WorkbenchError(f"{self._name} has no sound track.")
        self.tracks = tuple(tracks) or default_tracks(self.all_tracks)
        first_frames = [self._first_frame(number) for number in self.tracks]
        self.rate, self._layout = first_frames[0].rate, first_frames[0].layout.name
        self._container_format = container.format.name
        self._is_bare, self._is_broadcast = is_bare(container), is_broadcast(container)

        stream = container.streams.audio[self.tracks[0] - 1]
        starts = [frame.time or 0.0 for frame in first_frames]
        origin = _origin(container, self.tracks, min(starts))
        self._leads = [start - origin for start in starts]
        self.origin = starts[0] if self._legacy else origin  # of the first sample, on the clock
        self._placements = [Placement(start - self.origin) for start in starts]
        self._stated_seconds = _stated_end(container, stream) - self.origin
        self._length_is_stated = _length_is_stated(container, stream) and len(self._parts) == 1

    def _first_frame(self, number: int) -> av.AudioFrame:
        if not 1 <= number <= len(self.all_tracks):
            known = ", ".join(map(str, self.all_tracks))
            raise WorkbenchError(f"{self._name} has no sound track {number}. It has: {known}.")
        frame = next(decode_track(self._parts, number, FrameLog()), None)
        if frame is None:
            where = f" on track {number}" * (len(self.all_tracks) > 1)
            raise WorkbenchError(f"{self._name} holds no sound that can be decoded{where}.")
        return frame

    @property
    def channels(self) -> int:
        return av.AudioLayout(self._layout).nb_channels * len(self.tracks)

    @property
    def layout(self) -> tuple[str, ...]:
        """The speaker of each channel, such as "FL", or nothing if the file does not say."""
        speakers = tuple(channel.name for channel in av.AudioLayout(self._layout).channels)
        return speakers if len(self.tracks) == 1 and "NONE" not in speakers else ()

    @property
    def expected_frames(self) -> int:
        """What the header suggests, or 0 if that cannot be believed."""
        believable = 0 < self._stated_seconds <= MAX_HOURS * 3600
        return round(self._stated_seconds * self.rate) if believable else 0

    def blocks(self) -> Iterator[Floats]:
        """Float32 (frames, channels). What is lost or damaged becomes silence, so timing holds."""
        self._logs = [FrameLog() for _ in self.tracks]
        self.frames = self._invalid_samples = 0
        tracks = [
            placed_samples(decode_track(self._parts, number, log), place, self.rate, self._layout)
            for number, log, place in zip(self.tracks, self._logs, self._placements, strict=True)
        ]
        for block in tracks[0] if len(tracks) == 1 else _side_by_side(tracks):
            if not -_LOUDEST < block.min() <= block.max() < _LOUDEST:
                valid = np.abs(block) < _LOUDEST
                self._invalid_samples += block.size - int(valid.sum())
                block = np.where(valid, block, np.float32(0))
            self.frames += len(block)
            if self.frames > MAX_HOURS * 3600 * self.rate:
                raise self._too_long()
            yield block
        # MP4 says where the sound ends, and the last frame's padding begins.
        padding = self.frames - self.expected_frames
        if "mp4" in self._container_format and not self._legacy:
            self.frames -= padding * (0 < padding < max(self._logs[0].lengths) * self.rate)

    def revise(self) -> bool:
        """After `blocks`: whether the file must be read again, now that all of it is known."""
        assumed = self._placements, self.rate, self._layout
        if self._legacy:
            self._placements = [place_as_release_0_2(self._logs[0], self._container_format)]
        else:
            self._placements = list(map(self._place, self._logs, self._leads))
            formats = [each for log in self._logs for each in log.formats]
            richest_rate = max(rate for rate, _ in formats)
            self.metadata = self.metadata.at_rate(self.rate, richest_rate)
            self.rate = richest_rate
            layouts = (av.AudioLayout(layout) for _, layout in formats)
            self._layout = max(layouts, key=lambda layout: layout.nb_channels).name
            self._check_limits()
        return assumed != (self._placements, self.rate, self._layout)

    def _place(self, log: FrameLog, lead: float) -> Placement:
        if self._is_bare:
            return place_by_size(log, lead)
        return place_by_timestamps(log, lead, self._is_broadcast)

    def notices(self) -> list[str]:
        """What the user should know about the file, once it has been read."""
        if self._legacy:
            return [_READ_AS_BEFORE.format(self._name)] if self._was_misread() else []
        notices = (*self._layout_notices(), *self._damage_notices())
        return [f"{self._name} {notice}" for notice in notices]

    def slips(self) -> list[tuple[float, float]]:
        """After `revise`, if `legacy`: the `slips` that put its sound where it would be now."""
        log = self._logs[0]
        return slips(log, self._placements[0], self._place(log, self._leads[0]), self.rate)

    def _was_misread(self) -> bool:
        log, then = self._logs[0], self._placements[0]
        now = self._place(log, self._leads[0])
        drift = now.lead + sum(now.shifts.values()) - sum(then.shifts.values())
        return self._is_in_parts or len(log.formats) > 1 or abs(drift) > 0.04

    def _layout_notices(self) -> Iterator[str]:
        if (lead := min(placement.lead for placement in self._placements)) > _PADDING_SECONDS:
            yield f"has no sound on this track for its first {lead:.2f} s, so those are silent."
        if len(self._logs[0].formats) > 1:
            yield (
                "changes its sample rate or channels part of the way through. All of it opened in "
                f"the richest format: {self._layout} at {self.rate / 1000:g} kHz."
            )
        if any(part.patch for part in self._parts):
            yield (
                "holds more audio than its header says, as after a power cut. All "
                f"{self.frames / self.rate:.2f} s were read."
            )

    def _damage_notices(self) -> Iterator[str]:
        seconds, log, shifts = self.frames / self.rate, self._logs[0], self._placements[0].shifts
        missing = seconds * self._parts[-1].missing_ratio
        # Measured by the file's own clock, in case that runs at the wrong speed.
        unreached = self._stated_seconds - max(seconds, max(log.times) - self.origin)
        if self._length_is_stated and unreached > _PADDING_SECONDS + log.lengths[-1]:
            missing = self._stated_seconds - seconds
        if missing >= 0.005:
            whole = seconds + missing
            yield f"is cut short or damaged: {missing:.2f} s of its {whole:.2f} s are missing."
        elif self._parts[-1].breaks_off or log.breaks_off:
            yield (
                f"is cut short: it breaks off after {seconds:.2f} s, and does not say how much "
                "should follow."
            )
        gaps = {index: shift for index, shift in shifts.items() if shift > 0}
        if places := len(log.failures if self._is_bare else gaps.keys() | log.failures.keys()):
            fault = "is damaged" if log.failures or self._container_format == "flac" else "has gaps"
            yield (
                f"{fault} in {places} place(s): {sum(gaps.values()):.2f} s were lost and are "
                "silent, so that the rest stays in time."
            )
        if self._invalid_samples:
            yield (
                f"has {self._invalid_samples} sample(s) that are NaN, infinite or huge. "
                "They were replaced by silence."
            )

    def _check_limits(self) -> None:
        if self.channels > MAX_CHANNELS:
            raise WorkbenchError(
                f"{self._name} has {self.channels} channels; the limit is {MAX_CHANNELS}."
            )
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise WorkbenchError(
                f"{self._name} has a sample rate of {self.rate} Hz; the range is {MIN_RATE} to "
                f"{MAX_RATE} Hz."
            )
        # A small file that claims to be long may only have a wrong clock.
        if self._stated_seconds > MAX_HOURS * 3600 and (
            self._size > MAX_HOURS * 3600 * self.rate or self._container_format in _TRUE_LENGTH
        ):
            raise self._too_long()

    def _too_long(self) -> WorkbenchError:
        return WorkbenchError(
            f"{self._name} is longer than the limit of {MAX_HOURS} hours. Cut it into parts."
        )


def _track(numbered: tuple[int, av.AudioStream]) -> Track:
    number, stream = numbered
    codec = stream.codec_context
    return Track(
        number,
        *((codec.name, codec.sample_rate, codec.layout.nb_channels) if codec else ("", 0, 0)),
        language=(stream.language or "").replace("und", ""),
        title=stream.metadata.get("title") or stream.metadata.get("name", ""),
        is_default=bool(stream.disposition & Disposition.default),
    )


def _seconds(stream: av.stream.Stream, ticks: int | None) -> float:
    return float((ticks or 0) * (stream.time_base or 0))


def _origin(container: InputContainer, tracks: Sequence[int], sound_starts: float) -> float:
    """The time on the file's clock at which the first of its picture and sound tracks starts."""
    others = [s for number, s in enumerate(container.streams.audio, 1) if number not in tracks]
    streams = [s for s in (picture_of(container), *others) if s and s.start_time is not None]
    starts = [max(_seconds(stream, stream.start_time), 0) for stream in streams]
    # A track that has ended before this one starts runs on another clock.
    lengths = [_seconds(stream, stream.duration) or np.inf for stream in streams]
    related = [
        start
        for start, length in zip(starts, lengths, strict=True)
        if sound_starts - start < min(length + 30, 3600)
    ]
    return min([sound_starts, *related])


def _stated_end(container: InputContainer, stream: av.AudioStream) -> float:
    if stream.duration:
        return _seconds(stream, (stream.start_time or 0) + stream.duration)
    return (container.duration or 0) / av.time_base


def _length_is_stated(container: InputContainer, stream: av.AudioStream) -> bool:
    """Otherwise FFmpeg has guessed it from the file's size, or it is the picture's."""
    name = container.format.name
    if name == "mp3":
        return bool(stream.start_time)  # only the header that has the length sets this
    if is_bare(container) or is_broadcast(container) or name in ("wav", "w64", "aiff", "ogg"):
        return False
    return bool(stream.duration) or len(container.streams) == 1


def _side_by_side(tracks: Sequence[Iterator[Floats]]) -> Iterator[Floats]:
    """Mono tracks as channels. One that ends early goes on as silence."""
    empty = np.zeros((0, 1), np.float32)
    for blocks in zip_longest(*map(_even_blocks, tracks), fillvalue=empty):
        joined = np.zeros((max(map(len, blocks)), len(blocks)), np.float32)
        for channel, block in enumerate(blocks):
            joined[: len(block), channel] = block[:, 0]
        yield joined


def _even_blocks(blocks: Iterator[Floats]) -> Iterator[Floats]:
    waiting = np.zeros((0, 1), np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        if len(waiting) >= _BLOCK:
            yield waiting[:_BLOCK]
            waiting = waiting[_BLOCK:]
    if len(waiting):
        yield waiting
