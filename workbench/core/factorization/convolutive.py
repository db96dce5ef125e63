"""Convolutive NMF, or non-negative matrix factor deconvolution (NMD; Smaragdis 2004).

Each component is a patch of T successive spectra, so W is (bins, components, lags). With right(H,
t) and left(R, t) for a shift by t frames, it lowers the Kullback-Leibler divergence of

    V ≈ L = Σ_t W_t right(H, t)

With R = V / L, the multiplicative updates are

    W_t ← W_t * R right(H, t)' / 1 right(H, t)'
    H ← H * Σ_t W_t' left(R, t) / Σ_t W_t' left(1, t)       the joint rule, which always descends
    H ← H * mean_t [W_t' left(R, t) / W_t' 1]               the published rule, which may not

`TiledDescent` runs them as plain NMF on stacked, delayed copies of H (see `lags`). This module
chooses the start and the length of the patches.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.checks import require_choice, require_count, require_number
from workbench.core.factorization.constraints import Constraints
from workbench.core.factorization.descent import Descent
from workbench.core.factorization.downsampling import choose_frames, log_bands
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.lags import atom_rows, reconstruct
from workbench.core.factorization.nmf import (
    FLOOR,
    DescentSolver,
    Factorization,
    NmfSolver,
    Solver,
    checked_problem,
    mean_of,
    silent_factorization,
)
from workbench.core.factorization.penalties import Penalty, Reuse
from workbench.core.factorization.starts import normalised_start
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.steps import Steps, finish, portion
from workbench.core.threads import serial_blas

UPDATES = ("joint", "plain", "published")
REUSE = 0.05
MOST_LAGS = 256

_TRIAL_ITERATIONS = 40
_TRIAL_FRAMES = 900
_LENGTH_EXPONENT = 0.4  # a patch twice as long is chosen only if it lowers the cost by 2 ** -0.4
_CATCH_UP_ITERATIONS = 6
# The reuse penalty also bends the patches, so only this share of it stays once the trials have
# settled which sound goes into which patch.
_REUSE_AFTER_TRIALS = 0.3


class Deconvolution(Factorization):
    """`w` is (bins, components, lags), and `model` approximates V."""

    @property
    def model(self) -> Floats:
        return reconstruct(self.w, self.h, np.ones(len(self.h), np.float32), 0, self.h.shape[1]).T


@dataclass(frozen=True)
class NmdConfig:
    """The settings of a fit. `updates` is "joint" (with momentum), "plain" or "published"."""

    components: int
    iterations: int
    seed: int
    starts: int = 4
    updates: str = "joint"
    reuse: float = REUSE
    penalties: tuple[Penalty, ...] = ()

    def patch_penalties(self, lags: int) -> tuple[Penalty, ...]:
        reusing = self.reuse > 0 and lags > 1 and self.updates != "published"
        return (Reuse(self.reuse, lags),) if reusing else ()

    def solver(self, v: Floats, lengths: Sequence[int]) -> Steps[Solver]:
        """Try several starts for each of the patch `lengths`, and return a solver for the best.

        The trials run on a smaller spectrogram.
        """
        if max(lengths) == 1:
            accelerated = self.updates == "joint"
            problem = v, self.components, "kl", self.iterations, self.seed
            return NmfSolver(*problem, accelerated=accelerated, penalties=self.penalties)
        mean = mean_of(v)
        frames = choose_frames(v, _TRIAL_FRAMES, max(4 * max(lengths), 64))
        bands = log_bands(len(v), len(v) / 64)
        small = bands.pool(v[:, frames]) * np.float32(len(bands.widths) / len(v) / mean)
        best = yield from portion(self._best_trial(small, lengths), 0, 0.9)

        atoms = bands.spread(atom_rows(best.w), v.mean(axis=1) / mean + FLOOR)
        h = np.tile(v.sum(axis=0) / np.float32(mean * self.components), (self.components, 1))
        h[:, frames] = best.h * (len(v) / len(small)) + 1e-3 * h[:, frames]
        gentle = replace(self, reuse=self.reuse * _REUSE_AFTER_TRIALS)
        descent = gentle._descent(TiledSpectrogram(v, 1 / mean, FLOOR), atoms, h)
        for iteration in range(_CATCH_UP_ITERATIONS * (len(frames) < v.shape[1])):
            with serial_blas():
                descent.iterate(learn_atoms=False)
            yield 0.9 + 0.1 * iteration / _CATCH_UP_ITERATIONS
        return DescentSolver(descent, self.iterations, mean)

    def _descent(self, v: TiledSpectrogram, atoms: Floats, activations: Floats) -> Descent:
        penalties = self.penalties + self.patch_penalties(len(atoms) // len(activations))
        constraints = Constraints(penalties, averaged=self.updates == "published")
        return TiledDescent(v, atoms, activations, Beta.KL, self.updates == "joint", constraints)

    def _best_trial(self, v: Floats, lengths: Sequence[int]) -> Steps[Factorization]:
        """The best short fit over all starts and lengths.

        Half of the starts suppose hits. From a random start, a long patch tends to absorb several
        sounds. So at each length, the best fit of the next shorter length is tried too, with a
        faint tail added.
        """
        rng, spectrogram = np.random.default_rng(self.seed), TiledSpectrogram(v, 1, FLOOR)
        shortest, onsets = min(lengths), _onsets(v)
        trial_lengths = sorted(
            {*lengths} if len(lengths) > 1 else {shortest, -(-shortest // 2), -(-shortest // 4)}
        )
        work, done = sum(trial_lengths) * (self.starts + 1), 0
        best: dict[int, Factorization] = {}
        for lags in trial_lengths:
            shapes = (self.components * lags, len(v)), (self.components, v.shape[1])
            starts = [
                [rng.uniform(0.1, 1.1, shape).astype(np.float32) for shape in shapes]
                for _ in range(self.starts)
            ]
            for atoms, activations in starts[: self.starts // 2]:
                atoms *= np.tile(np.exp(-3 * np.arange(lags) / lags), self.components)[:, None]
                activations *= onsets
            if best:
                starts.append(_lengthened(best[max(best)], lags))
            fits = []
            for start in starts:
                descent = self._descent(spectrogram, *normalised_start(v, *start))
                steps = DescentSolver(descent, _TRIAL_ITERATIONS).steps()
                fits.append((yield from portion(steps, done / work, (done + lags) / work)))
                done += lags
            best[lags] = min(fits, key=lambda fit: fit.costs[-1])
        with serial_blas():
            scores = [
                _divergence(spectrogram, best[lags]) * lags**_LENGTH_EXPONENT for lags in lengths
            ]
        chosen = best[lengths[int(np.argmin(scores))]]
        return replace(chosen, w=np.atleast_3d(chosen.w))


def _onsets(v: Floats) -> Floats:
    """How strongly a sound starts just after each frame: the squared spectral flux, above zero."""
    roots = np.sqrt(v)
    flux = np.maximum(np.diff(roots, append=roots[:, -1:]), 0).sum(axis=0) ** 2
    return flux / (flux.mean() + np.float32(FLOOR)) + np.float32(0.01)


def _lengthened(fit: Factorization, lags: int) -> list[Floats]:
    w = np.atleast_3d(fit.w)
    tail = (0.1 * w.mean(axis=2, keepdims=True)).repeat(lags - w.shape[2], axis=2)
    return [atom_rows(np.dstack([w, tail])), fit.h + 1e-3 * fit.h.mean()]


def _divergence(v: TiledSpectrogram, fit: Factorization) -> float:
    return TiledDescent(v, atom_rows(fit.w), fit.h, Beta.KL, False).cost()


def nmd(
    v: ArrayLike,
    components: int = 4,
    lags: int | Sequence[int] = (4, 8, 16, 36),
    iterations: int = 60,
    seed: int = 0,
    *,
    starts: int = 4,
    updates: str = "joint",
    reuse: float = REUSE,
) -> Deconvolution:
    """Factorize a magnitude spectrogram `v` (bins, frames) into patches of `lags` frames.

    Given several `lags`, it chooses the one that suits `v`. With one lag this is `nmf`. `updates`
    is "joint", "plain" (the same without momentum; its cost never rises) or "published".

    >>> v = np.zeros((3, 40))
    >>> for start in (2, 11, 30):
    ...     v[:, start : start + 3] = np.eye(3)
    >>> fit = nmd(v, components=1, lags=3, reuse=0)
    >>> fit.w.shape, bool(np.allclose(fit.model, v, atol=0.01))
    ((3, 1, 3), True)
    """
    require_choice("updates", updates, UPDATES)
    require_count("starts", starts, 1, 1000)
    require_number("reuse", reuse, 0, 10)
    lengths = list(lags) if isinstance(lags, Sequence) else [lags]
    for length in lengths or [0]:
        require_count("lags", length, 1, MOST_LAGS)
    matrix = checked_problem(v, components, iterations, seed)
    if not matrix.any():
        fit = silent_factorization(matrix, components)
        return Deconvolution(np.dstack([fit.w] * lengths[0]) / lengths[0], fit.h, fit.costs)
    config = NmdConfig(components, iterations, seed, starts, updates, reuse)
    fit = finish(finish(config.solver(matrix, lengths)).steps())
    return Deconvolution(np.atleast_3d(fit.w), fit.h, fit.costs)
