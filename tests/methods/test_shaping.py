from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import RATE, decibels, recording_of, run_on, stems_of, tones
from workbench.methods.hints import Box, Mark, Stroke
from workbench.methods.result import Shaping

HINTS = Box(0, 0.5, 1, 0, 2000), Stroke(1, ((1, 300), (2, 3000)), 0.1, 0.5), Mark(1, 2.2, 2.8)


@pytest.fixture(scope="module", params=["nmf", "nmd", "group-nmf"])
def run(request):
    noise = 0.02 * np.random.default_rng(0).standard_normal((3 * RATE, 2))
    noise[RATE + 6000 : 2 * RATE] = 0
    audio = (tones().sum(axis=0) + noise) * (noise != 0)
    return run_on(recording_of(audio), request.param, components=4, iterations=15)


def test_neutral_shaping_is_the_result_itself(run):
    assert run.result.shaped(Shaping(run.owners)) is run.result


@pytest.mark.parametrize(("sharpness", "smoothing"), [(1, 0), (0.5, 20), (8, 300)])
def test_shaped_masks_are_linear_sum_to_the_input_and_ignore_cuts(run, sharpness, smoothing):
    heard = replace(run, hints=HINTS, sharpness=sharpness, smoothing=smoothing).heard
    frames = run.input.frames
    parts, audio = heard.render(np.eye(4), 0, frames), run.input.read(0, frames)
    assert decibels(parts.sum(axis=0) - audio, audio) < -100
    weights = np.array([[0.5, -1, 0, 2], np.equal(run.owners, 0)])
    mixed = heard.render(weights, 0, frames)
    assert decibels(mixed - np.tensordot(weights, parts, 1), mixed) < -100
    np.testing.assert_array_equal(heard.render(weights, 12345, 40001), mixed[:, 12345:40001])


def test_marks_and_paint_are_heard_and_seen_without_a_refit(run):
    hinted = replace(run, hints=(Mark(1, 2.2, 2.8), Box(0, 0.2, 1, 0, 8000)))
    before, after = stems_of(run), stems_of(hinted)
    assert not after[0, round(2.32 * RATE) : round(2.68 * RATE)].any()
    painted = slice(round(0.3 * RATE), round(0.9 * RATE))
    assert decibels(after[1, painted], before[1, painted]) < -4
    view = run.weights([0, 1])[:, :-1], np.linspace(0, 3, 31), np.geomspace(50, 8000, 20)
    plain, levels = run.result.levels(*view), hinted.heard.levels(*view)
    np.testing.assert_allclose(levels.sum(axis=0), plain.sum(axis=0), rtol=1e-3, atol=1e-20)
    assert not levels[0, :, 23:27].any()
    assert (levels[0, :, 3:9] > plain[0, :, 3:9]).all()


def test_sharpness_raises_the_sources_levels_to_its_power(run):
    weights = run.weights([0])[:, :-1]
    (plain,), (sharp,) = (
        each._masks(weights, 5, 25) for each in (run.result, replace(run, sharpness=3).heard)
    )
    np.testing.assert_allclose(sharp, plain**3 / (plain**3 + (1 - plain) ** 3), atol=1e-4)


def test_smoothing_calms_the_masks(run):
    def flutter(run):
        (mask,) = run.heard._masks(run.weights([0])[:, :-1], 5, 50)
        return np.square(np.diff(mask, axis=0)).sum()

    assert flutter(replace(run, smoothing=200)) < 0.6 * flutter(run)
