"""Taking a lesson's audio into a session."""

from collections.abc import Generator

from workbench.document.fitting import Request, fit
from workbench.document.mixture import mix
from workbench.document.recording import Part, Recording, new_id
from workbench.document.run import Run
from workbench.document.source import PALETTE, Source
from workbench.lessons.experiment import Handout
from workbench.methods import method_named
from workbench.methods.method import Outcome, Progress


def unpacked(handout: Handout) -> Generator[float | Progress, None, tuple[Recording, list[Run]]]:
    """The recording, whose parts stay on as references, and runs whose colours match."""
    recordings = [Recording.of(name, part, handout.rate) for name, part in handout.parts.items()]
    recording = recordings[0]
    if len(recordings) > 1:
        recording = yield from mix(handout.name, [Part(each) for each in recordings])
    recording.name = handout.name
    runs: list[Run] = []
    for index, (name, settings) in enumerate(handout.runs):
        method = method_named(name)
        like = next((run for run in runs if run.method is method), None)
        parameters = method.parameters(**settings)
        request = Request(method, parameters, recording, hints=handout.hints, like=like)
        if handout.fitted:
            runs.append(_as_shown(request, handout.fitted[index](recording)))
            yield len(runs) / len(handout.runs)
        else:
            runs.append((yield from fit(request)))
    return recording, runs


def _as_shown(request: Request, outcome: Outcome) -> Run:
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
