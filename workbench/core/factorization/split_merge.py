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
_MOST_ALIKE = 0.5  # two halves sound different if their spectrograms' cosine is below this,
_SAME_TIMBRE = 0.9  # and their spectra's cosine is below this,
_LEAST_SHARE = 0.03  # and each has at least this share of the energy


def component_share(v: Floats, w: Floats, h: Floats, part: Floats, first: int, last: int) -> Floats:
    """`v`, which holds frames `first` to `last`, masked for the components weighted by `part`."""
    whole = reconstruct(w, h, np.ones_like(part), first, last) + np.float32(1e-30)
    return v * (reconstruct(w, h, part, first, last) / whole).T


def split_atom(v: Floats, w: Floats, h: Floats) -> Steps[Floats]:
    """Two atoms for `v`, the masked spectrogram of one component.

    Three starts are tried: low against high, loud against soft, and early against late. If no fit
    gives two different sounds, the spectrum is cut in two where half its energy lies below.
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
    """A short KL-NMF of `v`, starting from `w` and `h`."""
    mean = max(float(v.mean()), 1e-20)
    v = v / np.float32(mean) + np.float32(1e-12)
    lift = v.mean(axis=1) * (0.01 * w.mean())
    start = normalised_start(
        v, (atom_rows(w) + lift).astype(np.float32), h / (h.max() + 1e-30) + 1e-6
    )
    descent = TiledDescent(TiledSpectrogram(v, 1, FLOOR), *start, Beta.KL, True)
    return DescentSolver(descent, _ITERATIONS, mean).steps()


def _differ(fit: Factorization) -> bool:
    """Whether the fit's two components sound different."""
    atoms, h = fit.w.swapaxes(0, 1).reshape(2, -1).astype(float), fit.h.astype(float)
    energies = (atoms**2).sum(axis=1) * (h**2).sum(axis=1)
    timbre, timing = cosines(atoms, atoms)[0, 1], cosines(h, h)[0, 1]
    apart = timbre < _SAME_TIMBRE and timbre * timing < _MOST_ALIKE
    return bool(apart and energies.min() > _LEAST_SHARE * energies.sum())
