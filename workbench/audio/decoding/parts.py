"""The pieces of a file that FFmpeg is given one after another.

Most files are one piece. FFmpeg would stop after the first link of a chained Ogg file or the first
of joined WAVs, and it believes a header that says too little.
"""

import io
import mmap
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from workbench.audio.chunks import Chunk, Dialect, chunks_from, dialect_at, read_at

_OGG_FIRST_PAGE = b"OggS\x00\x02"
_LONGEST_OGG_PAGE = 65_307
_APPENDED_TAG = re.compile(rb"\0?(ID3|TAG|APETAGEX)")
_METADATA_CHUNK = re.compile(rb"LIST|iXML|bext|cue |axml|smpl|_PMX|(?i:id3) |MARK|APPL")
_LONGEST_METADATA = 1 << 20
_LONGEST_PADDING = 512  # fewer stray bytes after the audio are not taken for more of it
_RESERVED_ZEROS = 1 << 22  # more zeros at the end are room that a recorder reserved, not silence
_SCAN_BYTES = 1 << 22
# Sizes near these are what programs write when they cannot go back to fill in the true one.
_PLACEHOLDER_SIZES = (0x7F000000, 0x7FFFFFFF, 0xFFFFFFFF)


@dataclass(frozen=True)
class FilePart:
    """The bytes of a file from `start` to `stop`, with `patch` written over them."""

    path: Path
    start: int
    stop: int
    patch: tuple[int, bytes] | None = None  # (offset in the file, bytes): a corrected size
    missing_ratio: float = 0.0  # audio that the header promises in vain, over the audio present
    breaks_off: bool = False  # it is cut short, by an unknown amount

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_PartReader(self))


def parts_of(path: Path) -> list[FilePart]:
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(4) == b"OggS":
            return _ogg_links(path, file, size)
        return list(_chunked_parts(path, file, size)) or [FilePart(path, 0, size)]


class _PartReader(io.RawIOBase):
    def __init__(self, part: FilePart) -> None:
        self._part, self._file = part, part.path.open("rb", buffering=0)
        self.name = self._file.name  # FFmpeg takes the extension as a hint
        self.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (self._part.start, self._file.tell(), self._part.stop)[whence]
        return self._file.seek(origin + offset) - self._part.start

    def readinto(self, buffer: Any) -> int:
        position = self._file.tell()
        view = memoryview(buffer)[: max(self._part.stop - position, 0)]
        count = self._file.readinto(view)
        offset, patch = self._part.patch or (0, b"")
        for index, byte in enumerate(patch, offset - position):
            if 0 <= index < count:
                view[index] = byte
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


def _ogg_links(path: Path, file: IO[bytes], size: int) -> list[FilePart]:
    """A link starts with the first pages of its streams, one after another (RFC 3533)."""
    starts, previous_end = [0], 0
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        page = data.find(_OGG_FIRST_PAGE)
        while page >= 0:
            if page > previous_end:
                starts.append(page)
            previous_end = page + _ogg_page_size(data[page : page + 282])
            page = data.find(_OGG_FIRST_PAGE, previous_end)
        tail = data[max(size - _LONGEST_OGG_PAGE, 0) :]
    last_page = tail[tail.rfind(b"OggS") :]
    is_whole = len(last_page) >= _ogg_page_size(last_page) and bool(last_page[5] & 4)
    spans = pairwise([*starts, size])
    return [FilePart(path, a, b, breaks_off=b == size and not is_whole) for a, b in spans]


def _ogg_page_size(page: bytes) -> int:
    segments = page[26] if len(page) > 26 else 0
    return 27 + segments + sum(page[27 : 27 + segments])


def _chunked_parts(path: Path, file: IO[bytes], size: int) -> Iterator[FilePart]:
    start = 0
    while dialect := dialect_at(file, start):
        chunks = chunks_from(file, start + dialect.first_chunk, dialect)
        audio = next((chunk for chunk in chunks if chunk.name == dialect.audio_chunk), None)
        if audio is None:
            return
        if (missing := audio.start + audio.size - size) > 0:
            unknown = any(abs(audio.size - each) < 1 << 16 for each in _PLACEHOLDER_SIZES)
            ratio = 0 if unknown else missing / max(size - audio.start, 1)
            yield FilePart(path, start, size, missing_ratio=ratio)
            return
        end = _end_of_chunks(file, audio, dialect, size)
        if not dialect_at(file, end):
            yield _with_stray_audio(FilePart(path, start, end), file, audio, dialect, size)
            return
        yield FilePart(path, start, end)
        start = end


def _end_of_chunks(file: IO[bytes], audio: Chunk, dialect: Dialect, size: int) -> int:
    """After the whole chunks that follow the audio."""
    end = audio.next
    if _METADATA_CHUNK.match(read_at(file, audio.start + audio.size, 4)):
        end = audio.start + audio.size  # some programs leave out the padding
    for chunk in chunks_from(file, end, dialect):
        if chunk.start + chunk.size > size or dialect_at(file, end):
            break
        end = chunk.next
    return min(end, size)


def _with_stray_audio(
    part: FilePart, file: IO[bytes], audio: Chunk, dialect: Dialect, size: int
) -> FilePart:
    """The part, with the audio that lies past the size in its header, as after a power cut."""
    following = read_at(file, part.stop, 9)
    if part.stop > audio.next or _APPENDED_TAG.match(following) or _METADATA_CHUNK.match(following):
        return part
    end = _end_of_data(file, part.stop, size)
    if end - part.stop < _LONGEST_PADDING:
        return part
    if size - end < _RESERVED_ZEROS:
        end = _start_of_metadata(file, part.stop, size, dialect)
    else:
        end += -(end - audio.start) % _frame_bytes(file, part.start, dialect)
    offset, size_format = audio.size_field
    true_size = end - audio.start + dialect.header_bytes * dialect.sizes_count_header
    largest = 256 ** struct.calcsize(size_format) - 1  # which FFmpeg reads as "to the end"
    patch = offset, struct.pack(size_format, min(true_size, largest))
    return FilePart(part.path, part.start, end, patch)


def _end_of_data(file: IO[bytes], start: int, stop: int) -> int:
    """After the last byte that is not zero."""
    block = np.empty(_SCAN_BYTES, np.uint8)
    while stop > start:
        first = max(stop - _SCAN_BYTES, start)
        file.seek(first)
        data = block[: file.readinto(block[: stop - first].data)]  # type: ignore[attr-defined]
        if data.max(initial=0):
            return first + len(data.tobytes().rstrip(b"\0"))
        stop = first
    return start


def _start_of_metadata(file: IO[bytes], start: int, size: int, dialect: Dialect) -> int:
    """Where chunks begin that lead exactly to the file's end; else that end."""
    first = max(size - _LONGEST_METADATA, start)
    for match in _METADATA_CHUNK.finditer(read_at(file, first, size - first)):
        ends = [chunk.next for chunk in chunks_from(file, first + match.start(), dialect)]
        if ends and size <= ends[-1] < size + dialect.alignment:
            return first + match.start()
    return size


def _frame_bytes(file: IO[bytes], start: int, dialect: Dialect) -> int:
    chunks = chunks_from(file, start + dialect.first_chunk, dialect)
    fmt = next((chunk for chunk in chunks if chunk.name == b"fmt "), None)
    return max(int.from_bytes(read_at(file, fmt.start + 12, 2), "little"), 1) if fmt else 1
