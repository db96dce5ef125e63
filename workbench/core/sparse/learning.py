"""Dictionary learning by the l1 criterion (Gribonval, Jenatton and Bach 2012).

    minimise |X - D Z|² / 2 + λ |Z|₁ over codes Z and unit-norm atoms D

X is (samples, signals), D (samples, atoms) and Z (atoms, signals). Each iteration updates Z by
coordinate descent (the lasso). Then, with A = Z Z' and B = X Z', each atom in turn becomes

    d_k ← u / |u|, where u = B[:, k] - Σ_{j≠k} d_j A[j, k]

The l1 iterations find the atoms. A few last ones use orthogonal matching pursuit for Z, which
removes the penalty's bias.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from workbench.core.arrays import Floats, Integers
from workbench.core.checks import require_count, require_number
from workbench.core.errors import WorkbenchError
from workbench.core.jit.kernels import kernel
from workbench.core.sparse.coding import lasso_sweeps, list_used, omp
from workbench.core.threads import serial_blas

OMP_ITERATIONS = 5  # iterations with orthogonal matching pursuit
_REPLACE_EVERY = 5
_UNUSED = 0.25  # an atom is unused if its codes have less than this share of the median energy
_DUPLICATE_COSINE = 0.95
_OUTLIER = 20  # a signal is an outlier above this multiple of the median squared residual
_FOUND = 0.99  # the cosine above which an atom counts as recovered


@dataclass(frozen=True, eq=False)
class LearnedDictionary:
    """`atoms @ codes` approximates the signals."""

    atoms: Floats  # (samples, atoms), each of unit norm
    codes: Floats  # (atoms, signals)


@dataclass(frozen=True, eq=False)
class RecoveryScore:
    """How near a dictionary is to the true one, whatever the order and signs of its atoms."""

    error: float  # |D - D0| / |D0|
    found: float  # the share of atoms within 8 degrees of their own
    order: Integers  # the learned atom of each true one


def unit_columns(matrix: Floats) -> Floats:
    return matrix / (np.linalg.norm(matrix, axis=0) + 1e-30)


def random_atoms(samples: int, count: int, seed: int) -> Floats:
    return unit_columns(np.random.default_rng([seed, 2]).standard_normal((samples, count)))


def recovery(truth: Floats, atoms: Floats) -> RecoveryScore:
    cosines = np.abs(truth.T @ unit_columns(atoms.astype(float)))
    rows, order = linear_sum_assignment(cosines, maximize=True)
    paired = np.minimum(cosines[rows, order], 1)
    return RecoveryScore(
        float(np.sqrt(np.mean(2 - 2 * paired))), float(np.mean(paired > _FOUND)), order
    )


def learning_steps(
    x: Floats,
    start: Floats,
    *,
    penalty: float,
    iterations: int,
    sparsity: int = 0,
    finish: int = 0,
    replacing: bool = True,
) -> Iterator[LearnedDictionary]:
    """Yield the start, then `iterations` l1 steps, then `finish` OMP steps with `sparsity` atoms.

    Each state has its own atoms, but later steps overwrite its codes.
    """
    x, atoms = np.asfortranarray(x, np.float32), np.asfortranarray(start, np.float32)
    codes: Floats = np.zeros((atoms.shape[1], x.shape[1]), np.float32, "F")
    yield LearnedDictionary(atoms, codes)
    for step in range(1, iterations + finish + 1):
        if step <= iterations:
            lasso_sweeps(x, atoms, codes, penalty)
        else:
            codes = omp(x, atoms, sparsity)
        atoms = atoms.copy("F")
        # Outliers are dropped only late, since at first a signal may fit badly because its atom has
        # not converged.
        trusted = _well_fitted(x, atoms, codes) if iterations and step > iterations + 2 else codes
        usage = _update_atoms(x.T, trusted.T, atoms.T)
        if replacing and step % _REPLACE_EVERY == 0 and step <= iterations - _REPLACE_EVERY:
            with serial_blas():
                _replace_bad_atoms(x, atoms, codes, usage)
        yield LearnedDictionary(atoms, codes)


def _well_fitted(x: Floats, atoms: Floats, codes: Floats) -> Floats:
    """The codes, with zeros for outliers and for signals whose pursuit chose the wrong atoms."""
    with serial_blas():
        errors = np.square(x - atoms @ codes).sum(axis=0)
    return np.asfortranarray(codes * (errors <= _OUTLIER * np.median(errors)))


def _replace_bad_atoms(x: Floats, atoms: Floats, codes: Floats, usage: Floats) -> None:
    """Replace unused atoms, and the less used of two duplicates, by the largest residuals."""
    copies = np.abs(atoms.T @ atoms) > _DUPLICATE_COSINE
    ranks = usage.argsort().argsort()
    bad = (usage <= _UNUSED * np.median(usage)) | (copies & (ranks > ranks[:, None])).any(axis=1)
    if bad.any():
        residuals = x - atoms @ codes
        errors = np.square(residuals).sum(axis=0)
        worst = np.argsort(-errors)[: min(bad.sum(), np.count_nonzero(errors))]
        replaced = np.flatnonzero(bad)[: len(worst)]
        atoms[:, replaced], codes[replaced] = unit_columns(residuals[:, worst]), 0


@kernel
def _update_atoms(x: Any, codes: Any, atoms: Any) -> Any:
    """Update each atom in turn, in place.

    All arrays are transposed. Returns the codes' energies.
    """
    count, samples = atoms.shape
    a, b = np.zeros((count, count), np.float32), np.zeros((count, samples), np.float32)
    active = np.empty(count, np.uint64)
    for n in range(len(x)):
        z, signal = codes[n], x[n]
        for k in active[: list_used(z, active)]:
            weight = z[k]
            for i in range(samples):
                b[k, i] += weight * signal[i]
            for other in range(count):
                a[k, other] += weight * z[other]
    for k in range(count):
        wanted = b[k]
        for other in range(count):
            weight = a[k, other] * np.float32(other != k)
            for i in range(samples):
                wanted[i] -= weight * atoms[other, i]
        norm = np.sqrt(np.sum(wanted * wanted))
        if norm > 1e-12:
            atoms[k] = wanted / norm
    return np.diag(a)


def learn_dictionary(
    x: ArrayLike,
    atoms: int,
    sparsity: int | None = None,
    *,
    penalty: float = 0.11,
    iterations: int = 40,
    seed: int = 0,
) -> LearnedDictionary:
    """Learn `atoms` unit-norm atoms in which the columns of `x` (samples, signals) are sparse.

    `penalty` is λ as a share of the signals' RMS norm. If `sparsity`, the number of atoms in a
    signal, is given, the fit ends with orthogonal matching pursuit, which is several times as
    accurate.
    """
    signals = np.asarray(x)
    if signals.ndim != 2 or signals.size == 0 or signals.dtype.kind not in "iuf":
        raise WorkbenchError(f"x must be real (samples, signals), not of shape {signals.shape}.")
    level = float(np.sqrt(np.square(signals, dtype=float).sum(axis=0).mean()))
    if not 0 < level < np.inf:
        raise WorkbenchError("x is silent or holds NaN, so there is nothing to learn from.")
    require_count("atoms", atoms, 1, 4096)
    require_count("sparsity", 1 if sparsity is None else sparsity, 1, min(atoms, len(signals)))
    require_count("iterations", iterations, 1, 1_000_000)
    require_count("seed", seed, 0, 2**63 - 1)
    require_number("penalty", penalty, 1e-6, 1)
    for state in learning_steps(
        signals / level,
        random_atoms(len(signals), atoms, seed),
        penalty=penalty,
        iterations=iterations,
        sparsity=sparsity or 0,
        finish=OMP_ITERATIONS if sparsity else 0,
    ):
        learned = state
    return LearnedDictionary(learned.atoms, learned.codes * np.float32(level))
