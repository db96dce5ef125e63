"""k-means with weighted points, for a few hundred of them."""

import numpy as np

from workbench.core.arrays import Floats, Integers


def weighted_kmeans(
    points: Floats, weights: Floats, clusters: int, seed: int = 0, starts: int = 20
) -> Integers:
    """The cluster of each row, from the best of several k-means++ starts. None is empty."""
    if clusters >= len(points):
        return np.arange(len(points))
    rng = np.random.default_rng(seed)
    attempts = [_attempt(points, weights, clusters, rng) for _ in range(starts)]
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _squared_distances(points: Floats, centres: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1)
    return np.maximum(squares - 2 * points @ centres.T, 0)


def _attempt(
    points: Floats, weights: Floats, clusters: int, rng: np.random.Generator
) -> tuple[float, Integers]:
    chosen: list[int] = []
    nearest = np.ones(len(points))
    for _ in range(clusters):
        odds = weights * nearest + 1e-30
        odds[chosen] = 0
        chosen.append(int(rng.choice(len(points), p=odds / odds.sum())))
        latest = np.square(points - points[chosen[-1]]).sum(axis=1)
        nearest = np.minimum(nearest, latest) if len(chosen) > 1 else latest
    labels = _squared_distances(points, points[chosen]).argmin(axis=1)
    labels[chosen] = range(clusters)  # equal points would otherwise leave a cluster empty
    for _ in range(50):
        members = (labels == np.arange(clusters)[:, None]) * (weights + 1e-30)
        distances = _squared_distances(points, members @ points / members.sum(axis=1)[:, None])
        moved = distances.argmin(axis=1)
        if (moved == labels).all() or len(set(moved.tolist())) < clusters:
            break
        labels = moved
    return float(weights @ distances[np.arange(len(points)), labels]), labels
