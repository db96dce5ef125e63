"""Saving and opening sessions."""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from workbench.audio.folders import scratch_folder
from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps, portion
from workbench.document.io.files import (
    check_format,
    refuse_recordings,
    replacing,
    unpacks_in_pieces,
)
from workbench.document.session.autosave import Autosave
from workbench.document.session.format import FORMAT, MANIFEST, VERSION
from workbench.document.session.migrations import migrate
from workbench.document.session.names import require_known_names
from workbench.document.session.packing import Packed
from workbench.document.session.unpacking import DAMAGE, Opener, Unpacker
from workbench.document.state import SessionState

_LARGEST_MANIFEST = 256 << 20
# Only silence packs tighter than this, and how much of that a session can hold is known.
_TIGHTEST_PACKING = 50
_ALWAYS_UNPACKED = 16 << 20


@dataclass(frozen=True)
class Opened:
    state: SessionState
    notices: tuple[str, ...]


def save_session(
    state: SessionState, path: Path, *, embed: bool = False, extras: Mapping[str, Any] | None = None
) -> Steps[None]:
    """An earlier file stays as it is until the new one is whole. `embed` includes the audio."""
    with explained(f"Cannot save {path}"):
        refuse_recordings([path], state.all_recordings())
        for recording in state.all_recordings() if embed else ():
            recording.require_audio()
        yield from portion(state.completion(), 0, 0)
        packed = Packed(state, path.parent, embed=embed, extras=extras)
        with (
            replacing(path) as file,
            ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(MANIFEST, packed.manifest)
            share = 1 / max(len(packed.writers), 1)
            for index, (name, writer) in enumerate(packed.writers.items()):
                with archive.open(name, "w", force_zip64=True) as entry:
                    yield from portion(writer(entry), index * share, (index + 1) * share)


def open_session(path: Path, located: Mapping[str, Path] | None = None) -> Steps[Opened]:
    """Open a session file, or a folder that holds the same entries, as autosave writes it.

    `located` says where recordings have moved to, by their SHA-256.
    """
    with _entries(path) as opener:
        folder = path if path.is_dir() else path.parent
        manifest = _manifest(path, opener)
        unpacker = Unpacker(
            manifest, opener, _unpacking_limit(path), folder.resolve(), located or {}
        )
        state = yield from unpacker.steps()
    return Opened(state, tuple(unpacker.notices))


def with_located(state: SessionState, located: Mapping[str, Path]) -> Steps[Opened]:
    """The state with missing recordings read from new places, and all that depends on them."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        yield from portion(Autosave(Path(folder)).save(state), 0, 0.2)
        return (yield from portion(open_session(Path(folder), located), 0.2, 1))


def read_manifest(path: Path) -> Mapping[str, Any]:
    with _entries(path) as opener:
        return _manifest(path, opener)


@contextmanager
def _entries(path: Path) -> Iterator[Opener]:
    try:
        with explained(f"Cannot open {path}"), ExitStack() as files:
            archive = None if path.is_dir() else files.enter_context(ZipFile(path))

            def opener(name: str) -> tuple[IO[bytes], int]:
                if archive:
                    return archive.open(name), archive.getinfo(name).file_size
                return files.enter_context((path / name).open("rb")), (path / name).stat().st_size

            entries = archive.infolist() if archive else []
            if not all(map(unpacks_in_pieces, entries)):
                raise ValueError("it is not packed by deflate")
            size = sum(entry.file_size for entry in entries)
            if size > shutil.disk_usage(scratch_folder()).free:
                raise WorkbenchError(
                    f"{path.name} unpacks to {size / 1e9:.1f} GB, more than the disk has free."
                )
            yield opener
    except DAMAGE as error:
        detail = "a part is missing" if isinstance(error, KeyError) else error
        raise WorkbenchError(f"{path.name} is damaged or is not a session ({detail}).") from error


def _unpacking_limit(path: Path) -> float:
    """The bytes that a file of its size may unpack to, besides what its audio accounts for."""
    return math.inf if path.is_dir() else _ALWAYS_UNPACKED + _TIGHTEST_PACKING * path.stat().st_size


def _manifest(path: Path, opener: Opener) -> Mapping[str, Any]:
    def refuse(constant: str) -> None:
        raise ValueError(f"it holds {constant}")

    file, size = opener(MANIFEST)
    if size > min(_LARGEST_MANIFEST, _unpacking_limit(path)):
        raise ValueError(f"its manifest unpacks to {size / 1e6:,.0f} MB")
    manifest = json.loads(file.read(size), parse_constant=refuse)
    check_format(manifest, path, FORMAT, VERSION)
    migrate(manifest)
    require_known_names(manifest, path)
    return manifest
