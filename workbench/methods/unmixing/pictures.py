"""The picture of an instantaneous mix: one channel against another, and the sources' directions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Bytes, Floats


@dataclass(frozen=True, eq=False)
class StereoScatter:
    """A source is a line through the origin. The fit's steps are kept, so it can be replayed."""

    points: Floats  # (points, channels), mostly within a radius of one
    stages: tuple[str, ...]  # a name for each step
    directions: Floats  # (steps, channels, components), each of unit length
    # (steps, points): the probability of dependence, from 0 to 255. None without a hidden state.
    dependent: Bytes | None = None

    def nearest(self, step: int) -> Array:
        """For each point, the component along whose direction it lies most."""
        return np.abs(self.points @ self.directions[step]).argmax(axis=1)

    def folded(self, first: int, second: int) -> Floats:
        """The points of two channels as (across, up), as on a goniometer's upper half."""
        return _upright(self.points[:, first], self.points[:, second])

    def bearings(self, step: int, first: int, second: int) -> Floats:
        """Each component's angle in that view, clockwise from up. The second channel is at π/4."""
        across, up = _upright(self.directions[step, first], self.directions[step, second]).T
        return np.arctan2(across, up)

    def arrays(self) -> dict[str, Array]:
        arrays = {
            "scatter_points": self.points,
            "scatter_stages": np.frombuffer("\n".join(self.stages).encode(), np.uint8),
            "scatter_directions": self.directions,
        }
        return arrays if self.dependent is None else arrays | {"scatter_dependent": self.dependent}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        points, directions = arrays["scatter_points"], arrays["scatter_directions"]
        stages = tuple(arrays["scatter_stages"].tobytes().decode().split("\n"))
        dependent = arrays.get("scatter_dependent")
        if directions.shape[:2] != (len(stages), points.shape[1]) or (
            dependent is not None and dependent.shape != (len(stages), len(points))
        ):
            raise ValueError("the scatter's arrays do not fit together")
        return cls(points, stages, directions, dependent)


def pan_text(pan: float) -> str:
    """A pan position from -1 to 1, in words."""
    percent = round(100 * pan)
    return f"{abs(percent)}% {'left' if percent < 0 else 'right'}" if percent else "centre"


def position_text(gains: Floats) -> str:
    """The position of a source with these gains on the channels, in words."""
    if len(gains) > 2:
        return f"mostly channel {np.abs(gains).argmax() + 1}"
    pan = float(np.arctan2(abs(gains[1]), abs(gains[0]))) * 4 / np.pi - 1
    return pan_text(pan) + ", inverted" * bool(gains[0] * gains[1] < 0 and abs(pan) < 0.98)


def _upright(first: Floats, second: Floats) -> Floats:
    signs = np.where(first + second < 0, -1, 1) / np.sqrt(2)
    return np.stack([second - first, first + second], axis=1) * signs[:, None]
