from itertools import product

import numpy as np
import pytest

from tests.spatial import babble, in_unison, mse, pans, sometimes_dependent, worst_sir
from workbench import core
from workbench.core.unmixing.hidden_state import StatePosterior, StatePrior
from workbench.core.unmixing.jade import jade_matrix


@pytest.mark.parametrize("channels", [2, 3, 8])
def test_jade_unmixes_flat_and_peaked_sources(channels):
    rng = np.random.default_rng(channels)
    draws = [rng.laplace(size=30000) if k % 2 else rng.random(30000) for k in range(channels)]
    mixing = rng.standard_normal((channels, channels))
    x = np.transpose(draws / np.std(draws, axis=1, keepdims=True)) @ mixing.T + 3

    def leak(unmixing):
        power = np.square(unmixing @ mixing)
        assert len(set(power.argmax(axis=1))) == channels
        return (power.sum(axis=1) / power.max(axis=1) - 1).mean()

    fit = core.jade(x, frame=500)
    assert fit.history[-1].stage == "JADE"  # steady sources give the refinement nothing to go by
    assert leak(fit.matrix) < 2e-3
    assert np.allclose(fit.images(x).sum(axis=0), x)


def test_whole_weights_count_like_repeated_samples():
    rng = np.random.default_rng(0)
    x, counts = rng.laplace(size=(900, 3)) @ rng.random((3, 3)), rng.integers(0, 4, 900)
    repeated = jade_matrix(x.repeat(counts, axis=0))
    assert np.allclose(np.abs(jade_matrix(x, counts.astype(float))), np.abs(repeated), atol=1e-6)


def test_refinement_gains_on_sources_whose_loudness_changes():
    mixing = pans(25, 65)
    scenes = [np.stack([babble(k), babble(k + 9)], axis=1) @ mixing.T for k in range(5)]
    plain, refined = (
        np.median([worst_sir(core.jade(x, frame=frame).matrix, mixing) for x in scenes])
        for frame in (0, 512)
    )
    assert refined > max(plain + 10, 50)


def enumerated(seed):
    rng = np.random.default_rng(seed)
    chain = StatePrior(rng.random(), rng.dirichlet([1, 1], 2), markov=True)
    densities, paths = rng.random((8, 2)), np.array(list(product((0, 1), repeat=8)))
    chances = np.where(paths[:, 0], 1 - chain.share, chain.share)
    chances *= chain.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return (
        StatePosterior(chain, np.log(densities)),
        paths,
        chances * densities[range(8), paths].prod(1),
    )


@pytest.mark.parametrize("seed", range(4))
def test_forward_backward_equals_the_enumeration_of_all_paths(seed):
    posterior, paths, chances = enumerated(seed)
    assert posterior.log_likelihood == pytest.approx(np.log(chances.sum()), abs=1e-12)
    chances /= chances.sum()
    assert np.allclose(posterior.independent, chances @ (paths == 0), rtol=0, atol=1e-13)
    for i, j in product((0, 1), repeat=2):
        count = chances @ ((paths[:, :-1] == i) & (paths[:, 1:] == j)).sum(axis=1)
        assert posterior.counts[i, j] == pytest.approx(count, abs=1e-12)


def test_drawn_paths_follow_the_posterior():
    posterior, _, chances = enumerated(7)
    generator = np.random.default_rng(0)
    drawn = ~np.array([posterior.draw(generator) for _ in range(20000)])
    seen = np.bincount(drawn @ 2 ** np.arange(7, -1, -1), minlength=256) / len(drawn)
    assert np.abs(seen - chances / chances.sum()).max() < 0.01


def error(solver, *scene, **details):
    cases = [sometimes_dependent(*scene, seed, **details) for seed in range(20, 26)]
    return np.mean([mse(s, x @ solver(x).matrix.T) for s, x, _ in cases])


@pytest.mark.parametrize("kind", ["ridge", "cross"])
def test_ice_finds_sources_that_jade_misses(kind):
    assert error(core.jade, kind, 0.5) > 0.4
    assert error(lambda x: core.ice(x, refined=False), kind, 0.5) < 0.2
    assert error(core.ice, kind, 0.5) < 0.002


def test_a_markov_state_helps_where_states_persist():
    alone = error(core.ice, "ridge", 0.3, markov=True)
    assert error(lambda x: core.ice(x, markov=True), "ridge", 0.3, markov=True) < min(alone, 0.003)


@pytest.mark.parametrize(("share", "markov"), [(0.3, True), (0.6, True), (0.6, False)])
def test_framewise_ice_survives_unison_and_finds_it(share, markov):
    sources, together = in_unison(babble(1, 8), babble(2, 8), share)
    x = sources @ pans(15, 60).T
    fit = core.framewise_ice(x, 500, markov=markov)
    assert (
        worst_sir(core.jade(x).matrix, pans(15, 60)) < 20 < 40 < worst_sir(fit.matrix, pans(15, 60))
    )
    loud = np.square(x).reshape(-1, 1000).mean(axis=1) > 0.05
    assert ((fit.independent < 0.5) == together[250::500])[loud].mean() > 0.95


def test_sources_that_take_turns_are_not_called_dependent():
    sources = np.stack([babble(1), babble(2)], axis=1)
    sources[:32000, 0] = sources[32000:, 1] = 0
    fit = core.framewise_ice(sources @ pans(20, 50).T, 500)
    assert worst_sir(fit.matrix, pans(20, 50)) > 40
    assert fit.independent.min() > 0.5


@pytest.mark.parametrize("name", ["jade", "ice", "framewise_ice", "ilrma"])
def test_bad_arrays_are_refused_with_the_cause(name):
    x = np.random.default_rng(0).standard_normal((30000, 2))
    for bad, cause in [
        (x.T, "Transpose"),
        (x[:, 0], "channels"),
        (x[:5], "5 frames"),
        (x * [1, 0], "silent"),
        (x[:, [0, 0]], "mix of the others"),
        (np.where(x > 3, np.nan, x), "NaN"),
    ]:
        with pytest.raises(core.WorkbenchError, match=cause):
            getattr(core, name)(bad)
