"""Non-negative matrix factorization (NMF; Lee and Seung 2001, Févotte and Idier 2011).

It finds W, H ≥ 0 that lower the β-divergence D(V | W H): Euclidean, Kullback-Leibler or
Itakura-Saito. `descent` has the multiplicative updates, and `starts` the initialisations. V is
divided by its mean first, so no constant depends on the audio's level.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.checks import checked_matrix, require_choice, require_count
from workbench.core.factorization.constraints import UNCONSTRAINED, Constraints
from workbench.core.factorization.descent import Descent
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.lags import atom_rows
from workbench.core.factorization.penalties import Penalty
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
_COARSE_ITERATIONS = 50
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
    stride: int
    frames: int
    mean: float
    costs: tuple[float, ...]

    def factorization(self) -> Factorization:
        components, bins = len(self.activations), self.atoms.shape[1]
        atoms = self.atoms.reshape(components, -1)
        sums = atoms.sum(axis=1, keepdims=True)
        w = (atoms / sums).reshape(components, -1, bins).transpose(2, 0, 1)
        h = self.activations * sums * np.float32(self.mean)
        if self.stride > 1:
            h = h.repeat(self.stride, axis=1)[:, : self.frames]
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
            self.state = NmfState(iteration, atoms, activations, 1, frames, mean, tuple(costs))
            yield iteration / iterations
        return self.state.factorization()


class NmfSolver(Solver):
    """Plain NMF from its initialisation to its end.

    When `accelerated`, the first iterations use only every few frames, since the atoms converge
    just as well on those. The costs of these iterations are estimates.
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
        v, frames = self._v, self._v.shape[1]
        frame_sums = v.sum(axis=0)
        mean = float(frame_sums.mean(dtype=float)) / len(v)
        stride, coarse = self._coarse_plan(frame_sums)
        with serial_blas():
            descent = self._start_descent(self._coarse_frames(stride), mean)
        coarse_share = 1 / stride
        work = coarse * coarse_share + self._iterations - coarse
        costs: list[float] = []
        for iteration in range(self._iterations + 1):
            last = iteration == self._iterations
            with serial_blas():
                if iteration == coarse and stride > 1:
                    descent, stride = self._descent_on_all_frames(descent, stride, mean), 1
                atoms, activations = descent.atoms, descent.activations
                cost = descent.cost() if last else descent.iterate()
            cost *= mean ** int(self._beta) * frames / activations.shape[1]
            if iteration == coarse and costs and costs[-1] > 0:
                # The sampled frames are fitted better than the others, so the estimates were low.
                costs = [estimate * max(cost / costs[-1], 1) for estimate in costs]
            costs.append(cost)
            self.state = NmfState(iteration, atoms, activations, stride, frames, mean, tuple(costs))
            yield (min(iteration, coarse) * coarse_share + max(iteration - coarse, 0)) / work
        return self.state.factorization()

    def _coarse_plan(self, frame_sums: Floats) -> tuple[int, int]:
        """The stride between the frames of the first stage, and its number of iterations."""
        stride = min(self._v.shape[1] // max(250, 12 * self._components), 8)
        iterations = min(self._iterations // 2, _COARSE_ITERATIONS)
        if not self._accelerated or self._penalties or stride < 2 or iterations == 0:
            return 1, 0
        # Use all frames if the sampled ones would miss a brief sound in silence.
        if not 0.5 < frame_sums[::stride].mean() / frame_sums.mean() < 2:
            return 1, 0
        return stride, iterations

    def _coarse_frames(self, stride: int) -> Floats:
        """One frame for every `stride` frames."""
        if self._beta is not Beta.EUCLIDEAN or stride == 1:
            return self._v[:, ::stride]
        # A few loud frames dominate the Euclidean cost, and a stride in step with the beat would
        # miss them. So the frames are averaged rather than skipped.
        total = self._v[:, ::stride].copy()
        for offset in range(1, stride):
            later = self._v[:, offset::stride]
            total[:, : later.shape[1]] += later
        return total / np.float32(stride)

    def _start_descent(self, v: Floats, mean: float) -> Descent:
        v = v * np.float32(1 / mean)
        start = normalised_start(
            v, *self._start(v, self._components, np.random.default_rng(self._seed))
        )
        spectrogram = TiledSpectrogram(v, 1, self._floor)
        constraints = Constraints(penalties=self._penalties)
        return TiledDescent(spectrogram, *start, self._beta, self._accelerated, constraints)

    def _descent_on_all_frames(self, coarse: Descent, stride: int, mean: float) -> Descent:
        # The frames in between may hold sounds that their neighbour lacks, so none starts at zero.
        known = coarse.activations + 0.02 * coarse.activations.mean(axis=1, keepdims=True)
        activations = known.repeat(stride, axis=1)[:, : self._v.shape[1]]
        spectrogram = TiledSpectrogram(self._v, 1 / mean, self._floor)
        descent = TiledDescent(spectrogram, coarse.atoms, activations, self._beta, accelerated=True)
        for _ in range(_CATCH_UP_ITERATIONS):
            descent.iterate(learn_atoms=False)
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
