"""Making, naming and removing sources, and setting the mixer."""

from dataclasses import replace
from itertools import count
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_SOURCES
from workbench.document.source import LOUDEST_DB, PALETTE, QUIETEST_DB, ROOT, GainSpan, Source
from workbench.document.source_names import unused
from workbench.document.stem import Span
from workbench.document.step import Move, Step
from workbench.document.version import Version

_LONGEST_NAME = 120


def add_source(
    version: Version, name: str = "", *, stem_name: str = "", step: Step | None = None
) -> tuple[Version, int]:
    """The version with one more source, and its id. Without a name it is numbered.

    A source that a `step` divides off stands before the one that it came from, with its fader.
    """
    sources = version.sources
    if len(sources) > MAX_SOURCES:
        raise WorkbenchError(f"A version holds at most {MAX_SOURCES} sources.")
    stem_names = [source.stem_name or source.name for source in sources]
    if stem_name:
        stem_name = unused(stem_name, stem_names, "-")
    elif not name:
        stem_name = next(f"source-{n}" for n in count(1) if f"source-{n}" not in stem_names)
    name = name and unused(_tidy(name), (source.name for source in sources))
    # A source that is divided up gives its colour to the first of its parts.
    is_replaced = step is not None and not step.method.family.cleans and step.source == ROOT
    in_use = [
        s.colour for s in sources if not (s.id == ROOT and (is_replaced or _is_rest(version)))
    ]
    new = Source(
        _unused_id(version),
        name,
        min(PALETTE, key=in_use.count),
        stem_name,
        step.id if step else None,
    )
    place = len(sources)
    if step and not step.method.family.cleans:
        place = next((i for i, s in enumerate(sources) if s.id == step.source), place)
        old = version.source(step.source)
        new = replace(
            new, gain_db=old.gain_db, muted=old.muted, solo=old.solo, gain_spans=old.gain_spans
        )
    return replace(version, sources=(*sources[:place], new, *sources[place:])), new.id


def _is_rest(version: Version) -> bool:
    return ROOT not in version.flow.stems or version.source(ROOT).is_rest


def sources_in_use(version: Version) -> set[int]:
    """The ids that steps and hints refer to, whether or not those sources are still there."""
    ids = {ROOT, *(step.source for step in version.steps), *(i for i, _ in version.pending)}
    for step in version.steps:
        if isinstance(step, Move):
            ids.add(step.destination)
        else:
            hinted = () if step.method.family.cleans else (hint.source for hint in step.hints)
            ids.update(step.owners, (each for each in hinted if each is not None))
    return ids


def _unused_id(version: Version) -> int:
    return max(*sources_in_use(version), *(source.id for source in version.sources)) + 1


def change_source(version: Version, source_id: int, **changes: Any) -> Version:
    """Set a source's name, colour, gain_db, muted or solo."""
    if "name" in changes:
        name = _tidy(changes.pop("name"))
        if name and name != version.source(source_id).name:
            changes |= {"name": name, "stem_name": ""}
    if not QUIETEST_DB <= changes.get("gain_db", 0) <= LOUDEST_DB:
        raise WorkbenchError(f"A gain must be from {QUIETEST_DB:g} to {LOUDEST_DB:g} dB.")
    sources = tuple(replace(s, **changes) if s.id == source_id else s for s in version.sources)
    return version if sources == version.sources else replace(version, sources=sources)


def _tidy(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def set_span_gain(version: Version, source_id: int, span: Span, gain_db: float) -> Version:
    """It replaces the source's other gains within the span. 0 dB only takes those away."""
    if not QUIETEST_DB <= gain_db <= LOUDEST_DB:
        raise WorkbenchError(f"A gain must be from {QUIETEST_DB:g} to {LOUDEST_DB:g} dB.")
    spans = [GainSpan(*span, gain_db)]
    for old in version.source(source_id).gain_spans:
        spans += (
            old._replace(stop=min(old.stop, span[0])),
            old._replace(start=max(old.start, span[1])),
        )
    kept = sorted(each for each in spans if each.start < each.stop and each.gain_db)
    return change_source(version, source_id, gain_spans=tuple(kept))


def solo_only(version: Version, source_id: int | None) -> Version:
    """Solo one source and no other, or none."""
    sources = tuple(replace(source, solo=source.id == source_id) for source in version.sources)
    return replace(version, sources=sources)


def can_remove_source(version: Version, source_id: int) -> bool:
    """Not the recording's own, nor one that its method always makes."""
    maker = version.step(version.source(source_id).step)
    return source_id != ROOT and not (isinstance(maker, Step) and maker.method.sources)


def remove_source(version: Version, source_id: int) -> Version:
    """What was sent to it stays where it came from, and hints about it go with it."""
    steps: list[Step | Move] = []
    for step in version.steps:
        if isinstance(step, Step):
            cleans = step.method.family.cleans
            step = replace(
                step,
                owners=tuple(step.source if o == source_id else o for o in step.owners),
                hints=tuple(hint for hint in step.hints if cleans or hint.source != source_id),
                placed=step.placed.difference(step.members(source_id)),
            )
        if isinstance(step, Step) or step.destination != source_id:
            steps.append(step)
    sources = tuple(source for source in version.sources if source.id != source_id)
    return replace(version, steps=tuple(steps), sources=sources)


def without_spare_sources(version: Version, step_id: int) -> Version:
    """Less the sources that a step made, if nothing refers to them any longer."""
    used = sources_in_use(version)
    sources = tuple(s for s in version.sources if s.step != step_id or s.id in used)
    return replace(version, sources=sources)
