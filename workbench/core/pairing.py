"""Pairing the rows of square matrices with their columns, for the greatest sum."""

from itertools import permutations

import numpy as np

from workbench.core.arrays import Floats, Integers

_MOST_TRIED = 5  # rows, up to which trying every order is quick


def best_columns(scores: Floats) -> Integers:
    """For scores (..., n, n), each row's column (..., n). No column is taken twice."""
    size = scores.shape[-1]
    if size <= _MOST_TRIED:
        orders = np.array(list(permutations(range(size))))
        return orders[scores[..., range(size), orders].sum(axis=-1).argmax(axis=-1)]
    from scipy.optimize import linear_sum_assignment  # takes longer to load than a short run

    found = [linear_sum_assignment(-each)[1] for each in scores.reshape(-1, size, size)]
    return np.array(found, int).reshape(scores.shape[:-1])
