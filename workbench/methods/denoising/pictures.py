"""The picture of a dictionary that learns as the sound goes by."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Booleans, Bytes, Floats, Integers

RANGE_DB = 50  # atoms are drawn from this far below their peak, as 0, up to it, as 255

# Session files know these fields of `LearningHistory` by other names.
_STORED_AS = {"initial": "first", "activation_levels": "lights", "noise_distance": "gauge"}


def _stored_key(field: str) -> str:
    return f"learning_{_STORED_AS.get(field, field)}"


@dataclass(frozen=True, eq=False)
class AtomSnapshot:
    """The dictionaries at one instant. Levels run from 0, for an unused atom, to 255."""

    frequencies: Floats  # (rows,)
    target: Bytes  # (target atoms, rows)
    noise: Bytes  # (noise atoms, rows)
    target_levels: Bytes
    noise_levels: Bytes


@dataclass(frozen=True, eq=False)
class FrameTrace:
    """For each frame of a span: its distance from the noise, and whether it was learned from."""

    start: float  # the time of the first frame
    frame_seconds: float
    noise_distance: Floats  # see `FrameOutput`
    threshold: float | None
    learned: Booleans
    buffered: Booleans  # those of the learned frames that the buffer holds now


def still_buffered(learned: Booleans, buffer_frames: int) -> Booleans:
    """The last `buffer_frames` of the learned frames."""
    return learned & (np.cumsum(learned[::-1])[::-1] <= buffer_frames)


@dataclass(frozen=True, eq=False)
class LearningHistory:
    """Snapshot n shows the target's atoms as they stood before frame n * step."""

    frequencies: Floats  # (rows,)
    noise: Bytes  # (noise atoms, rows)
    initial: Bytes  # (target atoms, rows)
    snapshots: Bytes  # (snapshots, target atoms, rows)
    activation_levels: Bytes  # (frames, target atoms + noise atoms)
    noise_distance: Floats  # (frames,)
    learned: Booleans  # (frames,)
    step: Integers  # this and the rest are scalars
    frame_seconds: Floats
    threshold: Floats
    buffer_frames: Integers  # 0 for methods with neither a buffer nor a threshold

    def until(self, stop: int) -> Self:
        """Only the frames before `stop`, for a fit under way."""
        return replace(
            self,
            activation_levels=self.activation_levels[:stop],
            noise_distance=self.noise_distance[:stop],
            learned=self.learned[:stop],
        )

    def frame_at(self, seconds: float) -> int:
        return int(
            np.clip(round(seconds / float(self.frame_seconds)), 0, len(self.activation_levels) - 1)
        )

    def at(self, seconds: float) -> AtomSnapshot:
        frame = self.frame_at(seconds)
        snapshot = frame // int(self.step)
        count = self.snapshots.shape[1]
        # The screen refreshes more slowly than frames pass, so show the peak of the last three.
        levels = self.activation_levels[max(frame - 2, 0) : frame + 1].max(axis=0)
        return AtomSnapshot(
            self.frequencies,
            self.snapshots[snapshot],
            self.noise,
            levels[:count],
            levels[count:],
        )

    def trace(self, start: float, stop: float, now: float) -> FrameTrace:
        first, last, present = self.frame_at(start), self.frame_at(stop) + 1, self.frame_at(now) + 1
        buffered = np.zeros(len(self.learned), bool)
        buffered[first:present] = still_buffered(
            self.learned[first:present], int(self.buffer_frames)
        )
        return FrameTrace(
            first * float(self.frame_seconds),
            float(self.frame_seconds),
            self.noise_distance[first:last],
            float(self.threshold) if self.buffer_frames else None,
            self.learned[first:last],
            buffered[first:last],
        )

    def arrays(self) -> dict[str, Array]:
        return {_stored_key(name): value for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(**{field.name: arrays[_stored_key(field.name)] for field in fields(cls)})
