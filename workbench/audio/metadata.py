"""What a file says about its audio, which stems carry on: tags, markers and broadcast chunks."""

import io
import struct
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from workbench.audio.chunks import RIFF, chunks_from, dialect_at, read_at, riff_chunk

if TYPE_CHECKING:
    from av.container import InputContainer

_KEPT_CHUNKS = {
    b"bext", b"iXML", b"axml", b"_PMX", b"cart", b"id3 ", b"ID3 ", b"acid", b"smpl", b"inst",
    b"INFO",
}  # fmt: skip
_LARGEST_CHUNK = 1 << 24
# Tags that describe the old file's coding or level, and would be false of a stem.
STALE_TAGS = (
    "encoder", "major_brand", "minor_version", "compatible_brands", "itun", "replaygain", "r128",
    "duration", "handler_name", "vendor_id", "waveformatextensible", "id3v2_priv", "bps",
    "number_of_", "_statistics", "time_reference", "mp3gain",
)  # fmt: skip


@dataclass(frozen=True)
class Marker:
    """A cue point or, with a length, a region. In frames."""

    position: int
    label: str = ""
    length: int = 0
    note: str = ""


@dataclass(frozen=True)
class Metadata:
    tags: Mapping[str, str] = field(default_factory=dict)  # by FFmpeg's names: title, artist...
    time_reference: int | None = None  # a broadcast WAV's first frame, counted from midnight
    markers: tuple[Marker, ...] = ()
    chunks: Mapping[str, bytes] = field(default_factory=dict)  # of a WAV, as they were

    def as_json(self) -> dict[str, Any]:
        chunks = {name: b64encode(data).decode() for name, data in self.chunks.items()}
        markers = [vars(marker) for marker in self.markers]
        return vars(self) | {"markers": markers, "chunks": chunks}

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        """Raises ValueError, TypeError or KeyError if it is damaged."""
        reference, chunks = row.get("time_reference"), row.get("chunks", {})
        return cls(
            {str(name): str(text) for name, text in row.get("tags", {}).items()},
            None if reference is None else int(reference) % 2**63,
            tuple(
                Marker(
                    abs(int(m["position"])), str(m["label"]), abs(int(m["length"])), str(m["note"])
                )
                for m in row.get("markers", ())
            ),
            {
                name: b64decode(data)
                for name, data in chunks.items()
                if name.encode() in _KEPT_CHUNKS
            },
        )

    def excerpt(self, start: int, stop: int) -> Self:
        """Of the audio between these frames."""
        markers = []
        for marker in self.markers:
            first, last = max(marker.position, start), min(marker.position + marker.length, stop)
            if first < last or (first == last and not marker.length):
                markers.append(replace(marker, position=first - start, length=last - first))
        reference = None if self.time_reference is None else self.time_reference + start
        # A sampler's loop and a loop's beat count hold only for the whole.
        chunks = {name: data for name, data in self.chunks.items() if name not in ("smpl", "acid")}
        return replace(self, time_reference=reference, markers=tuple(markers), chunks=chunks)

    def at_rate(self, old: int, new: int) -> Self:
        """Of the audio once it is resampled."""
        if old == new:
            return self
        markers = tuple(
            replace(each, position=each.position * new // old, length=each.length * new // old)
            for each in self.markers
        )
        reference = None if self.time_reference is None else self.time_reference * new // old
        chunks = {name: data for name, data in self.chunks.items() if name != "smpl"}
        return replace(self, time_reference=reference, markers=markers, chunks=chunks)


def read_metadata(path: Path, container: "InputContainer", track: int, rate: int) -> Metadata:
    # Ogg files keep their tags on the track.
    is_ogg = container.format.name == "ogg"
    source = container.streams.audio[track - 1] if is_ogg else container
    tags = {name.lower(): text for name, text in source.metadata.items()}
    stamp = tags.get("time_reference", "")
    chunks = _wav_chunks(path)
    cues, labels = chunks.pop("cue ", b""), chunks.pop("adtl", b"")
    chapters = (
        Marker(round(each["start"] * each["time_base"] * rate), each["metadata"].get("title", ""))
        for each in container.chapters()
        if each["time_base"] and each["start"] >= 0
    )
    return Metadata(
        {name: text for name, text in tags.items() if not name.startswith(STALE_TAGS)},
        int(stamp) % 2**63 if stamp.isdecimal() else None,
        _parse_markers(cues, labels) or tuple(chapters),
        chunks,
    )


def _wav_chunks(path: Path) -> dict[str, bytes]:
    """By name. A LIST goes by its kind: INFO for tags, adtl for the markers' texts."""
    found = {}
    with path.open("rb") as file:
        for chunk in chunks_from(file, RIFF.first_chunk) if dialect_at(file, 0) is RIFF else ():
            name, start = chunk.name, chunk.start
            if name == b"LIST":
                name, start = read_at(file, start, 4), start + 4
            size = chunk.start + chunk.size - start
            if name in (*_KEPT_CHUNKS, b"cue ", b"adtl") and 0 < size <= _LARGEST_CHUNK:
                found[name.decode()] = read_at(file, start, size)
    return found


def _parse_markers(cues: bytes, labels: bytes) -> tuple[Marker, ...]:
    points = struct.iter_unpack("<I16xI", cues[4 : len(cues) - (len(cues) - 4) % 24])
    markers = {number: Marker(position) for number, position in points}
    for chunk in chunks_from(io.BytesIO(labels), 0):
        data = labels[chunk.start : chunk.start + chunk.size]
        number = int.from_bytes(data[:4], "little")
        # The encoding is not stated, so the bytes are kept whatever it is.
        text = data[4:].split(b"\0")[0].decode(errors="surrogateescape")
        if number in markers and chunk.name == b"labl":
            markers[number] = replace(markers[number], label=text)
        elif number in markers and chunk.name == b"note":
            markers[number] = replace(markers[number], note=text)
        elif number in markers and chunk.name == b"ltxt":
            markers[number] = replace(markers[number], length=int.from_bytes(data[4:8], "little"))
    return tuple(markers.values())


def marker_chunks(markers: tuple[Marker, ...]) -> bytes:
    """A WAV's `cue ` chunk and the list of its texts."""
    numbered = list(enumerate((m for m in markers if m.position + m.length < 2**32), 1))
    if not numbered:
        return b""
    cues, labels = struct.pack("<I", len(numbered)), b""
    for number, marker in numbered:
        cues += struct.pack("<II4sIII", number, marker.position, b"data", 0, 0, marker.position)
        if marker.length:
            labels += riff_chunk(b"ltxt", struct.pack("<II4s8x", number, marker.length, b"rgn "))
        for name, text in ((b"labl", marker.label), (b"note", marker.note)):
            if text:
                content = text.encode(errors="surrogateescape") + b"\0"
                labels += riff_chunk(name, struct.pack("<I", number) + content)
    return riff_chunk(b"cue ", cues) + (riff_chunk(b"LIST", b"adtl" + labels) if labels else b"")
