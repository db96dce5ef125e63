"""Initialisations of NMF. Each returns (atoms, activations), with one row for each component."""

import numpy as np

from workbench.core.arrays import Floats


def normalised_start(v: Floats, atoms: Floats, activations: Floats) -> tuple[Floats, Floats]:
    """Rescale a start so that each atom sums to one and the model has the same sum as `v`."""
    patches = atoms.reshape(len(activations), -1)
    sums = patches.sum(axis=1, keepdims=True)
    activations = activations * sums
    return (patches / sums).reshape(atoms.shape), activations * (v.sum() / activations.sum())


def random_start(v: Floats, components: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Uniform noise."""
    atoms, activations = (
        rng.uniform(0.1, 1.1, (components, length)).astype(np.float32) for length in v.shape
    )
    return atoms, activations


def shaped_start(v: Floats, components: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Noise shaped by the mean spectrum and the frames' levels, which suits Itakura-Saito."""
    atoms, activations = random_start(v, components, rng)
    return atoms * v.mean(axis=1), activations * v.mean(axis=0)


def svd_start(v: Floats, components: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """NNDSVD (Boutsidis and Gallopoulos 2008), with seeded noise where it leaves zeros."""
    left, values, right = _leading_singular_vectors(v, components, rng)

    def norms(x: Floats) -> Floats:
        return np.linalg.norm(np.maximum(x, 0), axis=1, keepdims=True) + 1e-20

    sign = np.where(norms(left) * norms(right) >= norms(-left) * norms(-right), 1, -1)
    left, right = left * sign, right * sign
    weight = np.sqrt(values[:, None] * norms(left) * norms(right))
    atoms, activations = random_start(v, components, rng)
    for factor, vectors in ((atoms, left), (activations, right)):
        factor *= np.sqrt(v.mean() / components)
        np.copyto(factor[: len(values)], vectors * weight / norms(vectors), where=vectors > 0)
    return atoms, activations


def _leading_singular_vectors(
    v: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """A randomized SVD (Halko, Martinsson and Tropp 2011), with the vectors as rows."""
    basis = v @ rng.standard_normal((v.shape[1], min(count + 6, *v.shape)), np.float32)
    basis = np.linalg.qr(v @ np.linalg.qr(v.T @ basis).Q).Q
    left, values, right = np.linalg.svd(basis.T @ v, full_matrices=False)
    return (basis @ left).T[:count], values[:count], right[:count]
