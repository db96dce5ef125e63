"""Decoding files into recordings."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps, portion

if TYPE_CHECKING:
    from workbench.audio.decoding.decoder import Decoder

from workbench.document.recording import Recording, SourceFile, file_stamp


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
