"""What a fit keeps of its hints: a gain for each group of components in each cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats, Integers
from workbench.methods.hints import Box, Paint

LevelsOfWeights = Callable[[Floats], Floats]

NATS_PER_STEP = 0.08  # part of the session format
_FACTORS = np.exp(NATS_PER_STEP * np.arange(256).astype(np.int8)).astype(np.float32)
_NAMES = "groups", "gains", "row_edges", "boxes"


@dataclass(frozen=True, eq=False)
class Correction:
    """The gains belong to components, not to sources, so a moved component keeps its gains.

    Group 0 has none, since only the ratios between groups matter.
    """

    groups: Integers  # (components,)
    gains: Integers  # (frames, groups - 1, rows) of int8, on the result's own frames
    row_edges: Integers  # (rows + 1,), in bins
    # (boxes, 6): the source, start, stop, low and high of each box that its source already leads,
    # and what the box leaves of the other sources' levels.
    boxes: Floats
    reusable: object = None  # what the method has computed for it and can use again; never stored

    def applied(self, plain: LevelsOfWeights, frames: Integers, bins: Integers) -> LevelsOfWeights:
        """`plain`, which gives the levels (frames, bins) of weighted components, with the gains."""
        rows = np.searchsorted(self.row_edges[1:-1], bins, "right")
        steps = self.gains[np.clip(frames, 0, len(self.gains) - 1)].transpose(1, 0, 2)
        factors = [np.float32(1), *_FACTORS[steps.view(np.uint8)].take(rows, axis=2)]

        def model(weights: Floats) -> Floats:
            used = np.unique(self.groups[weights != 0]).tolist() or [0]
            first, *others = (factors[g] * plain(weights * (self.groups == g)) for g in used)
            return sum(others, first)

        return model

    def softened(self, paint: Sequence[Paint]) -> list[float | None]:
        """What each box leaves of the other sources, or None if it holds in full."""
        known = {tuple(row[:5]): row[5] for row in self.boxes.tolist()}
        return [known.get(box_key(hint)) if isinstance(hint, Box) else None for hint in paint]

    def unsoftened(self) -> Self:
        return replace(self, boxes=self.boxes[:0])

    def rearranged(self, origins: Sequence[int]) -> Self:
        """For new components, given the old component that each comes from."""
        return replace(self, groups=self.groups[list(origins)])

    def arrays(self) -> dict[str, Array]:
        return {f"correction_{name}": getattr(self, name) for name in _NAMES}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], components: int, frames: int) -> Self | None:
        if "correction_groups" not in arrays:
            return None
        groups, gains, row_edges, boxes = (arrays[f"correction_{name}"] for name in _NAMES)
        if not (
            groups.shape == (components,)
            and groups.dtype.kind == "i"
            and gains.dtype == np.int8
            and gains.shape == (frames, gains.shape[1], len(row_edges) - 1)
            and 0 <= groups.min() <= groups.max() <= gains.shape[1]
            and boxes.shape[1:] == (6,)
            and ((boxes[:, 5] > 0) & (boxes[:, 5] <= 1)).all()
        ):
            raise ValueError("the correction does not fit its result")
        return cls(groups, gains, row_edges, boxes)


def box_key(box: Box) -> tuple[float | None, ...]:
    return box.source, box.start, box.stop, box.low, box.high
