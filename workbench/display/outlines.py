"""A waveform at any zoom: its samples if few are visible, and otherwise their minima and maxima."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps

_CELL = 256  # one minimum and maximum are cached for this many frames
_TILE = 256 * _CELL
_DRAWN_AS_A_LINE = 3  # with up to this many samples per column, the samples are drawn


@dataclass(frozen=True, eq=False)
class Outline:
    """Evenly spaced points from `start` to `stop` seconds. For single samples, `lows is highs`."""

    start: float
    stop: float
    lows: Floats  # (channels, points)
    highs: Floats

    def covers_the_same(self, other: "Outline") -> bool:
        return (self.start, self.stop, self.lows.shape) == (
            other.start,
            other.stop,
            other.lows.shape,
        )


class Outliner:
    """Remembers the extremes of what it has read, so that zooming out reads nothing twice."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal
        self._tiles: dict[int, Floats] = {}

    def outline(self, start: float, stop: float, columns: int) -> Steps[Outline]:
        rate = self.signal.rate
        first, last = int(start * rate), min(int(stop * rate) + 2, self.signal.frames)
        if last - first <= _DRAWN_AS_A_LINE * columns:
            samples = self.signal.read(first, last).T
            return Outline(first / rate, (last - 1) / rate, samples, samples)
        edges = np.linspace(0, last - first, columns + 1)[:-1]
        if last - first <= 2 * _CELL * columns:
            lows = highs = np.ascontiguousarray(self.signal.read(first, last).T)
        else:
            tiles = range(first // _TILE, (last - 1) // _TILE + 1)
            for tile in tiles:
                if tile not in self._tiles:
                    rows = self.signal.read(tile * _TILE, (tile + 1) * _TILE).T
                    cells = np.ascontiguousarray(rows).reshape(len(rows), -1, _CELL)
                    self._tiles[tile] = np.stack([cells.min(axis=2), cells.max(axis=2)])
                    yield (tile - tiles.start) / len(tiles)
            offset = first - tiles.start * _TILE
            joined = np.concatenate([self._tiles[tile] for tile in tiles], axis=2)
            lows, highs = joined[..., : (offset + last - first - 1) // _CELL + 1]
            edges = (edges + offset) // _CELL
        # Each column reaches to the start of the next, so that a steep line has no gaps.
        firsts = edges.astype(int)
        following = np.r_[firsts[1:], firsts[-1]]
        return Outline(
            first / rate,
            last / rate,
            np.minimum(np.minimum.reduceat(lows, firsts, axis=1), highs[:, following]),
            np.maximum(np.maximum.reduceat(highs, firsts, axis=1), lows[:, following]),
        )
