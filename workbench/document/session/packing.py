"""Turning work into a manifest and the arrays that it names."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib import format as npy

from workbench.core.arrays import Array
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import spans
from workbench.document.recording import Part, Recording
from workbench.document.run import Run, Stem
from workbench.document.session.format import FORMAT, INTEGER_FULL_SCALE, VERSION
from workbench.document.state import SessionState
from workbench.methods.hints import Hint
from workbench.methods.result import Result

Writer = Callable[[IO[bytes]], Steps[None]]
_BLOCK = 1 << 18


class Numbering:
    """A number for each object while it lives, so that its arrays keep their names."""

    def __init__(self) -> None:
        self._numbers: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._next = count()

    def of(self, owner: object) -> int:
        return self._numbers.setdefault(owner, next(self._next))


class Packed:
    """`manifest` is its JSON, and `writers` has a job for each array, by its name."""

    def __init__(
        self,
        work: SessionState,
        folder: Path,
        *,
        embed: bool = False,
        numbering: Numbering | None = None,
        extras: Mapping[str, Any] | None = None,
    ) -> None:
        self._folder, self._embed, self._numbering = folder, embed, numbering or Numbering()
        self._tables: dict[str, list[Any]] = {"recordings": [], "results": [], "runs": []}
        self._references: dict[object, dict[str, int]] = {}
        self.writers: dict[str, Writer] = {}
        entries: list[Recording | Run] = [*work.recordings, *work.runs]
        self._history = {entry.id: index for index, entry in enumerate(entries)}
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "history": [self._reference(entry) for entry in entries],
            "current": self._history.get(work.current or 0),
            "waiting": [
                {"input": self._signal(each.input), "hints": list(map(self._hint, each.hints))}
                for each in work.waiting
            ],
            **self._tables,
            **(extras or {}),
        }
        self.manifest = json.dumps(manifest, indent=1, allow_nan=False).encode()

    def _reference(self, item: Recording | Run | Result) -> dict[str, int]:
        """{table: index}. Each object is stored once, after those that it refers to."""
        if item not in self._references:
            if isinstance(item, Recording):
                kind, row = "recording", self._recording(item)
            elif isinstance(item, Run):
                kind, row = "run", self._run(item)
            else:
                arrays = {k: self._array(item, k, array) for k, array in item.arrays().items()}
                kind, row = "result", {"kind": item.kind, "arrays": arrays}
            table = self._tables[f"{kind}s"]
            self._references[item] = {kind: len(table)}
            table.append(row)
        return self._references[item]

    def _entry(self, owner: object, name: str, writer: Writer) -> str:
        entry = f"{self._numbering.of(owner)}-{name}.npy"
        self.writers[entry] = writer
        return entry

    def _array(self, owner: object, name: str, array: Array) -> str:
        return self._entry(owner, name, partial(_write_array, array))

    def _recording(self, recording: Recording) -> dict[str, Any]:
        row: dict[str, Any] = {
            "name": recording.name,
            "rate": recording.rate,
            "channels": recording.channels,
            "frames": recording.frames,
        }
        if recording.parts:
            row["parts"] = [self._part(part) for part in recording.parts]
        elif recording.picks:
            row["picks"] = [
                self._reference(pick.recording) | {"index": pick.index} for pick in recording.picks
            ]
        elif (file := recording.file) and (
            file.is_missing or not (self._embed or recording.is_only_copy)
        ):
            row["path"], row["sha256"] = _relative(file.path, self._folder), file.sha256
            row["tracks"], row["legacy"] = file.tracks, file.legacy
        else:
            row["samples"] = self._entry(recording, "samples", partial(_write_samples, recording))
            row["layout"], row["metadata"] = recording.layout, recording.metadata.as_json()
        return row

    def _part(self, part: Part) -> dict[str, Any]:
        row = vars(part) | self._reference(part.recording)
        row["response"] = part.response and self._reference(part.response)["recording"]
        # Left out when unused, as they are in sessions from before they existed.
        return {k: v for k, v in row.items() if v is not None or k not in ("pan", "response")}

    def _signal(self, signal: Signal) -> dict[str, int]:
        if isinstance(signal, Stem):
            return self._reference(signal.run) | {"source": signal.source_id}
        assert isinstance(signal, Recording)
        return self._reference(signal)

    def _hint(self, hint: Hint) -> dict[str, Any]:
        row = {"kind": hint.kind, **vars(hint)}
        for name, value in vars(hint).items():
            if isinstance(value, Signal):
                row[name] = self._signal(value)
            elif isinstance(value, np.ndarray):
                row[name] = self._array(hint, name, value)
        return row

    def _run(self, run: Run) -> dict[str, Any]:
        return {
            # Children pin earlier states of a run, which share its place in the history.
            "entry": self._history.get(run.id),
            "method": run.method.name,
            "parameters": run.parameters.values(),
            "input": self._signal(run.input),
            "span": run.span,
            **self._reference(run.result),
            "sources": [asdict(source) for source in run.sources],
            "rest": asdict(run.rest),
            "owners": run.owners,
            "numbers": run.numbers,
            "hints": [self._hint(hint) for hint in run.hints],
            "locked": sorted(run.locked),
            "placed": sorted(run.placed),
            "sharpness": run.sharpness,
            "smoothing": run.smoothing,
            "notes": run.notes,
            "notices": run.notices,
            "seconds": run.seconds,
        }


def _relative(path: Path, folder: Path) -> str:
    folder = folder.resolve()
    same_drive = path.anchor == folder.anchor
    return (Path(os.path.relpath(path, folder)) if same_drive else path).as_posix()


def _write_header(file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    npy.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})


def _write_array(array: Array, file: IO[bytes]) -> Steps[None]:
    _write_header(file, array.shape, array.dtype)
    flat = array.reshape(-1)
    for start, stop in spans(0, len(flat), _BLOCK):
        file.write(flat[start:stop].tobytes())
        yield stop / len(flat)


def _write_samples(signal: Signal, file: IO[bytes]) -> Steps[None]:
    blocks = spans(0, signal.frames, _BLOCK)

    def as_integers(start: int, stop: int) -> Array:
        scaled = signal.read(start, stop) * INTEGER_FULL_SCALE
        return np.clip(scaled, -INTEGER_FULL_SCALE, INTEGER_FULL_SCALE - 1).astype(np.int16)

    fits = all(
        np.array_equal(as_integers(*block), signal.read(*block) * INTEGER_FULL_SCALE)
        for block in blocks
    )
    _write_header(file, (signal.frames, signal.channels), np.dtype("i2" if fits else "f4"))
    for start, stop in blocks:
        file.write((as_integers if fits else signal.read)(start, stop).tobytes())
        yield stop / signal.frames
