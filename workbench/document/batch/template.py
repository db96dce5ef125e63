"""A version without all that belongs to one recording, so that it can be fitted to another."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

from workbench.core.errors import WorkbenchError
from workbench.document.flow import Status
from workbench.document.source import ROOT, Source
from workbench.document.source_names import REMOVED, unused
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.hints import Exemplar, Shape, hints_of
from workbench.methods.method import Takes


def template_of(version: Version, keeps_mixer: bool, also: Collection[int] = ()) -> Version:
    """Its steps have no fits, groupings, marks or paint, and there are no moves.

    Sources keep their ids and their order. A fit fills those that its step made in that order, so a
    later step takes the source of the same rank. Sources made by hand go, but for those in `also`.
    """
    steps = [_bare(step, version) for step in _replayable(version)]
    made = made_sources(replace(version, steps=tuple(steps)))
    for step in steps:
        require_made(step.source, made, version)
    sources = [replace(s, gain_spans=()) for s in version.sources if s.id in {ROOT, *made, *also}]
    if not keeps_mixer:
        sources = _with_default_faders(_with_default_names(sources, steps), steps)
    return Version(version.recording, tuple(steps), tuple(sources))


def made_sources(template: Version) -> set[int]:
    """The ids of its steps' own sources, and of any that solo takes and learned sounds are of."""
    own = {source.id for source in template.sources if template.step(source.step)}
    return own | _sources_with_examples([step for step in template.steps if isinstance(step, Step)])


def _sources_with_examples(steps: Sequence[Step]) -> set[int]:
    separating = (step for step in steps if not step.method.family.cleans)
    return {hint.source for step in separating for hint in hints_of(step.hints, Exemplar)}


def require_made(source_id: int, made: Collection[int], version: Version) -> None:
    if source_id != ROOT and source_id not in made:
        raise WorkbenchError(
            f"The recipe needs “{version.source(source_id).name}”, but none of its steps makes "
            "such a source without work by hand. Teach it that source with a learned sound."
        )


def _replayable(version: Version) -> list[Step]:
    """A step on a selection will work on the whole, so equal steps on other selections go."""
    steps: list[Step] = []
    for step in version.steps:
        if not isinstance(step, Step) or version.status(step) in (Status.BYPASSED, Status.INACTIVE):
            continue
        if Takes.STEMS in step.method.takes:
            raise WorkbenchError(
                "A recipe cannot replay the step that takes stems from files, since they belong to "
                "one recording. Use `workbench run stems` on each mix."
            )
        repeats = any(_settings(s) == _settings(step) and (s.span or step.span) for s in steps)
        if step.parameters.works_unmarked() and not repeats:
            steps.append(step)
    return steps


def _settings(step: Step) -> tuple[object, ...]:
    return step.method, step.parameters, step.source, step.channels


def _bare(step: Step, version: Version) -> Step:
    """Routed as it was when it was added."""
    own = sorted(source.id for source in version.sources if source.step == step.id)
    owners = [step.source, *own] if step.method.family.cleans else own
    hints = hints_of(step.hints, Exemplar)
    # Marks belong to one recording, but the sound that they taught does not.
    if hints_of(step.hints, Shape) and step.result and (sound := step.result.removed_sound()):
        hints.append(sound)
    return Step(
        id=step.id,
        method=step.method,
        parameters=step.parameters,
        source=step.source,
        channels=step.channels,
        hints=tuple(hints),
        owners=tuple(owners[: len(step.method.sources)]),
        sharpness=step.sharpness,
        smoothing=step.smoothing,
    )


def _with_default_names(sources: Sequence[Source], steps: Sequence[Step]) -> list[Source]:
    """What the user called a source may not fit another recording's, unless its step was taught."""
    makers, named = {step.id: step for step in steps}, list(sources)
    taught = _sources_with_examples(steps) | {
        s.source for s in steps if s.hints and s.method.family.cleans
    }
    for index, source in enumerate(sources):
        step, taken = makers.get(source.step or 0), [each.stem_name for each in named]
        if source.stem_name or source.id in taught or (step and step.hints):
            continue
        if step is None:
            named[index] = replace(source, name="") if source.id == ROOT else source
        elif source.id in step.owners:
            own = step.method.sources[step.owners.index(source.id)]
            name = unused(REMOVED if step.method.family.cleans else own, (s.name for s in named))
            named[index] = replace(source, name=name, stem_name=unused(own.lower(), taken, "-"))
        else:
            number = next(n for n in count(1) if f"source-{n}" not in taken)
            named[index] = replace(source, name="", stem_name=f"source-{number}")
    return named


def _with_default_faders(sources: Sequence[Source], steps: Sequence[Step]) -> list[Source]:
    """Only what is removed is muted."""
    muted: set[int] = set()
    for step in steps:
        if step.method.family.cleans or step.source in muted:
            muted.update(source.id for source in sources if source.step == step.id)
    return [replace(s, gain_db=0.0, solo=False, muted=s.id in muted) for s in sources]
