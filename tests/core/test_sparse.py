import numpy as np
import pytest
from sklearn.linear_model import Lasso, orthogonal_mp

from workbench import core
from workbench.core.errors import WorkbenchError
from workbench.core.sparse import frames, landscape
from workbench.core.sparse.coding import lasso_sweeps, masked_omp, omp
from workbench.core.sparse.learning import random_atoms, recovery, unit_columns
from workbench.core.sparse.planted import planted_atoms, planted_signals

ATOMS = random_atoms(24, 40, 0)
SIGNALS = np.random.default_rng(1).standard_normal((24, 30))


def test_matching_pursuit_is_scikit_learns():
    assert np.allclose(
        omp(SIGNALS, ATOMS, 5), orthogonal_mp(ATOMS, SIGNALS, n_nonzero_coefs=5), atol=1e-4
    )
    assert not omp(0 * SIGNALS, ATOMS, 5).any()


def test_masked_pursuit_is_the_same_on_the_known_rows():
    known = np.random.default_rng(2).random(SIGNALS.shape) > 0.3
    codes = masked_omp(SIGNALS, known, ATOMS, 4)
    for x, rows, z in zip(SIGNALS.T, known.T, codes.T, strict=True):
        expected = orthogonal_mp(unit_columns(ATOMS[rows]), x[rows], n_nonzero_coefs=4)
        assert np.allclose(z * np.linalg.norm(ATOMS[rows], axis=0), expected, atol=1e-4)


def test_the_sweeps_converge_to_the_lasso():
    codes = np.zeros((40, 30), np.float32, "F")
    for _ in range(100):
        lasso_sweeps(SIGNALS.astype("f4"), ATOMS.astype("f4"), codes, 0.5)
    lasso = Lasso(0.5 / 24, fit_intercept=False, tol=1e-10, max_iter=100_000).fit(ATOMS, SIGNALS)
    assert np.allclose(codes, lasso.coef_.T, atol=1e-3)


@pytest.mark.parametrize(("kind", "gain"), [("hadamard-dirac", 1e-6), ("gaussian", 1e6)])
def test_every_planted_atom_is_found_at_any_level(kind, gain):
    truth = planted_atoms(kind, 32, 4)
    x = gain * planted_signals(truth, 4000, 3, 0.01, 4)
    learned = core.learn_dictionary(x, 64, 3, seed=4)
    found = recovery(truth, learned.atoms)
    assert (found.found, found.error < 0.006) == (1, True)
    assert np.linalg.norm(x - learned.atoms @ learned.codes) < 0.07 * np.linalg.norm(x)


def test_more_atoms_than_signals_stay_finite():
    learned = core.learn_dictionary(SIGNALS[:, :3], 50, 2)
    assert np.allclose(np.linalg.norm(learned.atoms, axis=0), 1, atol=1e-4)


@pytest.mark.parametrize("x", [np.zeros((8, 20)), np.full((8, 20), np.nan), np.ones(8)])
def test_nothing_is_learned_from_bad_input(x):
    with pytest.raises(WorkbenchError):
        core.learn_dictionary(x, 4)


def test_the_criterion_and_its_exact_test_agree_with_brute_force():
    def cost(angles):
        return np.abs(np.linalg.solve(landscape.directions(angles), x)).sum(axis=0).mean()

    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(40):
        angles = np.array([20, 20 + rng.uniform(15, 160)])
        codes = landscape.bernoulli_gaussian(rng.uniform(0.2, 0.9), (2, 200), rng)
        x = landscape.directions(angles) @ codes
        assert landscape.criterion(x, angles)[0, 1] == pytest.approx(cost(angles))
        rises = all(cost(angles + s) > cost(angles) for s in 1e-5 * np.r_[np.eye(2), -np.eye(2)])
        assert landscape.is_identifiable(codes, np.cos(np.radians(angles[1] - 20))) == rises
        verdicts.add(rises)
    assert verdicts == {True, False}


def test_inpainting_restores_a_tone_and_keeps_what_is_known():
    tone, known = np.sin(0.3 * np.arange(3000)), np.random.default_rng(0).random(3000) < 0.7
    filled = frames.inpainted(tone, known, frames.dct_atoms(256), 16)
    assert np.array_equal(filled[known], tone[known])
    assert (filled - tone)[~known].std() < 0.1 * tone.std()
