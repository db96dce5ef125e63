"""Fitting `stems`: checking the files, and measuring what they miss."""

from workbench.core.errors import WorkbenchError
from workbench.core.signal import Excerpt, Signal
from workbench.methods.external.given_stems import (
    GivenStems,
    has_remainder,
    measure_energies,
    require_fit,
    stems_for,
)
from workbench.methods.external.stems import StemsParameters
from workbench.methods.hints import Example, hints_of
from workbench.methods.method import REST, Job, Outcome, Solving, staged


def solve(job: Job[StemsParameters]) -> Solving:
    signal, files = job.signal, hints_of(job.hints, Example)
    if not files:
        raise WorkbenchError("Give the stems' files, with --stem FILE for each.")
    whole = signal.whole if isinstance(signal, Excerpt) else signal
    for file in files:
        require_fit(file.name, file.signal, whole)
    stems = stems_for(signal, files)
    energies = yield from staged(measure_energies(signal, stems), "Checking the sum", 0, 1)
    count = len(stems) + has_remainder(energies)
    owners = [*(file.source for file in files), REST]
    if job.previous and isinstance(job.previous.result, GivenStems):
        # Stems stay where the user has sent them.
        sent = dict(zip(map(_origin, job.previous.result.stems), job.previous.owners, strict=False))
        owners[:-1] = [sent.get(file.signal, file.source) for file in files]
    return Outcome(GivenStems(signal, stems, energies[:count]), tuple(owners[:count]))


def _origin(stem: Signal) -> Signal:
    return stem.whole if isinstance(stem, Excerpt) else stem
