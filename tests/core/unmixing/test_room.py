from itertools import product

import mir_eval
import numpy as np
import pytest
import scipy.linalg

from tests.corpus import needs_corpus, read
from tests.scenes import decibels
from tests.spatial import babble, echoes, images_of, sdr
from workbench import core
from workbench.core.steps import finish
from workbench.core.unmixing.permutation import _best_runs, dominance, solve_permutations
from workbench.core.unmixing.projection import iterative_projection


def scene(count=2, seconds=5):
    sources = [babble(k, seconds) for k in range(count)]
    return images_of(sources, [echoes(k, count) for k in range(count)])


@pytest.mark.parametrize("seed", range(3))
def test_a_projection_solves_the_generalized_eigenproblem(seed):
    rng = np.random.default_rng(seed)
    y = rng.standard_normal((5, 2, 2, 37)).astype(np.float32)
    x, weights = y[:, :, 0] + 1j * y[:, :, 1], rng.random((2, 5, 37), np.float32)
    w = np.tile(np.eye(2, dtype=complex), (5, 1, 1))
    iterative_projection(y, w, np.full(5, 0.1), weights)
    assert np.allclose(w @ x, y[:, :, 0] + 1j * y[:, :, 1], atol=1e-5)
    for f in range(5):
        v = [(x[f] * k) @ x[f].conj().T / 37 + 0.1 * k.mean() * np.eye(2) for k in weights[:, f]]
        values, vectors = scipy.linalg.eigh(*v)
        rows = (vectors / np.sqrt([values[0], 1])).conj().T
        assert np.allclose(np.abs(w[f] @ np.linalg.inv(rows)), np.eye(2), atol=1e-4)


@pytest.mark.parametrize("count", [2, 3])
def test_a_band_with_its_sources_swapped_is_put_back(count):
    rng = np.random.default_rng(0)
    power = rng.random((count, 1, 90)) ** 4 * rng.exponential(size=(count, 320, 90))
    delays = np.outer(np.arange(count), np.arange(count) - 0.7)
    mixing = np.exp(-1j * np.pi * np.arange(320)[:, None, None] / 320 * delays)
    power[:, 40:130], mixing[40:130] = (
        np.roll(power[:, 40:130], 1, 0),
        np.roll(mixing[40:130], 1, 2),
    )
    order = finish(solve_permutations(dominance(power).astype("f4"), mixing, np.ones(320)))
    wanted = np.tile(np.arange(count), (320, 1))
    wanted[40:130] = np.roll(np.arange(count), -1)
    assert np.array_equal(order, wanted)


def test_a_band_that_rises_and_falls_unlike_the_rest_goes_by_its_delays():
    rng = np.random.default_rng(0)
    loudness = rng.random((2, 2, 90)) ** 4
    power = loudness.repeat([192, 128], axis=1) * rng.exponential(size=(2, 320, 90))
    mixing = np.exp(-1j * np.pi * np.arange(320)[:, None, None] / 320 * np.outer([0, 1], [2, -2]))
    power[:, 192:], mixing[192:] = power[::-1, 192:].copy(), mixing[192:, :, ::-1].copy()
    order = finish(solve_permutations(dominance(power).astype("f4"), mixing, np.ones(320)))
    assert np.array_equal(order[:, 0] != order[0, 0], np.arange(320) >= 192)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_runs_are_those_that_enumeration_finds(seed):
    gains, costs = np.split(np.random.default_rng(seed).normal(0.2, 1, 17), [9])
    best = max(product((0, 1), repeat=9), key=lambda t: gains @ t - costs @ np.abs(np.diff(t)))
    assert _best_runs(gains.tolist(), costs.tolist()) == list(best)


@pytest.mark.parametrize(("count", "atoms"), [(2, 0), (2, 8), (3, 8)])
def test_images_come_out_on_every_channel_and_sum_to_the_input(count, atoms):
    images = scene(count)
    found = core.ilrma(images.sum(axis=0), 1024, atoms=atoms)
    assert decibels(found.sum(axis=0) - images.sum(axis=0), images) < -110
    for image in images:
        assert min(decibels(each - image, image) for each in found) < -13


def test_a_long_pause_of_hiss_does_no_harm():
    images = scene()
    paused = np.concatenate([images, np.zeros_like(images)], axis=1)
    hiss = np.random.default_rng(0).standard_normal(paused.shape[1:]) * 0.003 * images.std()
    found = core.ilrma(paused.sum(axis=0) + hiss, 1024)
    alone = sdr(images[:, :, 0], core.ilrma(images.sum(axis=0), 1024)[:, :, 0])
    assert sdr(paused[:, :, 0], found[:, :, 0]) > alone - 2


def test_a_long_fit_stays_finite():
    images = scene(seconds=1)
    found = core.ilrma(images.sum(axis=0), 256, iterations=1000)
    assert sdr(images[:, :, 0], found[:, :, 0]) > 5


@needs_corpus
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_two_voices_in_a_measured_office():
    images = np.array([read(f"rooms/office_narrow/image{k}")[:, 0] for k in (1, 2)])
    found = core.ilrma(read("rooms/office_narrow/mix"))[:, :, 0]
    score = mir_eval.separation.bss_eval_sources(images, found)[0].mean()
    assert score > 11.7
    assert sdr(images, found) == pytest.approx(score, abs=0.05)
