"""Learning a correction: from a result's masks and the job's hints to a gain for every cell.

In each cell, the sources' present shares p become q in five stages:

1-3. A factorization's shares are blended with other estimates (see `blending`).
4.   A linear classifier on each cell's cues moves them as far as the hints still contradict them
     (see `core.correction.classifier`).
5.   No source gets less than the share of the components that are placed or locked in it.

What is stored is log(q / p), so a session's sound depends neither on this code nor on the network.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.correction.classifier import CellSample, Classifier, fit_classifier
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream, serial_blas
from workbench.methods.correction.blending import Blend, OtherEstimates, choose_blend
from workbench.methods.correction.cells import CellReader, Cells, ComponentGroups, members_of
from workbench.methods.correction.sampling import SampledCells, sample_cells
from workbench.methods.correction.stored import NATS_PER_STEP, Correction, box_key
from workbench.methods.hints import Box
from workbench.methods.method import Job
from workbench.methods.parameters import Parameters
from workbench.methods.ratio_masks import RatioMaskResult
from workbench.methods.song.masks import SongMasks

STAGE = "Following the hints"
_MOST_SOURCES = 8  # that get gains of their own; any others share one


class _Softening(NamedTuple):
    leading: float  # a box whose source has this share of it is softened,
    wanted: float  # so that it brings the source up to this share,
    softest: float  # and leaves at most this much of the other sources


# Tuned on the development mixtures of tests/benchmarks/hinted_songs.py. Masks that come from a
# trained network are more often right than a factorization's, so a box overrules them less.
_FOR_FACTORS = _Softening(0.55, 0.8, 0.4)
_FOR_MASKS = _Softening(0.4, 0.7, 0.7)


@dataclass(frozen=True, eq=False)
class _CorrectionModel:
    blend: Blend
    classifier: Classifier | None = None

    def shares(self, cells: Cells) -> Floats:
        shares = self.blend.shares(cells)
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
    alternatives: OtherEstimates | None = None,
    placed: Collection[int] = (),
) -> Steps[Correction | None]:
    """None if no hint speaks of one of several sources. `masks` must have no correction."""
    sources, hinted = sorted(set(owners)), {hint.source for hint in job.hints}
    own = [source for source in sources if source in hinted][:_MOST_SOURCES]
    if not own or len(sources) == 1:
        return None
    source_groups = np.array([own.index(each) if each in own else len(own) for each in sources])
    groups = source_groups[np.searchsorted(sources, owners)]
    reader = _reader(job, ComponentGroups(masks, members_of(groups)), placed, alternatives, stems)
    sampled = yield from portion(sample_cells(reader, job.hints, sources, source_groups), 0, 0.4)
    if sampled is None:
        return None

    with serial_blas():
        model = _CorrectionModel(
            choose_blend(sampled, alternatives, own, groups) if alternatives else Blend()
        )
        if len(sampled.paint):
            hinted_cells, anywhere = (
                CellSample(model.shares(cells), _cues(cells))
                for cells in (sampled.hinted, sampled.anywhere)
            )
            classifier = fit_classifier(sampled.regions, sampled.pooling, hinted_cells, anywhere)
            model = replace(model, classifier=classifier)
        boxes = _softened_boxes(sampled, model, _FOR_FACTORS if alternatives else _FOR_MASKS)

    if not (alternatives or model.classifier):
        groups = np.zeros_like(groups)
    gains = job.allocate((reader.frame_count, int(groups.max()), len(reader.hertz)), np.int8)
    if gains.size:
        yield from portion(_fill(gains, reader, model), 0.4, 1)
    return Correction(groups, gains, reader.row_edges, boxes)


def _reader(
    job: Job[Parameters],
    present: ComponentGroups,
    placed: Collection[int],
    alternatives: OtherEstimates | None,
    stems: SongMasks | None,
) -> CellReader:
    earlier = blind = None
    if alternatives:
        blind, result = alternatives.blind, alternatives.earlier
        earlier = (
            ComponentGroups(result, present.members[:, : result.components]) if result else None
        )
    is_placed = np.isin(range(present.result.components), list(placed))
    return CellReader(job.signal, present, is_placed, earlier, blind, stems)


def _softened_boxes(sampled: SampledCells, model: _CorrectionModel, rule: _Softening) -> Floats:
    """A box only says that its source has most of it, so it need not take what else lies there."""
    found = sampled.in_regions(model.shares(sampled.hinted))
    shares = np.minimum(1 - sampled.regions.wrong_shares(found), 0.99)
    left = np.minimum(shares / (1 - shares) * (1 / rule.wanted - 1), rule.softest)
    rows = [
        (*box_key(hint), each)
        for hint, share, each in zip(sampled.paint, shares, left, strict=True)
        if isinstance(hint, Box) and share >= rule.leading
    ]
    return np.array(rows, float).reshape(-1, 6)


def _fill(gains: Integers, reader: CellReader, model: _CorrectionModel) -> Steps[None]:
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
