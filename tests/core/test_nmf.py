import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from scipy.special import kl_div
from sklearn.decomposition import non_negative_factorization

from workbench import core
from workbench.core import threads
from workbench.core.factorization import kernel
from workbench.core.factorization.downsampling import equal_bands
from workbench.core.factorization.kernel import Beta, Tiles
from workbench.core.factorization.nmf import NmfSolver
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram

DIVERGENCES = ("euclidean", "kl", "is")


def matrix(seed, bins=60, frames=90, rank=4):
    rng = np.random.default_rng(seed)
    exact = rng.gamma(0.5, size=(bins, rank)) @ rng.gamma(0.5, size=(rank, frames))
    return (exact * rng.gamma(50, 1 / 50, exact.shape) + 1e-3).astype(np.float32)


def divergence(v, model, name):
    v, model = v.astype(float), model.astype(float)
    if name == "is":
        return (v / model - np.log(v / model) - 1).sum()
    return kl_div(v, model).sum() if name == "kl" else ((v - model) ** 2).sum() / 2


@pytest.mark.parametrize("beta", Beta)
@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_equals_the_formulas_at_any_shape(beta, seed):
    rng = np.random.default_rng(seed)
    rows, columns, components = rng.integers(1, (70, 140, 12))
    v = rng.random((rows, columns), np.float32)
    a, b = rng.random((components, rows), np.float32), rng.random((components, columns), np.float32)
    terms = Tiles(v, 1, 1e-3).terms(a, b, beta, with_cost=True)
    v, model = v + 1e-3, a.T.astype(float) @ b + 1e-3
    assert np.allclose(terms.numerator, a @ (v * model ** (beta - 2)), rtol=1e-4)
    assert np.allclose(terms.denominator, a @ model ** (beta - 1), rtol=1e-4)
    assert terms.cost == pytest.approx(divergence(v, model, DIVERGENCES[2 - beta]), rel=1e-4)


@pytest.mark.parametrize("beta", Beta)
def test_plain_updates_follow_scikit_learn_step_for_step(beta):
    v, rng = matrix(0) + 0.1, np.random.default_rng(1)
    atoms, activations = (rng.uniform(0.1, 1, (4, n)).astype(np.float32) for n in v.shape)
    descent = TiledDescent(
        TiledSpectrogram(v, 1, 1e-12), atoms, activations, beta, accelerated=False
    )
    for _ in range(20):
        descent.iterate()
    # On the transpose, since it updates its left factor first.
    h, w, _ = non_negative_factorization(
        v.T, activations.T.copy(), atoms.copy(), 4, init="custom", solver="mu",
        beta_loss=int(beta), tol=0, max_iter=20,
    )  # fmt: skip
    assert np.allclose(descent.atoms.T @ descent.activations, (h @ w).T, rtol=2e-3)


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize("seed", range(3))
def test_the_plain_cost_never_rises_and_acceleration_ends_lower(name, seed):
    v = matrix(seed)
    plain = core.nmf(v, 4, name, 40, seed, accelerated=False)
    assert (np.diff(plain.costs) <= 1e-5 * plain.costs[1:]).all()
    assert core.nmf(v, 4, name, 40, seed).costs[-1] < plain.costs[-1]


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize("frames", [90, 1100])
def test_the_last_cost_is_the_true_one_and_the_fit_is_close(name, frames):
    v = matrix(3, frames=frames)
    fit = core.nmf(v, 4, name)
    assert fit.costs[-1] == pytest.approx(divergence(v, fit.w @ fit.h, name), rel=0.01)
    assert np.linalg.norm(v - fit.w @ fit.h) < 0.2 * np.linalg.norm(v)
    assert np.allclose(fit.w.sum(axis=0), 1, atol=1e-5)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_neither_threads_nor_level_change_the_result(name, monkeypatch):
    v, fits = matrix(4, 300, 1100), []
    for count in (1, 3):
        monkeypatch.setattr(kernel, "THREADS", count)
        monkeypatch.setattr(threads, "THREADS", count)
        fits.append(core.nmf(v, 8, name, 30))
    assert np.array_equal(fits[0].w, fits[1].w)
    assert np.array_equal(fits[0].h, fits[1].h)
    quiet = core.nmf(v * 2.0**-30, 8, name, 30)
    assert np.allclose(quiet.w, fits[0].w)
    assert not np.allclose(core.nmf(v, 8, name, 30, seed=1).w, fits[0].w)


def smooth_matrix():
    """Large enough for coarse stages, with neighbouring bins and frames alike."""
    return uniform_filter(matrix(5, 700, 1030), 4)


def test_bands_lower_the_cost_by_a_constant_for_atoms_of_one_shape():
    v, rng = smooth_matrix(), np.random.default_rng(0)
    spectrum = v.mean(axis=1)
    bands, gaps = equal_bands(spectrum, 100), []
    assert np.allclose(bands.pool(v), np.add.reduceat(v, bands.edges[:-1]), rtol=1e-5)
    assert len(bands.widths) == pytest.approx(100, abs=1)
    for _ in range(2):
        atoms, h = rng.gamma(2, size=(3, len(bands.widths))), rng.gamma(2, size=(3, v.shape[1]))
        on_bins = divergence(v, bands.spread(atoms, spectrum).T @ h, "kl")
        gaps.append(on_bins - divergence(bands.pool(v), atoms.T @ h, "kl"))
    assert gaps[0] == pytest.approx(gaps[1], rel=1e-3)


def test_coarse_stages_show_whole_factors_and_end_below_plain_updates():
    v, sizes, progress = smooth_matrix(), set(), []
    solver = NmfSolver(v, 4, "kl", 120, 0)
    for done in solver.steps():
        fit = solver.state.factorization()
        assert (fit.w.shape, fit.h.shape) == ((700, 4), (4, 1030))
        sizes.add((solver.state.atoms.shape[1], solver.state.activations.shape[1]))
        progress.append(done)
    assert len(sizes) == 4
    assert (len(fit.costs), progress[-1], progress) == (121, 1, sorted(progress))
    assert fit.costs[-1] == pytest.approx(divergence(v, fit.w @ fit.h, "kl"), rel=0.01)
    assert fit.costs[-1] < core.nmf(v, 4, "kl", 120, accelerated=False).costs[-1]


def test_rows_in_no_order_are_not_summed_into_bands():
    solver = NmfSolver(matrix(5, 700, 1030), 4, "kl", 120, 0)
    next(solver.steps())
    assert solver.state.atoms.shape == (4, 700)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_silence_and_spare_components_stay_finite(name):
    v = np.zeros((20, 1200), np.float32)
    assert not core.nmf(v, 3, name).h.any()
    v[3:6, 601] = 1
    fit = core.nmf(v, 30, name)
    assert np.allclose(fit.w @ fit.h, v, atol=0.01)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"v": np.ones(5)}, "matrix"),
        ({"v": -np.ones((2, 5))}, "negative"),
        ({"v": np.full((2, 2), np.nan)}, "NaN"),
        ({"v": np.ones((2, 2), complex)}, "abs"),
        ({"components": 0}, "1 to 256"),
        ({"components": 2.5}, "whole number"),
        ({"divergence": "beta"}, "euclidean, kl, is"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(core.WorkbenchError, match=words):
        core.nmf(**{"v": np.ones((4, 4))} | arguments)
