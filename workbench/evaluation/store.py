"""One method's results on one item, on disk: its stems, and a record of what made them."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from workbench.audio.encodings import ENCODINGS
from workbench.audio.metadata import Metadata
from workbench.audio.writing import audio_writer
from workbench.core.errors import explained
from workbench.core.signal import AudioFormat, Signal
from workbench.core.steps import Steps
from workbench.core.threads import spans
from workbench.document.io.files import distinct_names, draft_of, replacing, sweep_drafts
from workbench.document.session.unpacking import DAMAGE
from workbench.evaluation.results import ScoreRow

STEMS_FOLDER = "stems"
_RECORD = "result.json"
_FRAMES_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Record:
    rows: Sequence[ScoreRow]
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Store:
    """The files in `out`/stems/`method`/`item`. `fingerprint` is a hash of all they depend on."""

    out: Path
    method: str
    item: str
    fingerprint: str
    keeps_audio: bool

    @property
    def _place(self) -> Path:
        return Path(STEMS_FOLDER, self.method, self.item)

    def read(self) -> Record | None:
        """The record, or None if its fingerprint or the size of an audio file differs."""
        folder = self.out / self._place
        with suppress(OSError, *DAMAGE):
            content = json.loads((folder / _RECORD).read_bytes())
            rows, sizes = list(map(ScoreRow.from_json, content["rows"])), content["sizes"]
            if content["fingerprint"] != self.fingerprint:
                return None
            if not self.keeps_audio:
                return Record([replace(row, file="") for row in rows], content["notices"])
            if sizes and all((folder / name).stat().st_size == sizes[name] for name in sizes):
                return Record(rows, content["notices"])
        return None

    def write(self, record: Record, sounds: Mapping[str, Signal]) -> Steps[Record]:
        """`sounds` are by source. The rows come back with their files."""
        folder, names = self.out / self._place, self._names(sounds) if self.keeps_audio else {}
        rows = [
            replace(row, file=(self._place / names[sounds[row.source]]).as_posix())
            if names and row.source in sounds
            else row
            for row in record.rows
        ]
        with explained(f"Cannot write to {folder}"):
            self.clear()
            folder.mkdir(parents=True, exist_ok=True)
            for signal, name in names.items():
                yield from _write(signal, folder / name)
            content = {
                "fingerprint": self.fingerprint,
                "sizes": {name: (folder / name).stat().st_size for name in names.values()},
                "rows": list(map(asdict, rows)),
                "notices": record.notices,
            }
            with replacing(folder / _RECORD) as file:
                file.write(json.dumps(content).encode())
        return Record(rows, record.notices)

    def clear(self) -> None:
        """Remove the record, and then the stems that it lists."""
        folder = self.out / self._place
        with suppress(FileNotFoundError, NotADirectoryError, *DAMAGE):
            text = (folder / _RECORD).read_bytes()
            (folder / _RECORD).unlink()
            for name in set(json.loads(text)["sizes"]) & set(os.listdir(folder)):  # noqa: PTH208
                (folder / name).unlink()
        sweep_drafts(folder)

    def _names(self, sounds: Mapping[str, Signal]) -> dict[Signal, str]:
        """The mix stands for every source, and is written once."""
        if len(set(sounds.values())) < len(sounds):
            return dict.fromkeys(sounds.values(), f"{self.method}.wav")
        names = (f"{name}.wav" for name in distinct_names(sounds))
        return dict(zip(sounds.values(), names, strict=True))


def _write(signal: Signal, path: Path) -> Steps[None]:
    audio = AudioFormat(signal.rate, signal.channels, signal.frames)
    with draft_of(path) as draft:
        with audio_writer(draft, ENCODINGS["wav"], audio, Metadata()) as write:
            for start, stop in spans(0, signal.frames, _FRAMES_AT_ONCE):
                write(signal.read(start, stop))
                yield 0.0
        draft.replace(path)
