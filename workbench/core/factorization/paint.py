"""What paint adds to an update, after Bryan and Mysore (2013).

In a painted cell the other sources count for `DOUBT` of their level when V is shared out. For
Kullback-Leibler this is a descent on D(V | L) + Σ V log(L / weighted L). Only blocks that hold
paint are visited, so a few strokes cost next to nothing.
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

DOUBT = 0.1


class PaintTiles:
    """`labels` (rows, columns) holds each cell's source from 1, or 0. `owners` count from 0."""

    def __init__(self, labels: Integers, owners: Integers) -> None:
        self._labels = Tiles(labels, 1, 0).values
        self._painted = self._labels.reshape(len(self._labels), -1, ROWS * TILE).max(axis=2) > 0
        self._order = np.argsort(owners, kind="stable")
        self._bounds = np.searchsorted(owners[self._order], np.arange(owners.max() + 2))

    def add_to(
        self,
        pull: Floats,
        v: Tiles,
        a: Floats,
        b: Floats,
        beta: Beta,
        emphasis: Floats | None = None,
    ) -> float:
        """Correct the `pull` that `v.terms` gave for the same factors. Returns the added cost."""
        a, b = a[self._order], b[self._order]
        factors = *packed_pair(a, a if emphasis is None else a * emphasis), b
        change, costs = np.zeros_like(b), np.zeros(len(self._labels))
        paint = self._labels, self._painted, self._bounds, np.float32(DOUBT)
        fixed = (v.values, *paint, *factors, v.floor, int(beta), change, costs)
        parallel_map(lambda share: _correction(*fixed, *share), v.shares(len(a)))
        # Where nearly all of a pull is taken back, rounding must not turn the rest negative.
        pull[self._order] = np.maximum(pull[self._order] + change, 0)
        return float(costs.sum())


@exact_kernel
def _correction(
    tiles: Any, labels: Any, painted: Any, bounds: Any, doubt: Any, packed_a: Any, counted: Any,
    b: Any, floor: Any, beta: int, change: Any, costs: Any, first: int, last: int,
) -> None:  # fmt: skip
    blocks, components, _ = packed_a.shape
    packed, counted_a, columns = packed_a.reshape(-1), counted.reshape(-1), b.shape[1]
    tile_b, tile_change = scratch(components), scratch(components)
    whole, own, spare = scratch(ROWS), scratch(ROWS), scratch(ROWS)
    one, zero, faint, trust = splat(1.0), splat(0.0), splat(doubt), splat(1 - doubt)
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
                    mine = equal(load(labels, cell + i), splat(source + 1))
                    store(whole, i, load(whole, i) + part[j])
                    store(own, i, fma(mine, part[j], load(own, i)))
            # From here on `whole` holds the change for other sources, `own` the owner's extra.
            for i in range(0, ROWS * TILE, LANES):
                model = load(whole, i)
                v = load(tiles, cell + i) * (one - equal(load(labels, cell + i), zero))
                base = v if beta == 2 else v / model if beta == 1 else v / model / model
                boost = model / fma(faint, model, trust * load(own, i))
                cost = fma(base * model, log(boost), cost)
                store(whole, i, base * (faint * boost - one))
                store(own, i, base * boost * trust)
            for source in range(len(bounds) - 1):
                for i in range(0, ROWS * TILE, LANES):
                    mine = equal(load(labels, cell + i), splat(source + 1))
                    store(spare, i, fma(mine, load(own, i), load(whole, i)))
                low, count = bounds[source], bounds[source + 1] - bounds[source]
                at = (block * components + low) * ROWS
                accumulate(tile_change, low, counted_a, at, count, load_block(spare, 0))
        store(spare, 0, cost)
        costs[tile] = spare[:LANES].sum()
        for k in range(components):
            copy_row(tile_change, k * TILE, change, k * columns + tile * TILE, width)
