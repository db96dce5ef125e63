"""Scores and the best possible grouping, for runs on a mixture whose parts are known."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.scoring.bss_eval import Projections, project, reader, variant
from workbench.core.scoring.products import Reader, inner_products
from workbench.core.scoring.si_sdr import best_owners, best_pairs
from workbench.core.signal import Excerpt
from workbench.core.steps import Steps
from workbench.document.edits import change_source, regroup
from workbench.document.io.labels import source_named
from workbench.document.run import Run, Stem
from workbench.methods.method import REST
from workbench.methods.result import Result

_MOST_TABULATED = 128  # components times channels; past that, rendering the sources is quicker
_PRESENT = 0.25  # a stem holds a reference if it has this much of its amplitude

_tables: WeakKeyDictionary[Result, Projections] = WeakKeyDictionary()


@dataclass(frozen=True)
class Score:
    """In dB, over all channels at once. SDR, SIR and SAR are those of BSS Eval v3's `variant`."""

    reference: str
    variant: str
    si_sdr: float
    sdr: float
    sir: float
    sar: float


def score_run(run: Run) -> Steps[dict[int, Score]]:
    """By source id, over the part that was separated. Tracks without components get none.

    Tracks and references are paired for the best mean SI-SDR; a track that is left over is scored
    against the reference nearest to it. The first call on a result renders it, later ones do not.
    """
    ids = [track.id for track in run.tracks if track.id in run.owners]
    if not run.recording.references:
        return {}
    weights: Floats = run.weights(ids)[:, :-1]
    if run.heard is run.result and _is_tabulated(run.result):
        projections = yield from _table(run)
    else:  # finished masks depend on the grouping, so their components cannot be kept
        projections = yield from project(*_readers(run, run.heard, weights))
        weights = np.eye(len(ids))
    sounding = np.flatnonzero(projections.products.energies)
    if not len(sounding):
        return {}
    sdr, sir, sar, si_sdr = projections.decibels(weights)[:, sounding]
    rows = dict(enumerate(si_sdr.argmax(axis=0).tolist())) | best_pairs(si_sdr.T)
    return {
        ids[column]: Score(
            run.recording.references[sounding[row]][0],
            variant(run.input.channels),
            *(float(figure[row, column]) for figure in (si_sdr, sdr, sir, sar)),
        )
        for column, row in rows.items()
    }


def best_grouping(run: Run) -> Steps[Run]:
    """The run with each component where it gives the best mean SI-SDR.

    Sources that the user has not named are named after their references.
    """
    if not run.recording.references:
        raise WorkbenchError(
            f"{run.recording.name} has no references to group by. Mix it from separate recordings."
        )
    if _is_tabulated(run.result):
        products = (yield from _table(run)).products
    else:
        components = np.eye(run.result.components)
        products = yield from inner_products(*_readers(run, run.result, components))
    # A stem of an earlier run may have left some references behind.
    held = products.shared.sum(axis=1) / (products.energies + 1e-300)
    present = np.flatnonzero(products.energies)
    if isinstance(run.input, Stem):
        present = present[held[present] >= min(_PRESENT, held.max())]
    if not len(present):
        raise WorkbenchError("Every reference is silent in the part that was separated.")
    groups = best_owners(products.gram, products.shared[present], products.energies[present])
    return _named(run, groups.tolist(), [run.recording.references[index][0] for index in present])


def _named(run: Run, groups: list[int], names: list[str]) -> Run:
    # A source that has a reference's name already gets that reference, wherever it was before.
    namesakes = {g: s.id for g, name in enumerate(names) if (s := source_named(run.sources, name))}
    owners = tuple(
        namesakes.get(group, REST if owner in namesakes.values() else owner)
        for group, owner in zip(groups, run.owners, strict=True)
    )
    grouped = regroup(replace(run, owners=owners), groups)
    if run.method.sources:  # the method needs its sources, even those that are now empty
        added = (source for source in grouped.sources if source not in run.sources)
        grouped = replace(grouped, sources=(*run.sources, *added))
    for owner, group in dict(zip(grouped.owners, groups, strict=True)).items():
        if grouped.source(owner).stem_name and not 0 <= owner < len(run.method.sources):
            grouped = change_source(grouped, owner, name=names[group])
    return grouped


def _is_tabulated(result: Result) -> bool:
    return result.components * result.signal.channels <= _MOST_TABULATED


def _table(run: Run) -> Steps[Projections]:
    """Every component's projections, from which those of any grouping follow."""
    if run.result not in _tables:
        components = np.eye(run.result.components)
        _tables[run.result] = yield from project(*_readers(run, run.result, components))
    return _tables[run.result]


def _readers(run: Run, result: Result, weights: Floats) -> tuple[Reader, Reader, int, int]:
    """The references, the weighted sums of components, their length and the block to render."""
    references = reader([Excerpt(signal, *run.span) for _, signal in run.recording.references])

    def estimates(start: int, stop: int) -> Floats:
        return result.render(weights, start, stop)

    return references, estimates, result.signal.frames, result.block
