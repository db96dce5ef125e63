"""Matching the components or groups of one factorization with those of another."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from workbench.core.arrays import Floats, Integers
from workbench.core.grouping.profiles import unit_rows


def cosines(rows: Floats, others: Floats) -> Floats:
    """The cosine between each row of one matrix and each of the other."""
    return unit_rows(rows) @ unit_rows(others).T


def match_components(similarity: Floats) -> tuple[Integers, dict[int, int]]:
    """From similarities (new, old): each new component's nearest old one, and the best pairing."""
    new, old = linear_sum_assignment(similarity**2, maximize=True)
    return similarity.argmax(axis=1), dict(zip(new.tolist(), old.tolist(), strict=True))


def match_groups(
    groups: Sequence[int], owners: Sequence[int], weights: Sequence[float], sources: Sequence[int]
) -> dict[int, int]:
    """Pair groups with sources one to one, so that they share as much weight as they can."""
    names = sorted(set(groups))
    shared = (np.equal.outer(names, groups) * weights) @ np.equal.outer(owners, sources)
    rows, columns = linear_sum_assignment(shared, maximize=True)
    return {names[i]: sources[j] for i, j in zip(rows.tolist(), columns.tolist(), strict=True)}
