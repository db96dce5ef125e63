"""What is done to each file of a batch, and taking that from a session's version."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.document.edits.sources import sources_in_use
from workbench.document.edits.steps import remove_step
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import Updating, update
from workbench.document.flow import Status
from workbench.document.recording import Recording
from workbench.document.source import ROOT, Source
from workbench.document.state import SessionState
from workbench.document.step import Move, Step
from workbench.document.version import Version
from workbench.methods.hints import Exemplar, hints_of
from workbench.methods.parameters import Parameters


@dataclass(frozen=True)
class Recipe:
    apply: Callable[[Recording], Updating]
    fingerprint: Callable[[], Any]  # all that the result depends on, in a form that JSON takes
    inputs: tuple[Path, ...]  # files that it reads, which are never overwritten
    settings: tuple[Parameters, ...]  # of each step
    stem_count: int  # the fewest that it writes
    longest: float = math.inf  # the seconds that it fits at most
    track: int | None = None  # the sound track to read, if not each file's default
    export: ExportSettings | None = None


def recipe_of(version: Version, export: ExportSettings | None = None) -> Recipe:
    """The steps' settings, solo takes and learned sounds.

    With `export` settings, the sources' names and faders are replayed too, since those choose what
    is written.
    """
    template = template_of(version, keeps_mixer=export is not None)
    steps = [step for step in template.steps if isinstance(step, Step)]
    recordings = list(SessionState((template,)).all_recordings())
    for recording in recordings:
        if recording not in (version.recording, *version.recording.ingredients()):
            recording.require_audio()
    file = version.recording.file
    return Recipe(
        partial(_replay, template),
        lambda: (
            [_fingerprint(template, step) for step in steps] + [list(map(_mixer, template.sources))]
        ),
        tuple(each.file.path for each in recordings if each.file),
        tuple(step.parameters for step in steps),
        len(version.tracks)
        if len(steps) > 1
        else max([1, *(s.parameters.stem_count() for s in steps)]),
        track=file.chosen_track if file else None,
        export=export,
    )


def template_of(version: Version, keeps_mixer: bool = False) -> Version:
    """The version without all that belongs to one recording.

    That is its fits, groupings made by hand, moves, marks and paint. A step on a selection becomes
    one on the whole, once. A step that works only where it was marked is left out.
    """
    kept: list[Step] = []
    for step in version.steps:
        if isinstance(step, Move) or step.bypassed or not step.parameters.works_unmarked():
            version = remove_step(version, step.id)
            continue
        bare = _without_fit(step)
        if step.span and any(_settings(bare) == _settings(other) for other in kept):
            version = remove_step(version, step.id)
        else:
            kept.append(bare)
    template = Version(version.recording, tuple(kept), version.sources)
    taught = {ROOT} | sources_in_use(
        replace(template, steps=tuple(replace(s, source=ROOT) for s in kept))
    )
    sources = (
        _as_automatic(source, template, is_known=source.id in taught, keeps_mixer=keeps_mixer)
        for source in version.sources
    )
    return replace(template, sources=tuple(sources))


def _without_fit(step: Step) -> Step:
    fixed = step.owners if step.method.sources else ()
    return replace(
        step,
        span=None,
        hints=tuple(hints_of(step.hints, Exemplar)),
        fit=None,
        owners=fixed,
        numbers=(),
        locked=frozenset(),
        placed=frozenset(),
    )


def _settings(step: Step) -> tuple[object, ...]:
    return step.method, step.parameters, step.source, step.channels


def _as_automatic(source: Source, template: Version, is_known: bool, keeps_mixer: bool) -> Source:
    """A source that a method makes by itself may hold something else in another recording."""
    maker = template.step(source.step)
    if is_known and (keeps_mixer or (isinstance(maker, Step) and not maker.method.sources)):
        return replace(source, gain_spans=())
    plain = Source(source.id, colour=source.colour, step=source.step)
    if isinstance(maker, Step) and source.id in maker.owners:
        return replace(
            source, gain_db=0, muted=maker.method.family.cleans, solo=False, gain_spans=()
        )
    if source.id == ROOT:
        return plain
    if keeps_mixer:
        plain = replace(plain, gain_db=source.gain_db, muted=source.muted, solo=source.solo)
    rank = [each.id for each in template.sources if each.step and not _is_fixed(each, template)]
    return (
        replace(plain, stem_name=f"source-{rank.index(source.id) + 1}")
        if source.id in rank
        else source
    )


def _is_fixed(source: Source, template: Version) -> bool:
    maker = template.step(source.step)
    return isinstance(maker, Step) and bool(maker.method.sources)


def _replay(template: Version, recording: Recording) -> Updating:
    for step in template.steps:
        if step.channels and max(step.channels) >= recording.channels:
            raise WorkbenchError(
                f"The recipe works on channel {max(step.channels) + 1}, and this file has "
                f"{recording.channels}."
            )
    version = yield from update(Version(recording, template.steps, template.sources))
    for step in version.steps:
        if version.status(step) is Status.INACTIVE:
            raise WorkbenchError(
                f"The recipe works on “{version.source(step.source).name}”, but no step makes such "
                "a source without a grouping by hand. Teach it that source with a learned sound."
            )
    return version


def _fingerprint(template: Version, step: Step) -> list[Any]:
    takes = [(hint.source, hint.digest()) for hint in hints_of(step.hints, Exemplar)]
    settings = step.method.name, step.parameters.values(), step.sharpness, step.smoothing
    return [step.source, step.channels, *settings, takes]


def _mixer(source: Source) -> list[Any]:
    return [source.name, source.stem_name, source.gain_db, source.muted, source.solo]
