import numpy as np
import pytest

from workbench.methods.hint_masks import ActivityMask, Clash, PaintMask
from workbench.methods.hints import Box, Mark, Stroke

TIMES, HERTZ = np.arange(100) * 0.1, np.arange(200) * 20.0


def who(marks, times):
    schedule = ActivityMask(marks, [3, 5, 8], 10, 0.05)
    allowed = schedule.allowed(np.array(times, float)).T
    return [np.array([3, 5, 8])[each].tolist() for each in allowed], schedule.clashes


def test_overlapping_solos_sound_together():
    assert who([Mark(3, 0, 4), Mark(5, 2, 6)], [1, 3, 5, 7]) == ([[3], [3, 5], [5], [3, 5, 8]], [])


def test_silences_shrink_but_not_where_they_meet_or_the_audio_ends():
    marks = [Mark(3, 0, 2, True), Mark(3, 2, 4, True), Mark(8, 9, 99, True)]
    assert who(marks, [0, 2, 3.97, 10.02])[0] == [[5, 8], [5, 8], [3, 5, 8], [3, 5]]


def test_the_later_of_two_contradicting_marks_holds():
    assert who([Mark(3, 0, 4), Mark(3, 2, 6, True)], [1, 3]) == ([[3], [5, 8]], [Clash(2, 4, 3)])


def test_marks_that_leave_no_source_do_not_count():
    marks = [Mark(3, 0, 4, True), Mark(5, 0, 4, True), Mark(8, 2, 4, True)]
    assert who(marks, [1, 3]) == ([[8], [3, 5, 8]], [Clash(2, 4, None)])


def labels(*paint, times=TIMES):
    return PaintMask(paint, [3, 5]).labels(times, 0.1, HERTZ)


def test_later_paint_covers_and_erases():
    grid = labels(Box(3, 1, 5, 0, np.inf), Box(5, 2, 3, 1000, 2000), Box(None, 4, 9, 0, 4000))
    assert grid[75, [5, 15, 25, 35, 45]].tolist() == [0, 1, 2, 1, 0]
    assert labels(Box(3, 1, 2, 0, 100), Box(None, 0, 3, 0, 200)) is None


@pytest.mark.parametrize(
    "tiny", [Box(3, 1.02, 1.03, 102, 104), Stroke(3, ((1.02, 103),), 0.001, 0.001)]
)
def test_a_shape_smaller_than_a_cell_takes_the_nearest(tiny):
    assert np.argwhere(labels(tiny)).tolist() == [[5, 10]]


@pytest.mark.parametrize("seed", range(4))
def test_a_stroke_is_the_ellipses_along_its_path_wherever_the_grid_is_cut(seed):
    rng = np.random.default_rng(seed)
    points = np.column_stack([rng.uniform(0, 10, 4), rng.uniform(8, 12, 4)])
    stroke = Stroke(5, tuple((t, 2**octave) for t, octave in points), 0.5, 0.3)
    path = np.concatenate(np.linspace(points[:-1], points[1:], 200))
    across = (TIMES[:, None] - path[:, 0]) / 0.5
    up = (np.log2(HERTZ + 1)[:, None] - path[:, 1]) / 0.3
    distance = (across[None] ** 2 + up[:, None] ** 2).min(axis=2)
    grid = labels(stroke)
    assert (grid[distance < 0.9] == 2).all()
    assert (grid[distance > 1.1] == 0).all()
    first = int(points[1, 0] * 10)
    np.testing.assert_array_equal(labels(stroke, times=TIMES[first:]), grid[:, first:])
