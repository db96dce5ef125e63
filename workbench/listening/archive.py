"""The test file: a zip of one manifest and every stimulus, ready to play."""

import io
import secrets
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import soundfile

from workbench.core.errors import explained
from workbench.core.limits import MAX_RATE, MIN_RATE
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps
from workbench.document.io.files import replacing, unpacks_in_pieces
from workbench.listening import formats
from workbench.listening.formats import (
    LONGEST_SECONDS,
    MANIFEST,
    MOST_ITEMS,
    MOST_STIMULI,
    REFERENCE,
    TEST_FORMAT,
    listed,
    typed,
    within,
)

_HEADER_BYTES = 4096
# Tests are written unpacked, and audio that someone has zipped again shrinks far less than this.
_MOST_SHRINKAGE, _HARMLESS_BYTES = 20, 64 << 20


@dataclass(frozen=True)
class Item:
    """One page of a test. The first of its stimuli is the reference."""

    name: str
    rate: int
    channels: int
    frames: int
    stimuli: tuple[str, ...]

    @property
    def most_bytes(self) -> int:
        """Of one stimulus."""
        return 4 * self.frames * self.channels + _HEADER_BYTES


@dataclass(frozen=True)
class ListeningTest:
    path: Path
    id: str
    title: str
    items: tuple[Item, ...]

    def audio(self, index: int) -> list[Signal]:
        """An item's stimuli. No size or name in the file is trusted, and nothing is extracted."""
        with _opened(self.path) as archive:
            if _described(archive, self.path) != self:
                raise ValueError("another test has taken its place")
            return [*_stimuli(archive, index, self.items[index])]


def write_test(
    path: Path, title: str, pages: Sequence[tuple[Item, Sequence[Signal]]], log: Sequence[str]
) -> Steps[ListeningTest]:
    """An earlier file stays as it is until the new one is whole."""
    items = tuple(item for item, _ in pages)
    test = ListeningTest(path, f"{title}-{secrets.token_hex(4)}", title, items)
    content = {"id": test.id, "title": title, "items": list(map(asdict, items)), "log": list(log)}
    with (
        explained(f"Cannot save {path}"),
        replacing(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        archive.writestr(MANIFEST, formats.json_bytes(TEST_FORMAT, content))
        for index, (item, signals) in enumerate(pages):
            for number, signal in enumerate(signals):
                samples = signal.read(0, item.frames)
                with io.BytesIO() as wave:  # or soundfile's callbacks would keep it in memory
                    soundfile.write(wave, samples, item.rate, "FLOAT", format="WAV")
                    archive.writestr(_entry_names(index, item)[number], wave.getvalue())
                yield (index + (number + 1) / len(signals)) / len(pages)
    return test


def open_test(path: Path) -> Steps[ListeningTest]:
    """All its audio is checked, so that damage shows before a listener starts."""
    with _opened(path) as archive:
        test = _described(archive, path)
        for index, item in enumerate(test.items):
            for number, _ in enumerate(_stimuli(archive, index, item), 1):
                yield (index + number / len(item.stimuli)) / len(test.items)
    return test


def _entry_names(index: int, item: Item) -> list[str]:
    return [f"audio/{index}/{number}.wav" for number in range(len(item.stimuli))]


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with formats.reading(path, "a listening test"), zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            name = PureWindowsPath(entry.filename)  # which knows both kinds of slash
            if name.anchor or ".." in name.parts:
                raise ValueError(f"{entry.filename!r:.60} lies outside its folder")
            if not unpacks_in_pieces(entry):
                raise ValueError(f"{entry.filename!r:.60} is compressed in an unknown way")
        yield archive


def _described(archive: zipfile.ZipFile, path: Path) -> ListeningTest:
    """Every size is checked here, before any audio is unpacked."""
    with archive.open(MANIFEST) as entry:
        manifest = formats.read_json(formats.json_text(entry), path, TEST_FORMAT)
    items = tuple(map(_item, listed(manifest["items"], "items", 1, MOST_ITEMS)))
    if len({item.name for item in items}) < len(items):
        raise ValueError("two items have one name")
    total = sum(item.most_bytes * len(item.stimuli) for item in items)
    if total > max(_MOST_SHRINKAGE * path.stat().st_size, _HARMLESS_BYTES):
        raise ValueError(f"it claims to unpack to {total / 1e6:,.0f} MB")
    for index, item in enumerate(items):
        for name in _entry_names(index, item):
            if archive.getinfo(name).file_size > item.most_bytes:
                raise ValueError(f"{name} is larger than its length allows")
    return ListeningTest(path, typed(manifest["id"], str), typed(manifest["title"], str), items)


def _stimuli(archive: zipfile.ZipFile, index: int, item: Item) -> Iterator[Signal]:
    for name in _entry_names(index, item):
        with (
            archive.open(name) as entry,
            io.BytesIO(entry.read(item.most_bytes)) as wave,
            soundfile.SoundFile(wave) as file,
        ):
            shape = file.samplerate, file.channels, file.frames
            if shape != (item.rate, item.channels, item.frames):
                raise ValueError(f"{name} differs from its description")
            samples = file.read(dtype="float32", always_2d=True)
        if not np.abs(samples).max() <= 1.001:
            raise ValueError(f"{name} exceeds full scale")
        yield ArraySignal(samples, item.rate)


def _item(about: Any) -> Item:
    rate = within(about["rate"], MIN_RATE, MAX_RATE)
    names = listed(about["stimuli"], "stimuli", 2, MOST_STIMULI)
    stimuli = tuple(typed(name, str) for name in names)
    if stimuli[0] != REFERENCE or len(set(stimuli)) < len(stimuli):
        raise ValueError("an item's stimuli must differ and begin with the reference")
    frames = within(about["frames"], 1, LONGEST_SECONDS * rate + 1)
    return Item(typed(about["name"], str), rate, within(about["channels"], 1, 2), frames, stimuli)
