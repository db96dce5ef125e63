"""The names of exported files, and the patterns that make paths of them."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.document.io.files import distinct_names, safe_name
from workbench.document.source import Source

NAME, SOURCE = "{name}", "{source}"
_FIELD = re.compile(r"\{name\}|\{source\}")
_NUMBERED = re.compile(r"source-\d+")
_LONGEST_PART = 255  # bytes, which is what file systems allow


def stem_names(sources: Iterable[Source], shown: bool = False) -> list[str]:
    """Safe and distinct. With `shown`, numbered sources take the names that the window shows."""
    return distinct_names(
        each.name if shown and _NUMBERED.fullmatch(each.stem_name) else each.stem_name or each.name
        for each in sources
    )


def check_pattern(pattern: str) -> None:
    """Refuse one that would lead out of its folder, or that some file system would not take."""
    plain = unicodedata.normalize("NFC", _FIELD.sub("x", pattern))
    if "{" in plain or "}" in plain:
        fault = f"knows only {NAME} and {SOURCE}"
    elif re.match(r"[/\\]|\w:", plain) or ".." in _parts(plain):
        fault = "must stay inside the folder"
    elif not all(_parts(plain)):
        fault = "needs a name after each /"
    elif any(safe_name(part) != part for part in _parts(plain)):
        fault = (
            'must make names that all systems take: none of <>:"|?*, no dot or space at either '
            "end, and not too long"
        )
    else:
        return
    raise WorkbenchError(f"The name pattern “{pattern}” {fault}.")


def path_from(pattern: str, name: str, source: str, suffix: str) -> Path:
    """The pattern filled in. `name` and `source` must each be fit to name a file."""
    *folders, file = _parts(pattern)
    if suffix and file.lower().endswith(suffix.lower()):  # people type it from habit
        file = file[: -len(suffix)]
    return Path(*(_filled(part, name, source) for part in (*folders, file + suffix)))


def require_distinct(paths: Sequence[Path], pattern: str, field: str) -> None:
    """Also where case does not count, or one is another's folder. `field` tells them apart."""
    seen: set[str] = set()
    folders = {path_key(folder) for path in paths for folder in path.parents}
    for path in paths:
        if path_key(path) in seen or path_key(path) in folders:
            remedy = "Put / between its fields" if field in pattern else f"Put {field} in it"
            raise WorkbenchError(
                f"The name pattern “{pattern}” makes two files one: {path}. {remedy}."
            )
        seen.add(path_key(path))


def path_key(path: Path) -> str:
    """Paths with equal keys are one file on some systems."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _parts(pattern: str) -> list[str]:
    return re.split(r"[/\\]", pattern.removeprefix("./"))


def _filled(part: str, name: str, source: str) -> str:
    """If it is too long, the longer of the two is shortened."""
    values = {NAME: name if NAME in part else "", SOURCE: source if SOURCE in part else ""}
    while len(os.fsencode(text := _FIELD.sub(lambda m: values[m[0]], part))) > _LONGEST_PART:
        longer = max(values, key=lambda field: len(os.fsencode(values[field])))
        values[longer] = values[longer][:-1]
    return text
