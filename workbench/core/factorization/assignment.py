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
from workbench.core.factorization.constrained import Guidance
from workbench.core.factorization.lags import as_rows, delayed, lags_of, modelled
from workbench.core.pairing import best_columns
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas, spans

_TOLERANCE = 0.22  # the share of a region's energy that may be another source's
_AGREED = 0.3  # that share up to which a grouping agrees with paint
_LEAD = 0.6  # the share of a cell from which a source leads it
_GROSS = 1.0  # the further cost of a region that is all another source's
_LOUDNESS = 0.6  # the power of its energy by which a region counts
_LIKENESS = 5.0  # the weight of keeping alike components together
_LOYALTY = 0.2  # the cost of moving all components
_TRUST = 20.0  # the weight of what lessons say
_WARY_TRUST = 8.0  # since a take lacks some of its source's notes
_NEIGHBOURS = 0.5  # how much the paint around a region counts in it
_REGION_SECONDS = 0.5  # by one octave


@dataclass(frozen=True, eq=False)
class Evidence:
    """The hinted regions, and what sounds in them."""

    shares: Floats  # (regions, components) of the energy
    barred: Booleans  # (regions, sources)
    weights: Floats  # (regions,)
    places: (
        Integers  # (regions, 5): paint's label or 0 for marks, bins from and to, frames likewise
    )

    @classmethod
    def gather(
        cls, v: Floats, w: Floats, h: Floats, guidance: Guidance, power: int, frame_seconds: float
    ) -> Steps[Self]:
        atoms, stack, sources = as_rows(w), delayed(h, lags_of(w)), len(guidance.allowed)
        octaves = np.unique([0, *(len(v) >> np.arange(1, 9))])
        length = max(round(_REGION_SECONDS / frame_seconds), 1)
        energies, barred = [np.zeros((0, len(h)))], [np.zeros((0, sources), bool)]
        places: list[tuple[int, ...]] = []
        for first, last in spans(0, v.shape[1], length):
            if regions := _hinted_cells(guidance, first, last):
                part, gains = v[:, first:last].T, stack[:, first:last]
                with serial_blas():
                    ratio = part ** (2 // power) / (gains.T @ atoms + np.float32(1e-12))
                    for label, cells, ruled_out in regions:
                        rows = np.add.reduceat(atoms * (gains @ (ratio * cells)), octaves, axis=1)
                        energies.append(rows.reshape(len(h), -1, len(octaves)).sum(axis=1).T)
                        barred.append(np.tile(ruled_out, (len(octaves), 1)))
                        places += [
                            (label, *band, first, last) for band in pairwise([*octaves, len(v)])
                        ]
                yield last / v.shape[1]
        found, patterns = np.vstack(energies), np.vstack(barred)
        usual = length * float((np.vecdot(v.T, v.T) if power == 1 else v.sum(axis=0)).mean())
        totals, where = found.sum(axis=1), np.array(places, int).reshape(-1, 5)
        found = np.asarray(_with_neighbours(found, where), float)
        heard = totals > 1e-12 * usual
        found, patterns, totals = found[heard], patterns[heard], totals[heard]
        weights = (totals / usual) ** _LOUDNESS
        # Halfway to letting each kind of hint count alike, however much it covers.
        kinds = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
        sums = np.bincount(kinds, weights)
        weights *= np.sqrt(sums.sum() / max(len(sums), 1) / sums[kinds])
        return cls(found / found.sum(axis=1, keepdims=True), patterns, weights, where[heard])

    def objections(self) -> Floats:
        """(components, sources): how much each component sounds where the source is barred."""
        return (self.shares.T * self.weights) @ self.barred

    def vouched(self, owners: Integers) -> Booleans:
        """The components that lead a region of their source's paint, and none of another's."""
        painted = self.places[:, 0] > 0
        leading, wrong = self.shares[painted] > 0.5, self.barred[painted][:, owners]
        return np.asarray((leading & ~wrong).any(axis=0) & ~(leading & wrong).any(axis=0))

    def enforced(
        self, guidance: Guidance, w: Floats, h: Floats, owners: Integers
    ) -> Steps[Guidance]:
        """The guidance to fit to: where the grouping agrees with paint, only cells that it leads.

        Fitting to the other cells would teach each source what lies of the rest under its paint.
        """
        if guidance.paint is None:
            return guidance
        paint, misses = guidance.paint.copy("K"), (self.shares * self.barred[:, owners]).sum(axis=1)
        agreed = self.places[(misses < _AGREED) & (self.places[:, 0] > 0)].tolist()
        for done, (label, low, high, first, last) in enumerate(agreed):
            weights = np.where(owners == label - 1, 1 - _LEAD, -_LEAD).astype(np.float32)
            with serial_blas():
                trailing = modelled(w[low:high], h, weights, first, last).T < 0
            cells = paint[low:high, first:last]
            cells[(cells == label) & trailing] = 0
            if done % 100 == 0:
                yield done / len(agreed)
        return replace(guidance, paint=paint)

    def changes(self, owners: Integers) -> Floats:
        """(components, sources): what each single move would add to the regions' cost."""

        def cost(misses: Floats) -> Floats:
            gross = np.maximum(misses - 0.7, 0) / 0.3
            return self.weights @ (np.maximum(misses - _TOLERANCE, 0) ** 2 + _GROSS * gross**2)

        wrong = self.shares * self.barred[:, owners]
        misses = wrong.sum(axis=1, keepdims=True)
        kinds, columns = np.unique(self.barred, axis=1, return_inverse=True)
        moved = [cost(misses - wrong + self.shares * barred[:, None]) for barred in kinds.T]
        return np.array(moved)[columns.ravel()].T - cost(misses)


def _with_neighbours(energies: Floats, places: Integers) -> Floats:
    """Each region's energies plus some of the same paint's around it.

    Paint speaks of a shape as a whole, and the slivers at its edges often hold something else.
    """
    pooled = energies.copy()
    columns, rows = (np.unique(places[:, axis], return_inverse=True)[1] for axis in (3, 1))
    for label in np.unique(places[:, 0]):
        if label > 0:
            own = places[:, 0] == label
            grid = np.zeros((columns.max() + 1, rows.max() + 1, energies.shape[1]))
            cells = columns[own], rows[own]
            grid[cells] = energies[own]
            pooled[own] += _NEIGHBOURS * convolve(grid, np.ones((3, 3, 1)), mode="constant")[cells]
    return pooled


def _hinted_cells(
    guidance: Guidance, first: int, last: int
) -> list[tuple[int, Booleans, Booleans]]:
    """For each kind of hint in these frames: its label, its cells and the sources that it bars."""
    allowed, regions = guidance.allowed[:, first:last].T, []
    if not allowed.all():
        for pattern in np.unique(allowed[~allowed.all(axis=1)], axis=0):
            regions.append((0, (allowed == pattern).all(axis=1, keepdims=True), ~pattern))
    if guidance.paint is not None:
        labels = guidance.paint[:, first:last].T
        for source in range(labels.max()):
            if (cells := labels == source + 1).any():
                regions.append((source + 1, cells, np.arange(allowed.shape[1]) != source))
    return regions


@dataclass(frozen=True, eq=False)
class Roster:
    """The limits within which hints move components."""

    movable: Booleans  # (components,)
    open: Booleans  # (sources,) that may gain components
    least: Integers  # (sources,) how many components each should end with

    def moves(self, owners: Integers) -> Booleans:
        """(components, sources): those that leave no source with too few."""
        counts = np.bincount(owners, minlength=len(self.least))
        return np.outer(self.movable & (counts > self.least)[owners], self.open)

    def filling(self, owners: Integers) -> Booleans:
        """The moves that serve the neediest source which can still be served, if there is one."""
        counts = np.bincount(owners, minlength=len(self.least))
        needy = np.flatnonzero(counts < self.least)
        for source in needy[np.argsort(counts[needy], kind="stable")]:
            spare = self.movable & (counts > np.minimum(self.least, counts[source] + 1))[owners]
            if spare.any():
                return np.outer(spare, np.arange(len(counts)) == source)
        return np.zeros((len(owners), len(counts)), bool)

    def unserved(self, owners: Integers) -> Integers:
        """The sources for which no component can be spared."""
        owners = owners.copy()
        while len(moves := np.argwhere(self.filling(owners))):
            owners[moves[0, 0]] = moves[0, 1]
        return np.setdiff1d(np.flatnonzero(self.least), owners)


@dataclass(frozen=True, eq=False)
class Case:
    """All that speaks for or against a grouping."""

    evidence: Evidence
    amplitudes: Floats  # (components,) summing to one
    apartness: Floats  # (components, components), from 0 to 1
    misfits: Floats  # (components, sources): how badly lessons explain a component

    def matched(self, groups: Integers) -> Integers:
        """Owners from unnamed groups: each becomes the source that hints object to least."""
        members = np.equal.outer(range(self.misfits.shape[1]), groups)
        objections = self.evidence.objections() + _TRUST * self.amplitudes[:, None] * self.misfits
        return best_columns(1e-9 * np.eye(len(members)) - members @ objections)[groups]

    def reassigned(self, start: Integers, roster: Roster, *, wary: bool) -> Steps[Integers]:
        """If `wary`, lessons count for less against groups that are right on the whole."""
        owners, rows = start.copy(), np.arange(len(start))
        # Likeness alone moves nothing: the user may have grouped by another cue.
        prices = np.maximum(-self._unlikeness(start), 0) + _LOYALTY * self.amplitudes[:, None]
        prices[rows, start] = 0
        trust = _WARY_TRUST if wary and (self.matched(start) == start).all() else _TRUST
        prices += trust * self.amplitudes[:, None] * self.misfits
        while True:
            changes = self.evidence.changes(owners) + self._unlikeness(owners)
            changes += prices - prices[rows, owners][:, None]
            changes[rows, owners] = np.inf
            moves = roster.moves(owners) & (changes < -1e-9)
            if not (moves.any() or (moves := roster.filling(owners)).any()):
                return owners
            component, source = np.unravel_index(
                np.where(moves, changes, np.inf).argmin(), moves.shape
            )
            owners[component] = source
            yield 0.5

    def _unlikeness(self, owners: Integers) -> Floats:
        """(components, sources): what each single move would add to the spread within sources."""
        sizes, rows = self.amplitudes, np.arange(len(owners))
        members = np.equal.outer(owners, range(self.misfits.shape[1])) * sizes[:, None]
        links = sizes[:, None] * (self.apartness @ members)
        masses, spreads = members.sum(axis=0) + 1e-12, (links * (members > 0)).sum(axis=0)
        joined = (spreads + 2 * links) / (masses + sizes[:, None]) - spreads / masses
        rest = np.maximum(spreads[owners] - 2 * links[rows, owners], 0)
        left = rest / np.maximum(masses[owners] - sizes, 1e-9) - (spreads / masses)[owners]
        return _LIKENESS * (joined + left[:, None])
