"""The file formats that audio comes in and is exported in."""

import math
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError

_MOST_FLAC_CHANNELS = 8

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
    label: str
    extension: str
    bits: int | None  # None is float

    @property
    def ceiling(self) -> float:
        """The highest sample that it can hold. The lowest of an integer format is -1."""
        return 1 - 2.0 ** (1 - self.bits) if self.bits else math.inf

    def fewest_bytes(self, samples: int) -> int:
        """FLAC may take next to none."""
        return samples * (self.bits or 32) // 8 if self.extension == "wav" else 0

    def check(self, channels: int) -> None:
        if self.extension == "flac" and channels > _MOST_FLAC_CHANNELS:
            raise WorkbenchError(
                f"FLAC holds at most {_MOST_FLAC_CHANNELS} channels, not {channels}. Choose WAV."
            )


ENCODINGS = {
    "wav": Encoding("WAV, 32-bit float", "wav", None),
    "wav24": Encoding("WAV, 24-bit", "wav", 24),
    "wav16": Encoding("WAV, 16-bit", "wav", 16),
    "flac": Encoding("FLAC, 24-bit", "flac", 24),
    "flac16": Encoding("FLAC, 16-bit", "flac", 16),
}
