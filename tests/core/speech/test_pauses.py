import numpy as np

from tests.scenes import RATE
from tools.speech_model.voices import synthetic_voice
from workbench.core.speech.features import NO_PROFILE, profile_of
from workbench.core.speech.frames import Analysis, band_products, hop_at
from workbench.core.speech.pauses import noise_profiles
from workbench.core.steps import finish
from workbench.methods.networks import load_network

RNG = np.random.default_rng(0)
VOICE = np.r_[np.zeros(4 * RATE), synthetic_voice(RNG, 4, pitch=140)]
HISS = 0.2 * RNG.standard_normal((2, len(VOICE)))
KNOCKS = RNG.standard_normal(len(VOICE)) * 3 * np.exp(-(np.arange(len(VOICE)) % 5000) / 200)


def spectra_of(samples):
    return Analysis(hop_at(RATE), 1).spectra(samples[None])[0]


def told(samples, sample):
    spectra, network = spectra_of(samples), load_network("speech_model")
    power = band_products(spectra, spectra)
    return finish(noise_profiles(network, spectra, power, [sample] * len(spectra)))[0]


SAMPLE = profile_of(spectra_of(HISS[1]))


def test_without_a_sample_the_pauses_give_the_level_of_the_noise():
    found = told(VOICE + HISS[0], NO_PROFILE)
    assert np.abs(found - SAMPLE)[0, 4:160].mean() < 0.2


def test_a_true_sample_is_told_as_it_is():
    assert np.allclose(told(VOICE + HISS[0], SAMPLE), SAMPLE)


def test_knocks_that_the_sample_lacks_raise_its_spread_but_not_its_level():
    found = told(VOICE + HISS[0] + KNOCKS, SAMPLE)
    assert np.array_equal(found[0], SAMPLE[0])
    assert (found - SAMPLE)[1, 4:160].min() > 0.2
    assert not found[1, 170:].any()
