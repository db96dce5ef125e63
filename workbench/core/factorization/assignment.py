"""Assigning components to sources so that they agree with the user's marks and paint.

A hint is taken to say that its sources hold most of the energy in a region, not all of it in every
cell. Hinted cells are cut into regions of half a second by an octave. Components are moved one at a
time, the best move first, for as long as that lowers

    Σ_r weight_r cost(e_r)                               e_r: the share of region r's energy that
                                                         comes from sources which its hint excludes
    + _SPREAD_WEIGHT Σ_s Σ_jk a_j a_k d_jk / Σ_k a_k     over the components j, k of source s
    + _EXAMPLE_WEIGHT Σ_k a_k error(k, source of k)      the mismatch with the source's examples
    + _MOVE_COST Σ a_k                                   over the components that have moved

a_k is a component's amplitude, and d_jk how different two components sound. cost(e) is zero up to
`_TOLERANCE` and quadratic above it, so a grouping that already agrees is left alone.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.ndimage import convolve

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.lags import atom_rows, lags_of, stack_delays
from workbench.core.pairing import best_columns
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas, spans

# Tuned on the mixtures of tests/benchmarks/guidance.py, apart from its drum loops.
_TOLERANCE = 0.22  # the share of a region's energy that may come from excluded sources
_GROSS_WEIGHT = 1.0  # the extra cost of a region that holds only excluded sources
_ENERGY_EXPONENT = 0.6  # a region's weight is its energy to this power
_SPREAD_WEIGHT = 5.0  # how strongly similar components are kept together
_MOVE_COST = 0.2  # the cost of moving all components
_EXAMPLE_WEIGHT = 20.0  # how strongly components follow the examples
_CONSERVATIVE_WEIGHT = 8.0  # lower, since an example lacks some of its source's notes
_NEIGHBOUR_WEIGHT = 0.5  # how much the neighbouring regions of the same paint count in a region
_SIZE_EXPONENT = 0.3  # see `HintedRegions.violations`
_REGION_SECONDS = 0.5  # a region is this long and one octave high


@dataclass(frozen=True, eq=False)
class HintGrid:
    """Marks and paint on a spectrogram's grid. Sources are numbered from 0."""

    allowed: Booleans  # (sources, frames): whether a source may sound
    paint: Integers | None = None  # (bins, frames): a cell's source plus one, or 0


@dataclass(frozen=True, eq=False)
class HintedRegions:
    """The regions that marks and paint cover, and each component's energy in them."""

    shares: Floats  # (regions, components): each component's share of the region's energy
    excluded: Booleans  # (regions, sources): whether the region's hint excludes the source
    weights: Floats  # (regions,)
    # (regions, 5): the paint's label (0 for a mark), the range of bins and the range of frames.
    bounds: Integers

    @classmethod
    def gather(
        cls, v: Floats, w: Floats, h: Floats, hints: HintGrid, power: int, frame_seconds: float
    ) -> Steps[Self]:
        atoms, stack, sources = atom_rows(w), stack_delays(h, lags_of(w)), len(hints.allowed)
        octaves = np.unique([0, *(len(v) >> np.arange(1, 9))])
        length = max(round(_REGION_SECONDS / frame_seconds), 1)
        energies, excluded = [np.zeros((0, len(h)))], [np.zeros((0, sources), bool)]
        bounds: list[tuple[int, ...]] = []
        for first, last in spans(0, v.shape[1], length):
            if regions := _hinted_cells(hints, first, last):
                part, gains = v[:, first:last].T, stack[:, first:last]
                with serial_blas():
                    ratio = part ** (2 // power) / (gains.T @ atoms + np.float32(1e-12))
                    for label, cells, ruled_out in regions:
                        rows = np.add.reduceat(atoms * (gains @ (ratio * cells)), octaves, axis=1)
                        energies.append(rows.reshape(len(h), -1, len(octaves)).sum(axis=1).T)
                        excluded.append(np.tile(ruled_out, (len(octaves), 1)))
                        bounds += [
                            (label, *band, first, last) for band in pairwise([*octaves, len(v)])
                        ]
                yield last / v.shape[1]
        found, patterns = np.vstack(energies), np.vstack(excluded)
        usual = length * float((np.vecdot(v.T, v.T) if power == 1 else v.sum(axis=0)).mean())
        totals, where = found.sum(axis=1), np.array(bounds, int).reshape(-1, 5)
        found = np.asarray(_with_neighbours(found, where), float)
        audible = totals > 1e-12 * usual
        found, patterns, totals = found[audible], patterns[audible], totals[audible]
        weights = (totals / usual) ** _ENERGY_EXPONENT
        # Rescale halfway towards an equal total weight for each pattern of excluded sources, so
        # that a large hint does not drown a small one.
        kinds = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
        sums = np.bincount(kinds, weights)
        weights *= np.sqrt(sums.sum() / max(len(sums), 1) / sums[kinds])
        return cls(found / found.sum(axis=1, keepdims=True), patterns, weights, where[audible])

    def violations(self, sizes: Floats) -> Floats:
        """(components, sources): each component's weighted energy where the source is excluded.

        `sizes` is the energy of each component's group. A loud group has some share of every
        region, even of a quiet source's solo, so it counts for less.
        """
        shares = self.shares / sizes**_SIZE_EXPONENT
        return (shares.T / shares.sum(axis=1) * self.weights) @ self.excluded

    def confirmed_by_paint(self, assignment: Integers) -> Booleans:
        """Which components dominate a region painted for their own source, and no other paint."""
        painted = self.bounds[:, 0] > 0
        leading, wrong = self.shares[painted] > 0.5, self.excluded[painted][:, assignment]
        return np.asarray((leading & ~wrong).any(axis=0) & ~(leading & wrong).any(axis=0))

    def move_costs(self, assignment: Integers) -> Floats:
        """(components, sources): what each single move would add to the regions' cost."""

        def cost(wrong_shares: Floats) -> Floats:
            gross = np.maximum(wrong_shares - 0.7, 0) / 0.3
            return self.weights @ (
                np.maximum(wrong_shares - _TOLERANCE, 0) ** 2 + _GROSS_WEIGHT * gross**2
            )

        wrong = self.shares * self.excluded[:, assignment]
        wrong_shares = wrong.sum(axis=1, keepdims=True)
        kinds, columns = np.unique(self.excluded, axis=1, return_inverse=True)
        moved = [
            cost(wrong_shares - wrong + self.shares * excluded[:, None]) for excluded in kinds.T
        ]
        return np.array(moved)[columns.ravel()].T - cost(wrong_shares)


def _with_neighbours(energies: Floats, bounds: Integers) -> Floats:
    """Each painted region's energies, plus part of those of its neighbours with the same paint.

    Paint is about a shape as a whole, and the slivers at its edges often hold another source.
    """
    pooled = energies.copy()
    columns, rows = (np.unique(bounds[:, axis], return_inverse=True)[1] for axis in (3, 1))
    for label in np.unique(bounds[:, 0]):
        if label > 0:
            own = bounds[:, 0] == label
            grid = np.zeros((columns.max() + 1, rows.max() + 1, energies.shape[1]))
            cells = columns[own], rows[own]
            grid[cells] = energies[own]
            pooled[own] += (
                _NEIGHBOUR_WEIGHT * convolve(grid, np.ones((3, 3, 1)), mode="constant")[cells]
            )
    return pooled


def _hinted_cells(hints: HintGrid, first: int, last: int) -> list[tuple[int, Booleans, Booleans]]:
    """For each distinct hint in these frames: its label, its cells and the sources it excludes."""
    allowed, regions = hints.allowed[:, first:last].T, []
    if not allowed.all():
        for pattern in np.unique(allowed[~allowed.all(axis=1)], axis=0):
            regions.append((0, (allowed == pattern).all(axis=1, keepdims=True), ~pattern))
    if hints.paint is not None:
        labels = hints.paint[:, first:last].T
        for source in range(labels.max()):
            if (cells := labels == source + 1).any():
                regions.append((source + 1, cells, np.arange(allowed.shape[1]) != source))
    return regions


@dataclass(frozen=True, eq=False)
class MoveLimits:
    """The limits on moving components between sources."""

    movable: Booleans  # (components,)
    can_gain: Booleans  # (sources,): whether the source may gain components
    fewest: Integers  # (sources,) how many components each should end with

    def allowed_moves(self, assignment: Integers) -> Booleans:
        """(components, sources): the moves that leave no source with too few components."""
        counts = np.bincount(assignment, minlength=len(self.fewest))
        return np.outer(self.movable & (counts > self.fewest)[assignment], self.can_gain)

    def filling_moves(self, assignment: Integers) -> Booleans:
        """(components, sources): the moves into the emptiest source that has too few components.

        Sources for which no component can be spared are skipped.
        """
        counts = np.bincount(assignment, minlength=len(self.fewest))
        short = np.flatnonzero(counts < self.fewest)
        for source in short[np.argsort(counts[short], kind="stable")]:
            spare = (
                self.movable & (counts > np.minimum(self.fewest, counts[source] + 1))[assignment]
            )
            if spare.any():
                return np.outer(spare, np.arange(len(counts)) == source)
        return np.zeros((len(assignment), len(counts)), bool)

    def empty_sources(self, assignment: Integers) -> Integers:
        """The sources for which no component can be spared."""
        assignment = assignment.copy()
        while len(moves := np.argwhere(self.filling_moves(assignment))):
            assignment[moves[0, 0]] = moves[0, 1]
        return np.setdiff1d(np.flatnonzero(self.fewest), assignment)


@dataclass(frozen=True, eq=False)
class AssignmentProblem:
    """The terms of the cost in this module's docstring, and the search that lowers it."""

    regions: HintedRegions
    amplitudes: Floats  # (components,) summing to one
    distances: Floats  # (components, components), from 0 to 1
    example_errors: Floats  # (components, sources): the mismatch with a source's examples

    def sources_for_groups(self, groups: Integers) -> Integers:
        """Each component's source, after pairing unnamed `groups` with sources by the hints."""
        members = np.equal.outer(range(self.example_errors.shape[1]), groups)
        violations = (
            self.regions.violations((members @ self.amplitudes**2)[groups])
            + _EXAMPLE_WEIGHT * self.amplitudes[:, None] * self.example_errors
        )
        return best_columns(1e-9 * np.eye(len(members)) - members @ violations)[groups]

    def reassign(
        self, start: Integers, limits: MoveLimits, *, conservative: bool
    ) -> Steps[Integers]:
        """Each component's source after the search, which begins at `start`.

        With `conservative`, down-weight examples that contradict a mostly correct grouping.
        """
        assignment, rows = start.copy(), np.arange(len(start))
        # Cancel any gain from similarity alone, since the user may have grouped by another cue.
        fixed_costs = (
            np.maximum(-self._spread_costs(start), 0) + _MOVE_COST * self.amplitudes[:, None]
        )
        fixed_costs[rows, start] = 0
        example_weight = (
            _CONSERVATIVE_WEIGHT
            if conservative and (self.sources_for_groups(start) == start).all()
            else _EXAMPLE_WEIGHT
        )
        fixed_costs += example_weight * self.amplitudes[:, None] * self.example_errors
        while True:
            move_costs = self.regions.move_costs(assignment) + self._spread_costs(assignment)
            move_costs += fixed_costs - fixed_costs[rows, assignment][:, None]
            move_costs[rows, assignment] = np.inf
            moves = limits.allowed_moves(assignment) & (move_costs < -1e-9)
            if not (moves.any() or (moves := limits.filling_moves(assignment)).any()):
                return assignment
            component, source = np.unravel_index(
                np.where(moves, move_costs, np.inf).argmin(), moves.shape
            )
            assignment[component] = source
            yield 0.5

    def _spread_costs(self, assignment: Integers) -> Floats:
        """(components, sources): what each single move would add to the spread within sources."""
        sizes, rows = self.amplitudes, np.arange(len(assignment))
        members = np.equal.outer(assignment, range(self.example_errors.shape[1])) * sizes[:, None]
        links = sizes[:, None] * (self.distances @ members)
        masses, spreads = members.sum(axis=0) + 1e-12, (links * (members > 0)).sum(axis=0)
        joined = (spreads + 2 * links) / (masses + sizes[:, None]) - spreads / masses
        rest = np.maximum(spreads[assignment] - 2 * links[rows, assignment], 0)
        left = rest / np.maximum(masses[assignment] - sizes, 1e-9) - (spreads / masses)[assignment]
        return _SPREAD_WEIGHT * (joined + left[:, None])
