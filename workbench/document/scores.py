"""Scores and the best possible grouping, for versions of a mixture whose parts are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.scoring.bss_eval import Projections, project, reader, variant
from workbench.core.scoring.products import Reader, inner_products
from workbench.core.scoring.si_sdr import best_owners, best_pairs
from workbench.core.signal import Excerpt
from workbench.core.steps import Steps
from workbench.document.edits.routing import regroup
from workbench.document.edits.sources import change_source
from workbench.document.edits.steps import change_step, fitted_step
from workbench.document.fit import Fit, between_seams
from workbench.document.recording import Recording
from workbench.document.source_names import name_key, unused
from workbench.document.stem import Span, block_of, recording_of, render
from workbench.document.version import Version

_MOST_TABULATED = 128  # components times channels; past that, rendering the sources is quicker
_PRESENT = 0.25  # a stem holds a reference if it has this much of its amplitude

_tables: WeakKeyDictionary[Fit, Projections] = WeakKeyDictionary()


@dataclass(frozen=True)
class Score:
    """In dB, over all channels at once. SDR, SIR and SAR are those of BSS Eval v3's `variant`."""

    reference: str
    variant: str
    si_sdr: float
    sdr: float
    sir: float
    sar: float


def score_version(version: Version) -> Steps[dict[int, Score]]:
    """Each track's score, by its id. A single step is scored on its span, without Rest.

    Tracks and references are paired for the best mean SI-SDR; a track that is left over is scored
    against the reference nearest to it.
    """
    recording, flow = version.recording, version.flow
    if not (recording.references and flow.inputs):
        return {}
    step_id, *others = flow.inputs
    lone = None if others else flow.components.get(step_id)
    ids = [track.id for track in version.tracks if not lone or track.id in flow.owners[step_id]]
    if lone and lone.shaping is None and _is_tabulated(lone.fit):
        # Any other grouping of the same components then needs no rendering.
        projections = yield from _table(lone.fit)
        weights = np.equal.outer(ids, flow.owners[step_id]).astype(float)
    else:
        span = between_seams(lone.span, recording) if lone else (0, recording.frames)
        stems = [version.stem(i) for i in ids]
        projections = yield from project(
            _references(recording, span),
            lambda start, stop: render(stems, span[0] + start, span[0] + stop),
            span[1] - span[0],
            block_of(stems),
        )
        weights = np.eye(len(ids))
    sounding = np.flatnonzero(projections.products.energies)
    if not len(sounding):
        return {}
    sdr, sir, sar, si_sdr = projections.decibels(weights)[:, sounding]
    rows = dict(enumerate(si_sdr.argmax(axis=0).tolist())) | best_pairs(si_sdr.T)
    return {
        ids[column]: Score(
            recording.references[sounding[row]][0],
            variant(recording.channels),
            *(float(figure[row, column]) for figure in (si_sdr, sdr, sir, sar)),
        )
        for column, row in rows.items()
    }


def best_groups(fit: Fit) -> Steps[list[str]]:
    """For each component, the reference to whose group it belongs for the best mean SI-SDR."""
    recording = recording_of(fit.basis.input)
    if not recording.references:
        raise WorkbenchError(
            f"{recording.name} has no references to group by. Mix it from separate recordings."
        )
    if _is_tabulated(fit):
        products = (yield from _table(fit)).products
    else:
        products = yield from inner_products(*_readers(fit))
    # An earlier step may have left some references behind.
    held = products.shared.sum(axis=1) / (products.energies + 1e-300)
    present = np.flatnonzero(products.energies)
    if fit.basis.input is not recording:
        present = present[held[present] >= min(_PRESENT, held.max())]
    if not len(present):
        raise WorkbenchError("Every reference is silent in the part that was separated.")
    groups = best_owners(products.gram, products.shared[present], products.energies[present])
    return _group_names([recording.references[index][0] for index in present], groups.tolist())


def _group_names(names: list[str], groups: list[int]) -> list[str]:
    """Each group's name. References of one name are numbered."""
    for index, name in enumerate(names):
        names[index] = unused(name, names[:index])
    return [names[group] for group in groups]


def grouped_by_name(version: Version, step_id: int, names: Sequence[str]) -> Version:
    """Each component goes to the source of its name. Sources without a name are given one."""
    step, groups = fitted_step(version, step_id), [names.index(name) for name in names]
    # A source that has a reference's name already gets that reference, wherever it was before.
    named = {name_key(source.name): source.id for source in version.sources if source.name}
    namesakes = {name: named[name_key(name)] for name in names if name_key(name) in named}
    owners = tuple(
        namesakes.get(name, step.source if owner in namesakes.values() else owner)
        for name, owner in zip(names, step.owners, strict=True)
    )
    version = regroup(change_step(version, step_id, owners=owners), step_id, groups)
    for owner, name in dict(zip(fitted_step(version, step_id).owners, names, strict=True)).items():
        if version.source(owner).stem_name and not step.method.sources:
            version = change_source(version, owner, name=name)
    return version


def _is_tabulated(fit: Fit) -> bool:
    return fit.result.components * fit.basis.input.channels <= _MOST_TABULATED


def _table(fit: Fit) -> Steps[Projections]:
    """Every component's projections, from which those of any grouping follow."""
    if fit not in _tables:
        _tables[fit] = yield from project(*_readers(fit))
    return _tables[fit]


def _readers(fit: Fit) -> tuple[Reader, Reader, int, int]:
    """The references, the components, their length and the block to render."""
    components = fit.components(None)
    first, last = between_seams(fit.basis.span, fit.basis.input)  # a fade is no fault of the fit
    each = np.eye(fit.result.components, fit.result.components + 1, dtype=np.float32)

    def estimates(start: int, stop: int) -> Floats:
        return components.render(each, first + start, first + stop)

    return (
        _references(recording_of(fit.basis.input), (first, last)),
        estimates,
        last - first,
        components.block,
    )


def _references(recording: Recording, span: Span) -> Reader:
    return reader([Excerpt(signal, *span) for _, signal in recording.references])
