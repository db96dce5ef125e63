"""Audacity's label files, also as editors and spreadsheets save them."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.limits import MAX_RATE
from workbench.document.io.files import replacing

OPEN_TOP = MAX_RATE / 2  # stands for a box with no upper edge
_LARGEST_FILE = 32 << 20
_QUOTED = r'"(?:[^"]|"")*"'
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d*)?)")
_CELL_ERROR = re.compile(r"#{2,}|#\S+[!?]|#N/?[ADV]|n/a|nan|-?inf|Err:\d+", re.IGNORECASE)
_THOUSANDS = re.compile(r"\d{1,3}([., '’])\d{3}(\1\d{3})*(?!\1)[.,]\d*")


@dataclass(frozen=True)
class Label:
    start: float
    stop: float
    text: str
    band: tuple[float, float] | None = None  # in Hz
    line: int = 0


def line_error(path: Path, line: int, problem: str) -> WorkbenchError:
    return WorkbenchError(f"{path.name}, line {line}: {problem}")


def read_labels(path: Path) -> list[Label]:
    """Empty rows, comments after # and headings above the first label are passed over.

    As in Audacity, a label with one time is a point, and of the lines after it that start with \\
    the first holds its frequencies and the others are ignored.
    """
    text = re.sub("[\ufeff\u200b\x00\x1a]", "", _text_of(path))
    labels: list[Label] = []
    band_is_next = True
    for number, row in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = row.strip()
        try:
            if edges := re.match(r'"?\\"?[\s;,]*(.*)', line):
                if band_is_next:
                    if not labels:
                        raise ValueError("a line of frequencies must follow a label.")
                    labels[-1] = replace(labels[-1], band=_band(edges[1]))
                band_is_next = False
            elif _is_comment(line):
                # A label that is commented out takes its frequencies with it.
                band_is_next &= not _is_commented_label(line)
            elif line.strip('\t;," ') and (labels or not _is_heading(row)):
                labels.append(_label(row, number, text))
                band_is_next = True
        except ValueError as error:
            raise line_error(path, number, str(error)) from error
    return labels


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    lines = []
    for label in labels:
        lines.append(f"{label.start:.6f}\t{label.stop:.6f}\t{' '.join(label.text.split())}\n")
        if label.band:
            low, high = label.band
            lines.append(f"\\\t{low:.6f}\t{high if high < OPEN_TOP else -1:.6f}\n")
    with explained(f"Cannot write {path}"), replacing(path) as file:
        file.write("".join(lines).encode(errors="replace"))


def _text_of(path: Path) -> str:
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise WorkbenchError(f"{path.name} is too large to be a file of labels.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise line_error(path, line, "this is not UTF-8 text. Save the labels as UTF-8.") from error


def _cells(line: str) -> list[str]:
    """A rough split, enough to tell a row of a table from prose."""
    marks = r"[\t;]" if re.search(r"[\t;]", line) else ",(?! )"
    return [cell.strip('" ') for cell in re.split(marks, line)]


def _is_comment(line: str) -> bool:
    """Not a row whose start a spreadsheet has turned into #VALUE! or #####."""
    first, *others = _cells(line)
    if not first.startswith("#"):
        return False
    if first.startswith("# ") or _is_commented_label(line):
        return True
    if not any(others):
        first, *others = re.split(r",?\s+", first)
        return not (_CELL_ERROR.fullmatch(first) and others and _is_garbled_or_time(others[0]))
    return not (_CELL_ERROR.fullmatch(first) or _number(others[0]) is not None)


def _is_commented_label(line: str) -> bool:
    return bool(re.match(r'"?#+\s*\d[\d.,:]*"?[\t;,] *"?\d', line))


def _is_heading(row: str) -> bool:
    """A row with a time in any of its columns is a label, however faulty."""
    first, *others = cells = _cells(row)
    if re.match(r'\s*"?[-+.,]?\d', row) or any(_number(cell) is not None for cell in cells):
        return False
    if not any(others):
        return True
    lost = not first and sum(map(bool, others)) == 1  # the time of a point label
    dates = all(re.search(r"\d[-/]|[-/]\d", cell) for cell in cells[:2])  # 1.5 as “May-01”
    return not (lost or dates or re.search(r"\d[.,]\d", first) or _is_garbled_or_time(first))


def _is_garbled_or_time(cell: str) -> bool:
    """Whether it was most likely meant as a time, such as “2.O”, “1.5 s” or “#VALUE!”."""
    letters = sum(character.isalpha() for character in cell)
    digits = re.search(r"\d[.,:]|[.,:]\d" if letters else r"\d", cell)
    return bool((digits and letters <= 3) or _CELL_ERROR.fullmatch(cell))


def _label(row: str, number: int, file: str) -> Label:
    line = row.strip()
    columns = _point(row, file) or _columns(line)
    if columns is None:
        raise ValueError(
            f"{line[:60]!r} is not a label. Write its start and end in seconds, then its text, "
            "with tabs between them."
        )
    start, stop, text = columns
    if stop < start:
        raise ValueError(f"the label ends at {stop:g} s, before its start at {start:g} s.")
    return Label(start, stop, text, line=number)


def _point(row: str, file: str) -> tuple[float, float, str] | None:
    """One time, with or without a text. Not a row whose other time is empty or garbled."""
    line = re.sub(r"\t\s*$" if "\t" in row else "[;, ]+$", "", row.strip(" "))
    if line.startswith(","):
        return None
    if re.fullmatch(r"\d+,\d+", line) and not ("\t" in file or ";" in file):
        if "." in file or re.search(",.*,", file):  # other rows show that commas separate
            return None
        raise ValueError(
            f"{line!r} may be one time or two. Write a decimal point, or a tab between two times."
        )
    if re.fullmatch(r"[^\s,]+|\d+,\d+", line) and (time := _number(line)) is not None:
        return time, time, ""
    mark = next((m for m in ("\t", ";", r",(?!\d)") if re.search(m, line)), " +")
    first, *rest = re.split(mark, line, maxsplit=1)
    if (time := _number(first)) is None or not rest or (mark != " +" and re.search(mark, rest[0])):
        return None
    text = _unquoted(rest[0])
    if _is_garbled_or_time(text) or (mark != "\t" and re.search(r"\d", text)):
        return None
    if text and (end := _number(text.split()[0])) is not None and end >= time:
        raise ValueError(
            f"{text[:60]!r} may be a text, or an end and a text. Give a start and an end, with "
            "tabs between them."
        )
    return time, time, text


def _band(cells: str) -> tuple[float, float] | None:
    columns = _columns(cells)
    if columns is None:
        raise ValueError("after \\ come the lowest and the highest frequency in Hz, or -1.")
    low, high, _ = columns
    for edge in (low, high):
        if 1 <= edge < 20 and (unclear := re.search(rf"\b{edge:.3f}\b", cells)):
            raise ValueError(f"{unclear[0]} Hz can be read in two ways. Leave out thousands marks.")
    if low == high or (low < 0 and high < 0):  # a click in a spectrogram gives equal frequencies
        return None
    low, high = max(low, 0), OPEN_TOP if high < 0 else min(high, OPEN_TOP)
    if high <= low:
        raise ValueError(f"the frequencies must rise, not go from {low:g} to {high:g} Hz.")
    return low, high


def _columns(line: str) -> tuple[float, float, str] | None:
    """Two numbers and the text, split at the first kind of separator that gives them."""
    for mark in ("\t", ";", ",", r"\s"):
        cell, gap = f"({_QUOTED}|[^{mark}]+)", rf"\s*[{mark}][\s{mark}]*"
        if match := re.fullmatch(f"{cell}{gap}{cell}(?:{gap}(.*))?", line):
            first, second = _number(match[1]), _number(match[2])
            if first is not None and second is not None:
                # Further columns of a spreadsheet are no part of the text.
                text = re.sub(f"^({_QUOTED}|[^\t]*)(\t.*)?$", r"\1", match[3] or "")
                text = re.sub(f"[{mark}]+$", "", text)
                if mark in ";," and mark in re.sub(_QUOTED, "", text):
                    raise ValueError(
                        f"{text[:60]!r} may be one text or several columns. Put it in quotes, or "
                        "remove the columns after the third."
                    )
                return first, second, _unquoted(text)
    return None


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(_QUOTED, cell) else cell


def _number(cell: str) -> float | None:
    """With a decimal point or comma, or as minutes:seconds."""
    text = unicodedata.normalize("NFKC", _unquoted(cell)).replace("−", "-")
    if grouped := _THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if clock := _CLOCK.fullmatch(text):
        return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3])
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None
