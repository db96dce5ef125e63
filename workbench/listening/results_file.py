"""One listener's ratings, and the results file that is saved after each of them."""

import json
import random
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.files import replacing, safe_name
from workbench.listening import formats
from workbench.listening.archive import ListeningItem, ListeningTest
from workbench.listening.briefing import MOST_QUESTIONS
from workbench.listening.formats import (
    MOST_ITEMS,
    MOST_STIMULI,
    MOST_TRIALS,
    RESULTS_FORMAT,
    RESULTS_SUFFIX,
    require_int,
    require_list,
    require_type,
)


@dataclass
class ItemRatings:
    """One listener's scores or ABX trials on one item. They count only once it is `done`."""

    item: str
    order: list[str]  # the stimuli from left to right; in ABX, A and B
    scores: list[int | None]  # empty in ABX
    comment: str = ""
    milliseconds: int = 0
    done: bool = False
    trials: list[tuple[int, int]] = field(default_factory=list)  # (X, answer): 0 is A, and 1 is B

    @property
    def correct(self) -> int:
        return sum(x == answer for x, answer in self.trials)


@dataclass
class ListenerResults:
    """The fields, except `path` and `is_cut`, are the keys of the results file."""

    path: Path
    test: str
    attribute: str  # what was rated
    consent: str  # the text that the listener agreed to, if any
    listener: str
    name: str
    started: str
    answers: list[tuple[str, str]]  # each of the organiser's questions, with its answer
    resampled_to: int  # the rate to which a browser converted the sound for its output, or 0
    # The last key, so that a truncated file loses nothing else.
    sheets: list[ItemRatings]  # one for each item, in the order in which they are shown
    is_cut: bool = False  # the file was truncated, so the later items are missing

    @property
    def finished(self) -> int:
        return sum(rated.done for rated in self.sheets)

    @property
    def current(self) -> ItemRatings | None:
        return next((rated for rated in self.sheets if not rated.done), None)

    def save(self) -> None:
        content = asdict(self)
        del content["path"], content["is_cut"]
        with explained(f"Cannot save the answers in {self.path.parent}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path) as file:
                file.write(formats.json_bytes(RESULTS_FORMAT, content))


def results_folder(test: ListeningTest) -> Path:
    return test.path.with_name(f"{test.path.stem} results")


def blank_ratings(test: ListeningTest, item: ListeningItem) -> ItemRatings:
    order = random.SystemRandom().sample(item.stimuli, len(item.stimuli))
    return ItemRatings(item.name, order, [] if test.trials else [None] * len(order))


def about_test(test: ListeningTest) -> dict[str, Any]:
    """The keys of a results file that are the same for every listener."""
    return {"test": test.id, "attribute": test.briefing.rated, "consent": test.briefing.consent}


def start_results(
    test: ListeningTest, name: str, folder: Path, answers: Iterable[tuple[str, str]] = ()
) -> ListenerResults:
    """Shuffle the items and their stimuli for a new listener, and save that order at once."""
    listener = str(uuid.uuid4())
    path = folder / f"{safe_name(name or 'listener')} {listener[:8]}{RESULTS_SUFFIX}"
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    results = ListenerResults(
        path, **about_test(test), listener=listener, name=name, started=started,
        answers=list(answers), resampled_to=0, sheets=_blank_in_random_order(test, test.items),
    )  # fmt: skip
    results.save()
    return results


def results_files(folder: Path) -> list[Path]:
    """Skips the hidden "._" companion files that macOS leaves on a shared disk."""
    return sorted(p for p in folder.glob(f"*{RESULTS_SUFFIX}") if not p.name.startswith("._"))


def results_of(test: ListeningTest, folder: Path) -> list[ListenerResults]:
    """This test's results, the latest first. Items lost from a truncated file become unrated."""
    stimuli, found = {item.name: sorted(item.stimuli) for item in test.items}, []
    for path in results_files(folder):
        with suppress(WorkbenchError):  # a damaged file is named in the report instead
            results = read_results(path)
            if results.is_cut:
                kept = {rated.item for rated in results.sheets}
                lost = [item for item in test.items if item.name not in kept]
                results.sheets += _blank_in_random_order(test, lost)
            fits = {rated.item: sorted(rated.order) for rated in results.sheets} == stimuli
            if results.test == test.id and fits:
                found.append(results)
    return sorted(found, key=lambda results: results.started, reverse=True)


def read_results(path: Path) -> ListenerResults:
    with formats.reading(path, "a results file"), path.open("rb") as file:
        text = formats.json_text(file)
        try:
            content, is_cut = formats.read_json(text, path, RESULTS_FORMAT), False
        except json.JSONDecodeError as error:
            # Keep the complete items of a truncated file. Each ends in a brace on a new line.
            whole, brace, _ = text[: error.pos].rpartition("\n  }")
            if not brace:
                raise ValueError("it breaks off before any answer") from error
            content, is_cut = formats.read_json(whole + "}]}", path, RESULTS_FORMAT), True
        test, attribute, consent, listener, name, started = (
            require_type(content[key], str)
            for key in ("test", "attribute", "consent", "listener", "name", "started")
        )
        answers = [
            (require_type(question, str), require_type(answer, str))
            for question, answer in require_list(content["answers"], "answers", 0, MOST_QUESTIONS)
        ]
        rate = require_int(content["resampled_to"], 0, 1e7)
        sheets = list(
            map(_parse_item_ratings, require_list(content["sheets"], "items", 1, MOST_ITEMS))
        )
        return ListenerResults(
            path, test, attribute, consent, listener, name, started, answers, rate, sheets, is_cut
        )


def _blank_in_random_order(
    test: ListeningTest, items: Sequence[ListeningItem]
) -> list[ItemRatings]:
    return [blank_ratings(test, item) for item in random.SystemRandom().sample(items, len(items))]


def _parse_item_ratings(content: Any) -> ItemRatings:
    order = [
        require_type(name, str)
        for name in require_list(content["order"], "stimuli", 2, MOST_STIMULI)
    ]
    done, given = require_type(content["done"], bool), require_type(content["scores"], list)
    trials = [
        (require_int(x, 0, 1), require_int(answer, 0, 1))
        for x, answer in require_list(content["trials"], "trials", 0, 0 if given else MOST_TRIALS)
    ]
    is_abx = not given and len(order) == 2 and (trials or not done)
    if len(given) != len(order) and not is_abx:
        raise ValueError("its scores and stimuli differ in number")
    scores = [None if score is None and not done else require_int(score, 0, 100) for score in given]
    item, comment = (require_type(content[key], str) for key in ("item", "comment"))
    milliseconds = require_int(content["milliseconds"], 0, 1e12)
    return ItemRatings(item, order, scores, comment, milliseconds, done, trials)
