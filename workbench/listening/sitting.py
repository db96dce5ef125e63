"""One listener's way through a test, and the results file that keeps every step of it."""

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
from workbench.listening.archive import Item, ListeningTest
from workbench.listening.formats import (
    MOST_ITEMS,
    MOST_STIMULI,
    RESULTS_FORMAT,
    RESULTS_SUFFIX,
    listed,
    typed,
    within,
)


@dataclass
class Sheet:
    """One item as one listener has it. Only a sheet that is `done` counts in the results."""

    item: str
    order: list[str]  # the stimuli from left to right
    scores: list[int | None]
    comment: str = ""
    milliseconds: int = 0
    done: bool = False


@dataclass
class Sitting:
    path: Path
    test: str
    listener: str
    name: str
    started: str
    sheets: list[Sheet]  # in the order in which they are shown
    is_cut: bool = False  # its file broke off, and only the sheets before that are here

    @property
    def finished(self) -> int:
        return sum(sheet.done for sheet in self.sheets)

    @property
    def current(self) -> Sheet | None:
        return next((sheet for sheet in self.sheets if not sheet.done), None)

    def save(self) -> None:
        content = asdict(self)
        del content["path"], content["is_cut"]
        with explained(f"Cannot save the answers in {self.path.parent}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path) as file:
                file.write(formats.json_bytes(RESULTS_FORMAT, content))


def results_folder(test: ListeningTest) -> Path:
    return test.path.with_name(f"{test.path.stem} results")


def blank_sheet(item: Item) -> Sheet:
    order = random.SystemRandom().sample(item.stimuli, len(item.stimuli))
    return Sheet(item.name, order, [None] * len(order))


def begin(test: ListeningTest, name: str, folder: Path) -> Sitting:
    """A fresh order of items and stimuli, which is on disk before anything is heard."""
    listener = str(uuid.uuid4())
    path = folder / f"{safe_name(name or 'listener')} {listener[:8]}{RESULTS_SUFFIX}"
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    sitting = Sitting(path, test.id, listener, name, started, _shuffled_sheets(test.items))
    sitting.save()
    return sitting


def results_files(folder: Path) -> list[Path]:
    """Not the hidden twins that macOS leaves on a shared disk."""
    return sorted(p for p in folder.glob(f"*{RESULTS_SUFFIX}") if not p.name.startswith("._"))


def sittings_of(test: ListeningTest, folder: Path) -> list[Sitting]:
    """The latest first. One whose file broke off gets blank sheets for those that are lost."""
    stimuli, found = {item.name: sorted(item.stimuli) for item in test.items}, []
    for path in results_files(folder):
        with suppress(WorkbenchError):  # the report names a damaged file; a listener cannot help
            sitting = read_sitting(path)
            if sitting.is_cut:
                kept = {sheet.item for sheet in sitting.sheets}
                sitting.sheets += _shuffled_sheets([i for i in test.items if i.name not in kept])
            fits = {sheet.item: sorted(sheet.order) for sheet in sitting.sheets} == stimuli
            if sitting.test == test.id and fits:
                found.append(sitting)
    return sorted(found, key=lambda sitting: sitting.started, reverse=True)


def read_sitting(path: Path) -> Sitting:
    with formats.reading(path, "a results file"), path.open("rb") as file:
        text = formats.json_text(file)
        try:
            content, is_cut = formats.read_json(text, path, RESULTS_FORMAT), False
        except json.JSONDecodeError as error:
            # A copy that broke off holds whole sheets, each closed by a brace on a new line.
            whole, brace, _ = text[: error.pos].rpartition("\n  }")
            if not brace:
                raise ValueError("it breaks off before any answer") from error
            content, is_cut = formats.read_json(whole + "}]}", path, RESULTS_FORMAT), True
        test, listener, name, started = (
            typed(content[key], str) for key in ("test", "listener", "name", "started")
        )
        sheets = list(map(_sheet, listed(content["sheets"], "items", 1, MOST_ITEMS)))
        return Sitting(path, test, listener, name, started, sheets, is_cut)


def _shuffled_sheets(items: Sequence[Item]) -> list[Sheet]:
    return [blank_sheet(item) for item in random.SystemRandom().sample(items, len(items))]


def _sheet(about: Any) -> Sheet:
    order = [typed(name, str) for name in listed(about["order"], "stimuli", 2, MOST_STIMULI)]
    done, given = typed(about["done"], bool), typed(about["scores"], list)
    if len(given) != len(order):
        raise ValueError("its scores and stimuli differ in number")
    scores = [None if score is None and not done else within(score, 0, 100) for score in given]
    comment, milliseconds = typed(about["comment"], str), within(about["milliseconds"], 0, 1e12)
    return Sheet(typed(about["item"], str), order, scores, comment, milliseconds, done)
