"""Gathers ratings from results files, CSV files and folders, and counts each rating once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps
from workbench.listening.formats import RESULTS_SUFFIX
from workbench.listening.listener_ids import ListenerIds, plain_spelling
from workbench.listening.ratings import Rating, read_csv
from workbench.listening.results_file import read_results, results_files


@dataclass(frozen=True)
class MergedRatings:
    ratings: tuple[Rating, ...]
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    refused: dict[Path, str]  # files that could not be read, and why

    @property
    def left_out(self) -> list[str]:
        return [f"Left out: {reason}" for reason in self.refused.values()]

    def refuse_overwrite(self, path: Path) -> None:
        """Raise an error if an export to `path` would overwrite one of the files that were read."""
        if path.exists() and any(file.exists() and path.samefile(file) for file in self.files):
            raise WorkbenchError(f"{path} is one of the files that were read. Choose another name.")


def merge(paths: Sequence[Path]) -> Steps[MergedRatings]:
    files, notes, refused = list(_files(paths)), [], {}
    kept: dict[tuple[str, ...], Rating] = {}
    ids = ListenerIds()
    for index, path in enumerate(files):
        try:
            ratings, remarks = _read(path, ids)
        except WorkbenchError as error:
            refused[path] = str(error)
            continue
        repeats: Counter[bool] = Counter()  # by whether the repeated rating has the same score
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
    notes += _similar_name_notes(rating.item for rating in kept.values())
    notes += _similar_name_notes(rating.condition for rating in kept.values())
    return MergedRatings(tuple(kept.values()), tuple(files), tuple(notes), refused)


def _similar_name_notes(names: Iterable[str]) -> Iterator[str]:
    """Warn of names that differ only in ways that autocorrect or a typo could explain."""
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
    results = read_results(path)
    who = results.test, results.name, results.listener
    ratings = [
        Rating(*who, rated.item, condition, score, str(rated.milliseconds), rated.comment)
        for rated in results.sheets
        for condition, score in zip(rated.order, rated.scores, strict=True)
        if rated.done and score is not None
    ]
    if results.is_cut:
        count = f"{results.finished} whole item{'s' * (results.finished != 1)}"
        return ratings, [f"{path.name} breaks off after {count}. Copy it again to get the rest."]
    note = f"{path.name}: unfinished, with {results.finished} of {len(results.sheets)} items rated."
    return ratings, [note] if results.current else []
