"""One iteration of each constrained update against the formulas, written out in float64."""

import numpy as np
import pytest

from workbench.core.factorization.constraints import Constraints
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.penalties import GroupSparsity, Reuse, Smoothness, Sparsity
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram

BINS, FRAMES, FLOOR = 37, 75, 1e-6
OWNERS = np.array([1, 0, 2, 0, 1])


def problem(lags=1, seed=0):
    rng = np.random.default_rng(seed)
    shapes = (BINS, FRAMES), (len(OWNERS) * lags, BINS), (len(OWNERS), FRAMES)
    return [rng.uniform(0.1, 1, shape).astype(np.float32) for shape in shapes]


def descent(constraints, v, atoms, h, beta=Beta.KL):
    return TiledDescent(TiledSpectrogram(v, 1, FLOOR), atoms, h, beta, False, constraints)


def shift(x, frames):
    return x @ np.eye(FRAMES, k=frames)


@pytest.mark.parametrize("averaged", [False, True])
def test_convolutive_updates(averaged):
    lags = 4
    v, atoms, h = problem(lags)
    fit = descent(Constraints(averaged=averaged), v, atoms, h)
    fit.iterate()

    w = [atoms[lag::lags].T.astype(float) for lag in range(lags)]

    def ratio(h):
        return (v + FLOOR) / (sum(w[t] @ shift(h, t) for t in range(lags)) + FLOOR)

    pulls = [w[t].T @ shift(ratio(h), -t) for t in range(lags)]
    if averaged:
        votes = [pulls[t] / w[t].sum(axis=0)[:, None] for t in range(lags)]
        expected, whole = h * np.mean(votes, axis=0), slice(FRAMES - lags)
    else:
        pushes = [w[t].T @ shift(np.ones_like(v), -t) for t in range(lags)]
        expected, whole = h * sum(pulls) / sum(pushes), slice(None)
    np.testing.assert_allclose(fit.activations[:, whole], expected[:, whole], rtol=1e-4)
    h = fit.activations
    for t in range(lags):
        expected = w[t] * (ratio(h) @ shift(h, t).T) / shift(h, t).sum(axis=1)
        np.testing.assert_allclose(fit.atoms[t::lags].T, expected, rtol=1e-4)


@pytest.mark.parametrize("beta", list(Beta))
def test_marks_emphasis_and_fixed_atoms(beta):
    v, atoms, h = problem()
    rng = np.random.default_rng(1)
    allowed = np.ones((3, FRAMES), bool)
    allowed[1, 10:30] = False
    emphasis, fixed = rng.uniform(1, 5, FRAMES).astype(np.float32), np.arange(5) == 2
    constraints = Constraints((), allowed[OWNERS], fixed, emphasis)
    fit = descent(constraints, v, atoms, h, beta)
    fit.iterate()

    gate, exponent = allowed[OWNERS], 0.5 if beta is Beta.IS else 1

    def terms(h):
        model = atoms.T.astype(float) @ (h * gate) + FLOOR
        return (v + FLOOR) * model ** (beta - 2.0), model ** (beta - 1.0)

    numerator, denominator = terms(h)
    expected = h * gate * (atoms @ numerator / (atoms @ denominator)) ** exponent
    np.testing.assert_allclose(fit.activations, expected, rtol=1e-3, atol=1e-6)
    numerator, denominator = terms(expected)
    counted = expected * emphasis
    step = (counted @ numerator.T / (counted @ denominator.T)) ** exponent
    np.testing.assert_allclose(fit.atoms, atoms * np.where(fixed[:, None], 1, step), rtol=1e-3)


@pytest.mark.parametrize(
    "penalty",
    [
        Sparsity(0.5),
        Smoothness(2),
        Reuse(0.1, 4),
        *(GroupSparsity(OWNERS, 3, 0.01, m) for m in (1, 7)),
    ],
)
def test_a_penalty_s_slope_is_the_gradient_of_its_cost(penalty):
    gains = problem()[2].astype(float)
    direction = np.random.default_rng(2).standard_normal(gains.shape)
    numerator, denominator, _ = penalty.terms(gains, BINS, 1)
    above, below = (penalty.terms(gains + s * direction, BINS, 1).cost for s in (1e-5, -1e-5))
    gradient = denominator if numerator is None else denominator - numerator
    assert (gradient * direction).sum() == pytest.approx((above - below) / 2e-5, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["groups", "remembering groups", "patches"])
def test_plain_updates_never_raise_the_cost(kind, seed):
    v, atoms, h = problem(3 if kind == "patches" else 1, seed)
    constraints, beta = {
        "groups": (Constraints((GroupSparsity(OWNERS, 10, 0.01),)), Beta.IS),
        "remembering groups": (Constraints((GroupSparsity(OWNERS, 10, 0.01, 9),)), Beta.IS),
        "patches": (Constraints(), Beta.KL),
    }[kind]
    fit = descent(constraints, v**4, atoms, h, beta)
    costs = np.array([fit.iterate() for _ in range(40)])
    assert np.diff(costs).max() <= 1e-5 * costs[-1]
    assert costs[-1] < 0.9 * costs[0]
