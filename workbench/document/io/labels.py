"""Hints as Audacity labels: NAME sounds alone, `not NAME` is silent, frequencies make a box."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COMPONENTS
from workbench.document.io.files import refuse_recordings
from workbench.document.io.label_file import Label, line_error, write_labels
from workbench.document.io.label_file import read_labels as read_labels
from workbench.document.source import Source
from workbench.document.source_names import name_key
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.hints import Box, Hint, Mark, Paint, hints_of
from workbench.methods.method import Family, Method
from workbench.methods.pictures import Region, Strip

ERASER = "(erase)"  # the text of a box that takes paint away
NOISE = "noise"
_POINT_SECONDS = 0.001  # how far a repair reaches to each side of a point label

Hinted = tuple[tuple[Source, ...], tuple[Hint, ...]]


def source_named(sources: Iterable[Source], name: str) -> Source | None:
    """Case and spacing do not count."""
    return next((source for source in sources if name_key(source.name) == name_key(name)), None)


def method_sources(method: Method[Any]) -> tuple[Source, ...]:
    """Those that it always makes, as its hints know them."""
    return tuple(Source(index, name) for index, name in enumerate(method.sources))


def read_hints(
    path: Path, sources: Sequence[Source], seconds: float, method: Method[Any] | None = None
) -> Hinted:
    """The sources, with one more for each new name, and the hints for audio `seconds` long.

    A `method` with fixed sources gets no new ones. For a repair every
    label, whatever its text, marks what is to be removed.
    """
    return hints_from(read_labels(path), path, sources, seconds, method)


def hints_from(
    labels: Sequence[Label],
    path: Path,
    sources: Sequence[Source],
    seconds: float,
    method: Method[Any] | None = None,
) -> Hinted:
    """`read_hints` for labels that have been read from `path` already."""
    if not labels:
        raise WorkbenchError(
            f"{path.name} holds no labels. Each line needs a start and an end in seconds and a "
            "text, with tabs between them."
        )
    fixed = method.sources if method else ()
    repair = method is not None and method.family is Family.REPAIR
    known = list(sources)
    hints: list[Hint] = []
    for label in labels:
        try:
            span = _span(label, seconds, repair)
            owner, silent = (len(fixed) - 1, False) if repair else _owner(label, known, bool(fixed))
        except ValueError as error:
            raise line_error(path, label.line, str(error)) from error
        if label.band:
            hints.append(Box(owner, *span, *label.band))
        else:
            assert owner is not None
            hints.append(Mark(owner, *span, silent))
    return tuple(known), tuple(hints)


def write_hints(path: Path, version: Version, step: Step) -> None:
    """Marks and then paint, each in the order that they were given. Strokes go out as boxes."""
    refuse_recordings([path], [version.recording])
    names = {source.id: source.name for source in version.hint_sources(step)}
    hints = [hint for hint in step.hints if hint.source is None or hint.source in names]
    labels = []
    for mark in hints_of(hints, Mark):
        name = names[mark.source]
        labels.append(Label(mark.start, mark.stop, f"not {name}" if mark.silent else name))
    for box in (box for paint in hints_of(hints, Paint) for box in paint.boxes()):
        name = ERASER if box.source is None else names[box.source]
        start, stop = max(box.start, 0), min(box.stop, version.recording.seconds)
        if start < stop and box.low < box.high:
            labels.append(Label(start, stop, name, (box.low, box.high)))
    write_labels(path, labels)


def write_regions(path: Path, regions: Iterable[tuple[float, float, str]]) -> None:
    write_labels(path, (Label(*region) for region in regions))


def write_strips(path: Path, version: Version, step: Step) -> None:
    """The regions of the step's strips. Those without a text are named after their source."""
    refuse_recordings([path], [version.recording])
    assert step.fit
    offset = step.fit.basis.start_seconds
    regions = (region for strip in step.fit.result.pictures.all(Strip) for region in strip.regions)

    def text(region: Region) -> str:
        if region.text or region.component is None:
            return region.text
        return version.source(step.owners[region.component]).name

    write_regions(path, ((r.start + offset, r.stop + offset, text(r)) for r in regions))


def _span(label: Label, seconds: float, repair: bool) -> tuple[float, float]:
    start, stop = label.start, label.stop
    if start == stop:
        if not repair:
            raise ValueError(f"the label is a point at {start:g} s. Give it a start and an end.")
        start, stop = start - _POINT_SECONDS, stop + _POINT_SECONDS
    if stop <= 0:
        raise ValueError(f"the label ends at {stop:g} s, before the audio starts.")
    if start >= seconds:
        raise ValueError(
            f"the label starts at {label.start:g} s, but the audio ends at {seconds:.6g} s. "
            "Times are in seconds."
        )
    return max(start, 0), min(stop, seconds)


def _owner(label: Label, sources: list[Source], fixed: bool) -> tuple[int | None, bool]:
    """The label's source and whether it is silent. A new name is added to `sources`."""
    words = label.text.split()
    if label.band and label.text == ERASER:
        return None, False
    silent = bool(words) and words[0].casefold() == "not" and not source_named(sources, label.text)
    name = " ".join(words[silent:])
    if not name:
        raise ValueError("the label names no source. Write NAME or not NAME after its times.")
    if silent and label.band:
        raise ValueError(f"a box cannot say {label.text!r}. Name the source that it belongs to.")
    source = source_named(sources, name)
    if source is None:
        if fixed:
            names = " or ".join(source.name for source in sources)
            raise ValueError(f"this method has no source {name!r}. Write {names}.")
        if len(sources) >= MAX_COMPONENTS:
            raise ValueError(f"the labels name more than {MAX_COMPONENTS} sources.")
        sources.append(source := Source(max((each.id for each in sources), default=-1) + 1, name))
    return source.id, silent
