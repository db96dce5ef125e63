import numpy as np
import pytest

from tests.scenes import recording_of, result_of
from workbench.display.spectrogram import RenderRequest, SpectrogramRenderer
from workbench.display.view import View


def photograph(signal, start, stop, log=True, layer=None):
    view = View(signal.seconds, signal.rate, log, start, stop)
    scene = RenderRequest(signal, view, 400, 300, None, 70, (0, 0, 0), (200, 200, 200), None, layer)
    renderer = SpectrogramRenderer()
    while renderer.advance(scene):
        pass
    return renderer.render(scene), renderer.waveform(signal).across(400)


def test_one_click_in_ten_minutes_shows_and_zooming_in_pins_it_down():
    samples = np.zeros(600 * 8000)
    samples[1_234_567] = 0.5
    signal, at = recording_of(samples, 8000), 1_234_567 / 8000
    picture, peaks = photograph(signal, 0, 600)
    assert abs(picture.pixels[150, :, 0].argmax() - at / 600 * 400) < 2
    assert picture.pixels[150, :, 0].max() > 100
    assert peaks.max() == 0.5
    close = photograph(signal, at - 0.05, at + 0.15)[0].decibels[150]
    assert abs(close.argmax() - 100) <= 1
    assert (close > close.max() - 20).sum() < 20  # narrower than 10 ms


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("stop", [20, 1])
def test_a_tone_lies_at_its_frequency_and_reads_its_level(log, stop):
    signal = recording_of(0.1 * np.sin(2 * np.pi * 1000 * np.arange(320_000) / 16000))
    picture, _ = photograph(signal, 0, stop, log)
    column = picture.decibels[:, 200]
    assert picture.request.view.frequency_at((column.argmax() + 0.5) / 300) == pytest.approx(
        1000, rel=0.03
    )
    assert column.max() == pytest.approx(-20, abs=1.5)


def test_the_model_is_level_with_the_input_and_the_residual_far_below(recording, version):
    model, residual = (
        photograph(recording, 0, 3, layer=(result_of(version), name, 0))[0].decibels[:, :350].max()
        for name in ("Model", "Residual")
    )
    assert model == pytest.approx(photograph(recording, 0, 3)[0].decibels.max(), abs=2)
    assert residual < model - 20
