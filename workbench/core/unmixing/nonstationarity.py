"""Unmixing by changes of loudness: Gaussian sources with a variance for each frame.

After Pham and Cardoso (2001). With C_n the channels' covariance in frame n, and b_k a row of the
unmixing matrix B, it lowers

    mean_n Σ_k log(b_k C_n b_k') - 2 log |det B|

by pairwise iterative projection, which leaves the outputs uncorrelated in every frame.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.unmixing.estimate import whitening

_FLOOR = 1e-3  # added to each variance as a share of its mean, to bound quiet frames' weights
_LEAST_FRAMES = 30


def frame_covariances(x: Floats, frame: int) -> Floats:
    """The channels' covariance in each whole frame of `x`: (frames, channels, channels)."""
    count = len(x) // frame
    rows = np.array(x[: count * frame].T, float, order="C").reshape(x.shape[1], count, frame)
    rows -= rows.mean(axis=2, keepdims=True)
    return np.einsum("ant,bnt->nab", rows, rows) / frame


def variances_of(matrix: Floats, covariances: Floats) -> Floats:
    """Each output's variance in each frame: (sources, frames)."""
    outer = matrix[:, :, None] * matrix[:, None]
    return outer.reshape(len(matrix), -1) @ covariances.reshape(len(covariances), -1).T


def _floored(matrix: Floats, covariances: Floats) -> Floats:
    variances = variances_of(matrix, covariances)
    return variances + _FLOOR * variances.mean(axis=1, keepdims=True) + 1e-300


def changing_pairs(matrix: Floats, covariances: Floats) -> list[tuple[int, int]]:
    """The pairs of outputs whose balance changes enough to tell them apart."""
    if len(covariances) < _LEAST_FRAMES:
        return []
    v = _floored(matrix, covariances)
    ratios = v @ (1 / v).T / len(covariances)
    return [(a, b) for a, b in combinations(range(len(v)), 2) if ratios[a, b] * ratios[b, a] > 1.2]


def decorrelation_step(
    matrix: Floats,
    covariances: Floats,
    pairs: Iterable[tuple[int, int]],
    weights: Floats | float = 1.0,
) -> Floats:
    """One step towards outputs that are uncorrelated in every frame, by the frames' `weights`."""
    channels = matrix.shape[1]
    scaled = weights / _floored(matrix, covariances)
    means = (scaled @ covariances.reshape(len(covariances), -1)).reshape(-1, channels, channels)
    means /= len(covariances)
    matrix = matrix.copy()
    for a, b in pairs:
        rows = matrix[[a, b]]
        first, second = (rows @ means[k] @ rows.T for k in (a, b))
        white = whitening(second)
        matrix[[a, b]] = np.linalg.eigh(white @ first @ white.T)[1].T @ white @ rows
    return matrix / np.sqrt(_floored(matrix, covariances).mean(axis=1, keepdims=True))
