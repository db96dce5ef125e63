"""The listening test file: a zip with a JSON manifest and a WAV file for each stimulus."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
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
from workbench.listening.briefing import Briefing, parse_briefing
from workbench.listening.formats import (
    LONGEST_SECONDS,
    MANIFEST,
    MOST_ITEMS,
    MOST_STIMULI,
    MOST_TRIALS,
    REFERENCE,
    TEST_FORMAT,
    require_int,
    require_list,
    require_type,
)

_HEADER_BYTES = 4096
# Limits against zip bombs. Tests are written uncompressed, and audio that someone has zipped again
# shrinks by far less than this factor. Tests under the size in bytes are not checked.
_MOST_COMPRESSION_RATIO, _UNCHECKED_BYTES = 20, 64 << 20


@dataclass(frozen=True)
class ListeningItem:
    """One excerpt. `stimuli` names its conditions: the reference first, or the two of ABX."""

    name: str
    rate: int
    channels: int
    frames: int
    stimuli: tuple[str, ...]

    @property
    def most_bytes(self) -> int:
        """The largest size that the WAV file of one stimulus can have."""
        return 4 * self.frames * self.channels + _HEADER_BYTES


StimuliByItem = Mapping[ListeningItem, Sequence[Signal]]  # each item's stimuli


@dataclass(frozen=True)
class ListeningTest:
    path: Path
    id: str
    title: str
    items: tuple[ListeningItem, ...]
    briefing: Briefing = field(default_factory=Briefing)
    trials: int = 0  # of ABX on each item; 0 in a MUSHRA-style test

    def audio(self, index: int) -> list[Signal]:
        """Read an item's stimuli into memory. The file is checked again, as it may have changed."""
        with _opened(self.path) as archive:
            if _read_manifest(archive, self.path) != self:
                raise ValueError("another test has taken its place")
            return [*_read_stimuli(archive, index, self.items[index])]


def plan_test(
    path: Path, title: str, audio: StimuliByItem, briefing: Briefing, trials: int
) -> Steps[ListeningTest]:
    """The id is a checksum of the content, so one test has one id as a page and as a zip."""
    described = [title, list(map(asdict, audio)), asdict(briefing), trials]
    checksum = zlib.crc32(ascii(described).encode())
    for index, (item, signals) in enumerate(audio.items()):
        for signal in signals:
            checksum = zlib.crc32(signal.read(0, item.frames).tobytes(), checksum)
            yield index / len(audio)
    return ListeningTest(path, f"{title}-{checksum:08x}", title, tuple(audio), briefing, trials)


def write_test(test: ListeningTest, audio: StimuliByItem, log: Sequence[str]) -> Steps[None]:
    """An existing file is replaced only by a complete one."""
    content = asdict(test) | {"log": list(log)}
    del content["path"]
    with (
        explained(f"Cannot save {test.path}"),
        replacing(test.path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        archive.writestr(MANIFEST, formats.json_bytes(TEST_FORMAT, content))
        for index, (item, signals) in enumerate(audio.items()):
            for number, signal in enumerate(signals):
                samples = signal.read(0, item.frames)
                with io.BytesIO() as wave:  # or soundfile's callbacks would keep it in memory
                    soundfile.write(wave, samples, item.rate, "FLOAT", format="WAV")
                    archive.writestr(_entry_names(index, item)[number], wave.getvalue())
                yield (index + (number + 1) / len(signals)) / len(audio)


def open_test(path: Path) -> Steps[ListeningTest]:
    """Reads all the audio once, so that damage is reported before a listener starts."""
    with _opened(path) as archive:
        test = _read_manifest(archive, path)
        for index, item in enumerate(test.items):
            for number, _ in enumerate(_read_stimuli(archive, index, item), 1):
                yield (index + number / len(item.stimuli)) / len(test.items)
    return test


def _entry_names(index: int, item: ListeningItem) -> list[str]:
    return [f"audio/{index}/{number}.wav" for number in range(len(item.stimuli))]


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with formats.reading(path, "a listening test"), zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            name = PureWindowsPath(entry.filename)  # splits at both kinds of slash
            if name.anchor or ".." in name.parts:
                raise ValueError(f"{entry.filename!r:.60} lies outside its folder")
            if not unpacks_in_pieces(entry):
                raise ValueError(f"{entry.filename!r:.60} is compressed in an unknown way")
        yield archive


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> ListeningTest:
    """Also checks every entry's size against the manifest, before any audio is unpacked."""
    with archive.open(MANIFEST) as entry:
        manifest = formats.read_json(formats.json_text(entry), path, TEST_FORMAT)
    trials = require_int(manifest["trials"], 0, MOST_TRIALS)
    listed = require_list(manifest["items"], "items", 1, MOST_ITEMS)
    items = tuple(_parse_item(each, is_abx=trials > 0) for each in listed)
    if len({item.name for item in items}) < len(items):
        raise ValueError("two items have one name")
    total = sum(item.most_bytes * len(item.stimuli) for item in items)
    if total > max(_MOST_COMPRESSION_RATIO * path.stat().st_size, _UNCHECKED_BYTES):
        raise ValueError(f"it claims to unpack to {total / 1e6:,.0f} MB")
    for index, item in enumerate(items):
        for name in _entry_names(index, item):
            if archive.getinfo(name).file_size > item.most_bytes:
                raise ValueError(f"{name} is larger than its length allows")
    test_id, title = (require_type(manifest[key], str) for key in ("id", "title"))
    return ListeningTest(path, test_id, title, items, parse_briefing(manifest["briefing"]), trials)


def _read_stimuli(archive: zipfile.ZipFile, index: int, item: ListeningItem) -> Iterator[Signal]:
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


def _parse_item(content: Any, is_abx: bool) -> ListeningItem:
    rate = require_int(content["rate"], MIN_RATE, MAX_RATE)
    names = require_list(content["stimuli"], "stimuli", 2, 2 if is_abx else MOST_STIMULI)
    stimuli = tuple(require_type(name, str) for name in names)
    if not (is_abx or stimuli[0] == REFERENCE) or len(set(stimuli)) < len(stimuli):
        raise ValueError("an item's stimuli must differ and begin with the reference")
    frames = require_int(content["frames"], 1, LONGEST_SECONDS * rate + 1)
    name, channels = require_type(content["name"], str), require_int(content["channels"], 1, 2)
    return ListeningItem(name, rate, channels, frames, stimuli)
