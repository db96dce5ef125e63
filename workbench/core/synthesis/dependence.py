"""Two sources that are independent only some of the time, and the error of unmixing them."""

import numpy as np

from workbench.core.arrays import Booleans, Floats


def sometimes_dependent(
    kind: str, p: float, seed: int, samples: int = 2000, markov: bool = False
) -> tuple[Floats, Floats, Booleans]:
    """Two sources, a random mix of them, and the samples at which they are independent.

    They are independent with probability `p`. Otherwise they lie along one diagonal (`kind`
    "ridge") or along both ("cross").
    """
    rng = np.random.default_rng(seed)
    while np.linalg.cond(mixing := rng.standard_normal((2, 2))) >= 10:
        pass
    chances = rng.random(samples)
    independent = chances < p
    if markov:
        for t in range(1, samples):
            independent[t] = chances[t] < (1 - (1 - p) / 20 if independent[t - 1] else p / 20)
    across, along = rng.laplace(0, 1 / 5, samples), rng.normal(0, np.sqrt(2 - 2 / 25), samples)
    signs = rng.choice([-1, 1], samples) if kind == "cross" else 1
    dependent = np.stack([along + across, signs * (along - across)], axis=1) / np.sqrt(2)
    flat = rng.uniform(-np.sqrt(3), np.sqrt(3), (samples, 2))
    sources = np.where(independent[:, None], flat, dependent)
    return sources, sources @ mixing.T, independent


def mse(sources: Floats, found: Floats) -> float:
    """The mean squared error between matched unit-variance signals. A 45° miss gives 0.59."""
    likeness = np.abs(np.corrcoef(sources.T, found.T)[:2, 2:])
    return 2 - max(np.trace(likeness), np.trace(likeness[::-1]))
