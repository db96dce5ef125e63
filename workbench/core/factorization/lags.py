"""Convolutive NMF written as plain NMF, with one row of H for each lag of each component."""

import numpy as np

from workbench.core.arrays import Floats


def lags_of(w: Floats) -> int:
    return w.shape[2] if w.ndim == 3 else 1


def atom_rows(w: Floats) -> Floats:
    """W, with or without lags, as (components * lags, bins)."""
    return w.reshape(len(w), -1).T


def stack_delays(h: Floats, lags: int) -> Floats:
    """H with each row followed by its delayed copies: (components * lags, frames)."""
    if lags == 1:
        return h
    components, frames = h.shape
    stack = np.zeros((components, lags, frames), h.dtype)
    for lag in range(min(lags, frames)):
        stack[:, lag, lag:] = h[:, : frames - lag]
    return stack.reshape(-1, frames)


def sum_delays(stack: Floats, lags: int) -> Floats:
    """The adjoint of `stack_delays`: shift each copy back, and add the copies of each row."""
    if lags == 1:
        return stack
    frames = stack.shape[1]
    total = stack[::lags].copy()
    for lag in range(1, min(lags, frames)):
        total[:, : frames - lag] += stack[lag::lags, lag:]
    return total


def reconstruct(w: Floats, h: Floats, weights: Floats, first: int, last: int) -> Floats:
    """The model W H for a range of frames, with a weight on each component: (frames, bins)."""
    used, lags = np.flatnonzero(weights), lags_of(w)
    earliest = max(first - lags + 1, 0)
    stack = stack_delays(h[used, earliest:last] * weights[used, None], lags)
    return stack[:, first - earliest :].T @ atom_rows(w if len(used) == len(h) else w[:, used])
