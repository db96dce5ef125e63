"""Rendering an export's sounds into files, again at a lower gain if they clip."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from workbench.audio.quantizing import dithered
from workbench.audio.writing import Write
from workbench.core.arrays import Floats
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_map, spans
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export_format import FileFormat
from workbench.document.io.export_level import (
    decoded_peak,
    excess_db,
    measure_against_target,
    measure_range,
)
from workbench.document.io.export_sounds import ExportedSound, blocks_of
from workbench.document.stem import Span

_OPEN_FILES = 100  # macOS allows a program 256
_SLOW_FRAMES = 1 << 16  # that a slow format writes between two chances to cancel
_LOSSY_MARGIN_DB = 0.3  # coded again, the peaks fall otherwise


@dataclass(frozen=True)
class Written:
    gain_db: float
    are_silent: list[bool]
    notices: list[str]


def write_sounds(
    sounds: Sequence[ExportedSound],
    paths: Sequence[Path],
    span: Span,
    format: FileFormat,
    settings: ExportSettings,
) -> Steps[Written]:
    codec, audio = format.codec, format.audio
    yield from portion(format.prepare(), 0, 0)
    gain_db, loudness, start = 0.0, None, 0.1 if format.is_slow else 0.0
    if settings.loudness is not None:
        start = start or 0.5
        measuring = measure_against_target(
            sounds, blocks_of(sounds, span, audio), audio, settings.loudness
        )
        loudness = yield from portion(measuring, 0, start)
        gain_db = loudness.gain_db
    elif format.is_slow:  # so that it is seldom written twice
        low, high = yield from portion(measure_range(blocks_of(sounds, span, audio)), 0, start)
        if excess := excess_db(codec, low, high):
            gain_db = -excess - _LOSSY_MARGIN_DB * codec.is_lossy

    end = 0.95 if codec.is_lossy else 1.0
    for attempt in count(1):
        writing = _write(sounds, paths, span, format, gain_db, settings.dither)
        files = yield from portion(writing, start, end)
        low, high = min(file.low for file in files), max(file.high for file in files)
        if codec.is_lossy:
            peak = yield from portion(decoded_peak(paths, format.tracks, audio.frames), end, 1)
            low, high = -peak, peak
        if not (excess := excess_db(codec, low, high)):
            break
        gain_db -= excess + _LOSSY_MARGIN_DB * attempt * codec.is_lossy

    notices = loudness.notices(gain_db) if loudness else []
    if gain_db and not loudness:
        cause = "would clip once coded" if codec.is_lossy else "went past full scale"
        notices.append(
            f"Peaks {cause}, so every file was lowered by {-gain_db:.2f} dB. Float WAV keeps the "
            "level."
        )
    return Written(gain_db, [file.low == file.high == 0 for file in files], notices)


class _File:
    """Takes one sound's blocks, and notes their range."""

    def __init__(self, write: Write, gain_db: float, dither_seed: int | None) -> None:
        self._write, self._gain = write, np.float32(10 ** (gain_db / 20))
        self._random = None if dither_seed is None else np.random.default_rng(dither_seed)
        self.low = self.high = 0.0

    def add(self, block: Floats) -> None:
        if self._gain != 1:
            block *= self._gain
        self.low, self.high = min(self.low, float(block.min())), max(self.high, float(block.max()))
        self._write(dithered(block, self._random) if self._random else block)


def _write(
    sounds: Sequence[ExportedSound],
    paths: Sequence[Path],
    span: Span,
    format: FileFormat,
    gain_db: float,
    dither: bool,
) -> Steps[list[_File]]:
    """The files are encoded side by side. Each has dither of its own."""
    files: list[_File] = []
    dither = dither and format.codec.bits == 16
    for first, last in spans(0, len(paths), _OPEN_FILES):
        with ExitStack() as writers:
            for index in range(first, last):
                write = writers.enter_context(format.writer(paths[index]))
                files.append(_File(write, gain_db, index if dither else None))
            for done, blocks in blocks_of(sounds[first:last], span, format.audio):
                length = len(blocks[0])
                for start, stop in spans(0, length, _SLOW_FRAMES if format.is_slow else length):
                    parts = zip(files[first:], (block[start:stop] for block in blocks), strict=True)
                    parallel_map(lambda part: part[0].add(part[1]), list(parts))
                    yield (first + done * (last - first)) / len(paths)
    return files
