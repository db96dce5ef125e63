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

RatingKey = tuple[str, str, str]  # what was rated: the test, the item and the condition
_Ratings = dict[RatingKey, tuple[float | None, str]]  # the score and the time taken
# Everyone rates every trial, so there should be as many listeners as ratings of any one stimulus.
# In a file whose rows were sorted, the rule above finds nearly twice as many listeners, or more.
_MOST_LISTENERS_PER_RATING = 1.5


@dataclass(frozen=True)
class AnonymousRow:
    line: int
    answers: str  # to the questionnaire, joined by spaces
    is_personal: bool  # whether the answers hold a name, an address or a number of the listener's
    key: RatingKey
    score: float | None
    milliseconds: str


class ListenerIds:
    """Makes up ids such that a listener has the same one in every copy of a file.

    The id is their answers if those are personal, and otherwise a hash of their ratings.
    """

    def __init__(self) -> None:
        self._persons: dict[str, _Ratings] = defaultdict(dict)  # by answers, over all files

    def assign(self, rows: Sequence[AnonymousRow], file: str) -> dict[int, tuple[str, str]]:
        """The listener's (id, name) for each line of one file. Only a hashed id gets a name."""
        found: dict[int, tuple[str, str]] = {}
        seen = Counter[str]()
        for own in _by_listener(rows, file):
            first = own[0]
            given: _Ratings = {row.key: (row.score, row.milliseconds) for row in own}
            known = self._persons[first.answers]
            agrees = all(known.get(key, value) == value for key, value in given.items())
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
    """Normalise case, Unicode forms and full stops, which autocorrect or a typo may change."""
    return unicodedata.normalize("NFKC", text).casefold().replace(". ", " ").rstrip(".")


def _by_listener(rows: Sequence[AnonymousRow], file: str) -> list[list[AnonymousRow]]:
    by_answers: dict[tuple[str, str], list[dict[object, AnonymousRow]]] = defaultdict(list)
    for row in rows:
        test, item, condition = row.key
        listeners = by_answers[plain_spelling(test), plain_spelling(row.answers)]
        key = plain_spelling(item), condition
        if not listeners or key in listeners[-1]:
            listeners.append({})
        listeners[-1][key] = row
    for listeners in by_answers.values():
        most = max(Counter(key for own in listeners for key in own).values())
        if len(listeners) > _MOST_LISTENERS_PER_RATING * most:
            raise WorkbenchError(
                f"{file} has no session_uuid, and its rows do not come listener by listener, so "
                "listeners cannot be told apart. Use the file unsorted, as webMUSHRA wrote it, or "
                "add a column session_uuid."
            )
    return [list(own.values()) for listeners in by_answers.values() for own in listeners]
