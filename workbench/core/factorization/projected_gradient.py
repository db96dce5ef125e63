"""Projected gradient descent on the Itakura-Saito cost, to compare with multiplicative updates.

H ← max(H - η ∇_H D, 0), and likewise for W. The step η is found by backtracking.
"""

from collections.abc import Iterator

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.descent import SMALLEST
from workbench.core.factorization.kernel import Beta, Tiles
from workbench.core.factorization.tiled_descent import TiledSpectrogram
from workbench.core.threads import serial_blas

_MOST_HALVINGS = 60


def gradient_costs(v: TiledSpectrogram, atoms: Floats, activations: Floats) -> Iterator[float]:
    """Yield, without end, the cost before each iteration. An iteration updates H, then W.

    A step is halved until the cost falls, and the next one starts twice as long.
    """
    lengths = [1.0, 1.0]
    while True:
        with serial_blas():
            activations, cost, lengths[0] = _step(v.by_frames, atoms, activations, lengths[0])
            atoms, _, lengths[1] = _step(v.by_bins, activations, atoms, lengths[1])
        yield cost


def _step(v: Tiles, fixed: Floats, factor: Floats, length: float) -> tuple[Floats, float, float]:
    terms = v.terms(fixed, factor, Beta.IS, with_cost=True)
    gradient = terms.denominator - terms.numerator
    for halvings in range(_MOST_HALVINGS):
        tried = length / 2**halvings
        moved = np.maximum(factor - np.float32(tried) * gradient, SMALLEST)
        if v.terms(fixed, moved, Beta.IS, with_cost=True).cost < terms.cost:
            return moved, terms.cost, 2 * tried
    return factor, terms.cost, length
