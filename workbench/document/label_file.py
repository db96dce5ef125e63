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
from workbench.document.files import replacing

OPEN_TOP = MAX_RATE / 2  # stands for a box with no upper edge
_LARGEST_FILE = 32 << 20
_QUOTED = r'"(?:[^"]|"")*"'
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d*)?)")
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
    """Empty rows, comments after # and headings above the first label are passed over."""
    labels: list[Label] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", _text_of(path)), 1):
        line = re.sub("[\ufeff\u200b\x00\x1a]", "", line).strip()
        if not line.strip('\t;," ') or line.lstrip('"').startswith("#"):
            continue
        try:
            if edges := re.match(r'"?\\"?[\s;,]*(.*)', line):
                if not labels or labels[-1].band:
                    raise ValueError("a line of frequencies must follow a label.")
                labels[-1] = replace(labels[-1], band=_band(edges[1]))
            elif labels or not _is_heading(line):
                labels.append(_label(line, number))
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


def _is_heading(line: str) -> bool:
    """A line with a time in any of its columns is a label, however faulty."""
    cells = re.split(r"[\t;]|,(?! )", line)
    return not re.match(r'"?[-+.,]?\d', line) and all(_number(cell) is None for cell in cells)


def _label(line: str, number: int) -> Label:
    columns = _columns(line)
    if columns is None:
        raise ValueError(
            f"{line[:60]!r} is not a label. Write its start and end in seconds, then its text, "
            "with tabs between them."
        )
    start, stop, text = columns
    if stop < start:
        raise ValueError(f"the label ends at {stop:g} s, before its start at {start:g} s.")
    return Label(start, stop, text, line=number)


def _band(cells: str) -> tuple[float, float] | None:
    columns = _columns(cells)
    if columns is None:
        raise ValueError("after \\ come the lowest and the highest frequency in Hz, or -1.")
    low, high, _ = columns
    for edge in (low, high):
        if 1 <= edge < 20 and (unclear := re.search(rf"\b{edge:.3f}\b", cells)):
            raise ValueError(f"{unclear[0]} Hz can be read in two ways. Leave out thousands marks.")
    if low < 0 and high < 0:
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
                text = re.sub(f"^({_QUOTED}|[^\t]*)\t.*", r"\1", match[3] or "")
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
