"""Itakura-Saito NMF with group sparsity (Lefèvre, Bach and Févotte 2011).

The components are divided into one group for each source. With atoms that sum to one, the sum s[g,
n] of group g's activations is that source's power in frame n. The fit lowers

    D_IS(V | W H) + λ Σ_g Σ_n log(1 + s[g, n] / a)

which favours frames in which few sources sound. With L = W H and P[k, n] = λ / (a + s[g, n]) for
the group g of component k, the multiplicative updates are

    H ← H * (W' (V / L²) / (W' (1 / L) + P))^γ
    W ← W * ((V / L²) H' / ((1 / L) H' + r))^γ        r[k] = Σ_n P[k, n] H[k, n]

`penalties.GroupSparsity` gives P, and `descent` explains γ. λ can be chosen by the
Kolmogorov-Smirnov statistic. Two things are not in the paper: the start from clusters of timbre,
and averaging s over time (`memory`).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats, Integers
from workbench.core.checks import require_choice, require_count, require_number
from workbench.core.factorization.constraints import Constraints
from workbench.core.factorization.descent import Descent
from workbench.core.factorization.downsampling import choose_frames
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.nmf import (
    FLOOR,
    DescentSolver,
    Factorization,
    NmfSolver,
    NmfState,
    Solver,
    checked_problem,
    mean_of,
    silent_factorization,
)
from workbench.core.factorization.penalties import GroupSparsity, Penalty
from workbench.core.factorization.starts import normalised_start, random_start
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.factorization.timbre_start import timbre_start
from workbench.core.steps import Steps, finish, portion
from workbench.core.threads import serial_blas

GROUP_STARTS = ("timbre", "published", "permute")
_STRENGTHS = (0.0, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0)  # the values of λ that are tried

_NOMINAL_BINS = 257  # λ is stated for this many bins, since the divergence grows with the bins
_PUBLISHED_STARTS = 5
_TRIAL_ITERATIONS = 50
_TRIAL_CELLS = 1_500_000
_MOST_RATIOS = 200_000
_PERMUTATION_STARTS = 8


@dataclass(frozen=True, eq=False)
class GroupFactorization(Factorization):
    groups: Integers  # (components,) from 0, loudest first
    penalty: float  # as given, or as chosen
    statistics: Floats  # (2, penalties tried): each penalty and its Kolmogorov-Smirnov statistic


@dataclass(frozen=True)
class GroupNmfConfig:
    """The settings of a fit.

    `strength` is λ, `knee` is a as a share of an average frame's power, and `memory` is in seconds.
    """

    components: int
    sources: int
    iterations: int
    seed: int
    strength: float
    knee: float
    memory: float
    start: str
    frame_seconds: float
    top_hz: float
    floor: float
    penalties: tuple[Penalty, ...] = ()

    @property
    def groups(self) -> Integers:
        return np.arange(self.components) * min(self.sources, self.components) // self.components

    def penalty(self, groups: Integers, bins: int) -> GroupSparsity:
        frames = int(self.memory / self.frame_seconds) | 1
        return GroupSparsity(groups, self.strength * bins / _NOMINAL_BINS, self.knee, frames)

    def statistics(self, v: Floats) -> Steps[Floats]:
        """Two rows: each λ tried, and the Kolmogorov-Smirnov statistic after a short fit."""
        v = v[:, choose_frames(v, _TRIAL_CELLS // len(v), 128)]
        v = v / v.mean()
        spectrogram, statistics = TiledSpectrogram(v, 1, FLOOR), []
        with serial_blas():
            start = self._start(v, np.random.default_rng(self.seed))
        for index, strength in enumerate(_STRENGTHS):
            descent = replace(self, strength=strength)._descent(spectrogram, *start)
            steps = DescentSolver(descent, _TRIAL_ITERATIONS).steps()
            fit = yield from portion(steps, index / len(_STRENGTHS), (index + 1) / len(_STRENGTHS))
            with serial_blas():
                statistics.append(kolmogorov_smirnov(v, fit.w @ fit.h))
        return np.array([_STRENGTHS, statistics])

    def chosen_by(self, statistics: Floats) -> "GroupNmfConfig":
        """A copy with the λ that has the lowest statistic, if any were tried."""
        tried, distances = statistics
        return replace(self, strength=float(tried[distances.argmin()])) if len(tried) else self

    def solver(self, v: Floats) -> Steps[Solver]:
        """Choose a start, and return a solver that fits from it."""
        if self.start == "permute":
            problem = v, self.components, "is", self.iterations, self.seed
            return NmfSolver(*problem, floor=self.floor, penalties=self.penalties)
        mean = mean_of(v)
        spectrogram, rng = (
            TiledSpectrogram(v, 1 / mean, self.floor),
            np.random.default_rng(self.seed),
        )
        yield 0
        starts, costs = [], []
        for index in range(_PUBLISHED_STARTS if self.start == "published" else 1):
            with serial_blas():
                atoms, activations = self._start(v, rng)
            starts.append((atoms, activations / np.float32(mean)))
            if self.start == "published":
                trial = DescentSolver(self._descent(spectrogram, *starts[-1]), self.iterations)
                share = index / _PUBLISHED_STARTS, (index + 1) / _PUBLISHED_STARTS
                costs.append((yield from portion(trial.steps(), *share)).costs[-1])
        best = starts[int(np.argmin(costs or [0]))]
        return DescentSolver(self._descent(spectrogram, *best), self.iterations, mean)

    def solver_from(self, v: Floats, start: NmfState) -> Solver:
        """A solver for `v` that begins at `start`, the first state of another solver for `v`."""
        mean = mean_of(v)
        spectrogram = TiledSpectrogram(v, 1 / mean, self.floor)
        descent = self._descent(spectrogram, start.atoms, start.activations)
        return DescentSolver(descent, self.iterations, mean)

    def groups_of(self, fit: Factorization) -> Steps[Integers]:
        """Each component's group after the fit, loudest first."""
        groups = self.groups
        if self.start == "permute":
            h = fit.h[:, choose_frames(fit.h, 2000, 1)]
            knee = self.knee * float(fit.h.sum(axis=0).mean())
            groups = yield from best_permutation(h / knee, groups, self.seed)
        return np.argsort(np.argsort(-np.bincount(groups, fit.h.sum(axis=1))))[groups]

    def _start(self, v: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        if self.start == "timbre":
            return normalised_start(
                v, *timbre_start(v, self.groups, rng, self.frame_seconds, self.top_hz)
            )
        return normalised_start(v, *random_start(v, self.components, rng))

    def _descent(self, v: TiledSpectrogram, atoms: Floats, activations: Floats) -> Descent:
        constraints = Constraints((*self.penalties, self.penalty(self.groups, atoms.shape[1])))
        return TiledDescent(v, atoms, activations, Beta.IS, self.start != "published", constraints)


def kolmogorov_smirnov(v: Floats, model: Floats) -> float:
    """The Kolmogorov-Smirnov distance of the ratios V / model from an exponential distribution.

    The Itakura-Saito model assumes that they have that distribution, with mean one.
    """
    step = (v.size // _MOST_RATIOS) | 1
    v, model = v.ravel()[::step], model.ravel()[::step]
    above_floor = model > 100 * FLOOR  # below that the floor decides the ratio
    expected = -np.expm1(-np.sort(v[above_floor] / model[above_floor]).astype(float))
    ranks = np.arange(len(expected) + 1) / max(len(expected), 1)
    return float(np.maximum(ranks[1:] - expected, expected - ranks[:-1]).max(initial=0))


def best_permutation(h: Floats, groups: Integers, seed: int) -> Steps[Integers]:
    """The permutation of `groups` with the lowest Σ log(1 + a group's sum of `h`).

    This is the paper's baseline, applied after plain IS-NMF. The search swaps pairs of components.
    """
    rng, attempts, h = np.random.default_rng(seed), [], h.astype(float)
    for attempt in range(_PERMUTATION_STARTS):
        groups, improved = rng.permutation(groups), True
        sums = 1 + np.array([h[groups == group].sum(axis=0) for group in range(groups.max() + 1)])
        while improved:
            improved = False
            for k in range(len(h)):
                mine, theirs, change = sums[groups[k]], sums[groups], h - h[k]
                ratios = np.maximum(mine + change, 1) * np.maximum(theirs - change, 1)
                gains = np.log(mine * theirs / ratios).sum(axis=1) * (groups != groups[k])
                other = gains.argmax()
                if gains[other] > 1e-6:
                    sums[groups[k]] += change[other]
                    sums[groups[other]] -= change[other]
                    groups[[k, other]], improved = groups[[other, k]], True
                yield attempt / _PERMUTATION_STARTS
        attempts.append((np.log(sums).sum(), groups))
    return min(attempts, key=lambda attempt: attempt[0])[1]


def group_nmf(
    v: ArrayLike,
    components: int = 10,
    sources: int = 2,
    iterations: int = 80,
    seed: int = 0,
    *,
    penalty: float | None = 2.0,
    knee: float = 0.003,
    memory: float = 1.0,
    start: str = "timbre",
    frame_seconds: float = 0.023,
    rate: float = 44100,
) -> GroupFactorization:
    """Factorize a power spectrogram `v` (bins, frames) into `sources` groups of components.

    `penalty` is λ per 257 bins; None chooses it by the Kolmogorov-Smirnov statistic. `knee` is the
    paper's a, as a share of an average frame's power. A group's power is averaged over `memory`
    seconds, where the paper has 0. `start` is "timbre", "published" or "permute".
    """
    require_choice("start", start, GROUP_STARTS)
    matrix = checked_problem(v, components, iterations, seed)
    require_count("sources", sources, 1, components)
    require_number("penalty", penalty or 0, 0, 1e4)
    require_number("knee", knee, 1e-6, 1e3)
    require_number("memory", memory, 0, 60)
    require_number("frame_seconds", frame_seconds, 1e-4, 60)
    require_number("rate", rate, 1, 1e7)
    counts = components, sources, iterations, seed
    config = GroupNmfConfig(
        *counts, penalty or 0, knee, memory, start, frame_seconds, rate / 2, FLOOR
    )
    statistics: Floats = np.zeros((2, 0))
    if not matrix.any():
        fit = silent_factorization(matrix, components)
        return GroupFactorization(
            fit.w, fit.h, fit.costs, config.groups, config.strength, statistics
        )
    if penalty is None:
        statistics = finish(config.statistics(matrix))
        config = config.chosen_by(statistics)
    fit = finish(finish(config.solver(matrix)).steps())
    groups = finish(config.groups_of(fit))
    return GroupFactorization(fit.w, fit.h, fit.costs, groups, config.strength, statistics)
