"""The linear assignment problem: pair a square matrix's rows and columns for the greatest sum."""

from itertools import permutations

import numpy as np

from workbench.core.arrays import Floats, Integers

_MOST_TRIED = 5  # up to this many rows, trying every permutation is quick


def best_columns(scores: Floats) -> Integers:
    """For scores (..., n, n), the column assigned to each row (..., n). No column is used twice."""
    size = scores.shape[-1]
    if size <= _MOST_TRIED:
        orders = np.array(list(permutations(range(size))))
        return orders[scores[..., range(size), orders].sum(axis=-1).argmax(axis=-1)]
    from scipy.optimize import linear_sum_assignment  # importing it takes longer than a short run

    found = [linear_sum_assignment(-each)[1] for each in scores.reshape(-1, size, size)]
    return np.array(found, int).reshape(scores.shape[:-1])
