"""What is done to each file of a batch, and taking that from a session's chain of runs."""

import hashlib
import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.steps import relay
from workbench.document.fitting import Request, fit
from workbench.document.recording import Recording
from workbench.document.run import Run, Stem
from workbench.methods.hints import Exemplar, hints_of
from workbench.methods.method import Progress
from workbench.methods.parameters import Parameters

RecipeSteps = Generator[Progress, None, list[Run]]


@dataclass(frozen=True)
class Recipe:
    apply: Callable[[Recording], RecipeSteps]  # the stems of the last run are exported
    fingerprint: Callable[[], Any]  # all that the result depends on, in a form that JSON takes
    inputs: tuple[Path, ...]  # files that it reads, which are never overwritten
    settings: tuple[Parameters, ...]  # of each step
    stem_count: int  # the fewest that it writes
    longest: float = math.inf  # the seconds that it fits at most
    track: int | None = None  # the sound track to read, if not each file's default


def chain_of(run: Run) -> list[Run]:
    """The runs that lead from the recording to this one."""
    return [*chain_of(run.input.run), run] if isinstance(run.input, Stem) else [run]


def recipe_of(run: Run) -> Recipe:
    """The chain's settings, solo takes and learned sounds.

    Groupings made by hand, selections and hints about times belong to one recording, and stay out.
    """
    chain = chain_of(run)
    takes = [signal for each in chain for hint in each.hints for signal in hint.signals]
    recordings = [run.recording, *run.recording.ingredients(), *takes]
    for take in takes:
        if isinstance(take, Recording):
            take.require_audio()
    files = tuple(r.file.path for r in recordings if isinstance(r, Recording) and r.file)
    return Recipe(
        partial(_replay, chain),
        lambda: [_fingerprint(each) for each in chain],
        files,
        tuple(each.parameters for each in chain),
        len(run.sources) if _teachers(run) else run.parameters.stem_count(),
        track=run.recording.file.chosen_track if run.recording.file else None,
    )


def _teachers(run: Run) -> tuple[Exemplar, ...]:
    return tuple(hints_of(run.hints, Exemplar))


def _replay(chain: Sequence[Run], recording: Recording) -> RecipeSteps:
    runs: list[Run] = []
    for model in chain:
        hints = _teachers(model)
        signal = _same_source(runs[-1], model.input) if isinstance(model.input, Stem) else recording
        sources = model.sources if hints else ()
        request = Request(model.method, model.parameters, signal, None, sources, hints)
        run = yield from relay(
            fit(request),
            lambda step: replace(step, fraction=(len(runs) + step.fraction) / len(chain)),
        )
        runs.append(replace(run, sharpness=model.sharpness, smoothing=model.smoothing))
    return runs


def _same_source(run: Run, model: Stem) -> Stem:
    if model.source_id not in run.owners:
        raise WorkbenchError(
            f"The recipe separates “{model.name}” further, but {run.method.algorithm} makes no "
            "such source without a grouping by hand. Teach it that source with a learned sound."
        )
    return Stem(run, model.source_id)


def _fingerprint(run: Run) -> list[Any]:
    digest = hashlib.sha256()
    for hint in _teachers(run):
        digest.update(repr([hint.source, [source.name for source in run.sources]]).encode())
        digest.update(hint.digest().encode())
    source = run.input.source_id if isinstance(run.input, Stem) else None
    settings = run.method.name, run.parameters.values(), run.sharpness, run.smoothing
    return [source, *settings, digest.hexdigest()]
