"""Which files in a folder are audio: all that would open if they were named."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.audio.encodings import USUAL_SUFFIXES
from workbench.core.errors import WorkbenchError, explained

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class AudioFiles:
    files: list[Path]
    notices: list[str]  # on what was passed over
    subfolders: dict[Path, Path]  # for each file of a folder: where in that folder it lies


def find_audio(
    paths: Iterable[Path], recursive: bool = False, out: Path | None = None, flag: str = ""
) -> AudioFiles:
    """The paths, with each folder replaced by the audio and video files in it.

    With `recursive`, those of its subfolders too, but for the folder `out`. An error names the
    `flag` that would turn that on.
    """
    found = AudioFiles([], [], {})
    for path in paths:
        if not path.is_dir():
            found.files.append(path)
            continue
        with explained(f"Cannot read {path}"):
            visible = list(_entries(path, recursive, {out.resolve()} if out else set()))
            audio = {each: each.parent.relative_to(path) for each in visible if is_audio(each)}
        if not audio:
            advice = f" Subfolders are read only with {flag}." if flag and not recursive else ""
            raise WorkbenchError(f"{path} holds no audio or video files.{advice}")
        found.files.extend(audio)
        found.subfolders.update(audio)
        found.notices.extend(passed_over(path, [each for each in visible if each not in audio]))
    return found


def _entries(folder: Path, recursive: bool, skipped: set[Path]) -> Iterator[Path]:
    """Hidden ones aside. A link back to a folder above is not followed."""
    skipped = skipped | {folder.resolve()}
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if not (recursive and entry.is_dir()):
            yield entry
        elif entry.resolve() not in skipped:
            yield from _entries(entry, recursive, skipped)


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
