"""The header of a WAV file: its format, and the metadata that it inherits from the input.

No library writes iXML, markers with their texts and a full `bext`, so the chunks are made here.
"""

import re
import struct

from workbench.audio.chunks import riff_chunk
from workbench.audio.layouts import channel_mask
from workbench.audio.metadata import Metadata, marker_chunks
from workbench.core.signal import AudioFormat

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_FORMAT_GUID_TAIL = bytes.fromhex("00001000800000aa00389b71")
_LARGEST_SIZE = 0xFFFFFFFF
_INFO_NAMES = {
    "title": b"INAM", "artist": b"IART", "album": b"IPRD", "comment": b"ICMT", "date": b"ICRD",
    "copyright": b"ICOP", "genre": b"IGNR", "track": b"IPRT", "language": b"ILNG",
    "encoded_by": b"ITCH", "timecode": b"ISMP", "description": b"ISBJ",
}  # fmt: skip
# The layout of `bext` (EBU Tech 3285): (offset, bytes) of each text field, by the tag that FFmpeg
# reads it as, and further offsets.
_BEXT_TEXTS = {
    "comment": (0, 256), "encoded_by": (256, 32), "originator_reference": (288, 32),
    "date": (320, 10), "creation_time": (330, 8),
}  # fmt: skip
_BEXT_TIME, _BEXT_LOUDNESS, _BEXT_HISTORY = 338, 412, 602
_UNKNOWN_LOUDNESS = struct.pack("<5h", *[0x7FFF] * 5)


def wav_header(audio: AudioFormat, bits: int | None, metadata: Metadata) -> bytes:
    """All bytes before the samples. `bits` is None for float. Past 4 GiB the file is RF64."""
    data_size = audio.frames * audio.channels * (bits or 32) // 8
    chunks = _format_chunks(audio, bits) + _metadata_chunks(audio, bits or 32, metadata)
    size = 4 + len(chunks) + 8 + data_size + data_size % 2
    if size <= _LARGEST_SIZE:
        return struct.pack(
            f"<4sI4s{len(chunks)}s4sI", b"RIFF", size, b"WAVE", chunks, b"data", data_size
        )
    sizes = riff_chunk(b"ds64", struct.pack("<QQQI", size + 36, data_size, audio.frames, 0))
    unstated = struct.pack("<I", _LARGEST_SIZE)
    return b"RF64" + unstated + b"WAVE" + sizes + chunks + b"data" + unstated


def _format_chunks(audio: AudioFormat, bits: int | None) -> bytes:
    coding, depth = (_PCM, bits) if bits else (_FLOAT, 32)
    frame_bytes = audio.channels * depth // 8
    shape = struct.pack(
        "<HIIHH", audio.channels, audio.rate, audio.rate * frame_bytes, frame_bytes, depth
    )
    if audio.layout in ((), ("FC",), ("FL", "FR")):
        content = struct.pack("<H", coding) + shape + (b"" if bits else bytes(2))
    else:
        extension = struct.pack("<HHII", 22, depth, channel_mask(audio.layout), coding)
        content = struct.pack("<H", _EXTENSIBLE) + shape + extension + _FORMAT_GUID_TAIL
    count = riff_chunk(b"fact", struct.pack("<I", min(audio.frames, _LARGEST_SIZE)))
    return riff_chunk(b"fmt ", content) + (b"" if bits else count)


def _metadata_chunks(audio: AudioFormat, bits: int, metadata: Metadata) -> bytes:
    chunks = dict(metadata.chunks)
    if "bext" in chunks or metadata.time_reference is not None:
        chunks["bext"] = _bext(audio, bits, metadata)
    if "iXML" in chunks:
        chunks["iXML"] = _ixml(audio, bits, metadata)
    # A WAV's own tags are copied as they are, since their encoding is not stated.
    tags = chunks.pop("INFO", b"") or b"".join(
        riff_chunk(_INFO_NAMES[name], text.encode(errors="replace") + b"\0")
        for name, text in metadata.tags.items()
        if name in _INFO_NAMES
    )
    return (
        b"".join(riff_chunk(name.encode(), content) for name, content in chunks.items())
        + marker_chunks(metadata.markers)
        + (riff_chunk(b"LIST", b"INFO" + tags) if tags else b"")
    )


def _bext(audio: AudioFormat, bits: int, metadata: Metadata) -> bytes:
    original = metadata.chunks.get("bext", b"")
    fields = bytearray(original[:_BEXT_HISTORY].ljust(_BEXT_HISTORY, b"\0"))
    history = original[_BEXT_HISTORY:].split(b"\0")[0]
    if not original:  # a FLAC copy of a broadcast WAV has these as tags
        history = metadata.tags.get("coding_history", "").encode(errors="replace")
        for name, (offset, size) in _BEXT_TEXTS.items():
            text = metadata.tags.get(name, "").encode(errors="replace")
            struct.pack_into(f"{size}s", fields, offset, text)
    struct.pack_into("<QH", fields, _BEXT_TIME, metadata.time_reference or 0, 2)
    fields[_BEXT_LOUDNESS : _BEXT_LOUDNESS + len(_UNKNOWN_LOUDNESS)] = _UNKNOWN_LOUDNESS
    mode = {1: "mono", 2: "stereo"}.get(audio.channels, "multichannel")
    line = f"A=PCM,F={audio.rate},W={bits},M={mode},T=Separation Workbench\r\n".encode()
    return bytes(fields) + (history.rstrip() + b"\r\n" if history.strip() else b"") + line


def _ixml(audio: AudioFormat, bits: int, metadata: Metadata) -> bytes:
    """The iXML chunk, with the values that it repeats from other chunks brought up to date."""
    xml = metadata.chunks["iXML"]
    values = {"AUDIO_BIT_DEPTH": bits, "FILE_SAMPLE_RATE": audio.rate}
    if metadata.time_reference is not None:
        high, low = divmod(metadata.time_reference, 2**32)
        values |= {
            "TIMESTAMP_SAMPLE_RATE": audio.rate,
            "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI": high,
            "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO": low,
            "BWF_TIME_REFERENCE_HIGH": high,
            "BWF_TIME_REFERENCE_LOW": low,
        }
    for name, value in values.items():
        xml = re.sub(f"(?<=<{name}>)[^<]*".encode(), str(value).encode(), xml)
    count = re.search(rb"<TRACK_COUNT>\s*(\d{1,9})", xml)
    if count and int(count[1]) != audio.channels:  # only some of the channels are left
        xml = re.sub(rb"(?s)<TRACK_LIST>.*</TRACK_LIST>", b"", xml)
    return xml
