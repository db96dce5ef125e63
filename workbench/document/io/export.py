"""Writing a version's stems or its remix."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.audio.encodings import ENCODINGS
from workbench.audio.writing import audio_writer
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import AudioFormat
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export_log import ExportLog
from workbench.document.io.files import (
    distinct_names,
    draft_of,
    refuse_recordings,
    replace_together,
    require_space,
    sweep_drafts,
)
from workbench.document.mixdown import Remix, pieces_of, rendered
from workbench.document.recording import Recording
from workbench.document.source import Source
from workbench.document.stem import Span, block_of
from workbench.document.version import Version

_OPEN_FILES = 100  # macOS allows a program 256


@dataclass(frozen=True)
class Exported:
    paths: tuple[Path, ...]
    gain_db: float  # shared by all files, if an integer format could not hold the peaks
    removed: tuple[Path, ...]  # spare stems of the export that this one replaced

    @property
    def notices(self) -> list[str]:
        notices = []
        if self.gain_db:
            notices.append(
                f"Peaks went past full scale, so every file was lowered by {-self.gain_db:.2f} dB. "
                "Float WAV keeps the level."
            )
        if self.removed:
            names = ", ".join(path.name for path in self.removed)
            notices.append(f"Removed what was left of the earlier export: {names}.")
        return notices


class Export:
    """Stems ignore the mixer; the remix applies it. The version must be up to date."""

    def __init__(
        self,
        version: Version,
        folder: Path,
        settings: ExportSettings = ExportSettings(),  # noqa: B008  (it is immutable)
        span: Span | None = None,
    ) -> None:
        self._version, self._folder, self._settings = version, folder, settings
        self._recording, self._encoding = version.recording, ENCODINGS[settings.encoding]
        self._span = span or (0, version.recording.frames)
        self._tracks = [t for t in version.tracks if t.id in settings.only or not settings.only]
        names = ["remix"] if settings.remix else stem_names(self._tracks)
        self._optional = [name == "rest" and not settings.only for name in names]
        self.paths = [folder / f"{name}.{self._encoding.extension}" for name in names]
        self._are_stems = not settings.remix and self._span == (0, version.recording.frames)
        self._is_full = self._are_stems and not settings.only
        self._log = ExportLog(folder, version.recording)
        self._spare: list[Path] = []

    def existing(self) -> list[Path]:
        return [path for path in self.paths if os.path.lexists(path)]

    def spare(self, recordings: Iterable[Recording], inputs: Iterable[Path] = ()) -> list[Path]:
        """Stems of an earlier export of this recording, which would not sum with the new ones."""
        in_use = {each.file.path for each in recordings if each.file} | {
            p.resolve() for p in inputs
        }
        return [
            path
            for path in (self._log.stems() if self._is_full else ())
            if path.suffix == self.paths[0].suffix
            and not any(path.samefile(own) for own in self.paths if own.exists())
            and path.resolve() not in in_use
        ]

    def check(
        self, recordings: Iterable[Recording], overwrite: bool, inputs: Iterable[Path] = ()
    ) -> None:
        """Refuse now what would fail or do harm later. To `overwrite` is to remove `spare` too."""
        recordings = list(recordings)
        self._recording.require_audio()
        self._spare = self.spare(recordings, inputs) if overwrite else []
        self._encoding.check(self._recording.channels)
        with explained(f"Cannot write to {self._folder}"):
            refuse_recordings(self.paths, recordings)
            if not overwrite and (existing := self.existing()):
                raise WorkbenchError(f"{existing[0]} exists. Use --overwrite to replace it.")
            self._folder.mkdir(parents=True, exist_ok=True)
            if folders := [path for path in self.paths if path.is_dir()]:
                raise WorkbenchError(f"{folders[0]} is a folder. Move it or rename the source.")
            samples = len(self.paths) * (self._span[1] - self._span[0]) * self._recording.channels
            require_space(self._folder, self._encoding.fewest_bytes(samples))

    def steps(self) -> Steps[Exported]:
        """Files get their names only when all are whole, so a failure changes nothing."""
        if step := self._version.next_to_fit:
            raise WorkbenchError(f"The step “{step.title}” is out of date, so nothing was written.")
        with explained(f"Cannot write to {self._folder}"), ExitStack() as cleanup:
            sweep_drafts(self._folder)
            drafts = [cleanup.enter_context(draft_of(path)) for path in self.paths]
            lows, highs = yield from self._write(drafts, 1.0)
            excess = max(highs.max() / self._encoding.ceiling, -lows.min())
            gain_db = 0.0
            # Rounding errors around a full-scale sample are no reason to change the level.
            if self._encoding.bits and excess > 1 + 2.0 ** (1 - self._encoding.bits):
                gain_db = -math.ceil(2000 * math.log10(excess)) / 100
                yield from self._write(drafts, 10 ** (gain_db / 20))
            written = {
                path: draft
                for index, (draft, path) in enumerate(zip(drafts, self.paths, strict=True))
                # A silent Rest is left out, unless an older file would pass for it.
                if lows[index] < highs[index] or not self._optional[index] or path.exists()
            }
            replace_together(written, self._spare)
        if self._are_stems:
            self._log.add(written)
        return Exported(tuple(written), gain_db, tuple(self._spare))

    def _write(self, drafts: list[Path], gain: float) -> Steps[tuple[Floats, Floats]]:
        """Returns each file's lowest and highest sample."""
        audio, (start, stop) = self._recording, self._span
        shape = AudioFormat(audio.rate, audio.channels, stop - start, audio.layout)
        metadata = self._recording.metadata
        if shape.frames < audio.frames:
            metadata = metadata.excerpt(start, stop)
        lows, highs = np.zeros(len(drafts)), np.zeros(len(drafts))
        for first, last in spans(0, len(drafts), _OPEN_FILES):
            with ExitStack() as files:
                writers = [
                    files.enter_context(audio_writer(draft, self._encoding, shape, metadata))
                    for draft in drafts[first:last]
                ]
                for done, _, stems in self._rendered(first, last):
                    stems *= np.float32(gain)
                    for index, (write, stem) in enumerate(zip(writers, stems, strict=True), first):
                        lows[index] = min(lows[index], stem.min())
                        highs[index] = max(highs[index], stem.max())
                        write(stem)
                    yield (first + done * (last - first)) / len(drafts)
        return lows, highs

    def _rendered(self, first: int, last: int) -> Iterator[tuple[float, Span, Floats]]:
        """The samples of the files from `first` to `last`."""
        stems = [self._version.stem(track.id) for track in self._tracks]
        if not self._settings.remix:
            return rendered(stems[first:last], self._span)
        remix, pieces = (
            Remix(self._version),
            pieces_of(self._span, block_of(stems), 2 * stems[0].channels),
        )
        return parallel_stream(lambda piece: remix.read(*piece)[None], pieces)


def stem_names(tracks: Iterable[Source]) -> list[str]:
    return distinct_names(track.stem_name or track.name for track in tracks)
