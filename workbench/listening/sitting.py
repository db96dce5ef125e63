"""One listener's way through a test, and the results file that keeps every step of it."""

import random
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError, explained
from workbench.document.files import replacing, safe_name
from workbench.listening import formats
from workbench.listening.archive import Item, ListeningTest
from workbench.listening.formats import RESULTS_FORMAT, RESULTS_SUFFIX, typed, within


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

    @property
    def finished(self) -> int:
        return sum(sheet.done for sheet in self.sheets)

    @property
    def current(self) -> Sheet | None:
        return next((sheet for sheet in self.sheets if not sheet.done), None)

    def save(self) -> None:
        content = {key: value for key, value in asdict(self).items() if key != "path"}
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
    sheets = [blank_sheet(i) for i in random.SystemRandom().sample(test.items, len(test.items))]
    path = folder / f"{safe_name(name or 'listener')} {listener[:8]}{RESULTS_SUFFIX}"
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    sitting = Sitting(path, test.id, listener, name, started, sheets)
    sitting.save()
    return sitting


def unfinished(test: ListeningTest, folder: Path) -> list[Sitting]:
    """The sittings of this test that can go on, the latest first."""
    return [sitting for sitting in sittings_of(test, folder) if sitting.current]


def sittings_of(test: ListeningTest, folder: Path) -> list[Sitting]:
    stimuli, found = {item.name: sorted(item.stimuli) for item in test.items}, []
    for path in folder.glob(f"*{RESULTS_SUFFIX}"):
        with suppress(WorkbenchError):  # the report names a damaged file; a listener cannot help
            sitting = read_sitting(path)
            fits = {sheet.item: sorted(sheet.order) for sheet in sitting.sheets} == stimuli
            if sitting.test == test.id and fits:
                found.append(sitting)
    return sorted(found, key=lambda sitting: sitting.started, reverse=True)


def read_sitting(path: Path) -> Sitting:
    with formats.reading(path, "a results file"), path.open("rb") as file:
        content = formats.read_json(file, path, RESULTS_FORMAT)
        test, listener, name, started = (
            typed(content[key], str) for key in ("test", "listener", "name", "started")
        )
        return Sitting(path, test, listener, name, started, list(map(_sheet, content["sheets"])))


def _sheet(about: Any) -> Sheet:
    order, done = [typed(name, str) for name in about["order"]], typed(about["done"], bool)
    scores = [None if s is None and not done else within(s, 0, 100) for s in about["scores"]]
    if len(scores) != len(order):
        raise ValueError("its scores and stimuli differ in number")
    comment, milliseconds = typed(about["comment"], str), within(about["milliseconds"], 0, 1e12)
    return Sheet(typed(about["item"], str), order, scores, comment, milliseconds, done)
