"""Adding, changing, reordering and removing steps."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_STEPS
from workbench.core.signal import Signal
from workbench.document.edits.sources import add_source, change_source
from workbench.document.moved_part import FrequencyRange
from workbench.document.source import Source
from workbench.document.source_names import REMOVED, name_key
from workbench.document.stem import Span
from workbench.document.step import Move, Step
from workbench.document.version import Version
from workbench.methods.hints import Hint, Mark
from workbench.methods.method import Method, Takes
from workbench.methods.parameters import Parameters


@dataclass(frozen=True)
class Request:
    """A step that is yet to be added to a version."""

    method: Method[Any]
    parameters: Parameters
    source: int | None = None  # the id of the one to take; None is the version's default
    span: Span | None = None
    channels: tuple[int, ...] = ()
    hints: tuple[Hint, ...] = ()
    # Sources that the hints know by name only. Each becomes the track of that name, or a new one.
    named: tuple[Source, ...] = ()


def add_step(version: Version, request: Request) -> Version:
    """The new step is the last, and has no fit yet."""
    method, source = request.method, request.source
    if source is None:
        if version.default_source is None:
            raise WorkbenchError(f"Say which source to work on (--on): {version.track_names}.")
        source = version.default_source.id
    span, channels = _checked(version, request.span, request.channels)
    step = Step(
        method=method, parameters=request.parameters, source=source, span=span, channels=channels
    )
    if method.family.cleans:
        version, removed = add_source(
            version, REMOVED, stem_name=method.sources[1].lower(), step=step
        )
        version = change_source(version, removed, muted=True)
        return _inserted(version, replace(step, owners=(source, removed), hints=request.hints))
    owners = []
    for name in method.sources:
        version, new = add_source(version, name, stem_name=name.lower(), step=step)
        owners.append(new)
    version = _inserted(version, replace(step, owners=tuple(owners)))
    return add_hints(version, step.id, request.hints, request.named)


def add_hints(
    version: Version, step_id: int, hints: Collection[Hint], named: Collection[Source] = ()
) -> Version:
    """Those that the step has already are left out. `named` is as in `Request`."""
    step, ids = fitted_step(version, step_id), {}
    if not step.method.family.cleans:
        known = [version.source(owner) for owner in step.owners] + list(version.tracks)
        known = [each for each in known if each.id != step.source or each.stem_name != "recording"]
        for source in named:
            match = next((each for each in known if is_called(each, source.name)), None)
            if source.id < len(step.method.sources):
                match = version.source(step.owners[source.id])
            if match:
                ids[source.id] = match.id
                known = [each for each in known if each.id != match.id]
            else:
                version, ids[source.id] = add_source(version, source.name, step=step)
    own = [replace(hint, source=ids[hint.source]) if hint.source in ids else hint for hint in hints]
    marked = step_for_marks(version, step, own)
    for each in {step.id: step, marked.id: marked}.values():
        new = [h for h in own if (marked if isinstance(h, Mark) else step) is each]
        kept = (*each.hints, *(hint for hint in new if hint not in each.hints))
        version = change_step(version, each.id, hints=kept)
    return version


def step_for_marks(version: Version, step: Step, hints: Collection[Hint]) -> Step:
    """The step that gets the marks among these hints for `step`.

    An opened stem holds only its own sound, so marks about the stems go to their split.
    """
    split = version.step(version.source(step.source).step)
    spoken_of = {hint.source for hint in hints if hint.source is not None}
    if (
        isinstance(split, Step)
        and not (step.bypassed or step.method.family.cleans or split.method.family.cleans)
        and version.keeps_components(step)
        and Takes.MARKS in split.method.takes
        and {*spoken_of, *step.owners} <= set(split.owners)
    ):
        return split
    return step


def is_called(source: Source, name: str) -> bool:
    """In the window, or in its file."""
    names = source.name, source.stem_name, source.stem_name.replace("-", " ")
    return name_key(name) in map(name_key, filter(None, names))


def add_move(
    version: Version,
    source: int,
    destination: int,
    span: Span | None,
    band: FrequencyRange | None = None,
    channels: tuple[int, ...] = (),
) -> Version:
    """Send a span of a source, or a box of it, to another. The move is the last step."""
    span, channels = _checked(version, span, channels)
    move = Move(source=source, destination=destination, span=span, band=band, channels=channels)
    return _inserted(version, move)


def send_for_a_span(
    version: Version, step_id: int, components: Collection[int], destination: int, span: Span
) -> Version:
    """By a move right after their step, so that later steps work on them in their new source."""
    step = fitted_step(version, step_id)
    later = version.steps[version.steps.index(step) + 1 :]
    moves = next(
        (i for i, s in enumerate(later) if not (isinstance(s, Move) and s.of_step)), len(later)
    )
    place = version.steps.index(step) + 1 + moves
    for source in sorted({step.owners[k] for k in components} - {destination}):
        numbers = tuple(step.numbers[k] for k in step.members(source) if k in components)
        move = Move(
            source=source, destination=destination, span=span, of_step=step_id, numbers=numbers
        )
        version = _inserted(version, move, place)
    return version


def _inserted(version: Version, step: Step | Move, place: int | None = None) -> Version:
    if len(version.steps) >= MAX_STEPS:
        raise WorkbenchError(
            f"A version holds at most {MAX_STEPS} steps. Export its stems, and go on with those."
        )
    place = len(version.steps) if place is None else place
    return replace(version, steps=(*version.steps[:place], step, *version.steps[place:]))


def _checked(
    version: Version, span: Span | None, channels: Collection[int]
) -> tuple[Span | None, tuple[int, ...]]:
    """With the whole length as None, and all channels as none."""
    recording = version.recording
    if strangers := [channel for channel in channels if not 0 <= channel < recording.channels]:
        raise WorkbenchError(
            f"{recording.name} has no channel {strangers[0] + 1}. Choose from 1 to "
            f"{recording.channels}."
        )
    chosen = tuple(sorted(set(channels)))
    return None if span == (0, recording.frames) else span, chosen * (
        len(chosen) < recording.channels
    )


def span_in_frames(signal: Signal, start: float, stop: float) -> Span:
    """A span in seconds as frames. It may run past the end, but not lie wholly outside."""
    if 0 <= start < min(stop, signal.seconds):
        span = round(start * signal.rate), round(min(stop, signal.seconds) * signal.rate)
        if span[0] < span[1]:
            return span
    raise WorkbenchError(
        f"The span from {start:g} to {stop:g} s holds no audio. Its start must be before its "
        f"end, and lie between 0 and {signal.seconds:.6g} s."
    )


def fitted_step(version: Version, step_id: int) -> Step:
    """The step with this id, which must have a method."""
    step = version.step(step_id)
    assert isinstance(step, Step)
    return step


def change_step(version: Version, step_id: int, **changes: Any) -> Version:
    """Set any of its fields, such as parameters, hints, source, span, channels or bypassed."""
    old = version.step(step_id)
    assert old
    new = replace(old, **changes)
    span, channels = _checked(version, new.span, new.channels)
    new = replace(new, span=span, channels=channels)
    if isinstance(new, Step) and new.source != old.source:  # what stayed in the old one follows
        new = replace(new, owners=tuple(new.source if o == old.source else o for o in new.owners))
    steps = tuple(new if step is old else step for step in version.steps)
    return version if new == old else replace(version, steps=steps)


def reorder_step(version: Version, step_id: int, place: int) -> Version:
    """Make it the step at `place`, counted from 0."""
    step, others = version.step(step_id), [s for s in version.steps if s.id != step_id]
    assert step
    return replace(version, steps=(*others[:place], step, *others[place:]))


def remove_step(version: Version, step_id: int) -> Version:
    """Its sources go with it, and so do the moves of its components."""
    gone = {source.id for source in version.sources if source.step == step_id}
    steps: list[Step | Move] = []
    for step in version.steps:
        if isinstance(step, Step) and not step.method.family.cleans:
            step = replace(step, hints=tuple(h for h in step.hints if h.source not in gone))
        if step_id not in (step.id, isinstance(step, Move) and step.of_step):
            steps.append(step)
    sources = tuple(source for source in version.sources if source.id not in gone)
    return replace(version, steps=tuple(steps), sources=sources)


def set_pending(version: Version, source_id: int, hints: Collection[Hint]) -> Version:
    """With these hints, and no others, waiting for a cleaning step on the source."""
    others = (pair for pair in version.pending if pair[0] != source_id)
    return replace(version, pending=(*others, *((source_id, hint) for hint in hints)))
