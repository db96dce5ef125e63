import numpy as np

from tests.speech_scenes import voice_and_birds
from workbench.core.speech import refining
from workbench.core.speech.features import NO_PROFILE
from workbench.core.speech.frames import BANDS, Analysis, reversed_in_time
from workbench.core.steps import finish
from workbench.methods.networks import load_network

HOP = 256


def test_reversed_spectra_are_those_of_the_reversed_samples():
    frames = np.random.default_rng(0).standard_normal((5, 2 * HOP))
    turned = reversed_in_time(np.fft.rfft(frames)[:, :100], HOP)
    np.testing.assert_allclose(turned, np.fft.rfft(frames[::-1, ::-1])[:, :100], atol=1e-4)


def test_the_gains_do_not_depend_on_the_blocks(monkeypatch):
    voice, birds, _ = voice_and_birds()
    spectra = Analysis(HOP, 1).spectra((voice + birds)[None, : 120 * HOP])[0]
    network = load_network("speech_model")
    inputs = finish(refining.heard_both_ways(network, spectra, HOP, [NO_PROFILE] * 120))
    gains = np.empty((2, len(inputs.context), BANDS), np.float32)
    for block, out in zip((1000, 17), gains, strict=True):
        monkeypatch.setattr(refining, "_BLOCK", block)
        finish(refining.refine(load_network("speech_refiner"), inputs, out))
    np.testing.assert_allclose(*gains, atol=1e-5)
    assert gains.min() < 0.01 and gains.max() > 0.99
