"""Makes the recording and the runs that "Open in Separate" adds to the session."""

from collections.abc import Generator

from workbench.document.fitting import Request, fit
from workbench.document.mixture import mix
from workbench.document.recording import Part, Recording, new_id
from workbench.document.run import Run
from workbench.document.source import PALETTE, Source
from workbench.lessons.experiment import SessionTemplate
from workbench.methods import method_named
from workbench.methods.method import Outcome, Progress


def open_template(
    template: SessionTemplate,
) -> Generator[float | Progress, None, tuple[Recording, list[Run]]]:
    """The recording keeps its parts as references for scoring. Runs of a method share colours."""
    recordings = [Recording.of(name, part, template.rate) for name, part in template.parts.items()]
    recording = recordings[0]
    if len(recordings) > 1:
        recording = yield from mix(template.name, [Part(each) for each in recordings])
    recording.name = template.name
    runs: list[Run] = []
    for index, (name, settings) in enumerate(template.runs):
        method = method_named(name)
        like = next((run for run in runs if run.method is method), None)
        parameters = method.parameters(**settings)
        request = Request(method, parameters, recording, hints=template.hints, like=like)
        if template.fitted:
            runs.append(_run_from_fit(request, template.fitted[index](recording)))
            yield len(runs) / len(template.runs)
        else:
            runs.append((yield from fit(request)))
    return recording, runs


def _run_from_fit(request: Request, outcome: Outcome) -> Run:
    return Run(
        new_id(),
        request.method,
        request.parameters,
        request.input,
        (0, request.input.frames),
        outcome.result,
        tuple(Source(n, name, PALETTE[n]) for n, name in sorted(outcome.names.items())),
        outcome.owners,
        tuple(range(1, len(outcome.owners) + 1)),
    )
