"""Signals made from a known dictionary, to test whether learning recovers it."""

import numpy as np
from scipy.linalg import hadamard

from workbench.core.arrays import Floats
from workbench.core.sparse.learning import unit_columns

KINDS = {"hadamard-dirac": "Hadamard and Dirac", "gaussian": "Random", "hadamard": "Hadamard"}


def planted_atoms(kind: str, samples: int, seed: int = 0) -> Floats:
    """2 * `samples` atoms, or `samples` of them for "hadamard". `samples` is a power of two."""
    if kind == "gaussian":
        return unit_columns(np.random.default_rng(seed).standard_normal((samples, 2 * samples)))
    waves = unit_columns(hadamard(samples).astype(float))
    return waves if kind == "hadamard" else np.hstack([waves, np.eye(samples)])


def planted_signals(
    atoms: Floats, count: int, sparsity: int, noise: float, seed: int, outliers: float = 0
) -> Floats:
    """Signals (samples, count), each made of `sparsity` atoms with weights near ±1, plus noise.

    A share `outliers` of them is pure noise, three times as large as a signal.
    """
    rng = np.random.default_rng([seed, 1])
    used = rng.random((count, atoms.shape[1])).argpartition(sparsity)[:, :sparsity]
    sizes = rng.uniform(0.5, 1.5, used.shape) * rng.choice([-1, 1], used.shape)
    x = np.einsum("ns,nsd->dn", sizes, atoms.T[used])
    x += noise * rng.standard_normal(x.shape)
    outlier_count = round(outliers * count)
    x[:, :outlier_count] = (
        3 * np.sqrt(sparsity) * unit_columns(rng.standard_normal((len(x), outlier_count)))
    )
    return x
