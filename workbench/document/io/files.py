"""Safe names for files, and writing them so that none is ever seen half done."""

import errno
import os
import re
import secrets
import shutil
import tempfile
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipInfo

from workbench.core.errors import WorkbenchError, explained
from workbench.document.recording import Recording

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_NAME_BYTES = 180
_DRAFT = ".workbench-*.partial"
_ABANDONED_SECONDS = 3600


def safe_name(name: str) -> str:
    """A name that every common file system takes and that stays inside its folder."""
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", name))
    name = name.encode(errors="replace")[:_LONGEST_NAME_BYTES].decode(errors="ignore").strip(" .")
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name or "_"


def with_suffix_fitting(name: str, suffix: str) -> str:
    """The name is shortened if both would pass the 255 bytes that file systems allow."""
    while len(os.fsencode(name + suffix)) > 255:
        name = name[:-1]
    return name + suffix


def distinct_names(names: Iterable[str]) -> list[str]:
    """Safe names that differ even where case does not count."""
    taken: dict[str, str] = {}
    for name in map(safe_name, names):
        candidates = (f"{name}-{number}" if number > 1 else name for number in count(1))
        free = next(each for each in candidates if each.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())


def refuse_recordings(paths: Iterable[Path], recordings: Iterable[Recording]) -> None:
    """Nothing overwrites a recording, whatever the user has agreed to."""
    files = [r.file.path for r in recordings if r.file and r.file.path.exists()]
    for path in paths:
        if path.exists() and any(path.samefile(file) for file in files):
            raise WorkbenchError(
                f"{path} is one of the session's recordings and is never overwritten. "
                "Choose another folder or name."
            )


def nearest_existing(path: Path) -> Path:
    """The path, or the first of its parents that exists."""
    return next(each for each in (path, *path.absolute().parents) if each.exists())


def require_writable(folder: Path) -> None:
    """Raises OSError if files cannot be put there. The folder need not exist, and is not made."""
    tempfile.TemporaryFile(dir=nearest_existing(folder)).close()


@contextmanager
def folder_made(folder: Path) -> Iterator[None]:
    """It is made with its parents. Those that are new and still empty at the end are removed."""
    new = list(takewhile(lambda each: not each.exists(), (folder, *folder.parents)))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):
            for each in new:
                each.rmdir()


def require_space(folder: Path, size: int) -> None:
    """Raises OSError, as the disk would once it is full."""
    if size > (free := shutil.disk_usage(nearest_existing(folder)).free):
        cause = f"that needs {size / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free"
        raise OSError(errno.ENOSPC, cause)


def sweep_drafts(folder: Path) -> None:
    """Remove the drafts that a killed program left behind."""
    for draft in folder.glob(_DRAFT):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def check_format(content: Mapping[str, Any], path: Path, name: str, version: int) -> None:
    """Refuse the JSON of a newer version. That of another format is damage: ValueError."""
    if content["format"] != name:
        raise ValueError("it is of another format")
    if content["version"] > version:
        raise WorkbenchError(
            f"{path.name} was saved by a newer version (format {content['version']}; this one "
            f"reads up to {version}). Update Separation Workbench to open it."
        )


def unpacks_in_pieces(entry: ZipInfo) -> bool:
    """Python unpacks other kinds of compression without a bound on their size."""
    return entry.compress_type in (ZIP_STORED, ZIP_DEFLATED)


def _draft_name(path: Path) -> Path:
    return path.with_name(_DRAFT.replace("*", secrets.token_hex(6)))


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`. Whatever has not been renamed by the end is removed."""
    draft = _draft_name(path)
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def replace_together(drafts: Mapping[Path, Path], spare: Iterable[Path] = ()) -> None:
    """Give each path its draft and remove the `spare` files: all of that, or else none."""
    done: list[tuple[Path, Path]] = []
    old = [(path, _draft_name(path)) for path in (*drafts, *spare) if os.path.lexists(path)]
    moves = [*old, *((draft, path) for path, draft in drafts.items())]
    try:
        for source, destination in moves:
            path = destination if source.match(_DRAFT) else source
            with explained(f"Cannot replace {path}, which another program may have open"):
                source.replace(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.replace(source)
        raise
    for _, aside in old:
        with suppress(OSError):
            aside.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    path = path.resolve()
    sweep_drafts(path.parent)
    with draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
