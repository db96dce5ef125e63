"""Writing audio files. The writers raise OSError if the system refuses."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from workbench.audio.encodings import Encoding
from workbench.audio.layouts import channel_mask
from workbench.audio.metadata import Metadata
from workbench.audio.wav_header import wav_header
from workbench.core.arrays import Array, Floats
from workbench.core.signal import AudioFormat

Write = Callable[[Floats], object]  # takes the next block of (frames, channels)


@contextmanager
def audio_writer(
    path: Path, encoding: Encoding, audio: AudioFormat, metadata: Metadata
) -> Iterator[Write]:
    """The file is whole and on disk once `audio.frames` are written and the block is left."""
    writer = _wav_writer if encoding.extension == "wav" else _flac_writer
    with path.open("wb") as file:
        with writer(file, encoding.bits, audio, metadata) as write:
            yield write
        file.flush()
        os.fsync(file.fileno())


def _integers(samples: Floats, bits: int) -> Array:
    """Rounded, so that samples which came from this depth return to it bit for bit."""
    full_scale = 2 ** (bits - 1)
    steps = np.clip(np.rint(samples * np.float32(full_scale)), -full_scale, full_scale - 1)
    return steps.astype("<i2" if bits == 16 else "<i4", order="C")


@contextmanager
def _wav_writer(
    file: IO[bytes], bits: int | None, audio: AudioFormat, metadata: Metadata
) -> Iterator[Write]:
    def write(samples: Floats) -> None:
        data = _integers(samples, bits) if bits else np.asarray(samples, "<f4")
        if bits == 24:  # the three low bytes of each
            data = data.view([("low", "V3"), ("high", "V1")])["low"]
        file.write(np.ascontiguousarray(data).data)

    file.write(wav_header(audio, bits, metadata))
    yield write
    file.write(bytes(file.tell() % 2))


@contextmanager
def _flac_writer(
    file: IO[bytes], bits: int | None, audio: AudioFormat, metadata: Metadata
) -> Iterator[Write]:
    import av  # loading FFmpeg would delay the window

    assert bits
    layout = "+".join(audio.layout) if channel_mask(audio.layout) else f"{audio.channels} channels"
    sample_format = "s16" if bits == 16 else "s32"
    with av.open(file, "w", format="flac") as container:
        container.metadata.update(_flac_tags(metadata, audio.rate))
        stream = container.add_stream("flac", audio.rate, layout=layout, format=sample_format)
        assert isinstance(stream, av.AudioStream)

        def write(samples: Floats) -> None:
            data = _integers(samples, bits) << (8 if bits == 24 else 0)
            frame = av.AudioFrame.from_ndarray(data.reshape(1, -1), sample_format, layout)
            frame.rate = audio.rate
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode(None))


def _flac_tags(metadata: Metadata, rate: int) -> dict[str, str]:
    tags = dict(metadata.tags)
    if metadata.time_reference is not None:
        tags["time_reference"] = str(metadata.time_reference)
    if xml := metadata.chunks.get("iXML"):
        tags["ixml"] = xml.rstrip(b"\0").decode(errors="replace")
    for number, marker in enumerate(metadata.markers[:1000]):  # as Vorbis comments give chapters
        minutes, milliseconds = divmod(round(1000 * marker.position / rate), 60_000)
        time = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
        label = marker.label.encode(errors="surrogateescape").decode(errors="replace")
        tags |= {f"CHAPTER{number:03}": time, f"CHAPTER{number:03}NAME": label}
    return tags
