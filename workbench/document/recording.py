"""Audio that the user has opened."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from workbench.audio.cache import CachedSignal
from workbench.audio.metadata import Metadata
from workbench.audio.tracks import Track, default_tracks
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal

# Recordings, versions and steps share one series of ids.
new_id = itertools.count(1).__next__
Stamp = tuple[int, int]  # a file's size and modification time


@dataclass(frozen=True)
class SourceFile:
    """The file that a recording was decoded from, as it was then."""

    path: Path
    sha256: str
    stamp: Stamp | None  # None if a session needs the file and it could not be read
    tracks: tuple[int, ...] = (1,)  # the numbers of the sound tracks that were read
    all_tracks: tuple[Track, ...] = ()
    legacy: bool = False  # it was read as release 0.2.0 did
    is_replaced: bool = False  # it is not the file that its session was saved with

    @property
    def is_missing(self) -> bool:
        return self.stamp is None

    def has_changed(self) -> bool:
        """Whether it has been overwritten or removed since it was decoded."""
        return not self.is_missing and file_stamp(self.path) != self.stamp

    @property
    def chosen_track(self) -> int | None:
        """The track that was read, if it is not the one that opens by default."""
        is_default = not self.all_tracks or self.tracks == default_tracks(self.all_tracks)
        return None if is_default or self.legacy else self.tracks[0]


class Recording(CachedSignal):
    """Decoded audio. It does not change once it is complete.

    With no `file`, `parts` or `picks` it exists nowhere else, so sessions embed it.
    """

    def __init__(self, name: str, rate: int, channels: int, expected_frames: int) -> None:
        super().__init__(rate, channels, expected_frames)
        self.id, self.name = new_id(), name
        self.file: SourceFile | None = None
        self.parts: tuple[MixturePart, ...] = ()  # of a mixture
        self.picks: tuple[Channel, ...] = ()  # where its channels come from, if from others
        self.references: tuple[tuple[str, Signal], ...] = ()  # the parts as mixed, by name
        self.metadata = Metadata()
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

    @property
    def is_only_copy(self) -> bool:
        """Whether its audio exists nowhere else."""
        return self.file.has_changed() if self.file else not (self.parts or self.picks)

    def require_audio(self) -> None:
        """Refuse to work on silence that stands in for a missing file."""
        for each in (self, *self.ingredients()):
            if each.file and each.file.is_missing:
                raise WorkbenchError(
                    f"{each.name} is missing. Put it back at {each.file.path} or beside the "
                    "session, or use File > Locate in the window."
                )


@dataclass(frozen=True)
class MixturePart:
    """A recording from `start` to `stop`, which enters the mixture at `offset`. In seconds.

    With a `pan` or a `response` it is a point in space, so its channels are averaged first.
    """

    recording: Recording
    gain_db: float = 0.0
    offset: float = 0.0
    start: float = 0.0
    stop: float | None = None
    pan: float | None = None  # from -1 (left) to 1 (right), at constant power
    response: Recording | None = None  # an impulse response, with a channel for each microphone

    @property
    def seconds(self) -> float:
        return (
            min(math.inf if self.stop is None else self.stop, self.recording.seconds) - self.start
        )

    @property
    def channels(self) -> int:
        """How many it has in the mixture."""
        return 2 if self.pan is not None else (self.response or self.recording).channels


@dataclass(frozen=True)
class Channel:
    """One channel of a recording, as a channel of another."""

    recording: Recording
    index: int  # from 0


def file_stamp(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
