import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from workbench.core.pairing import best_columns


@pytest.mark.parametrize("size", range(1, 9))
def test_the_pairing_is_the_best_one(size):
    scores = np.random.default_rng(size).standard_normal((20, size, size))
    expected = [linear_sum_assignment(each, maximize=True)[1].tolist() for each in scores]
    assert best_columns(scores).tolist() == expected
    assert best_columns(scores[0]).tolist() == expected[0]
    assert best_columns(scores[:0]).shape == (0, size)
