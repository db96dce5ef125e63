import numpy as np
import pytest

from tests.scenes import RATE, decibels, si_sdr
from tests.speech_scenes import streamed, voice_and_birds
from workbench.core.denoising.atoms import fit_activations, unit_sum_rows
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.pauses import pauses
from workbench.core.denoising.separator import NoiseModel
from workbench.core.denoising.stream import SeparatorStream
from workbench.core.repair.runs import spans_of
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.separators import learn_noise, make_separator

MODELS = ("published", "is")


def separator_for(model, sample, rate=RATE):
    settings = OnlinePlcaParameters(model)
    bands = Bands(rate)
    frames = bands.magnitudes(ArraySignal(sample, rate), 0, len(sample) // bands.stft.hop)
    return finish(make_separator(settings, bands, finish(learn_noise(settings, frames))))


@pytest.mark.parametrize("model", MODELS)
def test_output_does_not_depend_on_block_size(model):
    voice, birds, sample = (x[:36000] for x in voice_and_birds(rate=48000))
    stereo = np.c_[voice + birds, voice - birds]
    outputs = [streamed(separator_for(model, sample, 48000), stereo, n) for n in (64, 480, 4096)]
    assert np.abs(outputs[0]).max() > 0
    assert np.array_equal(outputs[0], outputs[1])
    assert np.array_equal(outputs[0], outputs[2])


def test_target_and_noise_sum_to_the_input_one_window_late():
    voice, birds, sample = voice_and_birds()
    denoiser = SeparatorStream(separator_for("published", sample), 1)
    target, noise = denoiser.process((voice + birds)[:, None])
    assert denoiser.delay == 1023
    assert np.allclose((target + noise)[1023:, 0], (voice + birds)[:-1023], atol=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_freezing_stops_learning_and_reset_undoes_it(model):
    voice, birds, sample = voice_and_birds()
    separator = separator_for(model, sample)
    frames = separator.bands.magnitudes(ArraySignal(voice + birds, RATE), 0, 60)
    separator.separate(frames)
    learned = separator.target_atoms.copy()
    assert not np.allclose(learned, separator.initial_atoms, atol=1e-4)
    separator.frozen = True
    separator.separate(frames)
    assert np.allclose(separator.target_atoms, learned, rtol=1e-4)
    separator.reset()
    assert np.array_equal(separator.target_atoms, separator.initial_atoms)


def test_a_change_of_noise_takes_effect_in_mid_stream():
    voice, _, birds = voice_and_birds()
    hum = 0.1 * np.sign(np.sin(2 * np.pi * 150 * np.arange(len(voice)) / RATE), dtype=np.float32)
    separator = separator_for("published", birds)
    before = si_sdr(voice, streamed(separator, voice + hum, 4096))
    frames = separator.bands.magnitudes(ArraySignal(hum, RATE), 4, 100)
    separator.set_noise(finish(learn_noise(OnlinePlcaParameters("published"), frames)))
    separator.reset()
    assert si_sdr(voice, streamed(separator, voice + hum, 4096)) > before + 6


def test_published_method_follows_its_equations():
    rng, bands, alpha = np.random.default_rng(0), Bands(1000, fine=True), 3.0
    wn, v = unit_sum_rows(rng.random((3, bands.count))), rng.uniform(0.3, 1, (9, bands.count))
    v *= rng.uniform(0.2, 5, (9, 1))
    method = OnlinePlca(bands, NoiseModel(v, wn), 2, buffer_frames=4, alpha=alpha, threshold=-10)
    ws, buffer, masks = method.initial_atoms.astype(float), [], []
    for frame in v:
        h = np.full(5, frame.sum() / 5)
        for _ in range(20):
            w = np.vstack([ws, wn])
            ratio = frame / (h @ w)
            pull = np.outer(h[:2], ratio)
            for old, hs, z in buffer:
                pull += alpha / len(buffer) * np.outer(hs, old / (hs @ ws + z))
            ws, h = ws * pull / (ws * pull).sum(axis=1, keepdims=True), h * (w @ ratio)
            ws = ws.clip(1e-9)
        buffer = [*buffer, (frame, h[:2], h[2:] @ wn)][-4:]
        masks.append(h[:2] @ ws / (h[:2] @ ws + h[2:] @ wn))
    assert np.allclose(method.separate(v).masks, masks, atol=1e-3)
    assert np.allclose(method.target_atoms, ws, atol=1e-4)


def test_activations_of_a_known_mix_are_found():
    atoms, h = unit_sum_rows(np.random.default_rng(1).random((5, 40)) ** 4), [0.5, 0, 0.2, 0.3, 0]
    found = fit_activations((h @ atoms).astype(np.float32), atoms, 400)
    assert np.allclose(found / found.sum(), h, atol=0.01)


@pytest.mark.parametrize("rate", [1000, 8000, 11025, 16000, 22050, 44100, 96000, 384000])
@pytest.mark.parametrize("fine", [False, True])
def test_bands_cover_every_bin_once(rate, fine):
    bands = Bands(rate, fine)
    spectra = np.random.default_rng(0).normal(size=(1, 2, bands.stft.bins))
    assert decibels(bands.pooled(spectra), spectra) == pytest.approx(0, abs=1e-6)
    assert bands.per_bin(bands.pooled(spectra)).shape == (2, bands.stft.bins)
    assert bands.frame_seconds == pytest.approx(0.016, rel=0.03)


def test_pauses_keep_clear_of_the_target():
    energies = np.ones(300)
    energies[50:90] = energies[200:204] = 1e-4
    assert spans_of(pauses(energies, np.ones(300, bool))).tolist() == [[53, 87]]
