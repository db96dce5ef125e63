"""Finding again the files that a session's recordings were decoded from."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.signal import AudioFormat
from workbench.core.steps import Steps
from workbench.document.io.opening import open_recording
from workbench.document.recording import Recording, SourceFile


def reopen_recording(
    name: str, audio: AudioFormat, file: SourceFile, folder: Path, located: Mapping[str, Path]
) -> Steps[tuple[Recording, list[str]]]:
    """The recording and any notices. If it cannot be read, silence stands in for it.

    It is looked for where the user `located` it, where it was, in the session's `folder`, and
    beside other located files, since recordings tend to move together.
    """
    folders = (folder, *(found.parent for found in located.values()))
    candidates = [located.get(file.sha256), file.path, *(each / file.path.name for each in folders)]
    causes = []
    for path in (
        candidate for candidate in dict.fromkeys(candidates) if candidate and candidate.is_file()
    ):
        try:
            recording = yield from open_recording(path, None, file.tracks, file.legacy)
            recording.name = name
            return recording, _check(recording, audio, file)
        except WorkbenchError as error:
            causes.append(str(error))
    stand_in = Recording(name, audio.rate, audio.channels, 0)
    stand_in.complete()
    stand_in.frames, stand_in.file = audio.frames, file
    cause = causes[0] if causes else f"It is neither at {file.path} nor beside the session."
    stand_in.notices = (f"{name} is missing, and is silent until you locate it. {cause}",)
    return stand_in, []


def _check(recording: Recording, audio: AudioFormat, file: SourceFile) -> list[str]:
    assert recording.file
    is_same_file = recording.file.sha256 == file.sha256
    # Another FFmpeg may pad the same lossy file differently, or read past other damage.
    if is_same_file and audio.frames <= 2 * recording.frames + recording.rate:
        recording.frames = audio.frames
    if (recording.rate, recording.channels, recording.frames) != audio[:3]:
        raise WorkbenchError(
            f"{recording.file.path} has another length, rate or channel count than when the "
            "session was saved."
        )
    notices = list(recording.notices) if file.legacy else []
    if not is_same_file:
        recording.file = replace(recording.file, is_replaced=True)
        notices.append(
            f"{recording.name} has changed since the session was saved, so its steps are out "
            "of date."
        )
    return notices
