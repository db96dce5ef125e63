"""Rebuilding work from a manifest and its arrays. Damage raises one of DAMAGE."""

import math
import re
import zlib
from collections import defaultdict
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
from workbench.document.fitting import separated_part
from workbench.document.mixture import mix
from workbench.document.recording import Channel, Part, Recording, SourceFile, new_id
from workbench.document.run import Run, Stem
from workbench.document.session.format import INTEGER_FULL_SCALE
from workbench.document.session.linked_files import reopen_recording
from workbench.document.source import LOUDEST_DB, QUIETEST_DB, Source
from workbench.document.state import PendingHints, SessionState
from workbench.methods import method_named
from workbench.methods.hints import HINT_KINDS, Hint
from workbench.methods.method import REST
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
    """`room` is the bytes that arrays may take beyond what the length of the audio explains."""

    def __init__(
        self,
        manifest: Mapping[str, Any],
        opener: Opener,
        room: float,
        folder: Path,
        located: Mapping[str, Path],
    ) -> None:
        self._manifest, self._open, self._room = manifest, opener, room
        self._folder, self._located = folder, located
        self._recordings: list[Recording] = []
        self._runs: list[Run] = []
        self._results: dict[int, Result] = {}
        self._run_ids: dict[int, int] = defaultdict(new_id)
        self.notices: list[str] = []

    def steps(self) -> Steps[SessionState]:
        rows = self._manifest["recordings"]
        for index, row in enumerate(rows):
            steps = portion(self._recording(row), index / len(rows), (index + 1) / len(rows))
            self._recordings.append((yield from steps))
        for row in self._manifest["runs"]:
            self._runs.append(self._run(row))
            yield 1.0
        history = [
            self._runs[entry["run"]] if "run" in entry else self._recordings[entry["recording"]]
            for entry in self._manifest["history"]
        ]
        current = self._manifest["current"]
        work = SessionState(
            tuple(entry for entry in history if isinstance(entry, Recording)),
            tuple(entry for entry in history if isinstance(entry, Run)),
            None if current is None else history[current].id,
            tuple(
                PendingHints(self._signal(row["input"]), tuple(map(self._hint, row["hints"])))
                for row in self._manifest["waiting"]
            ),
        )
        _require(all(work.entry(run.parent) for run in work.runs), "a run has no parent")
        return work

    def _recording(self, row: Mapping[str, Any]) -> Steps[Recording]:
        name, shape = str(row["name"]), (row["rate"], row["channels"], row["frames"])
        _require(MIN_RATE <= shape[0] <= MAX_RATE, "a sample rate is out of range")
        _require(1 <= shape[1] <= MAX_CHANNELS and shape[2] > 0, "a recording has no samples")
        if "parts" in row:
            return (yield from mix(name, [self._part(part) for part in row["parts"]]))
        if "picks" in row:
            picks = [Channel(self._recordings[p["recording"]], p["index"]) for p in row["picks"]]
            return (yield from assemble(name, picks))
        _require(shape[2] <= MAX_HOURS * 3600 * shape[0], f"{name} lasts over {MAX_HOURS} hours")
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

    def _part(self, row: Mapping[str, Any]) -> Part:
        recordings = {k: self._recordings[row[k]] for k in ("recording", "response") if k in row}
        return Part(**{**row, **recordings})

    def _embedded(self, recording: Recording, entry: str) -> Steps[Recording]:
        shape, dtype, blocks = self._stream(entry, recording.channels)
        _require(shape == (recording.frames, recording.channels), f"{entry} has the wrong shape")
        for done, block in blocks:
            samples = block.reshape(-1, recording.channels).astype(np.float32)
            _require(bool(np.isfinite(samples).all()), f"{entry} holds NaN")
            recording.append(samples / INTEGER_FULL_SCALE if dtype.kind == "i" else samples)
            yield done / math.prod(shape)
        recording.complete()
        return recording

    def _stream(
        self, entry: str, width: int = 1
    ) -> tuple[tuple[int, ...], np.dtype[Any], Iterator[tuple[int, Array]]]:
        """An array's shape and type, and its values in blocks with the count so far."""
        _require(bool(re.fullmatch(r"[\w-]+\.npy", entry)), f"{entry!r} is no array's name")
        file, size = self._open(entry)
        npy.read_magic(file)
        shape, fortran_order, dtype = npy.read_array_header_1_0(file)
        total = math.prod(shape)
        _require(dtype.kind in "biufc" and not fortran_order, f"{entry} is not plain numbers")
        _require(file.tell() + total * dtype.itemsize == size, f"{entry} has the wrong size")

        def blocks() -> Iterator[tuple[int, Array]]:
            for start, stop in spans(0, total, _BLOCK * width):
                block = np.frombuffer(file.read((stop - start) * dtype.itemsize), dtype)
                _require(len(block) == stop - start, f"{entry} is cut short")
                yield stop, block

        return shape, dtype, blocks()

    def _array(self, entry: str) -> Array:
        shape, dtype, blocks = self._stream(entry)
        size = math.prod(shape) * dtype.itemsize
        self._room -= size
        _require(self._room >= 0, f"{entry} claims {size / 1e6:,.0f} MB, too much for its audio")
        array = allocate(shape, dtype)
        for stop, block in blocks:
            array.reshape(-1)[stop - len(block) : stop] = block
        return array

    def _signal(self, row: Mapping[str, int]) -> Recording | Stem:
        if "run" in row:
            return Stem(self._runs[row["run"]], row["source"])
        return self._recordings[row["recording"]]

    def _hint(self, row: Mapping[str, Any]) -> Hint:
        readers: dict[str, Callable[[Any], Any]] = {
            "source": lambda source: None if source is None else int(source),
            "name": str,
            "silent": bool,
            "heard": bool,
            "channel": int,
            "signal": self._signal,
            "atoms": self._array,
            "points": lambda points: tuple((float(t), float(hz)) for t, hz in points),
        }
        fields = {key: readers.get(key, float)(row[key]) for key in row if key != "kind"}
        return HINT_KINDS[row["kind"]](**fields)

    def _run(self, row: Mapping[str, Any]) -> Run:
        method, signal = method_named(row["method"]), self._signal(row["input"])
        start, stop = map(int, row["span"])
        _require(0 <= start < stop <= signal.frames, "a run lies outside its recording")
        if row["result"] not in self._results:
            stored = self._manifest["results"][row["result"]]
            self._room += _BYTES_PER_SAMPLE * (stop - start) * signal.channels
            arrays = {name: self._array(entry) for name, entry in stored["arrays"].items()}
            part = separated_part(signal, (start, stop))
            self._results[row["result"]] = result_class(stored["kind"]).from_arrays(part, arrays)
        run = Run(
            self._run_ids[row["entry"]],
            method,
            method.parameters(**row["parameters"]),
            signal,
            (start, stop),
            self._results[row["result"]],
            tuple(map(_source, row["sources"])),
            tuple(map(int, row["owners"])),
            tuple(map(int, row["numbers"])),
            rest=_source(row["rest"]),
            hints=tuple(map(self._hint, row["hints"])),
            locked=frozenset(map(int, row["locked"])),
            placed=frozenset(map(int, row["placed"])),
            sharpness=float(row["sharpness"]),
            smoothing=float(row["smoothing"]),
            notes=str(row["notes"]),
            notices=tuple(map(str, row["notices"])),
            seconds=float(row["seconds"]),
        )
        ids, components = {REST, *(source.id for source in run.sources)}, run.result.components
        _require(
            len(run.owners) == len(run.numbers) == components
            and len(ids) == len(run.sources) + 1
            and ids >= set(run.owners)
            and run.locked | run.placed <= set(range(components)),
            "a grouping does not fit its result",
        )
        return run


def _source(row: Mapping[str, Any]) -> Source:
    _require(bool(re.fullmatch(r"#[0-9a-fA-F]{6}", row["colour"])), "a colour is not #rrggbb")
    _require(QUIETEST_DB <= row["gain_db"] <= LOUDEST_DB, "a gain is out of range")
    flags = bool(row["muted"]), bool(row["solo"])
    looks = int(row["id"]), str(row["name"]), row["colour"]
    return Source(*looks, float(row["gain_db"]), *flags, str(row["stem_name"]))


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
