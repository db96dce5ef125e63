"""The file formats that audio comes in and is exported in."""

from dataclasses import dataclass

from workbench.audio.codecs import AAC, FLAC_16, FLAC_24, FLOAT, MP3, OPUS, PCM_16, PCM_24, Codec

# A file in a folder counts as audio if it has one of these, and otherwise if it opens.
USUAL_SUFFIXES = (
    ".wav", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".caf", ".wv", ".mp3", ".m4a",
    ".aac", ".ogg", ".oga", ".opus", ".wma", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi",
)  # fmt: skip
# What file dialogs list. Any file opens by its content, whatever it is called.
LISTED_SUFFIXES = (
    *USUAL_SUFFIXES, ".mts", ".m2ts", ".ts", ".mxf", ".mpg", ".mpeg", ".vob", ".wmv", ".flv",
    ".3gp", ".ogv", ".m4b", ".mka", ".aifc", ".ac3", ".eac3", ".dts", ".mp2", ".amr", ".ape", ".au",
)  # fmt: skip


@dataclass(frozen=True)
class Encoding:
    """A kind of audio file."""

    label: str
    extension: str
    codec: Codec


ENCODINGS = {
    "wav": Encoding("WAV, 32-bit float", "wav", FLOAT),
    "wav24": Encoding("WAV, 24-bit", "wav", PCM_24),
    "wav16": Encoding("WAV, 16-bit", "wav", PCM_16),
    "flac": Encoding("FLAC, 24-bit", "flac", FLAC_24),
    "flac16": Encoding("FLAC, 16-bit", "flac", FLAC_16),
    "mp3": Encoding("MP3", "mp3", MP3),
    "m4a": Encoding("M4A (AAC)", "m4a", AAC),
    "opus": Encoding("Opus", "opus", OPUS),
}
VIDEO = "video"
# All that an export can write, with the words for it.
FORMATS = {name: encoding.label for name, encoding in ENCODINGS.items()} | {
    VIDEO: "The video, with its new sound"
}
