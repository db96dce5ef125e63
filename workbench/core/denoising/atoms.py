"""Dictionaries of whole spectra, and fitting one frame with such a dictionary.

In this package a dictionary is (atoms, bands), the transpose of W, so that each atom is contiguous
in memory. Each atom sums to one.
"""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.jit.kernels import kernel
from workbench.core.threads import serial_blas

TINY = np.float32(1e-9)


def unit_sum_rows(rows: Floats) -> Floats:
    """Scale each row to sum to one, as float32 with no zeros. An all-zero row becomes flat."""
    rows = rows / np.maximum(rows.sum(axis=1, keepdims=True, dtype=float), 1e-300) + TINY
    return np.ascontiguousarray(rows / rows.sum(axis=1, keepdims=True), np.float32)


def kl_kmeans(frames: Floats, count: int, seed: int = 0) -> Floats:
    """Up to `count` atoms for `frames` (frames, bands), by k-means with the KL divergence.

    Each frame v joins the atom w with the largest Σ v log w, and each atom becomes the normalised
    sum of its frames. No frame may be silent. Such atoms are whole spectra, so the other source is
    harder to build from them than from the parts that NMF finds.
    """
    sums = frames.sum(axis=1, dtype=float)
    chosen = np.random.default_rng(seed).choice(
        len(frames), min(count, len(frames)), replace=False, p=sums / sums.sum()
    )
    frames = (frames / sums.mean()).astype(np.float32)
    mean = frames.mean(axis=0)
    atoms = unit_sum_rows(unit_sum_rows(frames[chosen]) + 0.05 * mean)
    with serial_blas():
        for _ in range(8):
            nearest = (frames @ np.log(atoms).T).argmax(axis=1)
            members = (nearest == np.arange(len(atoms))[:, None]).astype(np.float32)
            atoms = unit_sum_rows(members @ frames + 0.01 * mean)
    return atoms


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
def fit_activations(
    v: Floats, atoms: Floats, denominators: Floats, iterations: int, over_relax: bool
) -> Floats:
    """The activations h (atoms,) of one frame `v` (bands,) that sums to one.

    With W the atoms and d the `denominators`, it lowers KL(v || W h) + Σ (d - 1) h by the update

        h ← h * W' (v / W h) / d

    So d above 1 is an l1 penalty on an atom. `over_relax` raises the update's factor to the power
    1.5, which about halves the iterations needed.
    """
    activations = np.full(len(atoms), 1 / len(atoms), np.float32)
    ratio = np.empty_like(v)
    for _ in range(iterations):
        reconstruct(atoms, activations, ratio)
        for f in range(len(v)):
            ratio[f] = v[f] / ratio[f]
        for k in range(len(atoms)):
            step = dot(atoms[k], ratio) / denominators[k]
            activations[k] = max(
                activations[k] * (step * np.sqrt(step) if over_relax else step), TINY
            )
    return activations
