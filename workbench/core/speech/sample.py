"""A noise sample of one channel, brought to the level that the noise has in the recording."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.speech.features import NO_PROFILE, profile_of
from workbench.core.speech.frames import WIDTHS, band_products
from workbench.core.threads import spans

T = TypeVar("T")

_DB = np.log(10) / 10  # in natural logarithms of power
_GROUP = 8  # bands are compared in groups of this many, whose power varies less
_GROUPS = slice(0, 20)  # up to 8 kHz
_QUANTILES, _SLACK = (0.1, 0.5, 0.9), np.array([0, 0, 10]) * _DB  # loud events may be rare
_TRUE_LEVEL = -4 * _DB, 8 * _DB  # a bound in this range is taken to confirm the sample's level
_SAME_SHAPE = 3 * _DB
FIT_EVERY, _FIT_UNDER = 256, 1024  # frames of a file: 4 s and 16 s
STRIDE = 4  # a sample is fitted under one frame in so many


def coarse_levels(power: Floats) -> Floats:
    """The log power in groups of bands, for those of the `(frames, BANDS)` that are not silent."""
    groups = power.reshape(len(power), -1, _GROUP).sum(axis=2, dtype=float)[:, _GROUPS]
    groups = groups[groups.sum(axis=1) > 1e-30]
    return np.log(groups + 1e-8 * groups.mean(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class NoiseSample:
    profile: Floats  # what the network is told
    power: float  # of a mean frame
    quantiles: Floats | None = None  # of its `coarse_levels`; None if its level is known to be true

    @classmethod
    def of(cls, spectra: Complexes, has_true_level: bool) -> Self:
        """From `(frames, bins)`, as `Analysis` gives them."""
        power = band_products(spectra, spectra)
        levels = coarse_levels(power)
        if not len(levels):
            return cls(NO_PROFILE, 0.0)
        profile = profile_of(spectra)
        known = profile[1, _GROUP - 1 :: _GROUP][_GROUPS] > 0
        has_level = has_true_level or not known.any()
        quantiles = None if has_level else np.quantile(levels[:, known], _QUANTILES, axis=0)
        return cls(profile, float(power.sum(axis=0, dtype=float) @ WIDTHS) / len(levels), quantiles)

    def fitted_under(self, levels: Floats) -> "NoiseSample":
        """At the highest level at which it fits under a recording with these `coarse_levels`.

        A recording is noise plus voice, so each quantile of each band bounds the noise's. The
        bounds are tight in the bands that have the least voice. A sample is raised only if those
        agree, since otherwise the recording's floor is some other sound.
        """
        if self.quantiles is None:
            return self
        if not len(levels):
            return NO_SAMPLE
        recorded = np.quantile(levels[:, : self.quantiles.shape[1]], _QUANTILES, axis=0)
        bounds = recorded - self.quantiles
        shift = float((np.quantile(bounds, 0.3, axis=1) + _SLACK).min())
        has_its_shape = np.ptp(np.quantile(bounds[0], (0.05, 0.4))) < _SAME_SHAPE
        if shift > _TRUE_LEVEL[0] and (shift < _TRUE_LEVEL[1] or not has_its_shape):
            shift = 0.0
        profile = self.profile + np.array([[shift], [0]], np.float32)
        return NoiseSample(profile, self.power * float(np.exp(shift)))

    def fitted_along(self, power: Floats) -> list["NoiseSample"]:
        """For each of a file's `(frames, BANDS)`, as fitted under the seconds around it."""
        return along(
            len(power), lambda near: self.fitted_under(coarse_levels(power[near][::STRIDE]))
        )


def along(frames: int, value_of: Callable[[slice], T]) -> list[T]:
    """For each frame of a file, a value made from the seconds around it."""
    values = []
    for start, stop in spans(0, frames, FIT_EVERY):
        first = max(min((start + stop - _FIT_UNDER) // 2, frames - _FIT_UNDER), 0)
        values += [value_of(slice(first, first + _FIT_UNDER))] * (stop - start)
    return values


NO_SAMPLE = NoiseSample(NO_PROFILE, 0.0)
