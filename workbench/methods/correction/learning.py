"""Learning a correction: from a result's masks and the job's hints to a gain for every cell.

In each cell, the sources' present shares p become q in five stages:

1. If spectra were just fitted to marks or examples, the shares are averaged with those from before,
   by up to `_MOST_EARLIER`, and the more so the better those already explained the hints. An
   example lacks some of its source's notes, so the refit can be worse than what it replaces.
2. Stereo position weighs in (`core.correction.position`).
3. They are averaged with the song network's stems, grouped as the hints suggest. The network's
   weight is `_MOST_NETWORK` sigmoid(_TRUST (its agreement - that of the blind groups) + bias); see
   `core.correction.agreement`. The present shares are no yardstick, having been fitted to the hints.
4. A linear classifier on each cell's cues moves them as far as the hints still contradict them
   (`core.correction.classifier`).
5. No source gets less than the share of the components that are placed or locked in it.

Stages 1 to 3 are for factorizations only. What is stored is log(q / p), so the sound depends neither
on this code nor on the network.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.correction.agreement import Division, Regions
from workbench.core.correction.classifier import Classifier, Sample, fit_classifier
from workbench.core.correction.cues import pan_of
from workbench.core.correction.position import Positions
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream, serial_blas
from workbench.methods.correction.cells import CellReader, Cells, Parts
from workbench.methods.correction.evidence import SOLO_WEIGHT, Evidence, gather
from workbench.methods.correction.stored import NATS_PER_STEP, Correction, box_key
from workbench.methods.hints import Box
from workbench.methods.method import Job
from workbench.methods.parameters import Parameters
from workbench.methods.ratio_masks import RatioMaskResult
from workbench.methods.song.masks import SongMasks

STAGE = "Following the hints"
_MOST_SOURCES = 8  # that get gains of their own; any others share one

# Tuned on the development mixtures of tests/benchmarks/guidance.py.
_MOST_EARLIER = 0.55
_EXPLAINED = (0.5, 0.85)  # the earlier shares count from the first to the second of these on
_MOST_NETWORK = 0.8
_TRUST = 4.0
_BIAS = -0.5
_BIAS_WITH_EXAMPLES = -1.5  # the factorization has learned more from them than from boxes
_LEADING = 0.3  # a box whose source has this share of it is softened,
_WANTED_IN_A_BOX = 0.75  # so that it brings the source up to this share,
_SOFTEST = 0.5  # and leaves at most this much of the other sources


class Take(NamedTuple):
    """An example's energy in each component of the earlier result, and in each network stem."""

    source: int
    in_components: Floats
    in_stems: Floats


@dataclass(frozen=True, eq=False)
class Alternatives:
    """The other ways in which a factorization could divide the sound."""

    earlier: RatioMaskResult  # the result that the fit started from
    is_refitted: bool  # whether the new one has other spectra
    blind_groups: Sequence[int]  # of the earlier components, found without hints; at most four
    takes: Sequence[Take]


@dataclass(frozen=True, eq=False)
class _Model:
    positions: Positions | None = None
    earlier_weight: float = 0.0
    network_weight: float = 0.0
    stem_grouping: Floats | None = None  # (sources, stems)
    classifier: Classifier | None = None

    def shares(self, cells: Cells) -> Floats:
        shares, pan = cells.present, pan_of(cells.cues)
        if self.earlier_weight:
            shares = shares + np.float32(self.earlier_weight) * (cells.earlier - shares)
        if self.positions and pan is not None:
            shares = self.positions.applied(shares, pan, cells.hertz)
        if self.stem_grouping is not None:
            shares = shares + np.float32(self.network_weight) * (
                self.stem_grouping @ cells.stems - shares
            )
        if self.classifier:
            shares = self.classifier.applied(shares, _cues(cells))
        if len(cells.placed):
            free = np.maximum(shares - cells.placed, 0) + np.float32(1e-12)
            left = np.maximum(1 - cells.placed.sum(axis=0), 0)
            shares = cells.placed + free * (left / free.sum(axis=0))
        return shares


def learn_correction(
    job: Job[Parameters],
    masks: RatioMaskResult,
    owners: Sequence[int],
    stems: SongMasks | None = None,
    alternatives: Alternatives | None = None,
    placed: Collection[int] = (),
) -> Steps[Correction | None]:
    """None if no hint speaks of one of several sources. `masks` must have no correction."""
    sources, hinted = sorted(set(owners)), {hint.source for hint in job.hints}
    own = [source for source in sources if source in hinted][:_MOST_SOURCES]
    if not own or len(sources) == 1:
        return None
    source_groups = np.array([own.index(each) if each in own else len(own) for each in sources])
    groups = source_groups[np.searchsorted(sources, owners)]
    reader = _reader(job, Parts(masks, _members(groups)), placed, alternatives, stems)
    evidence = yield from portion(gather(reader, job.hints, sources, source_groups), 0, 0.4)
    if evidence is None:
        return None

    model = _Model()
    with serial_blas():
        if alternatives:
            takes = [
                t._replace(source=own.index(t.source))
                for t in alternatives.takes
                if t.source in own
            ]
            model = _blend(evidence, replace(alternatives, takes=takes), groups)
        if len(evidence.paint):
            hinted_cells, anywhere = (
                Sample(model.shares(cells), _cues(cells))
                for cells in (evidence.hinted, evidence.anywhere)
            )
            classifier = fit_classifier(evidence.regions, evidence.pooling, hinted_cells, anywhere)
            model = replace(model, classifier=classifier)
        boxes = _softened_boxes(evidence, model)

    if not (alternatives or model.classifier):
        groups = np.zeros_like(groups)
    gains = job.allocate((reader.frame_count, int(groups.max()), len(reader.hertz)), np.int8)
    if gains.size:
        yield from portion(_fill(gains, reader, model), 0.4, 1)
    return Correction(groups, gains, reader.row_edges, boxes, stems)


def _reader(
    job: Job[Parameters],
    present: Parts,
    placed: Collection[int],
    alternatives: Alternatives | None,
    stems: SongMasks | None,
) -> CellReader:
    earlier = blind = None
    if alternatives:
        result = alternatives.earlier
        blind = Parts(result.with_correction(None), _members(alternatives.blind_groups))
        if alternatives.is_refitted:
            earlier = Parts(result, present.members[:, : result.components])
    is_placed = np.isin(range(present.result.components), list(placed))
    return CellReader(job.signal, present, is_placed, earlier, blind, stems)


def _blend(evidence: Evidence, alternatives: Alternatives, groups: Integers) -> _Model:
    """Stages 1 to 3. Examples count as further regions, in which only their source may sound."""
    takes, hinted, anywhere = alternatives.takes, evidence.hinted, evidence.anywhere
    sources = len(anywhere.present)
    regions = Regions(
        np.vstack(
            [evidence.regions.allowed, np.eye(sources, dtype=bool)[[t.source for t in takes]]]
        ),
        np.append(evidence.regions.is_painted, np.zeros(len(takes), bool)),
        np.append(evidence.regions.weights, np.full(len(takes), SOLO_WEIGHT)),
    )

    def in_regions(shares: Floats, in_takes: list[Floats]) -> Floats:
        return np.column_stack([evidence.in_regions(shares), *in_takes])

    model = _Model()
    if len(anywhere.earlier) and not regions.is_painted.all():
        members = _members(groups)[:, : alternatives.earlier.components]
        found = in_regions(hinted.earlier, [members @ take.in_components for take in takes])
        explained = (found * regions.allowed.T).sum(axis=0) / found.sum(axis=0)
        least = explained[~regions.is_painted].min()
        model = _Model(earlier_weight=float(np.interp(least, _EXPLAINED, (0, _MOST_EARLIER))))
    if (pan := pan_of(anywhere.cues)) is not None:
        model = replace(
            model, positions=Positions.count(model.shares(anywhere), pan, anywhere.hertz)
        )
    if len(regions.weights) and min(len(anywhere.stems), len(anywhere.blind)) >= sources:
        members = _members(alternatives.blind_groups)
        in_blind = in_regions(hinted.blind, [members @ take.in_components for take in takes])
        in_stems = in_regions(hinted.stems, [take.in_stems for take in takes])
        network = Division(regions, in_stems, evidence.stem_tiles)
        grouping, agreement = network.likely_grouping(anywhere.present @ anywhere.stems.T)
        lead = agreement - Division(regions, in_blind, evidence.blind_tiles).best_agreement()
        weight = _MOST_NETWORK * expit(_TRUST * lead + (_BIAS_WITH_EXAMPLES if takes else _BIAS))
        model = replace(model, network_weight=float(weight), stem_grouping=grouping)
    return model


def _softened_boxes(evidence: Evidence, model: _Model) -> Floats:
    """A box only says that its source has most of it, so it need not take what else lies there."""
    found = evidence.in_regions(model.shares(evidence.hinted))
    shares = np.minimum((found * evidence.regions.allowed.T).sum(axis=0), 0.99)
    left = np.minimum(shares / (1 - shares) * (1 / _WANTED_IN_A_BOX - 1), _SOFTEST)
    rows = [
        (*box_key(hint), each)
        for hint, share, each in zip(evidence.paint, shares, left, strict=True)
        if isinstance(hint, Box) and share >= _LEADING
    ]
    return np.array(rows, float).reshape(-1, 6)


def _fill(gains: Integers, reader: CellReader, model: _Model) -> Steps[None]:
    def gains_of(chunk: tuple[int, int]) -> Floats:
        cells = reader.read(*chunk)
        with serial_blas():
            logs = np.log((model.shares(cells) + 1e-4) / (cells.present + 1e-4))
        steps = np.rint((logs[1:] - logs[0]) / NATS_PER_STEP).clip(-127, 127)
        return steps.reshape(len(steps), -1, gains.shape[2]).transpose(1, 0, 2)

    for done, chunk, steps in parallel_stream(gains_of, reader.chunks):
        gains[slice(*chunk)] = steps
        yield done


def _cues(cells: Cells) -> Floats:
    """With the log odds of each of the network's stems."""
    return np.vstack([cells.cues, np.log((cells.stems + 0.03) / (1.03 - cells.stems))])


def _members(groups: Sequence[int] | Integers) -> Booleans:
    return np.equal.outer(range(max(groups) + 1), groups)
