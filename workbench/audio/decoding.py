"""Reading the sound of any audio or video file, and saying what could not be read."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import av
import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE, MIN_RATE

_BLOCK = 1 << 16
_LOUDEST = 1e10  # beyond even unscaled 32-bit integers, so no sample but damage
_PADDING_SECONDS = 0.15  # lossy formats misstate their length by up to this
_LONGEST_GAP_SECONDS = 30.0  # a longer jump is a new start of the clock, not lost sound
_LONGEST_OGG_PAGE = 65_307
# Sizes near these are what programs write when they cannot go back to fill in the true one.
_PLACEHOLDER_SIZES = (0x7F000000, 0x7FFFFFFF, 0xFFFFFFFF)


class Decoder:
    """An open file. Its rate and channels are known at once; `blocks` then gives the samples."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames = self._lost_frames = self._invalid_samples = self._damaged_places = 0
        with ExitStack() as resources, explained(f"Cannot open {path}"):
            # Given a name, FFmpeg would take "take:1.wav" for a protocol.
            file = resources.enter_context(path.open("rb"))
            self._header = file.read(28)
            if not self._header:
                raise WorkbenchError(f"{path.name} is empty (0 bytes).")
            self._size = path.stat().st_size
            file.seek(max(self._size - _LONGEST_OGG_PAGE, 0))
            self._tail = file.read(_LONGEST_OGG_PAGE)
            file.seek(0)
            try:
                self._container = resources.enter_context(
                    # No protocols: a playlist must not reach for other files or the network.
                    av.open(
                        file,
                        "r",
                        metadata_errors="replace",
                        container_options={"protocol_whitelist": "none"},
                    )
                )
            except (av.FFmpegError, OSError) as error:
                raise WorkbenchError(
                    f"{path.name} is not an audio or video file, or is too damaged to read."
                ) from error
            if not self._container.streams.audio:
                raise WorkbenchError(f"{path.name} has no sound track.")
            self._stream = self._container.streams.audio[0]
            self._decoded = self._decode()
            first = next((item for item in self._decoded if not isinstance(item, float)), None)
            if first is None:
                raise WorkbenchError(f"{path.name} holds no sound that can be decoded.")
            self._first = first
            self.rate, self.channels = first.sample_rate, first.layout.nb_channels
            self.expected_frames = round(self._stated_seconds() * self.rate)
            # A broadcast WAV's first sample, counted from midnight.
            stamp = self._container.metadata.get("time_reference", "")
            self.time_reference = int(stamp) % 2**63 if stamp.isdecimal() else None
            self._check_limits()
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def blocks(self) -> Iterator[Floats]:
        """Float32 (frames, channels). What is damaged becomes silence, so timing holds."""
        for block in self._converted():
            if not -_LOUDEST < block.min() <= block.max() < _LOUDEST:
                valid = np.abs(block) < _LOUDEST
                self._invalid_samples += block.size - int(valid.sum())
                block = np.where(valid, block, np.float32(0))
            self._frames += len(block)
            if self._frames > MAX_HOURS * 3600 * self.rate:
                raise self._too_long()
            yield block

    def notices(self) -> list[str]:
        """What was wrong with the file, once `blocks` has ended."""
        name, notices = self._path.name, []
        missing = self._missing_seconds()
        if missing:
            whole = self._frames / self.rate + missing
            notices.append(
                f"{name} is cut short or damaged: {missing:.2f} s of its {whole:.2f} s are missing."
            )
        elif self._header.startswith(b"OggS") and not _ends_an_ogg_stream(self._tail):
            notices.append(
                f"{name} is cut short: it breaks off after {self._frames / self.rate:.2f} s, and "
                "does not say how much should follow."
            )
        if self._damaged_places:
            notices.append(
                f"{name} is damaged in {self._damaged_places} place(s): "
                f"{self._lost_frames / self.rate:.2f} s were lost and are silent."
            )
        if self._invalid_samples:
            notices.append(
                f"{name} has {self._invalid_samples} sample(s) that are NaN, infinite or huge. "
                "They were replaced by silence."
            )
        return notices

    def _decode(self) -> Iterator[av.AudioFrame | float]:
        """Decoded frames and, where some are lost, the seconds that they would have lasted."""
        due: float | None = None
        failed, junk, good_bytes = False, 0, 0
        # FLAC's timestamps are exact, and its parser drops damaged frames without a word.
        # MP3's only count frames, so there the bytes that were skipped must tell.
        exact, counted = (self._container.format.name == name for name in ("flac", "mp3"))
        held: list[av.AudioFrame] = []
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    if not (counted and b"ID3" in bytes(packet)):  # a tag between joined files
                        failed, junk = True, junk + packet.size
                    continue
                for frame in frames:
                    begins = (due or 0.0) if frame.time is None else frame.time
                    gap = 0.0 if due is None else begins - due
                    if failed and counted and held and due:
                        # The frame in which the damage starts decodes, but as a burst.
                        length = frame.samples / frame.rate
                        gap = (round(junk / good_bytes * due / length) + 1) * length
                        held = []
                    yield from held
                    if failed or (1e-4 if exact else _PADDING_SECONDS) < gap < _LONGEST_GAP_SECONDS:
                        self._damaged_places += 1
                        yield min(max(gap, 0.0), _LONGEST_GAP_SECONDS)
                    due = begins + frame.samples / frame.rate
                    failed, junk, held = False, 0, [frame]
                good_bytes += packet.size
        except (av.FFmpegError, OSError):
            self._damaged_places += 1  # the container itself breaks off here
        yield from held

    def _converted(self) -> Iterator[Floats]:
        def new_converter() -> av.AudioResampler:
            return av.AudioResampler("flt", self._first.layout, self.rate, frame_size=_BLOCK)

        def convert(frame: av.AudioFrame | None) -> Iterator[Floats]:
            for converted in converter.resample(frame):
                yield converted.to_ndarray().reshape(-1, self.channels).astype("f4", copy=False)

        def kind(frame: av.AudioFrame) -> tuple[int, str, int]:
            return frame.sample_rate, frame.format.name, frame.layout.nb_channels

        converter, current = new_converter(), kind(self._first)
        yield from convert(self._first)
        for item in self._decoded:
            # Files that were joined can change their rate or channels half way.
            if isinstance(item, float) or kind(item) != current:
                yield from convert(None)
                converter = new_converter()
            if not isinstance(item, float):
                current = kind(item)
                yield from convert(item)
            elif lost := round(item * self.rate):
                self._lost_frames += lost
                yield np.zeros((lost, self.channels), np.float32)
        yield from convert(None)

    def _stated_seconds(self) -> float:
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    def _length_is_stated(self) -> bool:
        """Otherwise FFmpeg has guessed it from the bit rate, or it is the picture's."""
        name = self._container.format.name
        if name == "mp3":
            return bool(self._stream.start_time)  # only the header that has the length sets this
        if name in {"aac", "ac3", "eac3", "mpeg", "mpegts", "wav", "aiff"}:
            return False
        return bool(self._stream.duration) or len(self._container.streams) == 1

    def _missing_seconds(self) -> float:
        seconds = self._frames / self.rate
        layout = {b"RIFF": "<4xI", b"FORM": ">4xI", b"RF64": "<20xQ"}.get(self._header[:4])
        if layout:  # FFmpeg quietly shortens these to fit the file
            stated = struct.unpack_from(layout, self._header)[0] + 8
            unknown = any(abs(stated - size) < 1 << 16 for size in _PLACEHOLDER_SIZES)
            missing = seconds * (stated - self._size) / self._size
            return 0 if unknown or missing < 0.005 else missing
        missing = self._stated_seconds() - seconds
        return missing if self._length_is_stated() and missing > _PADDING_SECONDS else 0

    def _check_limits(self) -> None:
        name = self._path.name
        if self.channels > MAX_CHANNELS:
            raise WorkbenchError(
                f"{name} has {self.channels} channels; the limit is {MAX_CHANNELS}."
            )
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise WorkbenchError(
                f"{name} has a sample rate of {self.rate} Hz; the range is {MIN_RATE} to "
                f"{MAX_RATE} Hz."
            )
        if self.expected_frames > MAX_HOURS * 3600 * self.rate:
            if self._length_is_stated() or self._size > MAX_HOURS * 3600 * self.rate:
                raise self._too_long()
            self.expected_frames = 0

    def _too_long(self) -> WorkbenchError:
        return WorkbenchError(
            f"{self._path.name} is longer than the limit of {MAX_HOURS} hours. Cut it into parts."
        )


def _ends_an_ogg_stream(tail: bytes) -> bool:
    """Whether the last page is whole and flagged as the last (RFC 3533, section 6)."""
    page = tail[tail.rfind(b"OggS") :]
    if len(page) < 27:
        return False
    segments = page[27 : 27 + page[26]]
    return bool(page[5] & 4) and len(page) >= 27 + page[26] + sum(segments)
