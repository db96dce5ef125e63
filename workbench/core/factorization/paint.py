"""The correction that paint makes to the numerator of a multiplicative update.

After Bryan and Mysore (2013). Let L_s be the part of the model L that belongs to source s. In a
cell that is painted for s, the other sources count for only `OTHERS_WEIGHT` of their level when V
is shared out:

    M = L_s + OTHERS_WEIGHT (L - L_s), and M = L where there is no paint

For Kullback-Leibler the updates then lower D(V | L) + Σ V log(L / M). For the other divergences
each source's part of the numerator is weighted in the same way, as a heuristic. Only blocks of
cells that hold paint are visited, so a few strokes cost next to nothing.
"""

from typing import Any

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.factorization.kernel import (
    ROWS,
    TILE,
    Beta,
    Tiles,
    accumulate,
    copy_row,
    load_block,
    model_block,
    packed_pair,
    scratch,
)
from workbench.core.jit.kernels import exact_kernel
from workbench.core.jit.simd import LANES, equal, fma, load, log, splat, store
from workbench.core.threads import parallel_map

OTHERS_WEIGHT = 0.1


class PaintTiles:
    """Paint in the layout of `Tiles`.

    `labels` (rows, columns) is each cell's source plus one, or 0 without paint. `assignment` is
    each component's source.
    """

    def __init__(self, labels: Integers, assignment: Integers) -> None:
        self._labels = Tiles(labels, 1, 0).values
        self._painted = self._labels.reshape(len(self._labels), -1, ROWS * TILE).max(axis=2) > 0
        self._order = np.argsort(assignment, kind="stable")
        self._bounds = np.searchsorted(assignment[self._order], np.arange(assignment.max() + 2))

    def add_to(
        self,
        numerator: Floats,
        v: Tiles,
        a: Floats,
        b: Floats,
        beta: Beta,
        row_weights: Floats | None = None,
    ) -> float:
        """Correct, in place, the `numerator` that `v.terms(a, b)` gave. Returns the added cost."""
        a, b = a[self._order], b[self._order]
        factors = *packed_pair(a, a if row_weights is None else a * row_weights), b
        change, costs = np.zeros_like(b), np.zeros(len(self._labels))
        paint = self._labels, self._painted, self._bounds, np.float32(OTHERS_WEIGHT)
        fixed = (v.values, *paint, *factors, v.floor, int(beta), change, costs)
        parallel_map(lambda tiles: _correction(*fixed, *tiles), v.thread_ranges(len(a)))
        # Where the correction cancels nearly all of a numerator, rounding must not make it
        # negative.
        numerator[self._order] = np.maximum(numerator[self._order] + change, 0)
        return float(costs.sum())


@exact_kernel
def _correction(
    tiles: Any, labels: Any, painted: Any, bounds: Any, others_weight: Any, packed_a: Any,
    weighted: Any, b: Any, floor: Any, beta: int, change: Any, costs: Any, first: int, last: int,
) -> None:  # fmt: skip
    blocks, components, _ = packed_a.shape
    packed, weighted_a, columns = packed_a.reshape(-1), weighted.reshape(-1), b.shape[1]
    tile_b, tile_change = scratch(components), scratch(components)
    whole, own, spare = scratch(ROWS), scratch(ROWS), scratch(ROWS)
    one, zero, weight, complement = (
        splat(1.0),
        splat(0.0),
        splat(others_weight),
        splat(1 - others_weight),
    )
    for tile in range(first, last):
        if not painted[tile].any():
            continue
        width = min(TILE, columns - tile * TILE)
        tile_b[:], tile_change[:] = 0, 0
        for k in range(components):
            copy_row(b, k * columns + tile * TILE, tile_b, k * TILE, width)
        cost = zero
        for block in np.flatnonzero(painted[tile]):
            cell = (tile * blocks + block) * ROWS * TILE
            for i in range(0, ROWS * TILE, LANES):
                store(whole, i, splat(floor))
                store(own, i, splat(floor))
            for source in range(len(bounds) - 1):
                low, count = bounds[source], bounds[source + 1] - bounds[source]
                at = (block * components + low) * ROWS
                part = model_block(packed, at, count, tile_b, low, np.float32(0))
                for j in range(8):
                    i = j * LANES
                    is_own = equal(load(labels, cell + i), splat(source + 1))
                    store(whole, i, load(whole, i) + part[j])
                    store(own, i, fma(is_own, part[j], load(own, i)))
            # From here on `whole` holds the change in every source's weighted ratio, and `own` what
            # the painted source gets on top of that.
            for i in range(0, ROWS * TILE, LANES):
                model = load(whole, i)
                v = load(tiles, cell + i) * (one - equal(load(labels, cell + i), zero))
                base = v if beta == 2 else v / model if beta == 1 else v / model / model
                boost = model / fma(weight, model, complement * load(own, i))
                cost = fma(base * model, log(boost), cost)
                store(whole, i, base * (weight * boost - one))
                store(own, i, base * boost * complement)
            for source in range(len(bounds) - 1):
                for i in range(0, ROWS * TILE, LANES):
                    is_own = equal(load(labels, cell + i), splat(source + 1))
                    store(spare, i, fma(is_own, load(own, i), load(whole, i)))
                low, count = bounds[source], bounds[source + 1] - bounds[source]
                at = (block * components + low) * ROWS
                accumulate(tile_change, low, weighted_a, at, count, load_block(spare, 0))
        store(spare, 0, cost)
        costs[tile] = spare[:LANES].sum()
        for k in range(components):
            copy_row(tile_change, k * TILE, change, k * columns + tile * TILE, width)
