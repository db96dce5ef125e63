"""Rebuilding the rows of a manifest's `parts`: hints, fits, the audio between steps, and versions.

Each row refers only to recordings and to earlier rows. Damage raises one of `DAMAGE`.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_STEPS
from workbench.document.fit import Basis, Components, Fit
from workbench.document.moved_part import FrequencyRange, MovedPart
from workbench.document.plug_ins.methods import declared_method
from workbench.document.recording import Recording, new_id
from workbench.document.source import LOUDEST_DB, QUIETEST_DB, ROOT, GainSpan, Source
from workbench.document.stem import Audio, Span, Stem, combine, recording_of
from workbench.document.step import Move, Step
from workbench.document.version import Version
from workbench.methods import method_named
from workbench.methods.hints import HINT_KINDS, Hint, Mark, Paint, hints_of
from workbench.methods.method import Method
from workbench.methods.plug_ins.declaration import Declaration
from workbench.methods.result import Result, Shaping

T = TypeVar("T")
ManifestRow = Mapping[str, Any]


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class PartsReader:
    """`array` reads an array by its name, and `result` a result by its index."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        array: Callable[[str], Array],
        result: Callable[[int, Basis], Result],
    ) -> None:
        self._recordings, self._array, self._result = recordings, array, result
        self._parts: list[object] = []
        self._step_ids: dict[int, int] = defaultdict(new_id)

    def add(self, row: ManifestRow) -> None:
        readers: dict[str, Callable[[ManifestRow], object]] = {
            "hint": self._hint,
            "fit": self._fit,
            "components": self._components,
            "moved": self._moved_part,
            "stem": self._stem,
            "version": self._version,
        }
        self._parts.append(readers[row["type"]](row))

    def get(self, reference: ManifestRow, kind: type[T]) -> T:
        is_part = "part" in reference
        item = (
            self._parts[reference["part"]] if is_part else self._recordings[reference["recording"]]
        )
        if not isinstance(item, kind):
            raise TypeError("a reference leads to the wrong kind of thing")
        return item

    def _audio(self, reference: ManifestRow) -> Audio:
        if "source" in reference:  # of a version, as migrated sessions say it
            version = self.get(reference, Version)
            return version.flow.stems.get(reference["source"]) or combine(version.recording, ())
        return self.get(reference, Stem) if "part" in reference else self.get(reference, Recording)

    def _hints(self, references: Sequence[ManifestRow]) -> tuple[Hint, ...]:
        return tuple(self.get(reference, Hint) for reference in references)

    def _hint(self, row: ManifestRow) -> Hint:
        readers: dict[str, Callable[[Any], Any]] = {
            "source": lambda source: None if source is None else int(source),
            "name": str,
            "silent": bool,
            "heard": bool,
            "in_order": bool,
            "channel": int,
            "signal": self._audio,
            "atoms": self._array,
            "points": lambda points: tuple((float(t), float(hz)) for t, hz in points),
        }
        names = set(row) - {"type", "kind"}
        return HINT_KINDS[row["kind"]](**{n: readers.get(n, float)(row[n]) for n in names})

    def _settings(self, row: ManifestRow, recording: Recording) -> dict[str, Any]:
        method = _method(row)
        return _span_and_channels(row, recording) | {
            "method": method,
            "parameters": method.parameters(**row["parameters"]),
            "source": int(row["source"]),
            "hints": self._hints(row["hints"]),
        }

    def _fit(self, row: ManifestRow) -> Fit:
        audio = self._audio(row["input"])
        recording = recording_of(audio)
        is_lost = bool(row.get("of_lost_audio") or (recording.file and recording.file.is_replaced))
        basis = Basis(input=audio, is_of_lost_audio=is_lost, **self._settings(row, recording))
        notices = tuple(map(str, row["notices"]))
        return Fit(basis, self._result(row["result"], basis), notices, float(row["seconds"]))

    def _components(self, row: ManifestRow) -> Components:
        fit, stored = self.get(row["fit"], Fit), row["shaping"]
        if stored is None:
            return fit.components(None)
        hints, owners = self._hints(stored["hints"]), tuple(map(int, stored["owners"]))
        require(len(owners) == fit.result.components, "a routing does not fit its result")
        shaping = Shaping(
            owners,
            tuple(hints_of(hints, Paint)),
            float(stored["sharpness"]),
            float(stored["smoothing"]),
            tuple(hints_of(hints, Mark)),
            fit.basis.method.parameters(**stored["parameters"]),
        )
        return fit.components(shaping)

    def _moved_part(self, row: ManifestRow) -> MovedPart:
        audio = self._audio(row["input"])
        return MovedPart.of(audio, band=_band(row), **_span_and_channels(row, recording_of(audio)))

    def _stem(self, row: ManifestRow) -> Audio:
        recording, terms = self.get(row["of"], Recording), {}
        for reference, weights in row["terms"]:
            origin: Any = self.get(reference, object)
            count = origin.result.components + 1 if isinstance(origin, Components) else 1
            own = origin if isinstance(origin, Recording) else recording_of(origin.input)
            require(len(weights) == count and own is recording, "a sum does not fit its terms")
            terms[origin] = tuple(map(float, weights))
        return combine(recording, [(1, terms)])

    def _version(self, row: ManifestRow) -> Version:
        recording = self.get(row["of"], Recording)
        version = Version(
            recording,
            tuple(self._step(step, recording) for step in row["steps"]),
            tuple(map(self._source, row["sources"])),
            tuple((int(source), self.get(hint, Hint)) for source, hint in row["pending"]),
            str(row["name"]),
            str(row["notes"]),
        )
        source_ids, step_ids = (
            {each.id for each in own} for own in (version.sources, version.steps)
        )
        require(
            ROOT in source_ids
            and len(source_ids) == len(version.sources)
            and len(step_ids) == len(version.steps) <= MAX_STEPS,
            "a version's sources or steps are not distinct",
        )
        _ = version.flow  # so that any damage shows now
        return version

    def _step(self, row: ManifestRow, recording: Recording) -> Step | Move:
        shared: ManifestRow = {"id": self._step_ids[row["id"]], "bypassed": bool(row["bypassed"])}
        numbers = tuple(map(int, row["numbers"]))
        if "method" not in row:
            return Move(
                **shared,
                **_span_and_channels(row, recording),
                source=int(row["source"]),
                destination=int(row["destination"]),
                band=_band(row),
                of_step=None if row["of_step"] is None else self._step_ids[row["of_step"]],
                numbers=numbers,
            )
        step = Step(
            **shared,
            **self._settings(row, recording),
            fit=row["fit"] and self.get(row["fit"], Fit),
            owners=tuple(map(int, row["owners"])),
            numbers=numbers,
            locked=frozenset(map(int, row["locked"])),
            placed=frozenset(map(int, row["placed"])),
            sharpness=float(row["sharpness"]),
            smoothing=float(row["smoothing"]),
        )
        if step.fit:
            require(
                len(step.owners) == len(numbers) == step.fit.result.components
                and step.locked | step.placed <= set(range(len(numbers)))
                and recording_of(step.fit.basis.input) is recording,
                "a routing does not fit its result",
            )
        return step

    def _source(self, row: ManifestRow) -> Source:
        spans = tuple(GainSpan(int(a), int(b), float(db)) for a, b, db in row["gain_spans"])
        gains = row["gain_db"], *(span.gain_db for span in spans)
        require(bool(re.fullmatch(r"#[0-9a-fA-F]{6}", row["colour"])), "a colour is not #rrggbb")
        require(all(QUIETEST_DB <= gain <= LOUDEST_DB for gain in gains), "a gain is out of range")
        return Source(
            int(row["id"]),
            str(row["name"]),
            row["colour"],
            str(row["stem_name"]),
            None if row["step"] is None else self._step_ids[row["step"]],
            float(row["gain_db"]),
            bool(row["muted"]),
            bool(row["solo"]),
            spans,
        )


def _method(row: ManifestRow) -> Method[Any]:
    """A plug-in's is made from what the session says of it, whether or not it is installed."""
    if "plug_in" not in row:
        return method_named(row["method"])
    try:
        return declared_method(Declaration.from_json(row["plug_in"]))
    except WorkbenchError as error:
        raise ValueError(str(error).rstrip(".")) from error


def _span_and_channels(row: ManifestRow, recording: Recording) -> dict[str, Any]:
    span: Span | None = row["span"] and (int(row["span"][0]), int(row["span"][1]))
    channels = tuple(map(int, row["channels"]))
    require(
        not span or 0 <= span[0] < span[1] <= recording.frames, "a step lies outside its recording"
    )
    require(set(channels) <= set(range(recording.channels)), "a step has a channel too many")
    return {"span": span, "channels": channels}


def _band(row: ManifestRow) -> FrequencyRange | None:
    band = row["band"] and (float(row["band"][0]), float(row["band"][1]))
    require(not band or 0 <= band[0] < band[1] < math.inf, "a band does not rise")
    return band
