"""Turning a session's state into a manifest and the arrays that it names."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial, singledispatchmethod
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
from workbench.document.fit import Basis, Components, Fit
from workbench.document.moved_part import MovedPart
from workbench.document.recording import MixturePart, Recording
from workbench.document.session.format import FORMAT, INTEGER_FULL_SCALE, VERSION
from workbench.document.session.lineup_rows import lineup_row
from workbench.document.state import SessionState
from workbench.document.stem import Stem
from workbench.document.step import Move, Step
from workbench.document.version import Version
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
        state: SessionState,
        folder: Path,
        *,
        embed: bool = False,
        numbering: Numbering | None = None,
        extras: Mapping[str, Any] | None = None,
    ) -> None:
        self._folder, self._embed, self._numbering = folder, embed, numbering or Numbering()
        self._tables: dict[str, list[Any]] = {"recordings": [], "results": [], "parts": []}
        self._references: dict[object, dict[str, int]] = {}
        self.writers: dict[str, Writer] = {}
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "versions": [self._reference(version) for version in state.versions],
            "current": state.shown and state.versions.index(state.shown),
            "export": state.export and asdict(state.export),
            "lineup": state.lineup and lineup_row(state.lineup, state.versions, self._reference),
            **self._tables,
            **(extras or {}),
        }
        self.manifest = json.dumps(manifest, separators=(",", ":"), allow_nan=False).encode()

    def _reference(self, item: object) -> dict[str, int]:
        """{table: index}. Each object is stored once, after those that it refers to."""
        if item not in self._references:
            row = self._row(item)
            kind = (
                "recording"
                if isinstance(item, Recording)
                else "result"
                if isinstance(item, Result)
                else "part"
            )
            self._references[item] = {kind: len(self._tables[f"{kind}s"])}
            self._tables[f"{kind}s"].append(row)
        return self._references[item]

    def _references_to(self, items: Iterable[object]) -> list[dict[str, int]]:
        return [self._reference(item) for item in items]

    def _entry(self, owner: object, name: str, writer: Writer) -> str:
        entry = f"{self._numbering.of(owner)}-{name}.npy"
        self.writers[entry] = writer
        return entry

    def _array(self, owner: object, name: str, array: Array) -> str:
        return self._entry(owner, name, partial(_write_array, array))

    @singledispatchmethod
    def _row(self, item: object) -> dict[str, Any]:
        raise TypeError(f"a session cannot hold {item!r}")

    @_row.register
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

    def _part(self, part: MixturePart) -> dict[str, Any]:
        row = vars(part) | self._reference(part.recording)
        row["response"] = part.response and self._reference(part.response)["recording"]
        # Left out when unused, as they are in sessions from before they existed.
        return {k: v for k, v in row.items() if v is not None or k not in ("pan", "response")}

    @_row.register
    def _result(self, result: Result) -> dict[str, Any]:
        arrays = {name: self._array(result, name, array) for name, array in result.arrays().items()}
        return {"kind": result.kind, "arrays": arrays}

    @_row.register
    def _hint(self, hint: Hint) -> dict[str, Any]:
        row = {"type": "hint", "kind": hint.kind, **vars(hint)}
        for name, value in vars(hint).items():
            if isinstance(value, Signal):
                row[name] = self._reference(value)
            elif isinstance(value, np.ndarray):
                row[name] = self._array(hint, name, value)
        return row

    @_row.register
    def _stem(self, stem: Stem) -> dict[str, Any]:
        terms = [(self._reference(origin), weights) for origin, weights in stem.terms.items()]
        return {"type": "stem", "of": self._reference(stem.recording), "terms": terms}

    @_row.register
    def _components(self, components: Components) -> dict[str, Any]:
        shaping = components.shaping
        return {
            "type": "components",
            "fit": self._reference(components.fit),
            "shaping": shaping
            and {
                "owners": shaping.owners,
                "hints": self._references_to((*shaping.paint, *shaping.marks)),
                "sharpness": shaping.sharpness,
                "smoothing": shaping.smoothing,
                "parameters": shaping.parameters.values(),
            },
        }

    @_row.register
    def _moved_part(self, part: MovedPart) -> dict[str, Any]:
        place = {"span": part.span, "band": part.band, "channels": part.channels}
        return {"type": "moved", "input": self._reference(part.input), **place}

    @_row.register
    def _fit(self, fit: Fit) -> dict[str, Any]:
        return {
            "type": "fit",
            **self._settings(fit.basis),
            "input": self._reference(fit.basis.input),
            **self._reference(fit.result),
            "notices": fit.notices,
            "seconds": fit.seconds,
            "of_lost_audio": fit.basis.is_of_lost_audio,
        }

    def _settings(self, holder: Basis | Step) -> dict[str, Any]:
        plug_in = holder.method.plug_in
        return {
            "method": holder.method.name,
            **({"plug_in": plug_in.as_json()} if plug_in else {}),
            "parameters": holder.parameters.values(),
            "source": holder.source,
            "span": holder.span,
            "channels": holder.channels,
            "hints": self._references_to(holder.hints),
        }

    @_row.register
    def _version(self, version: Version) -> dict[str, Any]:
        return {
            "type": "version",
            "of": self._reference(version.recording),
            "name": version.name,
            "notes": version.notes,
            "sources": [vars(source) for source in version.sources],
            "steps": [vars(s) if isinstance(s, Move) else self._step(s) for s in version.steps],
            "pending": [(source, self._reference(hint)) for source, hint in version.pending],
        }

    def _step(self, step: Step) -> dict[str, Any]:
        return (
            vars(step)
            | self._settings(step)
            | {
                "fit": step.fit and self._reference(step.fit),
                "locked": sorted(step.locked),
                "placed": sorted(step.placed),
            }
        )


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
