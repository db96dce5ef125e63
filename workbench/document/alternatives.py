"""Alternatives: versions of a recording that differ in a step, and titles to tell them apart."""

from dataclasses import replace
from itertools import takewhile

from workbench.document.edits.steps import Request, add_step, change_step, remove_step, reorder_step
from workbench.document.state import SessionState
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.method import Takes


def with_step_replaced(version: Version, old: Step | None, request: Request) -> tuple[Version, int]:
    """The version with the request in place of a step, or else at its end, and that step's id.

    With the same method the step stays, so its new components are matched to the old ones. Another
    method gets its hints if it can use them.
    """
    if old is None:
        version = add_step(version, request)
        return version, version.steps[-1].id
    if request.method is old.method:
        changes = {"span": request.span, "channels": request.channels, "bypassed": False}
        return change_step(version, old.id, parameters=request.parameters, **changes), old.id
    if Takes.REFERENCES in request.method.takes | old.method.takes:
        pass  # references suit no other method, and no other hint stands in for one
    elif old.hints and request.method.takes and request.method.sources == old.method.sources:
        hinted = {hint.source for hint in old.hints}
        named = tuple(source for source in version.hint_sources(old) if source.id in hinted)
        request = replace(request, hints=old.hints, named=named)
    elif old.hints:
        request = replace(request, hints=())
    place = version.place_of(old.id)
    version = add_step(remove_step(version, old.id), replace(request, source=old.source))
    return reorder_step(version, version.steps[-1].id, place), version.steps[-1].id


def title_among_alternatives(state: SessionState, version: Version) -> str:
    """The version's title, made distinct from those of its recording's other versions.

    It adds the settings that differ from the first version of that title, or else a number.
    """
    siblings = state.alternatives(version.recording)
    title = _described(version, siblings)
    earlier = takewhile(lambda other: other.id != version.id, siblings)
    alike = sum(_described(other, siblings) == title for other in earlier)
    return f"{title} ({alike + 1})" if alike else title


def _described(version: Version, siblings: list[Version]) -> str:
    twin = next((other for other in siblings if other.title == version.title), version)
    words = [version.title]
    for step, other in zip(version.steps, twin.steps, strict=False):
        if isinstance(step, Step) and isinstance(other, Step) and step.method is other.method:
            own, theirs = step.parameters.values(), other.parameters.values()
            changed = (f for f in step.parameters.fields() if own[f.name] != theirs[f.name])
            words += [f"{field.label.lower()} {field.words(own[field.name])}" for field in changed]
    return version.name or ", ".join(words)
