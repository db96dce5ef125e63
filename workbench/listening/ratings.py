"""Reading and writing ratings as webMUSHRA's CSV, including files that a spreadsheet has saved."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.csv_file import FORMULA, write_rows
from workbench.document.io.label_file import line_error
from workbench.listening.briefing import QUALITY
from workbench.listening.formats import LOW_ANCHOR, MID_ANCHOR, REFERENCE
from workbench.listening.listener_ids import AnonymousRow, ListenerIds, RatingKey, plain_spelling

COLUMNS = (
    "session_test_id", "name", "session_uuid", "trial_id", "rating_stimulus", "rating_score",
    "rating_time", "rating_comment",
)  # fmt: skip
Answers = tuple[tuple[str, str], ...]  # each of the organiser's questions, with its answer
_ATTRIBUTE = "rating_attribute"  # a further column, if anything but quality was rated
_ANSWER = "answer: "  # begins the heading of each question's column
_LARGEST_BYTES = 32 << 20
_NEEDED = ("trial_id", "rating_stimulus", "rating_score")
_NUMBER = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NOT_RATED = ("", "na", "n/a", "#n/a", "nan", "null", "-")
_MISSING = "is missing. Fill it in, or remove the line."
_PERSONAL = re.compile(r"mail|(^|_)(name|id|listener|participant|subject|assessor)$")


@dataclass(frozen=True)
class Rating:
    test: str
    name: str  # the listener's, if known
    listener: str
    item: str
    condition: str
    score: float
    milliseconds: str = ""
    comment: str = ""
    attribute: str = QUALITY
    answers: Answers = ()


def write_csv(path: Path, ratings: Sequence[Rating]) -> None:
    columns = [*COLUMNS, *[_ATTRIBUTE] * any(r.attribute != QUALITY for r in ratings)]

    def cells(r: Rating) -> tuple[str, ...]:
        names = r.test, r.name, r.listener, r.item, r.condition
        return (*names, f"{r.score:.10g}", r.milliseconds, r.comment, r.attribute)[: len(columns)]

    write_table(path, columns, [(cells(rating), rating.answers) for rating in ratings])


def write_table(
    path: Path, columns: Sequence[str], rows: Sequence[tuple[Sequence[str], Answers]]
) -> None:
    """Write each row's cells and then its answers, with a column for each question."""
    questions = dict.fromkeys(question for _, answers in rows for question, _ in answers)
    write_rows(
        path,
        [*columns, *(_ANSWER + question for question in questions)],
        ([*own, *(dict(answers).get(each, "") for each in questions)] for own, answers in rows),
    )


def read_csv(path: Path, ids: ListenerIds | None = None) -> tuple[list[Rating], list[str]]:
    """Returns the ratings and notes for the user. Empty rows and titles are skipped.

    Files whose ratings will be merged must be read with the same `ids`.
    """
    text, notes = _text_of(path), []
    # Bytes that are not UTF-8 become escapes, which harms no score and keeps names distinct.
    if escaped := re.search(r"\\x[89a-f][0-9a-f]", text):
        first = text.count("\n", 0, escaped.start()) + 1
        notes.append(
            f"{path.name} is not UTF-8, so from line {first} on letters show as codes. To mend "
            "that, save it as “CSV UTF-8”."
        )
    rows = _rows(path, text)
    _, heading = next(rows)
    columns = [_column(cell) for cell in heading]
    if twice := [name for name in COLUMNS if columns.count(name) > 1]:
        raise WorkbenchError(f"{path.name} has two columns named {twice[0]}. Remove one.")
    questions = {
        column: _text(cell)[len(_ANSWER) :]
        for column, cell in zip(columns, heading, strict=True)
        if _text(cell).lower().startswith(_ANSWER)
    }
    table = []
    for line, cells in rows:
        named = dict(zip(columns, map(_text, cells), strict=False))
        if _column(named.get("rating_score", "")) == "rating_score":  # heading of a joined file
            continue
        if not any(named.get(name) for name in _NEEDED[:2]):  # empty, a footnote or a total
            continue
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise line_error(path, line, "it has more cells than the heading. Quote its text.")
        table.append(_CsvRow(line, named, _score(path, line, named)))
    if "session_uuid" in columns:
        listeners = {row.line: (row.cell("session_uuid"), "") for row in table}
    else:
        listeners = (ids or ListenerIds()).assign(_anonymous(table, columns), path.name)
    ratings = []
    for row in table:
        if row.score is not None:
            (listener, name), (test, item, condition) = listeners[row.line], row.key
            if not listener:
                raise line_error(path, row.line, f"session_uuid {_MISSING}")
            answers = tuple((text, row.cell(c)) for c, text in questions.items() if row.cell(c))
            details = row.cell("rating_time"), row.cell("rating_comment")
            rest = row.score, *details, row.cell(_ATTRIBUTE) or QUALITY, answers
            ratings.append(Rating(test, row.cell("name") or name, listener, item, condition, *rest))
    if unrated := [str(row.line) for row in table if row.score is None]:
        lines = ", ".join(unrated[:8]) + "…" * (len(unrated) > 8)
        notes.append(f"{path.name}: no score on line {lines}; left out.")
    return ratings, notes


@dataclass(frozen=True)
class _CsvRow:
    line: int
    cells: dict[str, str]  # by column
    score: float | None

    def cell(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def key(self) -> RatingKey:
        condition = self.cell("rating_stimulus")
        if condition.lower() in (REFERENCE, LOW_ANCHOR, MID_ANCHOR):
            condition = condition.lower()
        return self.cell("session_test_id"), self.cell("trial_id"), condition


def _score(path: Path, line: int, row: dict[str, str]) -> float | None:
    if row.get("rating_score", "?").lower() in _NOT_RATED:
        return None
    for name in _NEEDED:
        if not row.get(name):
            raise line_error(path, line, f"{name} {_MISSING}")
    text = unicodedata.normalize("NFKC", row["rating_score"]).lstrip("'")
    if not (_NUMBER.fullmatch(text) and (score := float(text.replace(",", "."))) <= 100):
        raise line_error(path, line, f"the score {text[:40]!r} is not a number from 0 to 100.")
    return score


def _anonymous(table: Sequence[_CsvRow], columns: Sequence[str]) -> list[AnonymousRow]:
    """The rows with their answers to the questionnaire, which any further columns may hold."""

    def is_question(column: str) -> bool:
        # An answer repeats in all of a listener's rows, unlike a row's number or a remark.
        counts = Counter(plain_spelling(row.cell(column)) for row in table).values()
        return column == "name" or (column not in (*COLUMNS, _ATTRIBUTE) and 1 not in counts)

    questions = list(filter(is_question, dict.fromkeys(columns)))
    personal = list(filter(_PERSONAL.search, questions))
    return [
        AnonymousRow(
            row.line, " ".join(filter(None, map(row.cell, questions))),
            any(map(row.cell, personal)), row.key, row.score, row.cell("rating_time"),
        )
        for row in table
    ]  # fmt: skip


def _rows(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """Find the heading and its delimiter, and yield (line number, cells) from there on."""
    lines = io.StringIO(text, newline="").readlines()
    for number, line in enumerate(lines):
        for mark in ",;\t|" if "score" in line.lower() else "":
            if set(_NEEDED) <= {_column(cell) for cell in line.split(mark)}:
                reader = csv.reader(lines[number:], delimiter=mark, skipinitialspace=True)
                try:
                    for cells in reader:
                        if _holds_later_rows(cells, mark, line.count(mark)):
                            raise csv.Error("a quotation mark above is never closed")
                        yield number + reader.line_num, cells
                except csv.Error as error:
                    raise line_error(path, number + reader.line_num, f"{error}.") from error
                return
    raise WorkbenchError(
        f"{path.name} is neither a results file nor CSV with webMUSHRA's columns "
        f"({', '.join(_NEEDED)})."
    )


def _holds_later_rows(cells: Sequence[str], mark: str, marks: int) -> bool:
    """Whether a cell seems to contain further rows, as it does after an unclosed quote."""
    later = [line for cell in cells[1:] for line in cell.splitlines()[1:]]
    return any(line.count(mark) >= marks and line.startswith(cells[0] + mark) for line in later)


def _text_of(path: Path) -> str:
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        data = file.read(_LARGEST_BYTES + 1)
    if len(data) > _LARGEST_BYTES:
        raise WorkbenchError(
            f"{path.name} is over {_LARGEST_BYTES >> 20} MB: too large for ratings."
        )
    if not data:
        raise WorkbenchError(f"{path.name} is empty.")
    if data.startswith(b"PK\x03\x04"):
        raise WorkbenchError(
            f"{path.name} is a test or a workbook, not results. Save a workbook as CSV."
        )
    text = data.decode(json.detect_encoding(data), errors="backslashreplace")
    return re.sub("[\ufeff\u200b\x00\x1a]", "", text)


def _column(cell: str) -> str:
    """A heading's cell in the spelling of COLUMNS."""
    return re.sub(r"[\s_-]+", "_", cell.strip().strip('"').strip().lower())


def _text(cell: str) -> str:
    """A cell without padding, and without the apostrophe that `write_csv` may have added."""
    cell = unicodedata.normalize("NFC", cell.replace("\xa0", " ")).strip()
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
