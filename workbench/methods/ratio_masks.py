"""Ratio masks, which are shares of a model, and how hints and sharpness modify them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import cached_property, partial
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.display.spectra import Spectra
from workbench.core.signal import Signal
from workbench.methods.correction.stored import Correction
from workbench.methods.hint_masks import ActivityMask, PaintMask
from workbench.methods.masked_result import MaskedResult
from workbench.methods.pictures import Pictures
from workbench.methods.result import Description, Result, Shaping

_BLEED = 0.05  # what is left of the other sources' levels under a source's paint
# Under paint, the painted source also gets a share of the total level. A result without a
# correction has not been fitted to hints yet, or by 0.2.0, whose factors followed the paint.
_CLAIM, _CLAIM_WITH_CORRECTION = 0.05, 1.0
_FAINTEST = np.float32(1e-30)  # keeps the masks summing to one where the model is silent


class RatioMaskResult(MaskedResult):
    """Component k has a level Mₖ ≥ 0 in each cell, and its mask is Mₖ / Σ M (a Wiener filter)."""

    correction: Correction | None = None  # like marks and paint, it applies only when `shaped`

    @abstractmethod
    def model(self, weights: Floats, first: int, last: int) -> Floats:
        """The weighted sum of the components' levels over a range of frames: (frames, bins)."""

    def corrected_model(self, first: int, last: int) -> Callable[[Floats], Floats]:
        """`model` for these frames as a function of the weights, with any correction's gains."""
        plain = partial(self.model, first=first, last=last)
        if self.correction is None:
            return plain
        return self.correction.applied(plain, np.arange(first, last), np.arange(self.stft.bins))

    def with_correction(self, correction: Correction | None) -> Self:
        if correction is self.correction:
            return self
        result = copy(self)
        result.correction = correction
        return result

    def with_stored_correction(self, arrays: Mapping[str, Array]) -> Self:
        frames = self.stft.frame_count(self.signal.frames)
        return self.with_correction(Correction.from_arrays(arrays, self.components, frames))

    def correction_arrays(self) -> dict[str, Array]:
        return self.correction.arrays() if self.correction else {}

    def smoothed(self, frames: float) -> "RatioMaskResult":
        """A copy with levels averaged over `frames` frames to each side, or itself if it cannot."""
        return self

    def _masks(self, weights: Floats, first: int, last: int) -> Iterator[Floats]:
        inverse = 1 / (self.model(np.ones_like(weights[0]), first, last) + _FAINTEST)
        for row, floor in zip(weights, _FAINTEST * weights.mean(axis=1), strict=True):
            yield (self.model(row, first, last) + floor) * inverse

    def shaped(self, shaping: Shaping) -> Result:
        is_plain = shaping == Shaping(shaping.owners, parameters=shaping.parameters)
        return self if is_plain and not self.correction else ShapedResult(self, shaping)


class ShapedResult(MaskedResult):
    """A ratio-mask result with its correction and `Shaping` applied.

    Each cell is divided between the sources first, and each source's part then between its
    components.
    """

    def __init__(self, plain: RatioMaskResult, shaping: Shaping) -> None:
        super().__init__(plain.signal, plain.stft, plain.components)
        self._plain, self._shaping, self.closes_loops = plain, shaping, plain.closes_loops
        sources = sorted(set(shaping.owners))
        self._members = np.equal.outer(sources, shaping.owners)
        self._step = self.stft.hop / self.signal.rate
        margin = self.stft.size / 2 / self.signal.rate
        self._activity = ActivityMask(shaping.marks, sources, self.signal.seconds, margin)
        self._paint = PaintMask(shaping.paint, sources)
        # The claim and the bleed (2, hints + 1) of each of the paint's numbers.
        correction, paint = plain.correction, self._paint.hints
        in_full = _CLAIM_WITH_CORRECTION if correction else _CLAIM, _BLEED
        softened = correction.softened(paint) if correction else [None] * len(paint)
        strengths = [in_full, *(in_full if left is None else (0, left) for left in softened)]
        self._strengths = np.array(strengths, np.float32).T

    @cached_property
    def _smoothed(self) -> RatioMaskResult:
        frames = self._shaping.smoothing / 1000 / self._step
        return self._plain.smoothed(frames) if frames > 0 else self._plain

    def _shares(self, levels: Floats, times: Floats, step: float, frequencies: Floats) -> Floats:
        """Each source's share of each cell, from their positive `levels` (sources, times, rows)."""
        shares = levels.copy()
        numbers = self._paint.numbers(times, step, frequencies)
        if numbers is not None:
            labels = self._paint.label_of[numbers].ravel()
            cells = np.flatnonzero(labels)
            flat, owners = shares.reshape(len(shares), -1), labels[cells] - 1
            claims, bleeds = self._strengths.take(numbers.ravel()[cells], axis=1)
            painted = flat.take(cells, axis=1)
            claimed = flat[owners, cells] + claims * painted.sum(axis=0)
            flat[:, cells] = bleeds * painted
            flat[owners, cells] = claimed
        shares *= self._activity.allowed(times)[..., None]
        if self._shaping.sharpness != 1:
            shares /= shares.max(axis=0)
            np.power(shares, np.float32(self._shaping.sharpness), out=shares, where=shares > 0)
        shares /= shares.sum(axis=0)
        return shares

    def _mixed(
        self, weights: Floats, shares: Floats, levels: Floats, level: Callable[[Floats], Floats]
    ) -> Floats:
        """The weighted sum of the components' masks. `level(weights)` gives their model."""
        mixed = np.zeros_like(shares[0])
        for members, whole, share in zip(self._members, levels, shares, strict=True):
            if np.ptp(weights[members]) > 0:
                mixed += share * (level(weights * members) / whole)
            elif weight := weights[members][0]:
                mixed += share * weight
        return mixed

    def _masks(self, weights: Floats, first: int, last: int) -> Iterator[Floats]:
        model = self._smoothed.corrected_model(first, last)

        def level(row: Floats) -> Floats:
            return model(row) + _FAINTEST * row.sum()

        levels = np.array([level(members.astype(np.float32)) for members in self._members])
        times = np.arange(first, last) * self._step
        shares = self._shares(levels, times, self._step, self.stft.frequencies(self.signal.rate))
        return (self._mixed(row, shares, levels, level) for row in weights)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        centres, step = (times[1:] + times[:-1]) / 2, float(times[1] - times[0])
        hertz = (bands[1:] + bands[:-1]) / 2

        def plain(row: Floats) -> Floats:
            known = self._plain.levels(row[None], times, bands)
            assert known is not None
            return known[0].T

        model: Callable[[Floats], Floats] = plain
        if correction := self._plain.correction:
            frames, bins = centres / self._step, hertz * self.stft.size / self.signal.rate
            model = correction.applied(plain, *(np.rint(x).astype(int) for x in (frames, bins)))

        def level(row: Floats) -> Floats:
            return model(row) + _FAINTEST * row.sum()

        levels = np.array([level(members.astype(np.float32)) for members in self._members])
        shares = self._shares(levels, centres, step, hertz)
        shares *= levels.sum(axis=0)
        return np.stack([self._mixed(row, shares, levels, level).T for row in weights])

    def shaped(self, shaping: Shaping) -> Result:
        return self._plain.shaped(shaping)

    def _describe(self) -> tuple[Description, ...]:
        return self._plain.descriptions

    def _draw(self) -> Pictures:
        return self._plain.pictures

    def spectra(self) -> Mapping[str, Spectra]:
        return self._plain.spectra()

    def arrays(self) -> dict[str, Array]:
        raise TypeError("sessions hold the plain result and shape it again")

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        raise TypeError("sessions hold the plain result and shape it again")
