"""What a result shows, as plain data. Times count from the start of the result's signal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self, TypeVar

import numpy as np

from workbench.core.arrays import Array, Bytes, Floats, Integers
from workbench.core.display.pooling import Envelope, pool

T = TypeVar("T")


class Pictures:
    """The pictures that a result has, looked up by their type."""

    def __init__(self, *pictures: object) -> None:
        self._pictures = [picture for picture in pictures if picture is not None]

    def get(self, kind: type[T]) -> T | None:
        return next(iter(self.all(kind)), None)

    def prepared(self) -> Self:
        """Compute the slow part of drawing now. A worker calls this before it hands them over."""
        for factors in self.all(Factors):
            _ = factors.envelope
        return self

    def all(self, kind: type[T]) -> list[T]:
        return [picture for picture in self._pictures if isinstance(picture, kind)]


@dataclass(frozen=True, eq=False)
class Factors:
    """Atoms and their activations, on a scale of magnitude. PCA and ICA have negative ones."""

    atoms: Floats  # (rows, atoms), or (rows, atoms, lags) for time-frequency patches
    frequencies: Floats  # (rows,) in Hz, rising
    activations: Floats  # (atoms, frames)
    frame_seconds: float  # frame n is centred on n * frame_seconds
    owners: Integers  # (atoms,) the component that each atom belongs to
    from_frames: tuple[int, ...] = ()  # the components whose atoms are raw spectrogram frames

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(self.activations)

    def spectra_in(self, bands: Floats) -> Floats:
        """The atoms pooled between the frequencies `bands`: (bands, atoms) or with lags."""
        return pool(self.atoms, np.interp(bands, self.frequencies, range(len(self.frequencies))))

    def activations_in(self, times: Floats) -> Floats:
        """The activations pooled between `times`: (atoms, columns)."""
        return self.envelope.between(times / self.frame_seconds)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        """Roughly each output's magnitude between `times` and `bands`: (outputs, bands, times)."""
        spectra = np.abs(self.spectra_in(bands)).reshape(len(bands) - 1, len(self.owners), -1)
        lags = spectra.shape[2]
        delayed = [self.activations_in(times - lag * self.frame_seconds) for lag in range(lags)]
        activations = np.abs(np.stack(delayed, axis=1))  # (atoms, lags, columns)
        levels = np.zeros((len(weights), len(bands) - 1, len(times) - 1), np.float32)
        for level, row in zip(levels, weights[:, self.owners], strict=True):
            used = np.flatnonzero(row)
            level[:] = np.tensordot(spectra[:, used] * row[used, None], activations[used])
        return levels


@dataclass(frozen=True, eq=False)
class Curve:
    """A small chart beside the form, such as the cost by iteration."""

    title: str
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Cost(Curve):
    """The cost before the first iteration and after each."""

    @classmethod
    def of(cls, costs: Sequence[float] | Floats) -> Self:
        return cls("cost by iteration", np.arange(float(len(costs))), np.asarray(costs))


@dataclass(frozen=True)
class Region:
    start: float
    stop: float
    component: int | None  # gives it its colour; None if it belongs to no single source
    text: str = ""


@dataclass(frozen=True)
class Strip:
    """Regions along the timeline, such as who sounds when. They export as labels."""

    title: str
    regions: tuple[Region, ...]


@cache
def _first_rows(rows: int, most: int) -> Integers:
    """Where each of at most so many bands starts, and the last ends. They widen with frequency."""
    return np.unique(np.geomspace(1, rows + 1, most).astype(int)) - 1


@dataclass(frozen=True, eq=False)
class Replay:
    """Small snapshots of the factors at some of a fit's iterations, with one byte per value."""

    iterations: Integers  # (snapshots,)
    atoms: Bytes  # (snapshots, rows, atoms), or with lags
    activations: Bytes  # (snapshots, atoms, columns)
    peaks: Floats  # (snapshots, atoms): the peak of each atom times that of its activation
    frequencies: Floats
    frame_seconds: Floats  # a scalar
    start: Floats | None = None  # in seconds, where the fit saw only a part of the signal

    ROWS, COLUMNS, SNAPSHOTS = 400, 1000, 60

    @classmethod
    def schedule(cls, iterations: int) -> set[int]:
        """The iterations to keep: all of the first, where most changes, and then ever fewer."""
        dense = min(iterations, cls.SNAPSHOTS // 2)
        sparse = np.geomspace(max(dense, 1), max(iterations, 1), cls.SNAPSHOTS // 2).round()
        return {*range(dense + 1), *sparse.astype(int).tolist()}

    @classmethod
    def shrunk(cls, factors: Factors) -> Factors:
        """A copy of non-negative factors that is small enough to keep."""
        rows, frames = len(factors.frequencies), factors.activations.shape[1]
        edges, step = _first_rows(rows, cls.ROWS), -(-frames // cls.COLUMNS)
        firsts = (np.arange(-(-frames // step)) * step - step // 2).clip(0)
        return Factors(
            np.maximum.reduceat(factors.atoms, edges[:-1]),
            np.interp((edges[1:] + edges[:-1] - 1) / 2, np.arange(rows), factors.frequencies),
            np.maximum.reduceat(factors.activations, firsts, axis=1),
            factors.frame_seconds * step,
            factors.owners,
        )

    @classmethod
    def of(cls, snapshots: Mapping[int, Factors]) -> Self:
        """Build a replay from `shrunk`, non-negative factors, keyed by iteration."""
        atoms = np.stack([each.atoms for each in snapshots.values()])
        activations = np.stack([each.activations for each in snapshots.values()])
        atom_peaks = atoms.max(axis=(1, *range(3, atoms.ndim)), keepdims=True) + 1e-30
        activation_peaks = activations.max(axis=2, keepdims=True) + 1e-30
        last = snapshots[max(snapshots)]
        return cls(
            np.array(list(snapshots)),
            # The square root gives quiet values more of the byte's resolution.
            np.rint(255 * np.sqrt(atoms / atom_peaks)).astype(np.uint8),
            np.rint(255 * np.sqrt(activations / activation_peaks)).astype(np.uint8),
            atom_peaks.reshape(len(atoms), -1) * activation_peaks[..., 0],
            last.frequencies,
            np.array(last.frame_seconds),
        )

    def factors(self, snapshot: int) -> Factors:
        """One snapshot as factors, with one atom for each component."""
        peaks = self.peaks[snapshot]
        return Factors(
            np.square(self.atoms[snapshot] / np.float32(255)),
            self.frequencies,
            np.square(self.activations[snapshot] / np.float32(255)) * peaks[:, None],
            float(self.frame_seconds),
            np.arange(len(peaks)),
        )

    @property
    def span(self) -> tuple[float, float]:
        """The seconds that the snapshots cover."""
        start = 0.0 if self.start is None else float(self.start)
        return start, start + self.activations.shape[2] * float(self.frame_seconds)

    def rearranged(self, origins: Sequence[int]) -> Self:
        """The replay after a split or a merge: each component gets the history of its origin.

        Components with the same origin divide its level between them.
        """
        own = list(origins)
        peaks = (self.peaks[:, own] / np.bincount(own)[own]).astype(np.float32)
        return replace(
            self, atoms=self.atoms[:, :, own], activations=self.activations[:, own], peaks=peaks
        )

    def arrays(self) -> dict[str, Array]:
        return {f"replay_{name}": value for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self | None:
        prefix = "replay_"
        own = {name.removeprefix(prefix): arrays[name] for name in arrays if prefix in name}
        return cls(**own) if own else None
