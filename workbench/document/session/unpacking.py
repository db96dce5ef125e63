"""Rebuilding a session's state from a manifest and its arrays. Damage raises one of DAMAGE."""

import math
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib import format as npy

from workbench.audio.cache import allocate
from workbench.audio.metadata import Metadata
from workbench.core.arrays import Array
from workbench.core.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE, MIN_RATE
from workbench.core.signal import AudioFormat
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.document.channels import assemble
from workbench.document.export_settings import ExportSettings
from workbench.document.fit import Basis
from workbench.document.mixture import mix
from workbench.document.recording import Channel, MixturePart, Recording, SourceFile
from workbench.document.session.format import INTEGER_FULL_SCALE
from workbench.document.session.lineup_rows import lineup_from
from workbench.document.session.linked_files import reopen_recording
from workbench.document.session.parts import PartsReader, require
from workbench.document.state import SessionState
from workbench.document.version import Version
from workbench.methods.result import Result
from workbench.methods.result_kinds import result_class

DAMAGE = (
    ValueError, LookupError, TypeError, AttributeError, ArithmeticError, EOFError,
    RuntimeError, BadZipFile, zlib.error, SyntaxError, TokenError,
)  # fmt: skip
_BLOCK = 1 << 18
_BYTES_PER_SAMPLE = 256  # no result takes more: 256 components at the shortest hop take half

# Opens an array by its name, and gives its size in bytes.
Opener = Callable[[str], tuple[IO[bytes], int]]


class Unpacker:
    """`budget` is the bytes that arrays may take beyond what the length of the audio explains."""

    def __init__(
        self,
        manifest: Mapping[str, Any],
        opener: Opener,
        budget: float,
        folder: Path,
        located: Mapping[str, Path],
    ) -> None:
        self._manifest, self._open, self._budget = manifest, opener, budget
        self._folder, self._located = folder, located
        self._recordings: list[Recording] = []
        self._results: dict[int, Result] = {}
        self.notices: list[str] = []

    def steps(self) -> Steps[SessionState]:
        rows = self._manifest["recordings"]
        for index, row in enumerate(rows):
            steps = portion(self._recording(row), index / len(rows), (index + 1) / len(rows))
            self._recordings.append((yield from steps))
        parts = PartsReader(self._recordings, self._array, self._result)
        for row in self._manifest["parts"]:
            parts.add(row)
            yield 1.0
        versions = tuple(parts.get(each, Version) for each in self._manifest["versions"])
        current, export = self._manifest["current"], self._manifest["export"]
        lineup = self._manifest.get("lineup")
        return SessionState(
            versions,
            None if current is None else versions[current].id,
            export and ExportSettings.from_json(export),
            lineup and lineup_from(lineup, versions, parts),
        )

    def _recording(self, row: Mapping[str, Any]) -> Steps[Recording]:
        name, shape = str(row["name"]), (row["rate"], row["channels"], row["frames"])
        require(MIN_RATE <= shape[0] <= MAX_RATE, "a sample rate is out of range")
        require(1 <= shape[1] <= MAX_CHANNELS and shape[2] > 0, "a recording has no samples")
        if "parts" in row:
            return (yield from mix(name, [self._part(part) for part in row["parts"]]))
        if "picks" in row:
            picks = [Channel(self._recordings[p["recording"]], p["index"]) for p in row["picks"]]
            return (yield from assemble(name, picks))
        require(shape[2] <= MAX_HOURS * 3600 * shape[0], f"{name} lasts over {MAX_HOURS} hours")
        if "samples" in row:
            recording = Recording(name, *shape)
            recording.layout = tuple(map(str, row.get("layout", ())))
            recording.metadata = Metadata.from_json(row.get("metadata", {}))
            return (yield from self._embedded(recording, row["samples"]))
        stored = (self._folder / row["path"]).resolve()
        tracks = tuple(map(int, row["tracks"]))
        file = SourceFile(stored, str(row["sha256"]), None, tracks, legacy=bool(row["legacy"]))
        steps = reopen_recording(name, AudioFormat(*shape), file, self._folder, self._located)
        recording, notices = yield from steps
        self.notices += notices
        return recording

    def _part(self, row: Mapping[str, Any]) -> MixturePart:
        recordings = {k: self._recordings[row[k]] for k in ("recording", "response") if k in row}
        return MixturePart(**{**row, **recordings})

    def _embedded(self, recording: Recording, entry: str) -> Steps[Recording]:
        shape, dtype, blocks = self._stream(entry, recording.channels)
        require(shape == (recording.frames, recording.channels), f"{entry} has the wrong shape")
        for done, block in blocks:
            samples = block.reshape(-1, recording.channels).astype(np.float32)
            require(bool(np.isfinite(samples).all()), f"{entry} holds NaN")
            recording.append(samples / INTEGER_FULL_SCALE if dtype.kind == "i" else samples)
            yield done / math.prod(shape)
        recording.complete()
        return recording

    def _stream(
        self, entry: str, width: int = 1
    ) -> tuple[tuple[int, ...], np.dtype[Any], Iterator[tuple[int, Array]]]:
        """An array's shape and type, and its values in blocks with the count so far."""
        require(bool(re.fullmatch(r"[\w-]+\.npy", entry)), f"{entry!r} is no array's name")
        file, size = self._open(entry)
        npy.read_magic(file)
        shape, fortran_order, dtype = npy.read_array_header_1_0(file)
        total = math.prod(shape)
        require(dtype.kind in "biufc" and not fortran_order, f"{entry} is not plain numbers")
        require(file.tell() + total * dtype.itemsize == size, f"{entry} has the wrong size")

        def blocks() -> Iterator[tuple[int, Array]]:
            for start, stop in spans(0, total, _BLOCK * width):
                block = np.frombuffer(file.read((stop - start) * dtype.itemsize), dtype)
                require(len(block) == stop - start, f"{entry} is cut short")
                yield stop, block

        return shape, dtype, blocks()

    def _array(self, entry: str) -> Array:
        shape, dtype, blocks = self._stream(entry)
        size = math.prod(shape) * dtype.itemsize
        self._budget -= size
        require(self._budget >= 0, f"{entry} claims {size / 1e6:,.0f} MB, too much for its audio")
        array = allocate(shape, dtype)
        for stop, block in blocks:
            array.reshape(-1)[stop - len(block) : stop] = block
        return array

    def _result(self, index: int, basis: Basis) -> Result:
        if index not in self._results:
            stored, signal = self._manifest["results"][index], basis.signal()
            self._budget += _BYTES_PER_SAMPLE * signal.frames * signal.channels
            arrays = {name: self._array(entry) for name, entry in stored["arrays"].items()}
            self._results[index] = result_class(stored["kind"]).restore(signal, arrays, basis.hints)
        return self._results[index]
