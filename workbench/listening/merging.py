"""Ratings gathered from results files, CSV and folders of them. None is counted twice."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps
from workbench.listening.formats import RESULTS_SUFFIX
from workbench.listening.listener_ids import ListenerIds, plain_spelling
from workbench.listening.ratings import Rating, read_csv
from workbench.listening.sitting import read_sitting, results_files


@dataclass(frozen=True)
class Merged:
    ratings: tuple[Rating, ...]
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    refused: dict[Path, str]  # files that could not be read, and why

    @property
    def left_out(self) -> list[str]:
        return [f"Left out: {reason}" for reason in self.refused.values()]

    def refuse_own(self, path: Path) -> None:
        """An export never overwrites the answers that it was made from."""
        if path.exists() and any(file.exists() and path.samefile(file) for file in self.files):
            raise WorkbenchError(f"{path} is one of the files that were read. Choose another name.")


def merge(paths: Sequence[Path]) -> Steps[Merged]:
    files, notes, refused = list(_files(paths)), [], {}
    kept: dict[tuple[str, ...], Rating] = {}
    ids = ListenerIds()
    for index, path in enumerate(files):
        try:
            ratings, remarks = _read(path, ids)
        except WorkbenchError as error:
            refused[path] = str(error)
            continue
        repeats: Counter[bool] = Counter()
        for rating in ratings:
            names = rating.test, rating.listener, rating.item, rating.condition
            first = kept.setdefault(tuple(name.strip() for name in names), rating)
            if first is not rating:
                repeats[first.score == rating.score] += 1
        notes += remarks
        if repeats[True]:
            notes.append(f"{path.name}: {repeats[True]} ratings were already in, and count once.")
        if repeats[False]:
            notes.append(
                f"{path.name}: {repeats[False]} ratings contradict earlier ones by the same "
                "listener. The earlier ones count."
            )
        yield (index + 1) / len(files)
    if len(tests := dict.fromkeys(rating.test for rating in kept.values())) > 1:
        notes.append(f"These are results of {len(tests)} tests, merged: {', '.join(tests)}.")
    notes += _near_namesakes(rating.item for rating in kept.values())
    notes += _near_namesakes(rating.condition for rating in kept.values())
    return Merged(tuple(kept.values()), tuple(files), tuple(notes), refused)


def _near_namesakes(names: Iterable[str]) -> Iterator[str]:
    """As a spreadsheet's corrections or a slip of the hand make them."""
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        first = seen.setdefault(plain_spelling(name), name)
        if first != name:
            yield f"“{first}” and “{name}” count as two. If they are one, spell them alike."


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            # CSV beside results files is most likely an export of them.
            yield from results_files(path) or sorted(path.glob("*.csv"))
        else:
            yield path


def _read(path: Path, ids: ListenerIds) -> tuple[list[Rating], list[str]]:
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        is_json = file.read(1) == b"{"
    if not (is_json or path.suffix.lower() == RESULTS_SUFFIX):
        return read_csv(path, ids)
    sitting = read_sitting(path)
    who = sitting.test, sitting.name, sitting.listener
    ratings = [
        Rating(*who, sheet.item, condition, score, str(sheet.milliseconds), sheet.comment)
        for sheet in sitting.sheets
        for condition, score in zip(sheet.order, sheet.scores, strict=True)
        if sheet.done and score is not None
    ]
    if sitting.is_cut:
        count = f"{sitting.finished} whole item{'s' * (sitting.finished != 1)}"
        return ratings, [f"{path.name} breaks off after {count}. Copy it again to get the rest."]
    note = f"{path.name}: unfinished, with {sitting.finished} of {len(sitting.sheets)} items rated."
    return ratings, [note] if sitting.current else []
