import numpy as np
import pytest

from tests.scenes import (
    RATE,
    changed,
    decibels,
    last_step,
    recording_of,
    result_of,
    stems_of,
    tones,
    with_step,
)
from workbench.methods.hints import Box, Mark, Stroke
from workbench.methods.result import Shaping

# A first step's two sources have the ids 1 and 2.
HINTS = Box(1, 0.5, 1, 0, 2000), Stroke(2, ((1, 300), (2, 3000)), 0.1, 0.5), Mark(2, 2.2, 2.8)


@pytest.fixture(scope="module", params=["nmf", "nmd", "group-nmf"])
def version(request):
    noise = 0.02 * np.random.default_rng(0).standard_normal((3 * RATE, 2))
    noise[RATE + 6000 : 2 * RATE] = 0
    audio = (tones().sum(axis=0) + noise) * (noise != 0)
    return with_step(recording_of(audio), request.param, components=4, iterations=15)


def heard(version, **changes):
    """The result as these changes make it sound, with no new fit."""
    return changed(version, **changes).flow.components[last_step(version).id].result


def rows_of(version, *sources):
    return np.equal.outer(sources, last_step(version).owners).astype(np.float32)


def test_neutral_shaping_is_the_result_itself(version):
    result = result_of(version).with_sharpness(1)
    assert result.shaped(Shaping(last_step(version).owners)) is result


@pytest.mark.parametrize(("sharpness", "smoothing"), [(1, 0), (0.5, 20), (8, 300)])
def test_shaped_masks_are_linear_sum_to_the_input_and_ignore_cuts(version, sharpness, smoothing):
    shaped = heard(version, hints=HINTS, sharpness=sharpness, smoothing=smoothing)
    frames = version.recording.frames
    parts, audio = shaped.render(np.eye(4), 0, frames), version.recording.read(0, frames)
    assert decibels(parts.sum(axis=0) - audio, audio) < -100
    weights = np.array([[0.5, -1, 0, 2], np.equal(last_step(version).owners, 1)])
    mixed = shaped.render(weights, 0, frames)
    assert decibels(mixed - np.tensordot(weights, parts, 1), mixed) < -100
    np.testing.assert_array_equal(shaped.render(weights, 12345, 40001), mixed[:, 12345:40001])


def test_marks_and_paint_are_heard_and_seen_without_a_refit(version):
    hinted = changed(version, hints=(Mark(2, 2.2, 2.8), Box(1, 0.2, 1, 0, 8000)))
    before, after = stems_of(version), stems_of(hinted)
    assert not after[0, round(2.32 * RATE) : round(2.68 * RATE)].any()
    painted = slice(round(0.3 * RATE), round(0.9 * RATE))
    assert decibels(after[1, painted], before[1, painted]) < -4
    view = rows_of(version, 1, 2), np.linspace(0, 3, 31), np.geomspace(50, 8000, 20)
    plain, levels = result_of(version).levels(*view), heard(hinted).levels(*view)
    np.testing.assert_allclose(levels.sum(axis=0), plain.sum(axis=0), rtol=1e-3, atol=1e-20)
    assert not levels[0, :, 23:27].any()
    assert (levels[0, :, 3:9] > plain[0, :, 3:9]).all()


def test_sharpness_raises_the_sources_levels_to_its_power(version):
    weights = rows_of(version, 1)
    (plain,), (sharp,) = (
        each._masks(weights, 5, 25) for each in (result_of(version), heard(version, sharpness=3))
    )
    own, other = np.array([plain, 1 - plain]) ** (3 * result_of(version).sharpness)
    np.testing.assert_allclose(sharp, own / (own + other), atol=1e-4)


def test_smoothing_calms_the_masks(version):
    def flutter(smoothing):
        (mask,) = heard(version, smoothing=smoothing)._masks(rows_of(version, 1), 5, 50)
        return np.square(np.diff(mask, axis=0)).sum()

    assert flutter(200) < 0.6 * flutter(0)
