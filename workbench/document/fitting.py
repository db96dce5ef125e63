"""Fitting a version's steps. The slow part reads the version, and changes nothing."""

import time
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from workbench.audio.cache import allocate
from workbench.core.errors import WorkbenchError
from workbench.core.steps import Steps, relay
from workbench.document.edits.steps import Request, add_step
from workbench.document.fit import Basis, Fit
from workbench.document.inheritance import inheritance
from workbench.document.landing import Fitted, with_fit
from workbench.document.recording import Recording
from workbench.document.source import ROOT
from workbench.document.stem import Stem, recording_of
from workbench.document.step import Move, Step
from workbench.document.version import Version
from workbench.methods.external.calls import Call, Reply
from workbench.methods.hints import Exemplar, hints_of
from workbench.methods.method import Job, Outcome, Previous, Progress, staged

T = TypeVar("T")
Fitting = Generator[Progress, None, Fitted]
Updating = Generator[Progress, None, Version]


def apply(version: Version, request: Request) -> Updating:
    """The version with one more step, and all its steps up to date."""
    version = add_step(version, request)
    return update(version, asked=[version.steps[-1].id])


def update(version: Version, asked: Collection[int] = ()) -> Updating:
    """Fit, in order, each step that has no fit or is out of date.

    Outside commands are run only for the steps whose ids are in `asked`.
    """
    done = 0.0
    while step := version.first_due(asked):
        later = version.steps[version.steps.index(step) :]
        share = (1 - done) / sum(isinstance(each, Step) for each in later)
        try:
            fitted = yield from _portion(fit_step(version, step), done, done + share)
            yield from staged(fitted.fit.result.completion(), "Separating", done, done + share)
        except WorkbenchError as error:
            if len(version.steps) == 1:
                raise
            number = version.steps.index(step) + 1
            raise WorkbenchError(f"Step {number} ({step.title}): {error}") from error
        version, done = with_fit(version, fitted), done + share
    return version


def fit_step(version: Version, step: Step, afresh: bool = False) -> Fitting:
    """A fit for the step as the version now stands. `with_fit` puts it in place.

    After a change of input or hints, the method goes on from the last fit: a factorization keeps
    its dictionary and routing. After a change of settings, or `afresh`, it starts anew, and each
    new component is matched to the old one that it resembles.
    """
    basis = step.basis(version.flow.inputs[step.id])
    for signal in (basis.input, *(signal for hint in basis.hints for signal in hint.signals)):
        if isinstance(signal, Recording | Stem):
            recording_of(signal).require_audio()
    basis.parameters.require_memory_for((basis.span[1] - basis.span[0]) / basis.input.rate)
    old = step.fit
    owners = (0, 1) if step.method.family.cleans else version.flow.owners.get(step.id, step.owners)
    afresh = afresh or step.method.refits_afresh
    if old is None or afresh or not basis.has_settings_of(old.basis):
        names = _source_names(version, step, is_first=True)
        fit, outcome = yield from _solve(basis, names, None, owners if step.method.sources else ())
        return Fitted(step, fit, outcome, frozenset(names), inheritance(fit, old) if old else None)

    names = _source_names(version, step, is_first=False)
    placed = frozenset(range(len(owners))) if _moves_bleed(version, step, names) else step.placed
    previous = Previous(old.result, owners, step.locked, placed, hints=old.basis.own_hints)
    has_new_audio, has_new_hints = not basis.has_audio_of(old.basis), basis.hints != old.basis.hints
    # A cleaning method follows new audio and new hints in one pass.
    needs_two = has_new_audio and has_new_hints and not step.method.family.cleans
    if has_new_audio:
        start = old.basis.start_seconds - basis.start_seconds
        solving = _solve(basis, names, replace(previous, extend=True, start=start))
        fit, outcome = yield from _portion(solving, 0, 0.5 if needs_two else 1)
        previous = replace(previous, result=fit.result, owners=outcome.owners)
    if needs_two or not has_new_audio:
        fit, outcome = yield from _portion(_solve(basis, names, previous), 0.5 * needs_two, 1)
    return Fitted(step, fit, outcome, frozenset(names), is_refit=True)


def fit_notes(steps: Sequence[Step | Move]) -> list[str]:
    """What their fits have to say, for where there are no pictures to show it."""
    fits = [step.fit for step in steps if isinstance(step, Step) and step.fit]
    return [
        f"{fit.basis.method.algorithm}: " * (len(fits) > 1) + text
        for fit in fits
        for text in (*fit.result.summary(), *fit.notices)
    ]


def _moves_bleed(version: Version, step: Step, sources: Collection[int]) -> bool:
    """Whether it has opened a stem to send sound to other stems, by marks and paint or by hand.

    Then hints move no component. Where the stem should be silent, its own components model the
    bleed, and moving those would take much of the stem along.
    """
    makers = {version.source(each).step for each in sources if each not in (step.source, ROOT)}
    return (
        version.keeps_components(step)
        and makers.isdisjoint({None, step.id})
        and not hints_of(step.hints, Exemplar)
    )


def _source_names(version: Version, step: Step, is_first: bool) -> dict[int, str]:
    """Of the sources that the method is told of. A first fit without hints makes its own."""
    if step.method.family.cleans:
        return dict(enumerate(step.method.sources))
    ids = {hint.source for hint in step.hints if hint.source is not None}
    if ids or not is_first:
        ids.update(version.flow.owners.get(step.id, step.owners))
        ids.update([step.source] if version.keeps_components(step) else [])
    if len(ids) == 1 and step.hints and not is_first:  # hints on a lone source need a second one
        ids.update(s.id for s in version.mixer_sources(step) if s.id not in version.flow.stems)
    return {source_id: version.source(source_id).name for source_id in sorted(ids)}


def _solve(
    basis: Basis, names: dict[int, str], previous: Previous | None, owners: tuple[int, ...] = ()
) -> Generator[Progress, None, tuple[Fit, Outcome]]:
    signal, hints = basis.signal(), basis.own_hints
    job = Job(signal, basis.parameters, names, hints, previous, allocate, _run_command, owners)
    steps, seconds = basis.method.solve(job), 0.0  # of work, which leaves out pauses
    with closing(steps):  # at once on cancelling, since it may have a process to kill
        while True:
            began = time.perf_counter()
            try:
                progress = next(steps)
            except StopIteration as end:
                outcome: Outcome = end.value
                seconds += time.perf_counter() - began
                return Fit(basis, outcome.result, outcome.notices, seconds), outcome
            seconds += time.perf_counter() - began
            yield progress


def _run_command(call: Call) -> Steps[Reply]:
    from workbench.document.outside.running import run_command  # it loads scipy

    return run_command(call)


def _portion(
    steps: Generator[Progress, None, T], low: float, high: float
) -> Generator[Progress, None, T]:
    return relay(steps, lambda step: replace(step, fraction=low + (high - low) * step.fraction))
