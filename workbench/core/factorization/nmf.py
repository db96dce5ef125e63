"""Non-negative matrix factorization (NMF; Lee and Seung 2001, Févotte and Idier 2011).

It finds W, H ≥ 0 that lower the β-divergence D(V | W H): Euclidean, Kullback-Leibler or
Itakura-Saito. `descent` has the multiplicative updates, and `starts` the initialisations. V is
divided by its mean first, so no constant depends on the audio's level.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.checks import checked_matrix, require_choice, require_count
from workbench.core.factorization.constraints import UNCONSTRAINED, Constraints
from workbench.core.factorization.descent import Descent
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.lags import atom_rows
from workbench.core.factorization.penalties import Penalty
from workbench.core.factorization.stages import CoarseStage, coarse_stages
from workbench.core.factorization.starts import (
    normalised_start,
    random_start,
    shaped_start,
    svd_start,
)
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.limits import MAX_COMPONENTS
from workbench.core.steps import Steps, finish
from workbench.core.threads import serial_blas

DIVERGENCES = {"euclidean": Beta.EUCLIDEAN, "kl": Beta.KL, "is": Beta.IS}
STARTS = {"random": random_start, "shaped": shaped_start, "svd": svd_start}
FLOOR = 1e-6  # added to V and to W H, as a share of V's mean, so that silence has a finite cost

_BEST_START = {Beta.EUCLIDEAN: "random", Beta.KL: "svd", Beta.IS: "shaped"}
_CATCH_UP_ITERATIONS = 6


@dataclass(frozen=True, eq=False)
class Factorization:
    """`w @ h` approximates V. Each component's part of `w` sums to one."""

    w: Floats  # (bins, components), or (bins, components, lags) for patches
    h: Floats  # (components, frames)
    costs: Floats  # the divergence before the first iteration and after each


@dataclass(frozen=True, eq=False)
class NmfState:
    """A snapshot of a fit. It shares the solver's arrays, so taking one copies nothing."""

    iteration: int
    atoms: Floats  # (components * lags, bins)
    activations: Floats
    frames: int
    mean: float
    costs: tuple[float, ...]
    # Set while the factors are smaller and the costs are estimates.
    coarse: CoarseStage | None = None

    def factorization(self) -> Factorization:
        atoms = self.coarse.atoms_on_bins(self.atoms) if self.coarse else self.atoms
        components, bins = len(self.activations), atoms.shape[1]
        atoms = atoms.reshape(components, -1)
        sums = atoms.sum(axis=1, keepdims=True)
        w = (atoms / sums).reshape(components, -1, bins).transpose(2, 0, 1)
        h = self.activations * sums * np.float32(self.mean)
        if self.coarse:
            h = h.repeat(self.coarse.stride, axis=1)[:, : self.frames]
        return Factorization(w if w.shape[2] > 1 else w[..., 0], h, np.array(self.costs))


class Solver(ABC):
    """Runs a fit step by step. `state` is its latest snapshot."""

    state: NmfState

    @abstractmethod
    def steps(self) -> Steps[Factorization]:
        """Run the fit, setting `state` before each yield."""


class DescentSolver(Solver):
    """Runs `iterations` of a descent. `mean` is what the descent's spectrogram was divided by."""

    def __init__(self, descent: Descent, iterations: int, mean: float = 1) -> None:
        self._descent, self._iterations, self._mean = descent, iterations, mean

    def steps(self) -> Steps[Factorization]:
        """Yields once at the start and once after each iteration."""
        descent, iterations, mean = self._descent, self._iterations, self._mean
        costs: list[float] = []
        for iteration in range(iterations + 1):
            atoms, activations = descent.atoms, descent.activations
            with serial_blas():
                cost = descent.cost() if iteration == iterations else descent.iterate()
            costs.append(cost * mean ** int(descent.beta))
            frames = activations.shape[1]
            self.state = NmfState(iteration, atoms, activations, frames, mean, tuple(costs))
            yield iteration / iterations
        return self.state.factorization()


class NmfSolver(Solver):
    """Plain NMF from its initialisation to its end.

    When `accelerated`, the first iterations fit smaller copies of the spectrogram (see `stages`).
    The costs of these iterations are estimates.
    """

    def __init__(
        self,
        v: Floats,
        components: int,
        divergence: str,
        iterations: int,
        seed: int,
        *,
        start: str = "auto",
        accelerated: bool = True,
        floor: float = FLOOR,
        penalties: tuple[Penalty, ...] = (),
    ) -> None:
        self._v, self._components, self._iterations, self._seed = v, components, iterations, seed
        self._beta = DIVERGENCES[divergence]
        self._start = STARTS[_BEST_START[self._beta] if start == "auto" else start]
        self._accelerated, self._floor, self._penalties = accelerated, floor, penalties

    def steps(self) -> Steps[Factorization]:
        """Yields once at the start and once after each iteration."""
        frames, frame_sums = self._v.shape[1], self._v.sum(axis=0)
        mean = float(frame_sums.mean(dtype=float)) / len(self._v)
        stages = self._stages(frame_sums, mean)
        work, done = sum(stage.size * stage.iterations for stage in stages), 0.0
        costs: list[float] = []
        for earlier, stage in pairwise([stages[0], *stages]):
            if stage is earlier:
                descent = self._first_descent(stage, mean)
            else:
                descent = self._next_descent(descent, earlier, stage, mean)
            for step in range(stage.iterations + stage.is_whole):
                atoms, activations = descent.atoms, descent.activations
                with serial_blas():
                    cost = descent.cost() if step == stage.iterations else descent.iterate()
                cost *= mean ** int(self._beta) * frames / activations.shape[1]
                if step == 0 and costs:
                    # A smaller copy is fitted more closely, so the estimates were low.
                    costs = [estimate + max(cost - costs[-1], 0) for estimate in costs]
                costs.append(cost)
                coarse = None if stage.is_whole else stage
                self.state = NmfState(
                    len(costs) - 1, atoms, activations, frames, mean, tuple(costs), coarse
                )
                yield (done + step * stage.size) / work
            done += stage.iterations * stage.size
        return self.state.factorization()

    def _stages(self, frame_sums: Floats, mean: float) -> list[CoarseStage]:
        spectrum, coarse = self._v.mean(axis=1) / np.float32(mean) + np.float32(FLOOR), []
        if self._accelerated and not self._penalties:
            problem = self._components, self._beta, self._iterations
            coarse = coarse_stages(self._v, frame_sums, spectrum, *problem)
        return [
            *coarse,
            CoarseStage(self._iterations - sum(s.iterations for s in coarse), spectrum),
        ]

    @serial_blas()
    def _first_descent(self, stage: CoarseStage, mean: float) -> Descent:
        v = stage.shrunk(self._v) * np.float32(1 / mean)
        start = normalised_start(
            v, *self._start(v, self._components, np.random.default_rng(self._seed))
        )
        spectrogram = TiledSpectrogram(v, 1, self._floor)
        constraints = Constraints(penalties=self._penalties)
        return TiledDescent(spectrogram, *start, self._beta, self._accelerated, constraints)

    @serial_blas()
    def _next_descent(
        self, coarse: Descent, earlier: CoarseStage, stage: CoarseStage, mean: float
    ) -> Descent:
        v = stage.shrunk(self._v)
        start = stage.start_from(earlier, coarse.atoms, coarse.activations, v.shape[1])
        spectrogram = TiledSpectrogram(v, 1 / mean, self._floor)
        descent = TiledDescent(spectrogram, *start, self._beta, accelerated=True)
        if not earlier.bands:
            for _ in range(_CATCH_UP_ITERATIONS):
                descent.iterate(learn_atoms=False)
        elif earlier.stride == stage.stride:  # H is ready, but W lacks the finer bands' detail
            descent.update_atoms()
        descent.momentum_age = _CATCH_UP_ITERATIONS
        return descent


def fit_activations(
    v: Floats,
    w: Floats,
    divergence: str,
    floor: float,
    iterations: int = 30,
    constraints: Constraints = UNCONSTRAINED,
    start: Floats | None = None,
) -> Floats:
    """Fit H (components, frames) with `w` fixed.

    Atoms sum to one, and `floor` is in `v`'s units. `start` is the H of a similar spectrogram. A
    little is added to it, since multiplicative updates never leave zero.
    """
    activations = np.tile(v.sum(axis=0) / w.shape[1], (w.shape[1], 1))
    if start is not None:
        activations = start + np.float32(0.05) * activations
    with serial_blas():
        spectrogram, beta = TiledSpectrogram(v, 1, floor), DIVERGENCES[divergence]
        descent = TiledDescent(spectrogram, atom_rows(w), activations, beta, True, constraints)
        for _ in range(iterations):
            descent.iterate(learn_atoms=False)
    return descent.activations


def mean_of(v: Floats) -> float:
    """The mean of a spectrogram, summed so that float32 loses no digits on a long one."""
    return float(v.sum(axis=0).mean(dtype=float)) / len(v)


def checked_problem(v: ArrayLike, components: int, iterations: int, seed: int) -> Floats:
    """Check the arguments that all public factorizations share, and return `v` as float32."""
    require_count("components", components, 1, MAX_COMPONENTS)
    require_count("iterations", iterations, 1, 1_000_000)
    require_count("seed", seed, 0, 2**63 - 1)
    return checked_matrix(v)


def silent_factorization(v: Floats, components: int) -> Factorization:
    w = np.full((len(v), components), 1 / len(v), np.float32)
    return Factorization(w, np.zeros((components, v.shape[1]), np.float32), np.zeros(1))


def nmf(
    v: ArrayLike,
    components: int = 20,
    divergence: str = "kl",
    iterations: int = 200,
    seed: int = 0,
    *,
    start: str = "auto",
    accelerated: bool = True,
) -> Factorization:
    """Factorize a non-negative matrix `v` (bins, frames) as `w @ h`.

    `divergence` is "euclidean", "kl" or "is", and `start` is "auto", "random", "shaped" or "svd".
    With `accelerated=False` it runs the plain multiplicative updates, whose cost never rises.

    >>> v = np.outer([1, 2, 3], [4, 0, 5, 6])
    >>> fit = nmf(v, components=1)
    >>> bool(np.allclose(fit.w @ fit.h, v, atol=1e-3))
    True
    """
    require_choice("divergence", divergence, [*DIVERGENCES])
    require_choice("start", start, ["auto", *STARTS])
    matrix = checked_problem(v, components, iterations, seed)
    if not matrix.any():
        return silent_factorization(matrix, components)
    solver = NmfSolver(
        matrix, components, divergence, iterations, seed, start=start, accelerated=accelerated
    )
    return finish(solver.steps())
