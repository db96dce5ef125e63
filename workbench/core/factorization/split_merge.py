"""Fitting one part of a model again with more or fewer components: splitting and merging."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.lags import atom_rows, reconstruct
from workbench.core.factorization.nmf import FLOOR, DescentSolver, Factorization
from workbench.core.factorization.starts import normalised_start
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.grouping.matching import cosines
from workbench.core.steps import Steps, portion

_ITERATIONS = 25
_MOST_ALIKE = 0.5  # the cosine between two halves' spectrograms up to which they sound different
_SAME_TIMBRE = 0.9  # the cosine between their spectra from which they do not, whenever they play
_LEAST_SHARE = 0.03  # of the energy, below which a half is not heard as a part of the sound


def component_share(v: Floats, w: Floats, h: Floats, part: Floats, first: int, last: int) -> Floats:
    """What the components weighted by `part` get of `v`, which holds frames `first` to `last`."""
    whole = reconstruct(w, h, np.ones_like(part), first, last) + np.float32(1e-30)
    return v * (reconstruct(w, h, part, first, last) / whole).T


def split_atom(v: Floats, w: Floats, h: Floats) -> Steps[Floats]:
    """Two atoms for the `v` of one component.

    The starts set low against high, loud against soft and early against late. Where no fit
    gives two different sounds, the spectrum is cut in two instead.
    """
    spectrum = (w.astype(float) ** 2).reshape(len(w), -1).sum(axis=1)
    middle = np.abs(np.cumsum(spectrum)[:-1] - spectrum.sum() / 2).argmin()
    low = (np.arange(len(w)) <= middle).reshape(-1, *[1] * (w.ndim - 1))
    cut, twins = np.hstack([w * low, w * ~low]), np.hstack([w, w])
    running = np.cumsum(h) / (h.sum() + 1e-30)
    starts = [(cut + 0.05 * twins, np.vstack([h, h]))]
    for side in (h > np.vdot(h, h) / (h.sum() + 1e-30), running < 0.5):
        starts.append((twins, np.vstack([h * side, h * ~side]) + 0.05 * h))
    fits = []
    for index, start in enumerate(starts):
        steps = refit_part(v, *start)
        fits.append((yield from portion(steps, index / len(starts), (index + 1) / len(starts))))
    for fit in sorted(fits, key=lambda fit: fit.costs[-1]):
        if _differ(fit):
            return fit.w
    cut += 1e-9 * twins.max()
    return cut / cut.sum(axis=(0, *range(2, w.ndim)), keepdims=True)


def refit_part(v: Floats, w: Floats, h: Floats) -> Steps[Factorization]:
    mean = max(float(v.mean()), 1e-20)
    v = v / np.float32(mean) + np.float32(1e-12)
    lift = v.mean(axis=1) * (0.01 * w.mean())
    start = normalised_start(
        v, (atom_rows(w) + lift).astype(np.float32), h / (h.max() + 1e-30) + 1e-6
    )
    descent = TiledDescent(TiledSpectrogram(v, 1, FLOOR), *start, Beta.KL, True)
    return DescentSolver(descent, _ITERATIONS, mean).steps()


def _differ(fit: Factorization) -> bool:
    atoms, h = fit.w.swapaxes(0, 1).reshape(2, -1).astype(float), fit.h.astype(float)
    energies = (atoms**2).sum(axis=1) * (h**2).sum(axis=1)
    timbre, timing = cosines(atoms, atoms)[0, 1], cosines(h, h)[0, 1]
    apart = timbre < _SAME_TIMBRE and timbre * timing < _MOST_ALIKE
    return bool(apart and energies.min() > _LEAST_SHARE * energies.sum())
