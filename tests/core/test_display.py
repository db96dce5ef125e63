import numpy as np
import pytest

from workbench.core.display.pooling import Envelope, pool
from workbench.core.formatting import clock_text
from workbench.core.pitch import note_name
from workbench.display.view import View


@pytest.mark.parametrize("seed", range(10))
def test_a_lone_peak_survives_any_zoom_in_its_place(seed):
    rng = np.random.default_rng(seed)
    series = np.zeros((1, int(rng.integers(1000, 300_000))), np.float32)
    at, height = rng.integers(series.shape[1]), rng.choice([-1, 1])
    series[0, at] = height
    pooled = Envelope(series).between(np.linspace(-0.5, series.shape[1] - 0.5, 501))[0]
    assert pooled[np.abs(pooled).argmax()] == height
    assert abs(np.abs(pooled).argmax() - at * 500 // series.shape[1]) <= 1


def test_narrow_cells_interpolate_and_those_outside_are_empty():
    pooled = pool(np.array([0.0, 4.0]), np.array([-3, -2.5, 0, 0.5, 1]))
    assert pooled[[0, 2, 3]].tolist() == [0, 1, 3]


@pytest.mark.parametrize("log", [True, False])
def test_zooming_keeps_the_point_under_the_pointer_and_stays_in_the_audio(log):
    view = View(60, 48000, log, 0, 60)
    zoomed = view.zoomed(8, 0.25).zoomed_in_frequency(3, 0.4)
    assert zoomed.time_at(0.25) == pytest.approx(15)
    assert zoomed.frequency_at(0.4) == pytest.approx(view.frequency_at(0.4))
    assert zoomed.up(zoomed.frequency_at(0.9)) == pytest.approx(0.9)
    assert zoomed.scrolled(100).stop == 60
    assert len(zoomed.frequency_ticks(10)) >= 2


def test_times_and_notes_read_as_musicians_write_them():
    assert [clock_text(t) for t in (3.4124, 59.9996, 3723)] == [
        "0:03.412",
        "1:00.000",
        "1:02:03.000",
    ]
    assert [note_name(hz) for hz in (440, 261.6, 27.5, 277)] == ["A4", "C4", "A0", "C♯4"]
