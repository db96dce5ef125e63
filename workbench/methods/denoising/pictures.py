"""The picture of a dictionary that learns as the sound goes by."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Booleans, Bytes, Floats, Integers
from workbench.core.display.pooling import pool

RANGE_DB = 50  # atoms are drawn from this far below their peak, as 0, up to it, as 255

_RECENT_FRAMES = 48  # of the activations
_HISTORY_COLUMNS = 240
_SPECTRUM_ROWS = 128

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


@dataclass(frozen=True, eq=False)
class FrameDetails:
    """What an online method holds after one frame. Each picture has its oldest row first."""

    frame: int
    learned: bool
    target_activations: Bytes  # (recent frames, atoms)
    noise_activations: Bytes
    buffer: Bytes  # (buffered frames, rows), with no rows if an older session did not store them
    buffer_frequencies: Floats
    buffer_frames: int
    atom: int
    history: Bytes  # (moments, rows): that atom at its start, and after frames that taught it
    frequencies: Floats


def spectrum_frequencies(frequencies: Floats) -> Floats:
    """The few rows, on a logarithmic axis, in which buffered frames are kept."""
    return np.geomspace(60, frequencies[-1], _SPECTRUM_ROWS)


def small_spectra(shades: Bytes, frequencies: Floats) -> Bytes:
    """(frames, `frequencies`) as (frames, `spectrum_frequencies`)."""
    centres = spectrum_frequencies(frequencies)
    half = np.sqrt(centres[1] / centres[0])
    edges = np.append(centres / half, centres[-1] * half)
    return pool(shades.T, np.interp(edges, frequencies, range(len(frequencies)))).T.astype(np.uint8)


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
    spectra: Bytes  # (frames, rows) `small_spectra` of the learned frames; no rows without a buffer
    latest: Bytes | None = None  # in a fit under way, the target's atoms after its last frame

    def until(self, stop: int, latest: Bytes) -> Self:
        """Only the frames before `stop`, for a fit under way."""
        return replace(
            self,
            activation_levels=self.activation_levels[:stop],
            noise_distance=self.noise_distance[:stop],
            learned=self.learned[:stop],
            latest=latest,
        )

    def frame_at(self, seconds: float) -> int:
        return int(
            np.clip(round(seconds / float(self.frame_seconds)), 0, len(self.activation_levels) - 1)
        )

    def atoms_after(self, frame: int) -> tuple[Bytes, int]:
        """The last picture of the target's atoms up to this frame, and how many frames made it."""
        if self.latest is not None and frame == len(self.learned) - 1:
            return self.latest, frame + 1
        snapshot = min((frame + 1) // int(self.step), len(self.snapshots) - 1)
        return self.snapshots[snapshot], snapshot * int(self.step)

    def details(self, seconds: float, atom: int) -> FrameDetails:
        frame, count = self.frame_at(seconds), self.snapshots.shape[1]
        recent = self.activation_levels[max(frame + 1 - _RECENT_FRAMES, 0) : frame + 1]
        recent = np.pad(recent, ((_RECENT_FRAMES - len(recent), 0), (0, 0)))
        learned = np.flatnonzero(self.learned[: frame + 1])
        buffered = learned[::-1][: int(self.buffer_frames)]
        # With a buffer, the atoms change only in the frames that go into it.
        changes = learned if self.buffer_frames else np.arange(frame + 1)
        changes = changes[:: len(changes) // _HISTORY_COLUMNS + 1]
        moments = np.minimum(changes // int(self.step), len(self.snapshots) - 1)
        return FrameDetails(
            frame,
            bool(self.learned[frame]),
            recent[:, :count],
            recent[:, count:],
            self.spectra[buffered[::-1]],
            spectrum_frequencies(self.frequencies),
            int(self.buffer_frames),
            atom,
            np.vstack([self.snapshots[moments, atom], self.atoms_after(frame)[0][atom]]),
            self.frequencies,
        )

    def at(self, seconds: float, frames: int = 1) -> AtomSnapshot:
        """The levels are the peaks of so many `frames`, for a screen that does not show each."""
        frame = self.frame_at(seconds)
        count = self.snapshots.shape[1]
        levels = self.activation_levels[max(frame + 1 - frames, 0) : frame + 1].max(axis=0)
        return AtomSnapshot(
            self.frequencies,
            self.atoms_after(frame)[0],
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
        return {_stored_key(name): value for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        keys = {field.name: _stored_key(field.name) for field in fields(cls)}
        del keys["latest"]
        # Older sessions lack the spectra.
        stored = {keys["spectra"]: np.zeros((len(arrays[keys["learned"]]), 0), np.uint8), **arrays}
        return cls(**{name: stored[key] for name, key in keys.items()})
