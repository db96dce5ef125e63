"""Makes the versions that "Open in Separate" adds to the session."""

from collections.abc import Callable, Generator
from dataclasses import replace

from workbench.core.signal import Signal
from workbench.document.alternatives import with_step_replaced
from workbench.document.edits.steps import Request, change_step, fitted_step
from workbench.document.fit import Fit
from workbench.document.fitting import update
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart, Recording, new_id
from workbench.document.source import PALETTE, ROOT, Source
from workbench.document.version import Version
from workbench.lessons.experiment import SessionTemplate
from workbench.methods import method_named
from workbench.methods.method import REST, Outcome, Progress


def open_template(template: SessionTemplate) -> Generator[float | Progress, None, list[Version]]:
    """An alternative for each of its fits. Those of one method share their colours.

    The recording keeps its parts as references for scoring.
    """
    recordings = [Recording.of(name, part, template.rate) for name, part in template.parts.items()]
    recording = recordings[0]
    if len(recordings) > 1:
        recording = yield from mix(template.name, [MixturePart(each) for each in recordings])
    recording.name = template.name
    versions: dict[int, Version] = {}  # by the index of the fit
    for index, (name, settings) in enumerate(template.runs):
        method = method_named(name)
        request = Request(method, method.parameters(**settings), hints=template.hints)
        twin = next((v for i, v in versions.items() if template.runs[i][0] == name), None)
        if twin and not template.fitted:
            old = fitted_step(twin, twin.steps[0].id)
            version, step_id = with_step_replaced(replace(twin, id=new_id()), old, request)
        else:
            version, step_id = with_step_replaced(Version(recording), None, request)
        if template.fitted:
            version = _with_own_fit(version, step_id, template.fitted[index])
        versions[index] = yield from update(version)
    return list(versions.values()) or [Version(recording)]


def _with_own_fit(version: Version, step_id: int, fit: Callable[[Signal], Outcome]) -> Version:
    outcome, recording = fit(version.recording), version.recording
    sources = (
        Source(index + 1, name, PALETTE[index], step=step_id)
        for index, name in sorted(outcome.names.items())
    )
    return change_step(
        replace(version, sources=(*sources, *version.sources)),
        step_id,
        fit=Fit(fitted_step(version, step_id).basis(recording), outcome.result),
        owners=tuple(ROOT if owner == REST else owner + 1 for owner in outcome.owners),
        numbers=tuple(range(1, len(outcome.owners) + 1)),
    )
