"""Tells listeners apart in CSV without `session_uuid`, which released webMUSHRA does not write.

webMUSHRA appends all of a listener's rows at once, each with their answers to the questionnaire.
So among rows with the same answers, a trial and stimulus that comes again starts the next listener.
"""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError

Stimulus = tuple[str, str, str]  # test, item and condition
_Given = dict[Stimulus, tuple[float | None, str]]  # the score and the time taken
# Everyone rates every trial, so there are as many listeners as ratings of one stimulus. Sorted rows
# seem to come from nearly twice as many, or more.
_MOST_LISTENERS_PER_RATING = 1.5


@dataclass(frozen=True)
class AnonymousRow:
    line: int
    answers: str
    is_personal: bool  # whether the answers hold a name, an address or a number of the listener's
    stimulus: Stimulus
    score: float | None
    milliseconds: str


class ListenerIds:
    """A listener gets the same id in every copy of a file, and no other listener gets it."""

    def __init__(self) -> None:
        self._persons: dict[str, _Given] = defaultdict(dict)  # of all files so far, by answers

    def assign(self, rows: Sequence[AnonymousRow], file: str) -> dict[int, tuple[str, str]]:
        """For the rows of one file, by line: the listener's id, and a name if that tells little."""
        found: dict[int, tuple[str, str]] = {}
        seen = Counter[str]()
        for own in _by_listener(rows, file):
            first = own[0]
            given: _Given = {row.stimulus: (row.score, row.milliseconds) for row in own}
            known = self._persons[first.answers]
            agrees = all(known.get(stimulus, value) == value for stimulus, value in given.items())
            content = repr((first.answers, sorted(given.items())))
            seen[content] += 1
            if first.is_personal and agrees and seen[content] == 1:
                known.update(given)
                identity = first.answers, ""
            else:
                digest = hashlib.sha256(f"{content} {seen[content]}".encode(errors="replace"))
                identity = digest.hexdigest()[:16], f"{first.answers} line {first.line}".strip()
            found |= {row.line: identity for row in own}
        return found


def plain_spelling(text: str) -> str:
    """Without what a spreadsheet's corrections or a slip of the hand change."""
    return unicodedata.normalize("NFKC", text).casefold().replace(". ", " ").rstrip(".")


def _by_listener(rows: Sequence[AnonymousRow], file: str) -> list[list[AnonymousRow]]:
    by_answers: dict[tuple[str, str], list[dict[object, AnonymousRow]]] = defaultdict(list)
    for row in rows:
        test, item, condition = row.stimulus
        listeners = by_answers[plain_spelling(test), plain_spelling(row.answers)]
        stimulus = plain_spelling(item), condition
        if not listeners or stimulus in listeners[-1]:
            listeners.append({})
        listeners[-1][stimulus] = row
    for listeners in by_answers.values():
        most = max(Counter(stimulus for own in listeners for stimulus in own).values())
        if len(listeners) > _MOST_LISTENERS_PER_RATING * most:
            raise WorkbenchError(
                f"{file} has no session_uuid, and its rows do not come listener by listener, so "
                "listeners cannot be told apart. Use the file unsorted, as webMUSHRA wrote it, or "
                "add a column session_uuid."
            )
    return [list(own.values()) for listeners in by_answers.values() for own in listeners]
