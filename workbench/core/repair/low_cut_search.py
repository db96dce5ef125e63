"""Estimating a low cut from the decay that it leaves on clipped tops and in dropouts.

Where the input of H = 1 / (1 + a/s + b/s²) is flat, its output y obeys

    y' + a y + b ∫y = 0

which gives a and b by least squares.
"""

from collections.abc import Iterator

import numpy as np

from workbench.core.arrays import Booleans, Integers
from workbench.core.repair.low_cuts import LowCut
from workbench.core.repair.runs import CHANNEL
from workbench.core.signal import Signal

_WORKING_RATES = (16_000, 48_000)
_WINDOW_SECONDS = 0.12
_DAMPINGS = (np.inf, 2**0.5, 2.0)  # a / √b of first order, of Butterworth's and of two poles
_CANDIDATES = 2 * np.pi * np.geomspace(1, 400, 300)  # for a, 2% apart
_POOLED = 8  # windows whose votes are also counted apart from the rest
_LEAST_Z_SCORE = 4.0  # of a cut-off's votes against those for cut-offs nearby


class _DecayEquation:
    """The terms of y' + a y + b ∫y between neighbouring samples, as (runs, samples)."""

    def __init__(self, signal: Signal, runs: Integers, working_rate: int) -> None:
        """The terms around the middle of each run, in audio averaged down to `working_rate`.

        A low rate lifts the slopes above the noise, and a high one resolves narrow tops.
        """
        self.stride = max(round(signal.rate / working_rate), 1)
        rate = signal.rate / self.stride
        count = round(_WINDOW_SECONDS * rate)
        starts = runs[:, :CHANNEL].sum(axis=1) // 2 - count * self.stride // 2
        pieces = [
            signal.read(start, start + count * self.stride)[:, channel]
            for start, channel in zip(starts.tolist(), runs[:, CHANNEL], strict=True)
        ]
        y = np.reshape(pieces, (-1, count, self.stride)) @ np.full(self.stride, 1 / self.stride)
        # A second-order low cut leaves no offset in the integral either, which gives its constant.
        weights = np.hanning(count) ** 2
        middle, sums = slice(count // 3, -count // 3), np.cumsum(y, axis=1)
        self.integral = (sums[:, middle][:, :-1] - (sums @ weights / weights.sum())[:, None]) / rate
        y = y[:, middle]
        self.slope, self.value = np.diff(y) * rate, (y[:, 1:] + y[:, :-1]) / 2
        self.starts = starts + middle.start * self.stride

    def fit(self, flat: Booleans) -> LowCut | None:
        """Least squares on the `flat` samples, leaving out those that do not fit."""
        terms, target = np.column_stack([self.value[flat], self.integral[flat]]), -self.slope[flat]
        kept = np.ones(len(target), bool)
        for _ in range(5):
            a, b = np.linalg.lstsq(terms[kept], target[kept])[0]
            if b < 0.01 * a * a:
                a, b = np.linalg.lstsq(terms[kept, :1], target[kept])[0][0], 0
            error = np.abs(terms @ (a, b) - target)
            kept = error <= 2.5 * np.median(error[kept])
        return LowCut(float(a), float(b)) if a > 0 and b < 1.3 * a * a else None

    def vote(self, damping: float) -> tuple[float, Booleans]:
        """The z-score of the best filter with this damping, and the samples that voted for it."""
        value = self.value
        with np.errstate(all="ignore"):
            root = np.sqrt(1 - 4 * self.slope * self.integral / (damping * value) ** 2)
            a = -2 * self.slope / (value * (1 + root))
            rows, columns = np.nonzero(np.abs(np.diff(a)) < 0.08 * a[:, 1:])
        bins = _CANDIDATES.searchsorted(a[rows, columns])
        votes = np.zeros((len(value) // _POOLED + 2, len(_CANDIDATES) + 1))
        np.add.at(votes, (rows // _POOLED, bins), 1)
        votes[-1] = votes.sum(axis=0)
        sums = np.cumsum(np.pad(votes[:, 1:-1], ((0, 0), (12, 11)), "reflect"), axis=1)
        spike = sums[:, 13:-10] - sums[:, 10:-13]  # three bins, against the twenty around them
        usual = (sums[:, 23:] - sums[:, :-23] - spike) * 3 / 20
        z_score = (spike - usual) / np.sqrt(usual + 3 + (0.2 * usual) ** 2)
        pool, chosen = np.unravel_index(z_score.argmax(), z_score.shape)
        own = (np.abs(bins - chosen - 1) <= 2) & (
            (rows // _POOLED == pool) | (pool == len(votes) - 1)
        )
        voters = np.zeros(value.shape, bool)
        voters[rows[own], columns[own]] = voters[rows[own], columns[own] + 1] = True
        return float(z_score.max()), voters


def likely_low_cuts(signal: Signal, runs: Integers) -> Iterator[tuple[LowCut, Integers]]:
    """Low cuts under which many samples around `runs` were flat, each with its best run.

    Each sample votes for the cut-off that would explain its slope. Those of natural sound scatter,
    and those of tilted flat tops agree.
    """
    for rate in sorted({min(rate, signal.rate) for rate in _WORKING_RATES}):
        terms = _DecayEquation(signal, runs, rate)
        z_score, voters = max(map(terms.vote, _DAMPINGS), key=lambda vote: vote[0])
        if z_score > _LEAST_Z_SCORE and (low_cut := terms.fit(voters)):
            yield low_cut, runs[voters.sum(axis=1).argmax()]


def low_cut_in(signal: Signal, holes: Integers) -> LowCut | None:
    """The low cut whose decay fills `holes`, if one does."""
    terms = _DecayEquation(signal, holes, _WORKING_RATES[0])
    frames = terms.starts[:, None] + terms.stride * np.arange(terms.slope.shape[1])
    margin = np.minimum((holes[:, 1:2] - holes[:, :1]) // 4, signal.rate // 1000)
    inside = (frames >= holes[:, :1] + margin) & (frames < holes[:, 1:2] - margin)
    low_cut = terms.fit(inside) if inside.sum() > 8 else None
    if low_cut is None:
        return None
    error = terms.slope + low_cut.a * terms.value + low_cut.b * terms.integral
    explained = np.abs(error[inside]).mean() < 0.5 * np.abs(terms.slope[inside]).mean()
    return low_cut if explained else None
