"""Dictionaries of whole spectra, and fitting one frame with such a dictionary.

In this package a dictionary is (atoms, bands), the transpose of W, so that each atom is contiguous
in memory. Each atom sums to one.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel

TINY = np.float32(1e-9)


def unit_sum_rows(rows: Floats) -> Floats:
    """Scale each row to sum to one, as float32 with no zeros. An all-zero row becomes flat."""
    rows = rows / np.maximum(rows.sum(axis=1, keepdims=True, dtype=float), 1e-300) + TINY
    return np.ascontiguousarray(rows / rows.sum(axis=1, keepdims=True), np.float32)


@kernel
def reconstruct(atoms: Floats, activations: Floats, model: Floats) -> None:
    """model = activations @ atoms, kept above zero."""
    model[:] = TINY
    whole = len(atoms) // 4 * 4
    for k in range(0, whole, 4):  # four atoms at a time, for fewer passes over `model`
        a, b, c, d = activations[k], activations[k + 1], activations[k + 2], activations[k + 3]
        for f in range(len(model)):
            model[f] += (
                a * atoms[k, f] + b * atoms[k + 1, f] + c * atoms[k + 2, f] + d * atoms[k + 3, f]
            )
    for k in range(whole, len(atoms)):
        for f in range(len(model)):
            model[f] += activations[k] * atoms[k, f]


@kernel
def dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for f in range(len(a)):
        total += a[f] * b[f]
    return total


@kernel
def fit_activations(v: Floats, atoms: Floats, iterations: int) -> Floats:
    """The activations h (atoms,) of one frame `v` (bands,) that sums to one.

    With W the atoms, it lowers KL(v || W h) by the update h ← h * W' (v / W h).
    """
    activations = np.full(len(atoms), 1 / len(atoms), np.float32)
    ratio = np.empty_like(v)
    for _ in range(iterations):
        reconstruct(atoms, activations, ratio)
        for f in range(len(v)):
            ratio[f] = v[f] / ratio[f]
        for k in range(len(atoms)):
            activations[k] = max(activations[k] * dot(atoms[k], ratio), TINY)
    return activations
