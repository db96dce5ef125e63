"""Which files in a folder are audio: all that would open if they were named."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.audio.encodings import USUAL_SUFFIXES
from workbench.core.errors import WorkbenchError, explained

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Found:
    files: list[Path]
    notices: list[str]  # on what was passed over


def find_audio(paths: Iterable[Path]) -> Found:
    """The paths, with each folder replaced by the audio and video files directly in it."""
    found = Found([], [])
    for path in paths:
        if not path.is_dir():
            found.files.append(path)
            continue
        with explained(f"Cannot read {path}"):
            visible = [each for each in sorted(path.iterdir()) if not each.name.startswith(".")]
            audio = dict.fromkeys(filter(is_audio, visible))
        if not audio:
            raise WorkbenchError(f"{path} holds no audio or video files. Subfolders are not read.")
        found.files.extend(audio)
        found.notices.extend(passed_over(path, [each for each in visible if each not in audio]))
    return found


def is_audio(path: Path) -> bool:
    """A broken file or dead link with a usual extension counts, so that its failure is reported."""
    if path.suffix.lower() in USUAL_SUFFIXES:
        return path.is_file() or not path.exists()
    from workbench.audio.decoding.decoder import Decoder  # loading FFmpeg would delay the window

    try:
        return path.is_file() and bool(Decoder(path))
    except WorkbenchError:
        return False


def passed_over(folder: Path, entries: Sequence[Path]) -> list[str]:
    """A notice that counts them, if there are any."""
    if not entries:
        return []
    names = [each.relative_to(folder).as_posix() + "/" * each.is_dir() for each in entries]
    listed = ", ".join(names[:_NAMES_SHOWN]) + ", …" * (len(names) > _NAMES_SHOWN)
    return [
        f"Passed over {len(names)} other file(s) or folder(s) in {folder.resolve().name}: {listed}"
    ]
