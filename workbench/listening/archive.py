"""The test file: a zip of one manifest and every stimulus, ready to play."""

import io
import secrets
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from workbench.core.errors import explained
from workbench.core.limits import MAX_RATE, MIN_RATE
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps
from workbench.document.files import replacing
from workbench.listening import formats
from workbench.listening.formats import MANIFEST, REFERENCE, TEST_FORMAT, typed, within

MOST_ITEMS, MOST_STIMULI, LONGEST_SECONDS = 200, 16, 12
_HEADER_BYTES = 4096


@dataclass(frozen=True)
class Item:
    """One page of a test. The first of its stimuli is the reference."""

    name: str
    rate: int
    channels: int
    frames: int
    stimuli: tuple[str, ...]


@dataclass(frozen=True)
class ListeningTest:
    path: Path
    id: str
    title: str
    items: tuple[Item, ...]

    def audio(self, index: int) -> list[Signal]:
        """An item's stimuli. No size or name in the file is trusted, and nothing is extracted."""
        item, signals = self.items[index], list[Signal]()
        largest = 4 * item.frames * item.channels + _HEADER_BYTES
        with formats.reading(self.path, "a listening test"), zipfile.ZipFile(self.path) as archive:
            if _manifest(archive, self.path)["id"] != self.id:
                raise ValueError("another test has taken its place")
            for number in range(len(item.stimuli)):
                name = _entry_name(index, number)
                if archive.getinfo(name).file_size > largest:
                    raise ValueError(f"{name} is larger than its length allows")
                with _opened(archive, name) as entry:
                    data = io.BytesIO(entry.read(largest))
                with soundfile.SoundFile(data) as file:
                    shape = file.samplerate, file.channels, file.frames
                    if shape != (item.rate, item.channels, item.frames):
                        raise ValueError(f"{name} differs from its description")
                    samples = file.read(dtype="float32", always_2d=True)
                if not np.abs(samples).max() <= 1.001:
                    raise ValueError(f"{name} exceeds full scale")
                signals.append(ArraySignal(samples, item.rate))
        return signals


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
                wave = io.BytesIO()
                soundfile.write(wave, signal.read(0, item.frames), item.rate, "FLOAT", format="WAV")
                archive.writestr(_entry_name(index, number), wave.getvalue())
                yield (index + (number + 1) / len(signals)) / len(pages)
    return test


def open_test(path: Path) -> Steps[ListeningTest]:
    """All its audio is checked, so that damage shows before a listener starts."""
    with formats.reading(path, "a listening test"), zipfile.ZipFile(path) as archive:
        manifest = _manifest(archive, path)
        within(len(manifest["items"]), 1, MOST_ITEMS)
        items = tuple(map(_item, manifest["items"]))
        if len({item.name for item in items}) < len(items):
            raise ValueError("two items have one name")
        test = ListeningTest(path, typed(manifest["id"], str), typed(manifest["title"], str), items)
    for index in range(len(items)):
        test.audio(index)
        yield (index + 1) / len(items)
    return test


def _entry_name(item: int, stimulus: int) -> str:
    return f"audio/{item}/{stimulus}.wav"


def _opened(archive: zipfile.ZipFile, name: str) -> Any:
    # Python unpacks other kinds of compression without a bound on their size.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in an unknown way")
    return archive.open(name)


def _manifest(archive: zipfile.ZipFile, path: Path) -> Any:
    with _opened(archive, MANIFEST) as entry:
        return formats.read_json(entry, path, TEST_FORMAT)


def _item(about: Any) -> Item:
    rate = within(about["rate"], MIN_RATE, MAX_RATE)
    stimuli = tuple(typed(name, str) for name in typed(about["stimuli"], list))
    within(len(stimuli), 2, MOST_STIMULI)
    if stimuli[0] != REFERENCE or len(set(stimuli)) < len(stimuli):
        raise ValueError("an item's stimuli must differ and begin with the reference")
    frames = within(about["frames"], 1, LONGEST_SECONDS * rate + 1)
    return Item(typed(about["name"], str), rate, within(about["channels"], 1, 2), frames, stimuli)
