"""The l1 criterion for two atoms in the plane (Gribonval and Schnass 2010). Angles are degrees."""

import numpy as np

from workbench.core.arrays import Booleans, Floats


def directions(angles: Floats) -> Floats:
    return np.array([np.cos(np.radians(angles)), np.sin(np.radians(angles))])


def bernoulli_gaussian(p: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Standard normal with probability `p`, and otherwise zero."""
    return rng.standard_normal(shape) * (rng.random(shape) < p)


def criterion(x: Floats, angles: Floats) -> Floats:
    """|D⁻¹ x|₁ per signal for each pair of the angles. It is infinite where the two agree."""
    across = np.abs(directions(angles + 90).T @ x).mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        costs = (across[:, None] + across) / np.abs(np.sin(np.radians(angles[:, None] - angles)))
    return np.where(np.isfinite(costs), costs, np.inf)


def local_minima(costs: Floats) -> Booleans:
    """The cells of `criterion` that lie below their eight neighbours. Its angles wrap around."""
    padded, size = np.pad(costs, 1, "wrap"), len(costs)
    shifts = [(i, j) for i in range(3) for j in range(3) if (i, j) != (1, 1)]
    return np.all([costs < padded[i : i + size, j : j + size] for i, j in shifts], axis=0)


def is_identifiable(codes: Floats, cosine: float | Floats) -> Booleans:
    """Local identifiability: whether the true atoms are a strict local minimum of the criterion.

    `codes` is (..., 2, signals), and `cosine` is that of the angle between the atoms. For both
    atoms k, with j the other one, it requires

        |Σ z_k sign(z_j) - cosine Σ |z_k|| < Σ |z_k| over the signals with z_j = 0
    """
    others, sizes = codes[..., ::-1, :], np.abs(codes)
    cosines = np.asarray(cosine)[..., None]
    gradient = (codes * np.sign(others)).sum(axis=-1) - cosines * sizes.sum(axis=-1)
    return (np.abs(gradient) < (sizes * (others == 0)).sum(axis=-1)).all(axis=-1)
