"""Removing zeros from the factors before a guided refit, and restoring them after it."""

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.factorization.lags import lags_of, sum_delays

_LIFT = 0.02


def without_zeros(
    w: Floats, h: Floats, v: Floats, fixed: Booleans, lift: float = _LIFT
) -> tuple[Floats, Floats]:
    """W and H with a little added everywhere, since multiplicative updates cannot leave zero.

    Atoms that are `fixed` stay as they are.
    """
    h = np.where(h == 0, h.mean(axis=1, keepdims=True), h)  # these zeros come from marks
    h += v.sum(axis=0) * np.float32(lift / len(h))
    spectrum = v.mean(axis=1, keepdims=True) + np.float32(1e-20)
    added = spectrum * ~fixed * (lift / spectrum.sum() / lags_of(w))
    return w + (added if w.ndim == 2 else added[..., None]), h


def zeroed_where_silent(h: Floats, allowed: Booleans, lags: int) -> Floats:
    """H with exact zeros wherever a component's whole patch would lie in frames not `allowed`."""
    return h * (sum_delays(allowed.repeat(lags, axis=0).astype(np.float32), lags) > 0)
