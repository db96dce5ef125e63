"""Finding a test's audio files: in a folder for each item, for each condition, or in just one."""

from collections.abc import Collection
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.audio_files import is_audio
from workbench.listening.formats import CONTROLS, REFERENCE

_LAYOUT = (
    "Lay the files out as ITEM/CONDITION.wav with a reference.wav in each folder, or as "
    "CONDITION/ITEM.wav with a folder named reference."
)


def find_items(folder: Path) -> dict[str, dict[str, Path]]:
    """Each file's path by item and then by condition, with the reference first."""
    with explained(f"Cannot read {folder}"):
        inner = {child.name: _audio_in(child) for child in _visible(folder) if child.is_dir()}
        inner = {name: files for name, files in inner.items() if files}
        own = _audio_in(folder)
    # A folder named reference means CONDITION/ITEM.wav, unless it holds a file named reference.
    if any(_condition(name) == REFERENCE and not _has_reference(inner[name]) for name in inner):
        found = [(path.stem, name, path) for name, files in inner.items() for path in files]
    elif _has_reference(own):
        found = [(folder.resolve().name, path.stem, path) for path in own]
    else:
        found = [(name, path.stem, path) for name, files in inner.items() for path in files]
    items: dict[str, dict[str, Path]] = {}
    spellings: dict[str, str] = {}  # Demucs.wav and demucs.wav are one condition
    for item, name, path in found:
        condition = spellings.setdefault(name.casefold(), _condition(name))
        other = items.setdefault(item, {}).setdefault(condition, path)
        if other != path:
            raise WorkbenchError(f"{other} and {path} are both “{condition}”. Remove one.")
    if not items:
        raise WorkbenchError(f"{folder} holds no items. {_LAYOUT}")
    if lacking := [item for item, files in items.items() if REFERENCE not in files]:
        raise WorkbenchError(f"There is no reference for {', '.join(lacking)}. {_LAYOUT}")
    if alone := [item for item, files in items.items() if len(files) == 1]:
        raise WorkbenchError(f"There is only a reference for {', '.join(alone)}. {_LAYOUT}")
    return {item: {REFERENCE: files[REFERENCE], **files} for item, files in items.items()}


def unused_files(folder: Path, used: Collection[Path]) -> list[Path]:
    """The files in the folder and its direct subfolders that are not in `used`."""
    with explained(f"Cannot read {folder}"):
        inner = (path for child in _visible(folder) if child.is_dir() for path in _visible(child))
        return [path for path in (*_visible(folder), *inner) if path.is_file() and path not in used]


def _condition(name: str) -> str:
    return name.lower() if name.lower() in CONTROLS else name


def _has_reference(files: list[Path]) -> bool:
    return any(_condition(path.stem) == REFERENCE for path in files)


def _visible(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))


def _audio_in(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if is_audio(path)]
