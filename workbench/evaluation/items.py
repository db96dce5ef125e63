"""The items of a data set: finding their files, and opening one as a mix and its true sources."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import Excerpt, Signal
from workbench.core.silence import is_silent
from workbench.core.steps import Steps, portion
from workbench.document.io.audio_files import is_audio, passed_over
from workbench.document.io.comparable import comparable
from workbench.document.io.opening import file_digest, open_recording
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart, Recording
from workbench.document.source_names import name_key
from workbench.listening.formats import MIXTURE, is_evaluation
from workbench.listening.output_folders import visible

LAYOUT = "Lay the files out as ITEM/SOURCE.wav, with a mixture.wav unless the mix is their sum."
_MIXES = MIXTURE, "mix", "noisy", "linear_mixture"  # the first that an item has is its mix
_STEM_SUFFIX = ".stem.mp4"
_STEM_TRACKS = MIXTURE, "drums", "bass", "other", "vocals"  # of a file of MUSDB18
_DEEPEST = 3


@dataclass(frozen=True)
class ItemFile:
    name: str  # of the source, in lower case
    path: Path
    track: int | None = None


@dataclass(frozen=True)
class Item:
    name: str  # its path in the data set
    sources: tuple[ItemFile, ...]
    mixture: ItemFile | None

    @property
    def files(self) -> list[ItemFile]:
        return [*filter(None, [self.mixture]), *self.sources]

    @property
    def source_names(self) -> list[str]:
        return list(dict.fromkeys(file.name for file in self.sources))

    def fingerprint(self) -> Steps[list[object]]:
        """All that its audio depends on, as values for JSON."""
        digests = {}
        for path in dict.fromkeys(file.path for file in self.files):
            digests[path] = yield from file_digest(path)
        return [[file.name, file.track, digests[file.path]] for file in self.files]


@dataclass(frozen=True)
class ItemAudio:
    """`mix` and `sources` have one format and length. Methods get the whole `recording`."""

    recording: Recording
    mix: Signal
    sources: dict[str, Signal]  # those that are not silent
    silent: tuple[str, ...]
    notices: tuple[str, ...]


def find_items(folder: Path) -> tuple[list[Item], list[str]]:
    """The items, and notices. Each folder of audio files is an item, and so is each .stem.mp4."""
    notices = list[str]()
    with explained(f"Cannot read {folder}"):
        items = list(_items_in(folder, folder, notices))
    if not items:
        raise WorkbenchError(f"{folder} holds no items. {LAYOUT}")
    return items, notices


def open_item(item: Item) -> Steps[ItemAudio]:
    files, recordings = item.files, []
    if len(files) < 2:
        raise WorkbenchError(f"It has only {files[0].path.name}. {LAYOUT}")
    for index, file in enumerate(files):
        if twin := next((other for other in files[:index] if other.name == file.name), None):
            raise WorkbenchError(f"{twin.path.name} and {file.path.name} are one. Remove either.")
        opening = open_recording(file.path, tracks=[file.track] if file.track else [])
        recordings.append((yield from portion(opening, index / len(files), index / len(files))))
    signals, notices = comparable([each.name for each in recordings], recordings)
    if item.mixture:
        whole, mixed = recordings[0], signals.pop(0)
    else:
        whole = yield from portion(mix(item.name, [MixturePart(each) for each in recordings]), 1, 1)
        mixed = Excerpt(whole, 0, signals[0].frames)
    sources = dict(zip(item.source_names, signals, strict=True))
    silent = tuple(name for name, signal in sources.items() if is_silent(signal))
    if is_silent(mixed) or len(silent) == len(sources):
        raise WorkbenchError(
            "Its mix is silent." if is_silent(mixed) else "Its sources are silent."
        )
    for file, recording in zip(files, recordings, strict=True):
        notices += recording.notices * (file.name not in silent)
    sounding = {name: signal for name, signal in sources.items() if name not in silent}
    return ItemAudio(whole, mixed, sounding, silent, tuple(notices))


def _items_in(folder: Path, root: Path, notices: list[str]) -> Iterator[Item]:
    if is_evaluation(folder):
        return
    place, entries = folder.relative_to(root), visible(folder)
    packed = [path for path in entries if path.name.lower().endswith(_STEM_SUFFIX)]
    audio = [path for path in entries if path not in packed and is_audio(path)]
    inner = []
    # An item's own subfolders, such as the outputs of some other program, are no items.
    if len(place.parts) < _DEEPEST and not (place.parts and len(audio) > 1):
        inner = [item for p in entries if p.is_dir() for item in _items_in(p, root, notices)]
    for path in packed:
        mixture, *sources = (ItemFile(name, path, n) for n, name in enumerate(_STEM_TRACKS, 1))
        yield Item((place / path.name[: -len(_STEM_SUFFIX)]).as_posix(), tuple(sources), mixture)
    if inner or packed:
        notices += passed_over(folder, audio)
        yield from inner
    elif audio:
        yield _item(place.as_posix() if place.parts else folder.resolve().name, audio)


def _item(name: str, paths: list[Path]) -> Item:
    files = [ItemFile(name_key(path.stem), path) for path in paths]
    mixes = [file for wanted in _MIXES for file in files if file.name == wanted]
    sums = {*_MIXES}
    if {"drums", "bass", "other"} <= {file.name for file in files}:
        sums.add("accompaniment")  # which MUSDB's converter writes beside its parts
    sources = tuple(file for file in files if file.name not in sums)
    return Item(name, sources, mixes[0] if mixes else None)
