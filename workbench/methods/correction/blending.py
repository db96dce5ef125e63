"""Blending a factorization's shares with other estimates, as far as the hints favour those.

The errors of different estimates partly cancel, so their mean is seldom much worse than the best.

1. Spectra that were just fitted to an example lack some of its source's notes, and can be worse
   than those that they replace. So the shares from before count too, by up to `_MOST_EARLIER`: the
   more, the better they already explained the marks and examples.
2. Stereo position weighs in (see `core.correction.position`).
3. The song network's stems, grouped as the hints suggest, get the weight

       _MOST_NETWORK sigmoid(_TRUST (their agreement - that of the blind groups) + bias)

   `core.correction.agreement` defines the agreement. The baseline is the grouping that is found
   without hints, since the present one has been fitted to them. Even so, the weight is limited
   where regrouping alone has left far less in the wrong sources than the network does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from workbench.core.arrays import Floats, Integers
from workbench.core.correction.agreement import Division, Regions
from workbench.core.correction.cues import pan_of
from workbench.core.correction.position import Positions
from workbench.methods.correction.cells import Cells, ComponentGroups, members_of
from workbench.methods.correction.sampling import SOLO_WEIGHT, SampledCells
from workbench.methods.ratio_masks import RatioMaskResult

# Tuned on the development mixtures of tests/benchmarks/hinted_songs.py.
_MOST_EARLIER = 0.55
_EXPLAINED = (0.5, 0.85)  # shares of a solo, between which the earlier weight rises from zero
_MOST_NETWORK = 0.8
_TRUST = 4.0
_BIAS = -0.5
_BIAS_WITH_EXAMPLES = -1.5  # a factorization learns more from them than from boxes
_LIMIT = 4.0  # times the ratio of the squared errors; `present` has an unfair advantage


class ExampleEnergies(NamedTuple):
    """An example's energy in the parts of each estimate."""

    source: int
    in_earlier: Floats  # (components,)
    in_blind: Floats  # (blind groups,)
    in_stems: Floats  # (the network's stems,)


@dataclass(frozen=True, eq=False)
class OtherEstimates:
    blind: ComponentGroups  # at most four groups
    earlier: RatioMaskResult | None  # what a refit of the spectra started from
    is_first: bool  # whether the fit started from spectra that had seen no hints
    takes: Sequence[ExampleEnergies]


@dataclass(frozen=True, eq=False)
class Blend:
    earlier_weight: float = 0.0
    positions: Positions | None = None
    network_weight: float = 0.0
    stem_grouping: Floats | None = None  # (sources, stems)

    def shares(self, cells: Cells) -> Floats:
        shares, pan = cells.present, pan_of(cells.cues)
        if self.earlier_weight:
            shares = shares + self.earlier_weight * (cells.earlier - shares)
        if self.positions and pan is not None:
            shares = self.positions.applied(shares, pan, cells.hertz)
        if self.stem_grouping is not None:
            shares = shares + self.network_weight * (self.stem_grouping @ cells.stems - shares)
        return shares


def choose_blend(
    sampled: SampledCells, alternatives: OtherEstimates, source_ids: list[int], groups: Integers
) -> Blend:
    """`source_ids` names the first sources, and `groups` is each component's source."""
    hinted, anywhere, members = sampled.hinted, sampled.anywhere, members_of(groups)
    takes = [take for take in alternatives.takes if take.source in source_ids]
    # An example is one more region, in which only its source may sound.
    alone = np.eye(len(members), dtype=bool)[[source_ids.index(take.source) for take in takes]]
    regions = Regions(
        np.vstack([sampled.regions.allowed, alone]),
        np.append(sampled.regions.is_painted, np.zeros(len(takes), bool)),
        np.append(sampled.regions.weights, np.full(len(takes), SOLO_WEIGHT)),
    )

    def in_regions(shares: Floats, in_takes: list[Floats]) -> Floats:
        return np.column_stack([sampled.in_regions(shares), *in_takes])

    in_takes = [members[:, : len(take.in_earlier)] @ take.in_earlier for take in takes]
    regrouped = hinted.earlier if alternatives.earlier else hinted.present
    errors = regions.wrong_shares(in_regions(regrouped, in_takes))

    blend = Blend()
    if alternatives.earlier and not regions.is_painted.all():
        explained = 1 - errors[~regions.is_painted].max()
        blend = Blend(float(np.interp(explained, _EXPLAINED, (0, _MOST_EARLIER))))
    if (pan := pan_of(anywhere.cues)) is not None:
        positions = Positions.count(blend.shares(anywhere), pan, anywhere.hertz)
        blend = replace(blend, positions=positions)
    if not len(errors) or min(len(anywhere.stems), len(anywhere.blind)) < len(members):
        return blend

    in_stems = in_regions(hinted.stems, [take.in_stems for take in takes])
    in_blind = in_regions(hinted.blind, [take.in_blind for take in takes])
    network = Division(regions, in_stems, sampled.stem_tiles)
    grouping, agreement = network.likely_grouping(anywhere.present @ anywhere.stems.T)
    lead = agreement - Division(regions, in_blind, sampled.blind_tiles).best_agreement()
    bias = _BIAS_WITH_EXAMPLES if takes else _BIAS
    weight = _MOST_NETWORK * float(expit(_TRUST * lead + bias))
    # Spectra that were fitted to a mark or an example explain it whether they are right or not,
    # and so does a source that holds nearly everything, unless another hint speaks against it.
    is_unfitted = alternatives.is_first and alternatives.earlier is not None
    is_fair = regions.is_painted | (is_unfitted and len(np.unique(regions.allowed, axis=0)) > 1)
    if is_fair.any():
        ours, theirs = (
            regions.weights[is_fair] @ each[is_fair] ** 2 + 1e-6
            for each in (errors, regions.wrong_shares(grouping @ in_stems))
        )
        weight = min(weight, _LIMIT * float(ours / theirs))
    return replace(blend, network_weight=weight, stem_grouping=grouping)
