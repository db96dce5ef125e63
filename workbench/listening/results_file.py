"""One listener's ratings, and the results file that is saved after each of them."""

import json
import random
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.files import replacing, safe_name
from workbench.listening import formats
from workbench.listening.archive import ListeningItem, ListeningTest
from workbench.listening.formats import (
    MOST_ITEMS,
    MOST_STIMULI,
    RESULTS_FORMAT,
    RESULTS_SUFFIX,
    require_int,
    require_list,
    require_type,
)


@dataclass
class ItemRatings:
    """One listener's scores for one item. They count only once it is `done`."""

    item: str
    order: list[str]  # the stimuli from left to right
    scores: list[int | None]
    comment: str = ""
    milliseconds: int = 0
    done: bool = False


@dataclass
class ListenerResults:
    """The fields, except `path` and `is_cut`, are the keys of the results file."""

    path: Path
    test: str
    listener: str
    name: str
    started: str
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


def blank_ratings(item: ListeningItem) -> ItemRatings:
    order = random.SystemRandom().sample(item.stimuli, len(item.stimuli))
    return ItemRatings(item.name, order, [None] * len(order))


def start_results(test: ListeningTest, name: str, folder: Path) -> ListenerResults:
    """Shuffle the items and their stimuli for a new listener, and save that order at once."""
    listener = str(uuid.uuid4())
    path = folder / f"{safe_name(name or 'listener')} {listener[:8]}{RESULTS_SUFFIX}"
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    results = ListenerResults(
        path, test.id, listener, name, started, _blank_in_random_order(test.items)
    )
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
                results.sheets += _blank_in_random_order(
                    [i for i in test.items if i.name not in kept]
                )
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
        test, listener, name, started = (
            require_type(content[key], str) for key in ("test", "listener", "name", "started")
        )
        sheets = list(
            map(_parse_item_ratings, require_list(content["sheets"], "items", 1, MOST_ITEMS))
        )
        return ListenerResults(path, test, listener, name, started, sheets, is_cut)


def _blank_in_random_order(items: Sequence[ListeningItem]) -> list[ItemRatings]:
    return [blank_ratings(item) for item in random.SystemRandom().sample(items, len(items))]


def _parse_item_ratings(content: Any) -> ItemRatings:
    order = [
        require_type(name, str)
        for name in require_list(content["order"], "stimuli", 2, MOST_STIMULI)
    ]
    done, given = require_type(content["done"], bool), require_type(content["scores"], list)
    if len(given) != len(order):
        raise ValueError("its scores and stimuli differ in number")
    scores = [None if score is None and not done else require_int(score, 0, 100) for score in given]
    comment, milliseconds = (
        require_type(content["comment"], str),
        require_int(content["milliseconds"], 0, 1e12),
    )
    return ItemRatings(
        require_type(content["item"], str), order, scores, comment, milliseconds, done
    )
