"""Audio that the user has opened."""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from workbench.audio.cache import CachedSignal
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion

if TYPE_CHECKING:
    from workbench.document.channels import Channel
    from workbench.document.mixture import Part

# Recordings and runs draw on one series, so an id names any entry of the history.
new_id = itertools.count(1).__next__


@dataclass(frozen=True)
class SourceFile:
    """The file that a recording was decoded from, as it was then."""

    path: Path
    sha256: str
    stamp: tuple[int, int]

    def is_unchanged(self) -> bool:
        return self.path.is_file() and _stamp(self.path) == self.stamp


class Recording(CachedSignal):
    """Decoded audio. It does not change once it is complete.

    With no `file`, `parts` or `picks` it exists nowhere else, so sessions embed it.
    """

    def __init__(self, name: str, rate: int, channels: int, expected_frames: int) -> None:
        super().__init__(rate, channels, expected_frames)
        self.id, self.name = new_id(), name
        self.file: SourceFile | None = None
        self.parts: tuple[Part, ...] = ()  # of a mixture
        self.picks: tuple[Channel, ...] = ()  # where its channels come from, if from others
        self.references: tuple[tuple[str, Signal], ...] = ()  # the parts as mixed, by name
        self.time_reference: int | None = None  # a broadcast WAV's start, in samples
        self.notices: tuple[str, ...] = ()  # what was wrong with the file

    @classmethod
    def of(cls, name: str, samples: Floats, rate: int) -> Self:
        """From samples (frames, channels), or (frames,) for mono."""
        frames = samples.reshape(len(samples), -1)
        recording = cls(name, rate, frames.shape[1], len(frames))
        recording.append(frames)
        recording.complete()
        return recording

    @property
    def title(self) -> str:
        """The name without a file's extension."""
        return Path(self.name).stem if not (self.parts or self.picks) else self.name

    def ingredients(self) -> Iterator["Recording"]:
        """Every recording that went into this one."""
        mixed = [each for part in self.parts for each in (part.recording, part.response) if each]
        for each in (*mixed, *(pick.recording for pick in self.picks)):
            yield each
            yield from each.ingredients()


def open_recording(
    path: Path, started: Callable[[Recording], None] | None = None
) -> Steps[Recording]:
    """Decode a file. `started` gets the recording as soon as it can be drawn."""
    from workbench.audio.decoding import Decoder  # loading FFmpeg would delay the window

    with Decoder(path) as decoder, explained(f"Cannot read {path}"):
        stamp = _stamp(path)
        recording = Recording(path.name, decoder.rate, decoder.channels, decoder.expected_frames)
        recording.time_reference = decoder.time_reference
        if started:
            started(recording)
        decoded, audible = 0, False
        for block in decoder.blocks():
            recording.append(block)
            decoded += len(block)
            audible = audible or bool(block.any())
            yield 0.85 * decoded / recording.frames
        if decoded == 0:
            raise WorkbenchError(f"{path.name} holds no samples.")
        recording.complete()
        silence = [] if audible else [f"{path.name} is silent: every sample is zero."]
        recording.notices = (*decoder.notices(), *silence)
    digest = yield from portion(file_digest(path), 0.85, 1)
    recording.file = SourceFile(path.resolve(), digest, stamp)
    return recording


def open_recordings(
    paths: Sequence[Path], started: Callable[[Recording], None] | None = None
) -> Steps[list[Recording]]:
    recordings = []
    for index, path in enumerate(paths):
        low, high = index / len(paths), (index + 1) / len(paths)
        recordings.append((yield from portion(open_recording(path, started), low, high)))
    return recordings


def file_digest(path: Path) -> Steps[str]:
    digest = hashlib.sha256()
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        size = path.stat().st_size
        while chunk := file.read(1 << 23):
            digest.update(chunk)
            yield file.tell() / max(size, file.tell())
    return digest.hexdigest()


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
