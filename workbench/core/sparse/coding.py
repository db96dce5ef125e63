"""Sparse coding, x ≈ D z, with a dictionary D of unit-norm atoms.

Signals are (samples, count), dictionaries (samples, atoms) and codes (atoms, count).
"""

from typing import Any

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.jit.kernels import inlined, kernel
from workbench.core.threads import serial_blas

_SWEEPS = 5
_NO_ROWS = np.zeros((0, 0), np.float32)


def omp(x: Floats, dictionary: Floats, sparsity: int) -> Floats:
    """Orthogonal matching pursuit (OMP; Pati, Rezaiifar and Krishnaprasad 1993).

    Up to `sparsity` times, it adds the atom that is most correlated with the residual, and refits
    all chosen atoms by least squares.
    """
    atoms = dictionary.astype(np.float32, copy=False)
    with serial_blas():
        correlations, gram = x.T.astype(np.float32, copy=False) @ atoms, atoms.T @ atoms
    codes = np.zeros_like(correlations)
    _omp(correlations, gram, _NO_ROWS, sparsity, codes)
    return codes.T


def masked_omp(x: Floats, known: Booleans, dictionary: Floats, sparsity: int) -> Floats:
    """OMP on each signal's `known` samples only. The atoms are renormalised on those samples."""
    atoms, mask = np.ascontiguousarray(dictionary, np.float32), known.T.astype(np.float32, "C")
    with serial_blas():
        scales = 1 / np.sqrt(mask @ atoms**2 + np.float32(1e-12))
        correlations = (x.T * mask).astype(np.float32) @ atoms * scales
    codes = np.zeros_like(correlations)
    _masked_omp(correlations, atoms, mask, scales, sparsity, codes)
    return (codes * scales).T


def lasso_sweeps(x: Floats, dictionary: Floats, codes: Floats, penalty: float) -> None:
    """A few sweeps of coordinate descent on |x - D z|² / 2 + penalty |z|₁, in place.

    Each coefficient in turn is set by soft thresholding. `codes` is float32 in Fortran order, as
    `omp` returns it.
    """
    with serial_blas():
        _sweep(x.T @ dictionary, dictionary.T @ dictionary, codes.T, np.float32(penalty))


@inlined
def list_used(code: Any, active: Any) -> int:
    """Write the indices of a code's non-zeros into `active`, without a branch.

    Returns their count.
    """
    used = 0
    for k in range(len(code)):
        active[used] = k
        used += code[k] != 0
    return used


@kernel
def _sweep(correlations: Any, gram: Any, codes: Any, penalty: Any) -> None:
    count, zero = len(gram), np.float32(0)
    active = np.empty(count, np.uint64)
    for n in range(len(codes)):
        c, z = correlations[n], codes[n]
        used = list_used(z, active)
        for k in active[:used]:
            weight = z[k]
            for other in range(count):
                c[other] -= weight * gram[k, other]
        # Only an atom that is in use, or whose correlation exceeds the penalty, can change. Listing
        # those first avoids a branch that the processor cannot predict.
        for sweep in range(_SWEEPS):
            if sweep % 3 == 0:
                used = 0
                for k in range(count):
                    active[used] = k
                    used += (z[k] != 0) | (abs(c[k]) > penalty)
            largest = zero
            for k in active[:used]:
                free = z[k] + c[k]
                change = free - min(max(free, -penalty), penalty) - z[k]
                z[k] += change
                largest = max(largest, abs(change))
                for other in range(count):
                    c[other] -= change * gram[k, other]
            if largest < np.float32(1e-3) * penalty:
                break


@kernel
def _masked_omp(
    correlations: Any, atoms: Any, mask: Any, scales: Any, sparsity: int, codes: Any
) -> None:
    rows, no_gram = np.empty_like(atoms), np.zeros((0, 0), np.float32)
    for n in range(len(correlations)):
        used = 0
        for sample in range(len(atoms)):
            if mask[n, sample]:
                for k in range(atoms.shape[1]):
                    rows[used, k] = atoms[sample, k] * scales[n, k]
                used += 1
        most = min(sparsity, used // 2)  # more atoms would overfit the known samples
        _omp(correlations[n : n + 1], no_gram, rows[:used], most, codes[n : n + 1])


@kernel
def _omp(correlations: Any, gram: Any, rows: Any, sparsity: int, codes: Any) -> None:
    """OMP by Gram-Schmidt. If `gram` is empty, its needed columns are computed from `rows`."""
    count = correlations.shape[1]
    basis, weights = np.empty((sparsity, count), np.float32), np.empty(sparsity, np.float32)
    chosen = np.empty(sparsity, np.int64)
    for n in range(len(correlations)):
        c, z, used, first = correlations[n], codes[n], 0, np.float32(0)
        for j in range(sparsity):
            best, top = 0, np.float32(0)
            for k in range(count):
                if abs(c[k]) > top:
                    best, top = k, abs(c[k])
            first = max(first, top)
            q = basis[j]
            for k in range(count):
                q[k] = gram[best, k] if len(gram) else 0
            for sample in range(len(rows)):
                weight = rows[sample, best]
                for k in range(count):
                    q[k] += weight * rows[sample, k]
            for earlier in range(j):
                weight = basis[earlier, best]
                for k in range(count):
                    q[k] -= weight * basis[earlier, k]
            if q[best] < 1e-5 or top <= 1e-6 * first:  # a dependent atom, or no residual left
                break
            scale = np.float32(1) / np.sqrt(q[best])
            weight = c[best] * scale
            for k in range(count):
                q[k] *= scale
                c[k] -= weight * q[k]
            chosen[j], weights[j], used = best, weight, j + 1
        for j in range(used - 1, -1, -1):
            for later in chosen[j + 1 : used]:
                weights[j] -= basis[j, later] * z[later]
            z[chosen[j]] = weights[j] / basis[j, chosen[j]]
