"""The regression, the smoother and the interpolator, against plain formulas."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.signal import ArraySignal
from workbench.core.subtraction.interpolation import samples_at
from workbench.core.subtraction.regression import Regression, predict
from workbench.core.subtraction.smoothing import whittaker_smooth


@pytest.mark.parametrize("step", [1, 2, 3])
def test_the_regression_is_weighted_ridge_regression(step):
    rng, (bins, sources, channels, frames, taps) = np.random.default_rng(0), (3, 2, 2, 61, 4)
    inputs, targets = (
        (rng.standard_normal((*shape, 2)) @ [1, 1j]).astype(np.complex64)
        for shape in ((bins, sources, frames + taps - 1), (bins, channels, frames))
    )
    weights, variances = rng.random((bins, frames)), rng.uniform(0.01, 1, (sources, taps))
    filters = Regression(inputs, targets, weights, step).solve(variances)
    weights *= step * (np.arange(frames) % step == 0)
    for b in range(bins):
        design = np.hstack(sliding_window_view(inputs[b], taps, axis=1))
        root = np.sqrt(weights[b])[:, None]
        left = np.vstack([root * design, np.diag(variances.ravel() ** -0.5)])
        right = np.vstack([root * targets[b].T, np.zeros((sources * taps, channels))])
        wanted = np.linalg.lstsq(left, right)[0]
        assert np.allclose(filters[b].reshape(channels, -1).T, wanted, atol=1e-5)
        assert np.allclose(predict(inputs, filters)[b].T, design @ wanted, atol=1e-4)


@pytest.mark.parametrize("order", [1, 2])
def test_the_smoother_minimises_its_objective_for_each_series(order):
    rng = np.random.default_rng(order)
    values, weights = rng.standard_normal((2, 30, 2)) @ [1, 1j], rng.random((2, 30))
    differences = np.diff(np.eye(30), order, axis=0) / 0.3
    for v, w, smooth in zip(
        values, weights, whittaker_smooth(values, weights, [0.3], order), strict=True
    ):
        wanted = np.linalg.solve(np.diag(w) + differences.T @ differences, w * v)
        assert np.allclose(smooth, wanted, atol=1e-6)


def test_the_smoother_picks_the_pace_of_the_data():
    noise, wave = np.random.default_rng(0).normal(0, 0.1, 500), np.sin(np.arange(500) / 15)
    for truth, error in ((0 * wave, 0.015), (wave, 0.06)):
        smooth = whittaker_smooth(truth + noise, np.full(500, 100), [1e-4, 5e-2])
        assert np.std(smooth - truth) < error


def test_samples_between_samples_are_those_of_the_wave_and_do_not_alias():
    positions = np.sort(np.random.default_rng(0).uniform(100, 900, 300))
    signal = ArraySignal(np.cos(2.4 * np.arange(1000)), 1000)
    assert np.allclose(samples_at(signal, positions)[:, 0], np.cos(2.4 * positions), atol=2e-3)
    assert np.abs(samples_at(signal, positions, step=2)).max() < 2e-3
