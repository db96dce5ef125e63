"""Writing audio files. The writers raise OSError if the system refuses."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

import numpy as np

from workbench.audio.encodings import Encoding
from workbench.audio.metadata import Marker, Metadata
from workbench.audio.quantizing import integers
from workbench.audio.wav_header import wav_header
from workbench.core.arrays import Floats
from workbench.core.signal import AudioFormat

Write = Callable[[Floats], object]  # takes the next block of (frames, channels)

_MOST_CHAPTERS = 255  # that MP3 and M4A can list
_WRITE_BACK = 16 << 20  # bytes


@contextmanager
def synced(path: Path) -> Iterator[IO[bytes]]:
    """A new file that is on disk once the block is left."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _start_writing_back(file: IO[bytes], written: int) -> None:
    """Keep the disk busy while later audio is rendered, rather than leave all to the last sync."""
    end = file.tell()
    if hasattr(os, "posix_fadvise") and end // _WRITE_BACK != (end - written) // _WRITE_BACK:
        with suppress(OSError):
            os.posix_fadvise(file.fileno(), 0, end, os.POSIX_FADV_DONTNEED)


@contextmanager
def audio_writer(
    path: Path, encoding: Encoding, audio: AudioFormat, metadata: Metadata
) -> Iterator[Write]:
    """The file is whole and on disk once `audio.frames` are written and the block is left."""
    writer = _wav_writer if encoding.extension == "wav" else _compressed_writer
    with synced(path) as file, writer(file, encoding, audio, metadata) as write:
        yield write


@contextmanager
def _wav_writer(
    file: IO[bytes], encoding: Encoding, audio: AudioFormat, metadata: Metadata
) -> Iterator[Write]:
    bits = encoding.codec.bits

    def write(samples: Floats) -> None:
        data = integers(samples, bits) if bits else np.asarray(samples, "<f4")
        if bits == 24:  # the three low bytes of each
            data = data.view([("low", "V3"), ("high", "V1")])["low"]
        _start_writing_back(file, file.write(np.ascontiguousarray(data).data))

    file.write(wav_header(audio, bits, metadata))
    yield write
    file.write(bytes(file.tell() % 2))


@contextmanager
def _compressed_writer(
    file: IO[bytes], encoding: Encoding, audio: AudioFormat, metadata: Metadata
) -> Iterator[Write]:
    import av  # loading FFmpeg would delay the window

    from workbench.audio.encoder import Encoder

    muxer, options = {
        "mp3": ("mp3", {"id3v2_version": "3"}),  # Windows reads no later tags
        "m4a": ("ipod", {"movie_timescale": str(audio.rate)}),  # which states the exact length
    }.get(encoding.extension, (encoding.extension, {}))
    with av.open(file, "w", format=muxer, container_options=options) as container:
        encoder = Encoder(container, encoding.codec, audio)
        container.metadata.update(_tags(metadata))
        if muxer in ("flac", "opus"):
            container.metadata.update(_chapter_comments(metadata.markers, audio.rate))
        else:
            container.set_chapters(_chapters(metadata.markers, audio))
        yield encoder.write
        encoder.finish()


def _tags(metadata: Metadata) -> dict[str, str]:
    tags = dict(metadata.tags)
    if metadata.time_reference is not None:
        tags["time_reference"] = str(metadata.time_reference)
    if xml := metadata.chunks.get("iXML"):
        tags["ixml"] = xml.rstrip(b"\0").decode(errors="replace")
    return tags


def _chapter_comments(markers: tuple[Marker, ...], rate: int) -> dict[str, str]:
    """Markers as Vorbis comments give chapters."""
    tags: dict[str, str] = {}
    for number, marker in enumerate(markers[:1000]):
        minutes, milliseconds = divmod(round(1000 * marker.position / rate), 60_000)
        time = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
        tags |= {f"CHAPTER{number:03}": time, f"CHAPTER{number:03}NAME": _title(marker)}
    return tags


def _chapters(markers: tuple[Marker, ...], audio: AudioFormat) -> list[Any]:
    """Each lasts until the next. They must cover the file, so an untitled one may come first."""
    titles = {m.position: _title(m) for m in markers if m.position < audio.frames}
    starts = sorted({0, *titles})[:_MOST_CHAPTERS] if titles else []
    return [
        {
            "id": number,
            "start": start,
            "end": end,
            "time_base": Fraction(1, audio.rate),
            "metadata": {"title": titles.get(start, "")},
        }
        for number, (start, end) in enumerate(
            zip(starts, [*starts[1:], audio.frames], strict=False)
        )
    ]


def _title(marker: Marker) -> str:
    return marker.label.encode(errors="surrogateescape").decode(errors="replace")
