"""The chunks that WAV, RF64, Wave64 and AIFF files are made of."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

_CHUNK_NAME = re.compile(rb"[\w ]{4}")


@dataclass(frozen=True)
class Dialect:
    """How one family of files writes its chunk headers."""

    name_bytes: int
    size_format: str  # for `struct`
    alignment: int
    sizes_count_header: bool = False
    audio_chunk: bytes = b"data"

    @property
    def header_bytes(self) -> int:
        return self.name_bytes + struct.calcsize(self.size_format)

    @property
    def first_chunk(self) -> int:
        """The offset of the first chunk, after the file's own header and type."""
        return self.header_bytes + self.name_bytes


RIFF = Dialect(4, "<I", 2)
_DIALECTS = {
    b"RIFF": RIFF,
    b"RF64": RIFF,
    b"BW64": RIFF,
    b"riff": Dialect(16, "<Q", 8, sizes_count_header=True),
    b"FORM": Dialect(4, ">I", 2, audio_chunk=b"SSND"),
}


@dataclass(frozen=True)
class Chunk:
    name: bytes
    start: int  # the offset of its content
    size: int  # its content's size, as its header states it
    next: int  # where the next chunk starts
    size_field: tuple[int, str]  # where the size is written, and its `struct` format


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def dialect_at(file: IO[bytes], offset: int) -> Dialect | None:
    """The dialect of the file that starts at `offset`, or None if it is not chunked audio."""
    header = read_at(file, offset, 12)
    is_audio = header[8:] in (b"WAVE", b"AIFF", b"AIFC") or header.startswith(b"riff.")
    return _DIALECTS.get(header[:4]) if is_audio else None


def chunks_from(file: IO[bytes], offset: int, dialect: Dialect = RIFF) -> Iterator[Chunk]:
    """Chunk after chunk, until the file ends or something else follows."""
    long_size_at = None
    while len(header := read_at(file, offset, dialect.header_bytes)) == dialect.header_bytes:
        name, start = header[:4], offset + dialect.header_bytes
        if not _CHUNK_NAME.fullmatch(name):
            return
        field = offset + dialect.name_bytes, dialect.size_format
        if name == b"ds64":  # RF64 keeps the audio's size here
            long_size_at = start + 8
        elif name == b"data" and long_size_at:
            field = long_size_at, "<Q"
        (size,) = struct.unpack(field[1], read_at(file, field[0], struct.calcsize(field[1])))
        size = max(size - dialect.header_bytes * dialect.sizes_count_header, 0)
        offset = min(start + size + -size % dialect.alignment, 2**62)
        yield Chunk(name, start, size, offset, field)


def riff_chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)
