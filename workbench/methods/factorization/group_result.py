"""A factorization whose components came out in groups, with who sounds when."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats, Integers
from workbench.core.factorization.activity import group_activity
from workbench.core.signal import Signal
from workbench.methods.factorization.result import FactorResult
from workbench.methods.hint_masks import true_spans
from workbench.methods.pictures import Curve, Pictures, Region, Strip


class GroupResult(FactorResult):
    kind = "groups"

    groups: Integers  # (components,) from 0, as the last fit left them
    statistics: Floats  # (2, penalties tried): each penalty and its Kolmogorov-Smirnov statistic

    @classmethod
    def of(cls, plain: FactorResult, groups: Integers, statistics: Floats) -> Self:
        arrays = {**plain.arrays(), "groups": groups, "statistics": statistics}
        return cls.from_arrays(plain.signal, arrays).with_correction(plain.correction)

    def with_factors(self, w: Floats, h: Floats, origins: Sequence[int]) -> FactorResult:
        groups = np.unique(self.groups[list(origins)], return_inverse=True)[1]
        return self.of(super().with_factors(w, h, origins), groups, self.statistics)

    def _strip(self) -> Strip:
        step, powers = self.stft.hop / self.signal.rate, self.h.sum(axis=1)
        edges = np.clip((np.arange(self.h.shape[1] + 1) - 0.5) * step, 0, self.signal.seconds)
        regions = []
        for group, flags in enumerate(group_activity(self.h, self.groups, step)):
            strongest = int(np.where(self.groups == group, powers, -1).argmax())
            regions += [
                Region(start, stop, strongest) for start, stop in true_spans(flags, edges).tolist()
            ]
        return Strip("who sounds when", tuple(sorted(regions, key=lambda region: region.start)))

    def _draw(self) -> Pictures:
        pictures = [*super()._draw().all(object), self._strip()]
        if self.statistics.size:
            pictures.append(Curve("Kolmogorov-Smirnov by penalty", *self.statistics))
        return Pictures(*pictures)

    def arrays(self) -> dict[str, Array]:
        return {**super().arrays(), "groups": self.groups, "statistics": self.statistics}

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        result = super().from_arrays(signal, arrays)
        result.groups, result.statistics = arrays["groups"], arrays["statistics"]
        groups_fit = result.groups.shape == (result.components,) and result.groups.min() == 0
        if not groups_fit or result.statistics.shape[:-1] != (2,):
            raise ValueError("the groups do not fit the factors")
        return result
