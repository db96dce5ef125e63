"""JADE: ICA by joint diagonalization of fourth-order cumulants (Cardoso and Souloumiac 1993).

The channels are whitened, z = W x, and each pair i ≤ j gives a cumulant matrix

    Q_ij = E[z_i z_j z z'] - δ_ij I - e_i e_j' - e_j e_i'

Sweeps of Givens rotations find the orthogonal U that makes all U Q_ij U' as diagonal as possible.
The unmixing matrix is U W, (sources, channels).
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.steps import finish
from workbench.core.threads import serial_blas, spans
from workbench.core.unmixing.estimate import (
    Estimate,
    Estimating,
    Unmixing,
    checked_channels,
    has_converged,
    whitening,
)
from workbench.core.unmixing.nonstationarity import (
    changing_pairs,
    decorrelation_step,
    frame_covariances,
)

_BLOCK = 8192  # samples whose products stay in the cache
_MOST_SWEEPS = 100
_REFINEMENTS = 12


def jade_matrix(x: Floats, weights: Floats | None = None) -> Floats:
    """The unmixing matrix, whose outputs have unit variance under the samples' `weights`."""
    *_, matrix = _sweeps(x, weights)
    return matrix


def jade_steps(x: Floats, frame: int = 0) -> Estimating:
    """Run JADE step by step. With a `frame`, in samples, `nonstationarity` then refines it."""
    with serial_blas():
        white, *rotated = _sweeps(x, None)
    history = [Estimate("The channels", np.eye(x.shape[1])), Estimate("Whitened", white)]
    history += [
        Estimate(f"JADE, sweep {n}", matrix) for n, matrix in enumerate(rotated[:-1][:6], 1)
    ]
    history.append(Estimate("JADE", rotated[-1] if rotated else white))
    for count in range(1, len(history) + 1):
        yield 0.7 * count / len(history), tuple(history[:count])
    if frame:
        covariances = frame_covariances(x, frame)
        for step in range(1, _REFINEMENTS + 1):
            with serial_blas():
                before = history[-1].matrix
                if not (pairs := changing_pairs(before, covariances)):
                    break
                matrix = decorrelation_step(before, covariances, pairs)
            history.append(Estimate(f"Refinement {step}", matrix))
            yield 0.7 + 0.3 * step / _REFINEMENTS, tuple(history)
            if has_converged(before, matrix):
                break
    return tuple(history)


def _sweeps(x: Floats, weights: Floats | None) -> Iterator[Floats]:
    """Yield the whitening matrix, then the unmixing matrix after each sweep that rotates it."""
    white, cumulants = _cumulants(x, weights)
    matrix = white
    yield matrix
    for _ in range(_MOST_SWEEPS):
        turned = False
        for a, b in combinations(range(len(matrix)), 2):
            u, v = cumulants[:, a, a] - cumulants[:, b, b], 2 * cumulants[:, a, b]
            angle = np.arctan2(2 * u @ v, u @ u - v @ v) / 4
            if abs(angle) > 1e-8:
                givens = np.eye(len(matrix))
                givens[a, a] = givens[b, b] = np.cos(angle)
                givens[a, b], givens[b, a] = np.sin(angle), -np.sin(angle)
                cumulants, matrix, turned = givens @ cumulants @ givens.T, givens @ matrix, True
        if not turned:
            return
        yield matrix


def _cumulants(x: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The whitening matrix, and the cumulant matrices of its outputs: (pairs, n, n)."""
    channels, blocks = x.shape[1], spans(0, len(x), _BLOCK)
    total = len(x) if weights is None else weights.sum()

    def weighted(rows: Floats, start: int, stop: int) -> Floats:
        return rows if weights is None else rows * weights[start:stop]

    rows = np.array(x.T, float, order="C")
    rows -= weighted(rows, 0, len(x)).sum(axis=1, keepdims=True) / total
    white = whitening(weighted(rows, 0, len(x)) @ rows.T / total)
    i, j = np.triu_indices(channels)
    moments = np.zeros((len(i), len(i)))
    for start, stop in blocks:
        z = white @ rows[:, start:stop]
        products = z[i] * z[j]
        moments += weighted(products, start, stop) @ products.T
    pair = np.arange(len(i))
    cumulants = np.empty((len(i), channels, channels))
    cumulants[:, i, j] = cumulants[:, j, i] = moments / total
    cumulants[i == j] -= np.eye(channels)
    cumulants[pair, i, j] -= 1
    cumulants[pair, j, i] -= 1
    cumulants[i != j] *= np.sqrt(2)
    return white, cumulants


def jade(x: ArrayLike, *, frame: int = 0) -> Unmixing:
    """Unmix `x` (frames, channels), an instantaneous mix of as many independent sources.

    For audio give a `frame` of about 30 ms, in samples: it gains some 20 dB.

    >>> sources = np.random.default_rng(0).uniform(-1, 1, (5000, 2))
    >>> x = sources @ [[1, 0.5], [0.3, 1]]
    >>> found = x @ jade(x).matrix.T
    >>> bool(np.abs(np.corrcoef(found.T, sources.T)[:2, 2:]).max(axis=1).min() > 0.999)
    True
    """
    return Unmixing(finish(jade_steps(checked_channels(x, 20), frame)))
