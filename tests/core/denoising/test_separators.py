import numpy as np
import pytest
from scipy.special import expit

from tests.scenes import RATE, decibels, si_sdr
from tests.speech_scenes import streamed, voice_and_birds
from workbench.core.denoising.atoms import fit_activations, kl_kmeans, unit_sum_rows
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.frames import BandFrames, frames_of
from workbench.core.denoising.network import MaskNetwork
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.pauses import pauses
from workbench.core.denoising.separator import NoiseModel
from workbench.core.denoising.steady import SteadyNoiseGuard
from workbench.core.denoising.stream import Denoiser
from workbench.core.repair.runs import spans_of
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.separators import (
    bands_for,
    learn_noise,
    make_separator,
    speech_model,
)

MODELS = ("denoise", "published", "is")


def separator_for(model, sample, rate=RATE):
    settings = DenoiseParameters() if model == "denoise" else OnlinePlcaParameters(model)
    bands = bands_for(settings, rate)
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
    denoiser = Denoiser(separator_for("denoise", sample), 1)
    target, noise = denoiser.process((voice + birds)[:, None])
    assert denoiser.delay == 1023
    assert np.allclose((target + noise)[1023:, 0], (voice + birds)[:-1023], atol=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_freezing_stops_learning_and_reset_undoes_it(model):
    voice, birds, sample = voice_and_birds()
    separator = separator_for(model, sample)
    frames = frames_of(ArraySignal(voice + birds, RATE), separator.bands, 0, 60)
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
    assert np.allclose(method.separate(BandFrames(v, v)).masks, masks, atol=1e-3)
    assert np.allclose(method.target_atoms, ws, atol=1e-4)


def test_network_matches_plain_numpy():
    model = {name: x.astype(float) for name, x in speech_model().items()}
    cues = np.random.default_rng(0).normal(size=(5, 256, 10)).astype(np.float32)
    states = {"whole": (np.zeros(64),) * 2, "group": (np.zeros((32, 64)),) * 2}

    def linear(name, x):
        return x @ model[f"{name}.weight"].T + model[f"{name}.bias"]

    def lstm(name, x):
        parts = zip(("ih", "hh"), (x, states[name][0]), strict=True)
        gates = sum(
            y @ model[f"{name}.weight_{p}_l0"].T + model[f"{name}.bias_{p}_l0"] for p, y in parts
        )
        i, f, g, o = np.split(gates, 4, axis=-1)
        cell = expit(f) * states[name][1] + expit(i) * np.tanh(g)
        states[name] = expit(o) * np.tanh(cell), cell
        return states[name][0]

    for x, mask in zip(cues.reshape(5, 32, -1), MaskNetwork(model).masks(cues), strict=True):
        near = (linear("read", x) + model["place"]).clip(0)
        padded = np.pad(near, ((1, 1), (0, 0)))
        wide = linear("neighbours", np.hstack([padded[:-2], near, padded[2:]])).clip(0)
        advice = linear("advise", lstm("whole", linear("summarise", wide).ravel()))
        group = lstm("group", wide + linear("heed", advice.reshape(32, -1)))
        joined = linear("join", np.hstack([group, near])).clip(0)
        expected = expit(linear("decide", joined) + linear("direct", x))
        assert np.allclose(mask, expected.ravel(), atol=2e-3)


@pytest.mark.parametrize("eager", [False, True])
def test_activations_of_a_known_mix_are_found(eager):
    atoms, h = unit_sum_rows(np.random.default_rng(1).random((5, 40)) ** 4), [0.5, 0, 0.2, 0.3, 0]
    found = fit_activations(
        (h @ atoms).astype(np.float32), atoms, np.ones(5, np.float32), 400, eager
    )
    assert np.allclose(found / found.sum(), h, atol=0.01)


def test_kmeans_finds_the_spectra_that_recur():
    rng = np.random.default_rng(2)
    spectra = unit_sum_rows(rng.random((3, 30)) ** 6)
    atoms = kl_kmeans(spectra[rng.integers(3, size=200)] * rng.uniform(1, 3, (200, 1)), 12)
    assert max(np.abs(atoms - each).sum(axis=1).min() for each in spectra) < 0.01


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


def test_what_stands_above_a_steady_noise_is_kept_only_while_the_voice_is_there():
    noise = np.random.default_rng(0).rayleigh(size=(400, 256))
    noise[::9, 128:] *= 30  # the upper bands are not steady
    for share, wanted in ((1.0, 0.9), (0.0, 0.0)):
        guard, masks = SteadyNoiseGuard(noise), np.zeros((401, 256), np.float32)
        guard.raise_masks(masks, np.r_[noise, np.full((1, 256), 9.0)], np.r_[np.zeros(400), share])
        assert masks[-1, :128].mean() == pytest.approx(wanted, abs=0.05)
        assert not masks[-1, 128:].any()
