"""Drawing a bounded sample of cells from the hinted regions and from all of the audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.correction.agreement import Regions
from workbench.core.sampling import evenly_spaced
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream
from workbench.methods.correction.cells import CellReader, Cells, members_of
from workbench.methods.hint_masks import ActivityMask, PaintMask
from workbench.methods.hints import Hint, Mark, Paint, Shape, hints_of

SOLO_WEIGHT = 3.0  # of a marked span or an example, against a box; unlike a box, it is exact
_CELLS_ANYWHERE = 8000
_HINTED_CELLS = 40_000
_CELLS_IN_A_REGION = 400
_EVEN_CHUNKS = 8  # that are read besides the hinted ones
_COMPRESSION = 0.75  # cells are drawn in proportion to their power raised to this
_TILE_EDGES = (0, 100, 400, 1600, 6400)  # in hertz; a tile lasts a second
_QUIET = 0.01  # a marked span at this share of the mean power counts half


@dataclass(frozen=True, eq=False)
class SampledCells:
    regions: Regions
    paint: list[Paint | None]  # each region's hint; None for marks
    hinted: Cells
    pooling: csr_array  # (regions, hinted cells): each cell's share of its region's energy
    anywhere: Cells
    # The energies (parts, seconds, bands) of the blind groups and of the network's stems.
    blind_tiles: Floats
    stem_tiles: Floats

    def in_regions(self, shares: Floats) -> Floats:
        """(parts, regions), from the `shares` (parts, cells) of the hinted cells."""
        return (self.pooling @ shares.T).T


class _RegionPart(NamedTuple):
    """The part of one region that lies in one chunk."""

    key: tuple[int, ...]  # the paint's index, or a mark's first frame and pattern
    allowed: Booleans  # (sources,)
    indices: Integers  # of its cells


class _RegionSample(NamedTuple):
    """A sample of the cells of one `_RegionPart`."""

    key: tuple[int, ...]
    allowed: Booleans  # (groups,)
    cells: Cells
    energies: Floats  # that each cell stands for
    mean_power: float


def sample_cells(
    reader: CellReader, hints: Sequence[Hint], sources: Sequence[int], groups: Integers
) -> Steps[SampledCells | None]:
    """None if the audio is silent. `groups` numbers the `sources`; some may share a number."""
    signal, step = reader.signal, reader.frame_seconds
    margin = reader.stft.size / 2 / signal.rate
    activity = ActivityMask(hints_of(hints, Mark), sources, signal.seconds, margin)
    paint = PaintMask(hints_of(hints, Paint), sources)
    members = members_of(groups)

    starts, stops = np.array(reader.chunks).T * step
    chosen = np.isin(range(len(starts)), evenly_spaced(np.arange(len(starts)), _EVEN_CHUNKS))
    for start, stop in (hint.extent for hint in hints_of(hints, Shape)):
        chosen |= (starts <= stop) & (stops >= start)
    chunks = [reader.chunks[index] for index in np.flatnonzero(chosen)]
    frames = sum(last - first for first, last in chunks)

    def read(chunk: tuple[int, int]) -> tuple[list[_RegionSample], Cells, float, Floats, Floats]:
        cells, times = reader.read(*chunk, with_blind=True), np.arange(*chunk) * step
        widths = np.tile(np.diff(reader.row_edges), len(times))
        priorities, rng = (
            widths * (cells.power / widths) ** _COMPRESSION,
            np.random.default_rng(chunk[0]),
        )
        parts = _hinted_parts(activity, paint, times, step, reader.hertz, len(sources))
        parts = [
            p for p in parts if priorities[p.indices].any() and not (members @ p.allowed).all()
        ]
        count = np.clip(_HINTED_CELLS // len(chunks) // max(len(parts), 1), 16, _CELLS_IN_A_REGION)
        draws = []
        for key, allowed, indices in parts:
            drawn = indices[_stratified_sample(priorities[indices], int(count), rng)]
            energies = cells.power[drawn] / priorities[drawn] * priorities[indices].sum()
            mean_power = float(cells.power[indices].mean())
            draws.append(
                _RegionSample(key, members @ allowed, cells.taken(drawn), energies, mean_power)
            )
        anywhere = _stratified_sample(
            priorities, max(_CELLS_ANYWHERE * len(times) // frames, 1), rng
        )
        tiles = (_tiles(each * cells.power, reader) for each in (cells.blind, cells.stems))
        return draws, cells.taken(anywhere), float(cells.power.mean()), next(tiles), next(tiles)

    readings = []
    for done, _, reading in parallel_stream(read, chunks):
        readings.append(reading)
        yield done
    in_chunks, anywhere_parts, mean_powers, blind_tiles, stem_tiles = zip(*readings, strict=True)
    anywhere, draws = Cells.joined(anywhere_parts), [draw for each in in_chunks for draw in each]
    if not anywhere.power.any():
        return None

    regions = {draw.key: draw for draw in draws}
    numbers = {key: number for number, key in enumerate(regions)}
    rows = np.array([numbers[draw.key] for draw in draws for _ in draw.energies], int)
    energies = np.concatenate([[], *(draw.energies for draw in draws)])
    shares = energies / np.bincount(rows, energies)[rows]
    is_painted = np.array([len(key) == 1 for key in regions], bool)
    powers = np.array([draw.mean_power for draw in regions.values()])
    usual = float(np.mean(mean_powers))
    return SampledCells(
        Regions(
            np.array([draw.allowed for draw in regions.values()], bool).reshape(-1, len(members)),
            is_painted,
            np.where(is_painted, 1, SOLO_WEIGHT * powers / (powers + _QUIET * usual)),
        ),
        [paint.hints[key[0]] if len(key) == 1 else None for key in regions],
        Cells.joined([anywhere.taken(rows[:0]), *(draw.cells for draw in draws)]),
        csr_array((shares, (rows, np.arange(len(rows)))), (len(regions), len(rows))),
        anywhere,
        np.concatenate(blind_tiles, axis=1),
        np.concatenate(stem_tiles, axis=1),
    )


def _hinted_parts(
    activity: ActivityMask, paint: PaintMask, times: Floats, step: float, hertz: Floats, count: int
) -> list[_RegionPart]:
    """The regions in these frames, for `count` sources."""
    parts: list[_RegionPart] = []
    allowed = activity.allowed(times).T
    for pattern in np.unique(allowed[~allowed.all(axis=1)], axis=0):
        frames = (allowed == pattern).all(axis=1)
        key = round(times[0] / step), *pattern.tolist()
        parts.append(_RegionPart(key, pattern, np.flatnonzero(frames.repeat(len(hertz)))))
    numbers = paint.numbers(times, step, hertz)
    if numbers is not None:
        numbers[~allowed.all(axis=1)] = 0  # a mark holds over paint
        for number in np.unique(numbers[paint.label_of[numbers] > 0]).tolist():
            pattern = np.arange(count) == paint.label_of[number] - 1
            parts.append(_RegionPart((number - 1,), pattern, np.flatnonzero(numbers == number)))
    return parts


def _stratified_sample(priorities: Floats, count: int, rng: np.random.Generator) -> Integers:
    """`count` indices, by stratified sampling in proportion to `priorities`."""
    totals = np.cumsum(priorities)
    positions = (np.arange(count) + rng.random(count)) / count * totals[-1]
    return np.minimum(np.searchsorted(totals, positions), len(priorities) - 1)


def _tiles(energies: Floats, reader: CellReader) -> Floats:
    """Add up (parts, cells) to (parts, seconds, bands)."""
    cells = energies.reshape(
        len(energies), energies.shape[1] // len(reader.hertz), len(reader.hertz)
    )
    bands = np.unique(np.searchsorted(reader.hertz[:-1], _TILE_EDGES))
    seconds = np.arange(0, cells.shape[1], max(round(1 / reader.frame_seconds), 1))
    return np.add.reduceat(np.add.reduceat(cells, bands, axis=2), seconds, axis=1)
