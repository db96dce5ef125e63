"""The kinds of video file that can be written, and the sound that suits each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import av
from av.container import InputContainer

from workbench.audio.codecs import (
    AAC,
    AC3,
    EAC3,
    FLAC_24,
    FLOAT,
    MP2,
    MP3,
    OPUS,
    PCM_16,
    PCM_24,
    Codec,
)
from workbench.core.errors import WorkbenchError

# By the name of the decoder of a track that can be written again as it was.
_LOSSY = {"aac": AAC, "ac3": AC3, "eac3": EAC3, "mp2": MP2, "mp3": MP3, "opus": OPUS}
_DISC_RATES = {"pcm_bluray": (48000, 96000, 192000), "pcm_dvd": (48000, 96000)}
_PLAIN_PCM = ("pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be", "pcm_s32le", "pcm_s32be")
# What MP4 and QuickTime files have atoms for. Other tags need a list of keys, which fewer
# programs read.
_MP4_TAGS = {
    "major_brand", "minor_version", "compatible_brands", "encoder", "creation_time", "timecode",
    "title", "artist", "album", "comment", "date", "genre", "copyright", "description", "keywords",
    "location", "location-eng",
}  # fmt: skip
_ITUNES_TAGS = {
    "album_artist", "composer", "grouping", "lyrics", "synopsis", "show", "episode_id", "network",
    "track", "disc", "media_type", "season_number", "episode_sort", "hd_video", "compilation",
}  # fmt: skip


@dataclass(frozen=True)
class Container:
    label: str
    muxer: str  # FFmpeg's name
    codec: Codec  # for sound that cannot be coded as it was
    options: Mapping[str, str] = field(default_factory=dict)
    rates: tuple[int, ...] = ()  # none means any
    marks_delay: bool = False  # it can tell players to skip an encoder's delay
    has_timestamps: bool = True  # otherwise the sound starts at time 0

    @property
    def is_matroska(self) -> bool:
        return self.muxer in ("matroska", "webm")

    def codec_for(self, old: av.AudioStream, rate: int, channels: int) -> Codec:
        """That of the old track if it can be. Lossless sound stays lossless."""
        own = _same_codec(old)
        if own is None or (own.is_lossy and not own.holds(rate, channels)):
            own = self.codec if own is None or self.codec.holds(rate, channels) else own
        if self.rates:
            return replace(own, label=self.label, rates=self.rates)
        return own


_CONTAINERS = {
    "mov": Container("QuickTime", "mov", AAC, marks_delay=True),
    "mp4": Container("MP4", "mp4", AAC, marks_delay=True),
    "matroska": Container("Matroska", "matroska", OPUS, marks_delay=True),
    "webm": Container("WebM", "webm", OPUS, marks_delay=True),
    # One packet of sound to each of the stream's, or uncompressed ones could not be told apart.
    "mpegts": Container("MPEG-TS", "mpegts", AAC, {"mpegts_copyts": "1", "pes_payload_size": "0"}),
    "mpeg": Container("MPEG-PS", "vob", AC3),
    "mxf": Container("MXF", "mxf", PCM_24, rates=(48000,), has_timestamps=False),
    "avi": Container("AVI", "avi", PCM_16, has_timestamps=False),
    "flv": Container("FLV", "flv", AAC),
}


def container_of(source: InputContainer, path: Path) -> Container:
    """The kind that `source` is, with the options that make the new file most like it."""
    name = source.format.name.split(",")[0]
    if name == "mov":
        return _mp4_or_quicktime(source)
    with path.open("rb") as file:
        header = file.read(512)
    if name == "matroska" and b"webm" in header[:64]:
        name = "webm"
    if name not in _CONTAINERS:
        labels = ", ".join(each.label for each in _CONTAINERS.values())
        raise WorkbenchError(
            f"{path.name} is a kind of video ({source.format.long_name}) that cannot be written. "
            f"These can: {labels}. Export its sound, and join the two in a video editor."
        )
    container = _CONTAINERS[name]
    if name == "mpegts" and header[4::192] == b"GGG":  # cameras put a time before each packet
        return replace(container, codec=AC3, options={**container.options, "mpegts_m2ts_mode": "1"})
    return container


def _mp4_or_quicktime(source: InputContainer) -> Container:
    brand = source.metadata.get("major_brand", "qt  ")
    options = {"strict": "unofficial"}  # which keeps Dolby Vision and 360° descriptions
    # Cameras write uncompressed sound into MP4 as QuickTime does, and editors expect it so.
    has_quicktime_pcm = any(
        sound.codec_context.name.startswith("pcm_") and not sound.codec_tag.endswith("pcm")
        for sound in source.streams.audio
        if sound.codec_context
    )
    if brand != "qt  " and has_quicktime_pcm:
        options["brand"] = brand
    name = "mov" if brand == "qt  " or has_quicktime_pcm else "mp4"
    if set(source.metadata) - _MP4_TAGS - (_ITUNES_TAGS if name == "mp4" else set()):
        options["movflags"] = "use_metadata_tags"
    return replace(_CONTAINERS[name], options=options)


def _same_codec(old: av.AudioStream) -> Codec | None:
    codec = old.codec_context.codec
    name, bits = codec.canonical_name, 16 if old.format.bits <= 16 else 24
    if name in _PLAIN_PCM:
        return replace(PCM_16, encoder=name, bits=bits)
    if name in _DISC_RATES:
        return replace(PCM_16, encoder=name, bits=bits, rates=_DISC_RATES[name], most_channels=8)
    if name.startswith("pcm_f"):
        return replace(FLOAT, encoder=name)
    if name.startswith("pcm_"):  # 8 bits, or companded
        return PCM_16 if bits == 16 else PCM_24
    if name == "alac":
        return replace(FLAC_24, label="ALAC", encoder=name, bits=bits)
    if name in ("flac", "wavpack", "tta"):
        return replace(FLAC_24, bits=bits)
    return _LOSSY.get(name)
