"""Audio that the user has opened."""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from workbench.audio.cache import CachedSignal
from workbench.audio.metadata import Metadata
from workbench.audio.tracks import Track, default_tracks
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion

if TYPE_CHECKING:
    from workbench.audio.decoding.decoder import Decoder
    from workbench.document.channels import Channel
    from workbench.document.mixture import Part

# Recordings and runs draw on one series, so an id names any entry of the history.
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
        self.parts: tuple[Part, ...] = ()  # of a mixture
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


def open_recording(
    path: Path,
    started: Callable[[Recording], None] | None = None,
    tracks: Sequence[int] = (),
    legacy: bool = False,
) -> Steps[Recording]:
    """Decode a file. `started` gets the recording as soon as it can be drawn.

    It is called again, with another, if the file turns out to have gaps or to change its format.
    """
    from workbench.audio.decoding.decoder import Decoder  # loading FFmpeg would delay the window

    stamp, decoder = file_stamp(path), Decoder(path, tracks, legacy)
    recording = yield from portion(_decode(path.name, decoder, started), 0, 0.85)
    if decoder.revise():
        recording = yield from portion(_decode(path.name, decoder, started), 0, 0.85)
    recording.notices = (*decoder.notices(), *recording.notices)
    digest = yield from portion(file_digest(path), 0.85, 1)
    recording.file = SourceFile(
        path.resolve(), digest, stamp, decoder.tracks, decoder.all_tracks, legacy
    )
    if tracks and len(decoder.all_tracks) > 1:
        recording.name = f"{path.stem} (track {tracks[0]}){path.suffix}"
    elif notice := tracks_notice(recording):
        recording.notices = (notice, *recording.notices)
    return recording


def _decode(
    name: str, decoder: "Decoder", started: Callable[[Recording], None] | None
) -> Steps[Recording]:
    recording = Recording(name, decoder.rate, decoder.channels, decoder.expected_frames)
    recording.layout, recording.metadata = decoder.layout, decoder.metadata
    if started:
        started(recording)
    audible = False
    for block in decoder.blocks():
        recording.append(block)
        audible = audible or bool(block.any())
        yield decoder.frames / recording.frames
    if decoder.frames == 0:
        raise WorkbenchError(f"{name} holds no samples.")
    recording.complete()
    recording.frames = decoder.frames
    recording.notices = () if audible else (f"{name} is silent: every sample is zero.",)
    return recording


def open_recordings(
    paths: Sequence[Path],
    started: Callable[[Recording], None] | None = None,
    tracks: Sequence[int] = (),
) -> Steps[list[Recording]]:
    recordings = []
    for index, path in enumerate(paths):
        low, high = index / len(paths), (index + 1) / len(paths)
        recordings.append((yield from portion(open_recording(path, started, tracks), low, high)))
    return recordings


def tracks_notice(recording: Recording) -> str:
    """Which sound tracks of its file were read, and which were not. Empty if it has only one."""
    file = recording.file
    if file is None or len(file.all_tracks) < 2:
        return ""
    read = [track for track in file.all_tracks if track.number in file.tracks]
    others = ", ".join(str(track) for track in file.all_tracks if track not in read)
    opened = "The mono ones opened as its channels" if read[1:] else f"Track {read[0]} opened"
    unread = f"; the others are {others}" if others else ""
    return f"{file.path.name} has {len(file.all_tracks)} sound tracks. {opened}{unread}."


def file_digest(path: Path) -> Steps[str]:
    digest = hashlib.sha256()
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        size = path.stat().st_size
        while chunk := file.read(1 << 23):
            digest.update(chunk)
            yield file.tell() / max(size, file.tell())
    return digest.hexdigest()


def file_stamp(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
