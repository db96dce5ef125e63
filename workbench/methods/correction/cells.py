"""Reading all that a correction is made from, chunk by chunk, on the masks' own frames."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.correction.cues import power_and_cues, sum_into_rows
from workbench.core.signal import Signal
from workbench.core.song.features import BIN_HZ, HOP_SECONDS, ROW_EDGES, song_stft
from workbench.core.song.splitter import CHUNK_FRAMES
from workbench.core.threads import serial_blas, spans
from workbench.methods.ratio_masks import RatioMaskResult
from workbench.methods.song.masks import SongMasks


@dataclass(frozen=True, eq=False)
class ComponentGroups:
    """A result's components, in groups: `members` is (parts, components)."""

    result: RatioMaskResult
    members: Booleans


def members_of(groups: Sequence[int] | Integers) -> Booleans:
    """(groups, components), from each component's group."""
    return np.equal.outer(range(max(groups) + 1), groups)


@dataclass(frozen=True, eq=False)
class Cells:
    """The last axis of each array counts cells. Those that do not apply have no rows."""

    power: Floats  # (cells,)
    hertz: Floats  # (cells,)
    cues: Floats  # (cues, cells)
    # These are shares of the cell, (parts, cells).
    present: Floats  # each source's
    placed: Floats  # each source's, from the components that must stay in it
    earlier: Floats  # each source's, before its spectra were fitted to the hints
    blind: Floats  # those of the groups that are found without hints
    stems: Floats  # those of the song network's stems

    def taken(self, indices: Integers) -> Self:
        return type(self)(*(values[..., indices] for values in vars(self).values()))

    @classmethod
    def joined(cls, many: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(each, name) for each in many], -1) for name in names))


class CellReader:
    """Its rows are about those of the song network: single bins low down, and wider above."""

    def __init__(
        self,
        signal: Signal,
        present: ComponentGroups,
        placed: Booleans,
        earlier: ComponentGroups | None,
        blind: ComponentGroups | None,
        stems: SongMasks | None,
    ) -> None:
        self.signal, self.stft = signal, present.result.stft
        self._present, self._placed = present, placed
        self._earlier, self._blind, self._stems = earlier, blind, stems
        self.frame_count = self.stft.frame_count(signal.frames)
        self.frame_seconds = self.stft.hop / signal.rate
        length = max(round(CHUNK_FRAMES * HOP_SECONDS / self.frame_seconds), 1)
        self.chunks = spans(0, self.frame_count, length)

        bin_hz, bins = signal.rate / self.stft.size, self.stft.bins
        edges = np.rint(ROW_EDGES[:-1] * BIN_HZ / bin_hz).astype(int)
        self.row_edges = np.union1d(edges[edges < bins], [bins])
        self.hertz = ((self.row_edges[:-1] + self.row_edges[1:] - 1) / 2 * bin_hz).astype("f")

    def read(self, first: int, last: int, with_blind: bool = False) -> Cells:
        """The cells of these frames, frame after frame."""
        power, cues = power_and_cues(self.stft.spectra(self.signal, first, last), self.row_edges)
        present, nothing = self._present, np.zeros((0, power.size), np.float32)
        if self._placed.any():
            members = np.vstack([present.members & self._placed, present.members & ~self._placed])
            placed, free = np.split(
                self._shares(ComponentGroups(present.result, members), first, last), 2
            )
        else:
            placed, free = nothing, self._shares(present, first, last)
        return Cells(
            power.ravel(),
            np.tile(self.hertz, last - first),
            cues.reshape(len(cues), -1),
            placed + free if len(placed) else free,
            placed,
            self._shares(self._earlier, first, last) if self._earlier else nothing,
            self._shares(self._blind, first, last) if self._blind and with_blind else nothing,
            self._stem_shares(self._stems, first, last) if self._stems else nothing,
        )

    def _shares(self, parts: ComponentGroups, first: int, last: int) -> Floats:
        level = parts.result.corrected_model(first, last)
        with serial_blas():
            rows = [sum_into_rows(level(row), self.row_edges) for row in parts.members.astype("f")]
        levels = np.reshape(rows, (len(rows), -1)) + np.float32(1e-30)
        return levels / levels.sum(axis=0)

    def _stem_shares(self, stems: SongMasks, first: int, last: int) -> Floats:
        """The network has frames and rows of its own, of which the nearest are taken."""
        stft = song_stft(self.signal.rate)
        frames = np.rint(np.arange(first, last) * self.stft.hop / stft.hop).astype(int)
        frames = np.minimum(frames, len(stems.cells) - 1)
        bins = np.rint(self.hertz * stft.size / self.signal.rate)
        rows = np.searchsorted(ROW_EDGES[1:-1], bins, "right")
        cells = stems.read(frames[0], frames[-1] + 1)[frames - frames[0], 0].take(rows, axis=2)
        levels = cells.transpose(1, 0, 2).reshape(cells.shape[1], -1) + np.float32(1e-3)
        return levels / levels.sum(axis=0)
