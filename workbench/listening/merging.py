"""Gathers ratings from results files, CSV files and folders, and counts each rating once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.formatting import frequency_text
from workbench.core.steps import Steps
from workbench.listening.abx_scores import AbxScore, write_abx_csv
from workbench.listening.briefing import CONSENT
from workbench.listening.formats import RESULTS_SUFFIX, is_page
from workbench.listening.listener_ids import ListenerIds, plain_spelling
from workbench.listening.ratings import Answers, Rating, read_csv, write_csv
from workbench.listening.results_file import ListenerResults, read_results, results_files
from workbench.listening.screening import listener_title


@dataclass(frozen=True)
class MergedRatings:
    ratings: tuple[Rating, ...]
    abx: tuple[AbxScore, ...]
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    refused: dict[Path, str]  # files that could not be read, and why

    @property
    def left_out(self) -> list[str]:
        return [f"Left out: {reason}" for reason in self.refused.values()]

    @property
    def results(self) -> list[Rating | AbxScore]:
        return [*self.ratings, *self.abx]

    @property
    def attributes(self) -> list[str]:
        """What was rated. There is more than one only if different tests were merged."""
        return list(dict.fromkeys(rating.attribute for rating in self.ratings))

    @property
    def answers(self) -> dict[str, dict[str, str]]:
        """The answers to the organiser's questions, by listener's id and then by question."""
        return {each.listener: dict(each.answers) for each in self.results if each.answers}

    def answer_table(self) -> tuple[list[str], list[list[str]]]:
        """The questions, and a row for each listener: their title, then their answers."""
        answers, titles = self.answers, {r.listener: listener_title(r) for r in self.results}
        questions = list(dict.fromkeys(question for own in answers.values() for question in own))
        rows = [[titles[key], *(own.get(q, "") for q in questions)] for key, own in answers.items()]
        return questions, rows

    def export(self, path: Path) -> None:
        """Write all results as CSV, but never over one of the files that were read."""
        if path.exists() and any(file.exists() and path.samefile(file) for file in self.files):
            raise WorkbenchError(f"{path} is one of the files that were read. Choose another name.")
        if self.ratings and self.abx:
            raise WorkbenchError(
                "Ratings and ABX trials have different columns. Export them apart."
            )
        if self.abx:
            write_abx_csv(path, self.abx)
        else:
            write_csv(path, self.ratings)


def merge(paths: Sequence[Path]) -> Steps[MergedRatings]:
    files, notes, refused = list(_files(paths)), list[str](), {}
    kept: dict[tuple[str, ...], Rating | AbxScore] = {}
    ids, resampled = ListenerIds(), dict[str, int]()
    for index, path in enumerate(files):
        try:
            found, remarks = _read(path, ids, resampled)
        except WorkbenchError as error:
            refused[path] = str(error)
            continue
        repeats: Counter[bool] = Counter()  # by whether the repeated rating has the same score
        for result in found:
            condition = result.condition if isinstance(result, Rating) else ""
            names = result.test, result.listener, result.item, condition
            first = kept.setdefault(tuple(name.strip() for name in names), result)
            if first is not result:
                repeats[_score(first) == _score(result)] += 1
        notes += remarks
        if repeats[True]:
            notes.append(f"{path.name}: {repeats[True]} ratings were already in, and count once.")
        if repeats[False]:
            notes.append(
                f"{path.name}: {repeats[False]} ratings contradict earlier ones by the same "
                "listener. The earlier ones count."
            )
        yield (index + 1) / len(files)
    ratings = tuple(each for each in kept.values() if isinstance(each, Rating))
    abx = tuple(each for each in kept.values() if isinstance(each, AbxScore))
    if len(tests := dict.fromkeys(result.test for result in kept.values())) > 1:
        notes.append(f"These are results of {len(tests)} tests, merged: {', '.join(tests)}.")
    if len({rating.attribute for rating in ratings}) > 1:
        notes.append("Listeners were asked to rate different things. Report on each test apart.")
    notes += [
        f"The browser of {count} listener(s) resampled the sound to {frequency_text(rate)}, the "
        "rate of their output, for all conditions alike."
        for rate, count in Counter(resampled.values()).items()
    ]
    notes += _similar_name_notes(result.item for result in kept.values())
    notes += _similar_name_notes(rating.condition for rating in ratings)
    return MergedRatings(ratings, abx, tuple(files), tuple(notes), refused)


def _score(result: Rating | AbxScore) -> float:
    return result.score if isinstance(result, Rating) else result.correct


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


def _read(
    path: Path, ids: ListenerIds, resampled: dict[str, int]
) -> tuple[Sequence[Rating | AbxScore], list[str]]:
    """A listener whose browser resampled is entered in `resampled`, with the rate."""
    if is_page(path):
        raise WorkbenchError(
            f"{path.name} is a web page and holds no answers. Ask the listener for the "
            f"{RESULTS_SUFFIX} file that “Save my answers” gives on the test's last page."
        )
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        is_json = file.read(1) == b"{"
    if not (is_json or path.suffix.lower() == RESULTS_SUFFIX):
        return read_csv(path, ids)
    results = read_results(path)
    found = list(_finished_items(results))
    if results.resampled_to:
        resampled[results.listener] = results.resampled_to
    if results.is_cut:
        count = f"{results.finished} whole item{'s' * (results.finished != 1)}"
        return found, [f"{path.name} breaks off after {count}. Copy it again to get the rest."]
    note = f"{path.name}: unfinished, with {results.finished} of {len(results.sheets)} items rated."
    return found, [note] if results.current else []


def _finished_items(results: ListenerResults) -> Iterator[Rating | AbxScore]:
    consent = [(CONSENT, "agreed")] if results.consent else []
    answers: Answers = (*consent, *(pair for pair in results.answers if pair[1]))
    for sheet in (each for each in results.sheets if each.done):
        who = results.test, results.name, results.listener, sheet.item
        if sheet.trials:
            score = sheet.correct, len(sheet.trials), sheet.milliseconds
            yield AbxScore(*who, tuple(sorted(sheet.order)), *score, answers)
        details = str(sheet.milliseconds), sheet.comment, results.attribute, answers
        for condition, given in zip(sheet.order, sheet.scores, strict=False):
            if given is not None:
                yield Rating(*who, condition, given, *details)
