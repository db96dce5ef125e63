"""Fitting the paths from references to a recording, over one stretch of time.

A few bins first settle what all share: whether there is bleed, its gain and delay over time, and
where the path changes so much that it needs a new filter. Then every bin gets its filter. Each
reference is fitted in turn to what the others leave.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from workbench.core.arrays import Booleans, Complexes, Floats
from workbench.core.subtraction.prediction import factors
from workbench.core.subtraction.regression import Regression, predict
from workbench.core.subtraction.smoothing import blurred, mean_power, power_of, whittaker_smooth
from workbench.core.threads import parallel_map

AHEAD = 2  # taps for frames after the predicted one
_OVERLAP = 2.5  # frames overlap, so each tells this much less than an independent one
_FEWEST_FRAMES = 400  # with fewer, none is left out of a regression
_FOLD_FRAMES = 48  # cross-validation takes turns in blocks of about a second
_GAIN_STEPS = 1e-5, 1e-3, 4e-3, 1.5e-2, 5e-2, 0.2
_DELAY_STEPS = 1e-6, 1e-5, 1e-4, 1e-3, 1e-2  # in samples


@dataclass
class Motion:
    """One reference's gain, and its delay in samples, in each frame."""

    gains: Floats
    delays: Floats

    def within(self, first: int, last: int) -> "Motion":
        return Motion(self.gains[first:last].copy(), self.delays[first:last].copy())


class BandFit:
    """Some bins of one band, and the filters from each reference so far."""

    def __init__(
        self,
        radians: Floats,
        target: Complexes,
        inputs: Sequence[Complexes],
        barred: Sequence[Booleans | None],
        variances: Sequence[Floats],
    ) -> None:
        self.radians, self.target, self.inputs, self.barred = radians, target, inputs, barred
        self.variances, self.residual = list(variances), target
        self.filters = [np.zeros((*target.shape[:2], *v.shape), np.complex64) for v in variances]
        self._unmoved: list[Complexes] = [np.zeros_like(target)] * len(inputs)
        self._moved = list(self._unmoved)
        power = mean_power(target)
        self._floor = 1e-5 * power.mean(axis=1, keepdims=True) + np.float32(1e-12)
        self._audible = power > 1e-4 * self._floor  # a mute or a gate says nothing of the path

    def within(self, first: int, last: int) -> "BandFit":
        """The same fit, on some of the frames."""
        extra = self.inputs[0].shape[2] - self.target.shape[2]
        part = BandFit(
            self.radians,
            self.target[..., first:last],
            [each[..., first : last + extra] for each in self.inputs],
            [None if each is None else each[:, first:last] for each in self.barred],
            self.variances,
        )
        part.residual, part.filters = self.residual[..., first:last], list(self.filters)
        part._unmoved = [each[..., first:last] for each in self._unmoved]
        part._moved = [each[..., first:last] for each in self._moved]
        return part

    def weights(self, index: int) -> Floats:
        power = blurred(mean_power(self.residual), 0, 1)
        barred = self.barred[index]
        allowed = self._audible if barred is None else self._audible & ~barred
        return allowed / (np.float32(_OVERLAP) * (power + self._floor))

    def _regression(self, index: int, motion: Motion, weights: Floats, step: int = 1) -> Regression:
        gains = np.maximum(motion.gains, np.float32(1e-3))
        target = (self.residual + self._moved[index]) * factors(
            1 / gains, -motion.delays, self.radians
        )
        step = min(step, len(gains) // _FEWEST_FRAMES + 1)
        return Regression(self.inputs[index], target, weights * gains**2, step)

    def refit(self, index: int, motion: Motion) -> None:
        """A reference's filters and their variances."""
        regression = self._regression(index, motion, self.weights(index))
        self.filters[index] = regression.solve(self.variances[index])
        self.variances[index] = regression.updated(self.variances[index], self.filters[index])
        self._predict(index, motion)

    def finish(self, motions: Sequence[Motion], steps: Sequence[int]) -> None:
        """All filters, in passes over every so many frames. The residual is then out of date."""
        turns = list(product(steps, enumerate(motions)))
        for turn, (step, (index, motion)) in enumerate(turns, 1):
            regression = self._regression(index, motion, self.weights(index), step)
            self.filters[index] = regression.solve(self.variances[index])
            if turn < len(turns):
                self._predict(index, motion)

    def _predict(self, index: int, motion: Motion) -> None:
        self._unmoved[index] = predict(self.inputs[index], self.filters[index])
        self.move(index, motion)

    def move(self, index: int, motion: Motion) -> None:
        moved = self._unmoved[index] * factors(motion.gains, motion.delays, self.radians)
        self.residual, self._moved[index] = self.residual + self._moved[index] - moved, moved

    def forget(self, index: int) -> None:
        """Start anew, or the frames that the old filter fits would keep all the weight."""
        self.residual = self.residual + self._moved[index]
        self._moved[index] = np.zeros_like(self.target)

    def matches(self, index: int, motion: Motion) -> Floats:
        """For each frame, the sums from which a gain and a change of delay follow."""
        model = self._unmoved[index] * factors(
            np.ones_like(motion.gains), motion.delays, self.radians
        )
        weights, radians = 2 * self.weights(index), self.radians.astype(np.float32)
        products = ((self.residual + self._moved[index]) * model.conj()).sum(axis=1) * weights
        energies = power_of(model).sum(axis=1) * weights
        sums = products.real.sum(0), energies.sum(0), radians @ products.imag, radians**2 @ energies
        return np.array(sums, float)

    def held_out(self, index: int, motion: Motion) -> Floats:
        """For each bin, how much error the filters remove in frames that they did not see."""
        weights = self.weights(index)
        frames = weights.shape[1]
        turns = np.arange(frames) // min(_FOLD_FRAMES, frames // 4 + 1) % 2
        a, b = (self._regression(index, motion, weights * (turns == turn)) for turn in (0, 1))
        variances = self.variances[index]
        return a.improvement(b.solve(variances)) + b.improvement(a.solve(variances))

    def cost(self) -> float:
        """The negative log likelihood of the residual."""
        return float(np.log(blurred(mean_power(self.residual), 1) + self._floor).sum())


def first_variances(target: Complexes, inputs: Complexes) -> Floats:
    """Of the taps, `(sources, taps)`: they fall with the lag, from a size that suits the levels."""
    lags = np.arange(inputs.shape[2] - target.shape[2] + 1)[::-1] - AHEAD
    profile = np.where(lags < 0, 0.2 ** np.abs(lags), 0.65 ** np.abs(lags))
    ratio = (power_of(target).mean() + 1e-12) / (power_of(inputs).mean() + 1e-12)
    return np.tile(0.02 * float(ratio) * profile, (inputs.shape[1], 1))


def settle(
    bands: Sequence[BandFit], motions: Sequence[Motion], rounds: int, over_relaxation: float = 0
) -> float:
    """Alternate between filters and motions. Returns by what share the gains' course last moved."""
    change = 0.0
    for _ in range(rounds):
        change = 0.0
        for index, motion in enumerate(motions):
            parallel_map(partial(BandFit.refit, index=index, motion=motion), bands)
            before = motion.gains
            sums = parallel_map(partial(BandFit.matches, index=index, motion=motion), bands)
            _update(motion, np.sum(sums, axis=0))
            ratios = (motion.gains + 0.02) / (before + 0.02)
            ratios /= np.median(ratios)
            change = max(change, float(np.abs(np.log(ratios)).mean()))
            motion.gains *= ratios.clip(0.8, 1.25) ** over_relaxation
            for band in bands:
                band.move(index, motion)
    return change


def _update(motion: Motion, sums: Floats) -> None:
    match, energy, turn, stiffness = sums
    gains = whittaker_smooth(match / (energy + 1e-20), energy, _GAIN_STEPS, jumps=True).clip(0, 30)
    stiffness = stiffness * gains**2 + 1e-20
    delays = whittaker_smooth(
        motion.delays - turn * gains / stiffness, stiffness, _DELAY_STEPS, order=2
    )
    delays -= np.average(delays, weights=stiffness)
    # A delay that explains no more than chance would only cost time.
    is_real = (stiffness * delays**2).sum() > 30
    motion.gains, motion.delays = gains.astype(np.float32), (delays * is_real).astype(np.float32)
