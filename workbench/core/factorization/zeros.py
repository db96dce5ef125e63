"""Making factors fit for a refit under hints, and for use after it."""

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.factorization.lags import lags_of, sum_delays

_LIFT = 0.02


def without_zeros(
    w: Floats, h: Floats, v: Floats, fixed: Booleans, lift: float = _LIFT
) -> tuple[Floats, Floats]:
    """Factors without the zeros from which multiplicative updates never recover."""
    h = np.where(h == 0, h.mean(axis=1, keepdims=True), h)  # where a mark was, or still is
    h += v.sum(axis=0) * np.float32(lift / len(h))
    spectrum = v.mean(axis=1, keepdims=True) + np.float32(1e-20)
    added = spectrum * ~fixed * (lift / spectrum.sum() / lags_of(w))
    return w + (added if w.ndim == 2 else added[..., None]), h


def zeroed_where_silent(h: Floats, allowed: Booleans, lags: int) -> Floats:
    """H with exact zeros where a component's whole patch would fall into time not `allowed`."""
    return h * (sum_delays(allowed.repeat(lags, axis=0).astype(np.float32), lags) > 0)
