"""Which source each component belongs to, in the light of hints.

A hint is taken to say that its sources hold most of the energy in a region, not all of every
cell. A grouping that already agrees is left alone. Otherwise components move, one at a time, for
as long as that lowers the sum of what hints object to and of how unlike each source's members are.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.ndimage import convolve

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.factorization.constraints import HintGrid
from workbench.core.factorization.lags import atom_rows, lags_of, reconstruct, stack_delays
from workbench.core.pairing import best_columns
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas, spans

_TOLERANCE = 0.22  # the share of a region's energy that may be another source's
_AGREED = 0.3  # that share up to which a grouping agrees with paint
_LEAD = 0.6  # the share of a cell from which a source leads it
_GROSS_WEIGHT = 1.0  # the further cost of a region that is all another source's
_ENERGY_EXPONENT = 0.6  # the power of its energy by which a region counts
_SPREAD_WEIGHT = 5.0  # the weight of keeping alike components together
_MOVE_COST = 0.2  # the cost of moving all components
_EXAMPLE_WEIGHT = 20.0  # the weight of what lessons say
_CONSERVATIVE_WEIGHT = 8.0  # since a take lacks some of its source's notes
_NEIGHBOUR_WEIGHT = 0.5  # how much the paint around a region counts in it
_REGION_SECONDS = 0.5  # by one octave


@dataclass(frozen=True, eq=False)
class HintedRegions:
    """The hinted regions, and what sounds in them."""

    shares: Floats  # (regions, components) of the energy
    excluded: Booleans  # (regions, sources)
    weights: Floats  # (regions,)
    bounds: (
        Integers  # (regions, 5): paint's label or 0 for marks, bins from and to, frames likewise
    )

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
        # Halfway to letting each kind of hint count alike, however much it covers.
        kinds = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
        sums = np.bincount(kinds, weights)
        weights *= np.sqrt(sums.sum() / max(len(sums), 1) / sums[kinds])
        return cls(found / found.sum(axis=1, keepdims=True), patterns, weights, where[audible])

    def violations(self) -> Floats:
        """(components, sources): how much each component sounds where the source is barred."""
        return (self.shares.T * self.weights) @ self.excluded

    def confirmed_by_paint(self, assignment: Integers) -> Booleans:
        """The components that lead a region of their source's paint, and none of another's."""
        painted = self.bounds[:, 0] > 0
        leading, wrong = self.shares[painted] > 0.5, self.excluded[painted][:, assignment]
        return np.asarray((leading & ~wrong).any(axis=0) & ~(leading & wrong).any(axis=0))

    def trimmed_paint(
        self, hints: HintGrid, w: Floats, h: Floats, assignment: Integers
    ) -> Steps[HintGrid]:
        """The guidance to fit to: where the grouping agrees with paint, only cells that it leads.

        Fitting to the other cells would teach each source what lies of the rest under its paint.
        """
        if hints.paint is None:
            return hints
        paint, wrong_shares = (
            hints.paint.copy("K"),
            (self.shares * self.excluded[:, assignment]).sum(axis=1),
        )
        agreed = self.bounds[(wrong_shares < _AGREED) & (self.bounds[:, 0] > 0)].tolist()
        for done, (label, low, high, first, last) in enumerate(agreed):
            weights = np.where(assignment == label - 1, 1 - _LEAD, -_LEAD).astype(np.float32)
            with serial_blas():
                trailing = reconstruct(w[low:high], h, weights, first, last).T < 0
            cells = paint[low:high, first:last]
            cells[(cells == label) & trailing] = 0
            if done % 100 == 0:
                yield done / len(agreed)
        return replace(hints, paint=paint)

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
    """Each region's energies plus some of the same paint's around it.

    Paint speaks of a shape as a whole, and the slivers at its edges often hold something else.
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
    """For each kind of hint in these frames: its label, its cells and the sources that it bars."""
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
    """The limits within which hints move components."""

    movable: Booleans  # (components,)
    can_gain: Booleans  # (sources,) that may gain components
    fewest: Integers  # (sources,) how many components each should end with

    def allowed_moves(self, assignment: Integers) -> Booleans:
        """(components, sources): those that leave no source with too few."""
        counts = np.bincount(assignment, minlength=len(self.fewest))
        return np.outer(self.movable & (counts > self.fewest)[assignment], self.can_gain)

    def filling_moves(self, assignment: Integers) -> Booleans:
        """The moves that serve the neediest source which can still be served, if there is one."""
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
    """All that speaks for or against a grouping."""

    regions: HintedRegions
    amplitudes: Floats  # (components,) summing to one
    distances: Floats  # (components, components), from 0 to 1
    example_errors: Floats  # (components, sources): how badly lessons explain a component

    def sources_for_groups(self, groups: Integers) -> Integers:
        """Owners from unnamed groups: each becomes the source that hints object to least."""
        members = np.equal.outer(range(self.example_errors.shape[1]), groups)
        violations = (
            self.regions.violations()
            + _EXAMPLE_WEIGHT * self.amplitudes[:, None] * self.example_errors
        )
        return best_columns(1e-9 * np.eye(len(members)) - members @ violations)[groups]

    def reassign(
        self, start: Integers, limits: MoveLimits, *, conservative: bool
    ) -> Steps[Integers]:
        """If `conservative`, lessons count for less against groups that are right on the whole."""
        assignment, rows = start.copy(), np.arange(len(start))
        # Likeness alone moves nothing: the user may have grouped by another cue.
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
