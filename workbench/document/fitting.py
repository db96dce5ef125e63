"""From a request to a run, and from a run to its refit."""

import time
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from workbench.audio.cache import allocate
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Excerpt, Signal
from workbench.document.recording import Recording, new_id
from workbench.document.run import Run, Stem
from workbench.document.source import Source, new_source
from workbench.methods.hints import Hint
from workbench.methods.method import REST, Job, Method, Outcome, Previous, Progress
from workbench.methods.parameters import Parameters

Fitting = Generator[Progress, None, Run]


@dataclass(frozen=True)
class Request:
    method: Method[Any]
    parameters: Parameters
    input: Recording | Stem
    span: tuple[int, int] | None = None  # in frames; None is the whole input
    sources: tuple[Source, ...] = ()  # those that the hints speak of
    hints: tuple[Hint, ...] = ()
    like: Run | None = None  # the run of which this is a duplicate


def separated_part(signal: Signal, span: tuple[int, int]) -> Signal:
    return signal if span == (0, signal.frames) else Excerpt(signal, *span)


def span_in_frames(signal: Signal, start: float, stop: float) -> tuple[int, int]:
    """A span in seconds as frames. It may run past the end, but not lie wholly outside."""
    if 0 <= start < min(stop, signal.seconds):
        span = round(start * signal.rate), round(min(stop, signal.seconds) * signal.rate)
        if span[0] < span[1]:
            return span
    raise WorkbenchError(
        f"The span from {start:g} to {stop:g} s holds no audio. It must rise, and start between "
        f"0 and {signal.seconds:.6g} s."
    )


def default_sources(method: Method[Any]) -> tuple[Source, ...]:
    sources: list[Source] = []
    for index, name in enumerate(method.sources):
        source = new_source(sources, name, automatic=True)
        sources.append(replace(source, muted=method.family.cleans and index == 1))
    return tuple(sources)


def fit(request: Request) -> Fitting:
    span = request.span or (0, request.input.frames)
    request = replace(
        request, span=span, sources=request.sources or default_sources(request.method)
    )
    outcome, seconds = yield from _solve(request, span, None)
    sources = _with_new_sources(request.sources, outcome)
    run = Run(
        new_id(),
        request.method,
        request.parameters,
        request.input,
        span,
        outcome.result,
        sources,
        outcome.owners,
        _numbers(outcome, sources),
        hints=request.hints,
        notices=outcome.notices,
        seconds=seconds,
    )
    if request.like:
        from workbench.document.inheritance import inherit

        run = inherit(run, request.like)
        run = replace(run, sharpness=request.like.sharpness, smoothing=request.like.smoothing)
    return run


def refit(run: Run, *, extend: bool = False) -> Fitting:
    """Fit again from where the run stands, after a hint or, to `extend` it, on the whole input."""
    span = (0, run.input.frames) if extend else run.span
    request = Request(run.method, run.parameters, run.input, span, run.sources, run.hints)
    previous = Previous(run.result, run.owners, run.locked, run.placed, extend, run.start_seconds)
    outcome, seconds = yield from _solve(request, span, previous)
    return replace(with_outcome(run, outcome), span=span, seconds=seconds)


def with_outcome(run: Run, outcome: Outcome) -> Run:
    """The run with another result, whose first components are those that it had."""
    spare = count(max(run.numbers) + 1)
    added = [next(spare) for _ in range(outcome.result.components - len(run.numbers))]
    return replace(
        run,
        result=outcome.result,
        sources=_with_new_sources(run.sources, outcome),
        owners=outcome.owners,
        numbers=(*run.numbers, *added)[: outcome.result.components],
        notices=outcome.notices,
    )


def _solve(
    request: Request, span: tuple[int, int], previous: Previous | None
) -> Generator[Progress, None, tuple[Outcome, float]]:
    """The outcome and the seconds of work, which leave out pauses."""
    examples = (signal for hint in request.hints for signal in hint.signals)
    for each in (request.input, *examples):
        if isinstance(each, Recording | Stem):
            (each.run.recording if isinstance(each, Stem) else each).require_audio()
    names: Mapping[int, str] = {source.id: source.name for source in request.sources}
    hints = tuple(hint.shifted(-span[0] / request.input.rate) for hint in request.hints)
    signal = separated_part(request.input, span)
    request.parameters.require_memory_for(signal.seconds)
    steps = request.method.solve(Job(signal, request.parameters, names, hints, previous, allocate))
    seconds = 0.0
    while True:
        began = time.perf_counter()
        try:
            progress = next(steps)
        except StopIteration as end:
            return end.value, seconds + time.perf_counter() - began
        seconds += time.perf_counter() - began
        yield progress


def _with_new_sources(known: Sequence[Source], outcome: Outcome) -> tuple[Source, ...]:
    sources = list(known)
    for source_id in sorted(set(outcome.owners) - {REST, *(source.id for source in known)}):
        sources.append(
            new_source(sources, outcome.names.get(source_id, ""), source_id, automatic=True)
        )
    return tuple(sources)


def _numbers(outcome: Outcome, sources: Sequence[Source]) -> tuple[int, ...]:
    """Components are numbered source by source, and within each from the strongest."""
    rank = {source.id: index for index, source in enumerate(sources)}
    shares = [description.share for description in outcome.result.descriptions]
    order = sorted(
        range(len(shares)), key=lambda k: (rank.get(outcome.owners[k], len(rank)), -shares[k])
    )
    return tuple(order.index(k) + 1 for k in range(len(order)))
