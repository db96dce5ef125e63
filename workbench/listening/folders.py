"""Finding a test's audio files: in a folder for each item, for each condition, or in just one."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps
from workbench.document.io.audio_files import passed_over
from workbench.listening.formats import CONTROLS, REFERENCE, is_evaluation
from workbench.listening.output_folders import (
    SummedFiles,
    audio_in,
    evaluation_sounds,
    run_sounds,
    visible,
)

_LAYOUT = (
    "Lay the files out as ITEM/CONDITION.wav with a reference.wav in each folder, or as "
    "CONDITION/ITEM.wav with a folder named reference."
)


@dataclass(frozen=True)
class FoundItems:
    # By item and then by condition, with the reference first.
    items: dict[str, dict[str, SummedFiles]]
    sources: list[str]  # of an output folder, each of which gives items of its own
    notes: list[str]


def find_items(folder: Path, without: Collection[str] = ()) -> Steps[FoundItems]:
    """In the output of `run` or `evaluate`, each source but those `without` makes an item."""
    with explained(f"Cannot read {folder}"):
        is_scored = is_evaluation(folder)
        sounds = evaluation_sounds(folder) if is_scored else (yield from run_sounds(folder))
    if not sounds:
        found = _laid_out(folder)
        unused = _unused_files(folder, {path for own in found.values() for path in own.values()})
        items: dict[str, dict[str, SummedFiles]] = {
            item: {name: (path,) for name, path in own.items()} for item, own in found.items()
        }
        return FoundItems(items, [], passed_over(folder, unused))
    sources = list(dict.fromkeys(source for _, source in sounds if source))
    kept = {
        f"{item} ({source})" if source and sources[1:] else item: own
        for (item, source), own in sounds.items()
        if source not in without
    }
    if not kept:
        raise WorkbenchError(f"Leave in at least one of {', '.join(sources)}.")
    return FoundItems(kept, sources, [])


def _laid_out(folder: Path) -> dict[str, dict[str, Path]]:
    """Each file's path by item and then by condition, with the reference first."""
    with explained(f"Cannot read {folder}"):
        inner = {child.name: audio_in(child) for child in visible(folder) if child.is_dir()}
        inner = {name: files for name, files in inner.items() if files}
        own = audio_in(folder)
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


def _unused_files(folder: Path, used: Collection[Path]) -> list[Path]:
    """The files in the folder and its direct subfolders that are not in `used`."""
    with explained(f"Cannot read {folder}"):
        inner = (path for child in visible(folder) if child.is_dir() for path in visible(child))
        return [path for path in (*visible(folder), *inner) if path.is_file() and path not in used]


def _condition(name: str) -> str:
    return name.lower() if name.lower() in CONTROLS else name


def _has_reference(files: list[Path]) -> bool:
    return any(_condition(path.stem) == REFERENCE for path in files)
