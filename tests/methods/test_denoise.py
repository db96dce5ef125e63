"""What only the speech network does. test_denoising.py has what it shares with the others."""

import numpy as np
import pytest

from tests import corpus
from tests.scenes import RATE, decibels, last_step, notices_of, result_of, si_sdr, write
from tests.speech_scenes import denoised, target_of, voice_and_birds
from workbench import Denoiser
from workbench.cli.main import main
from workbench.core.speech.frames import BANDS
from workbench.core.speech.guard import RemovalGuard
from workbench.document.io.sounds import can_save_sound, load_sound, save_sound
from workbench.methods.denoising import fit_denoise
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.hints import Mark

VOICE, BIRDS, SAMPLE = voice_and_birds()
HISS = 0.05 * np.random.default_rng(0).standard_normal((3, len(VOICE)), np.float32)
NOISY = VOICE + 0.6 * HISS[0]


def cleaned(audio, sample=None, **options):
    return target_of(denoised(audio, sample, **options)).squeeze()


def streamed(audio, block):
    denoiser = Denoiser(None, RATE, audio.shape[1])
    padded = np.pad(audio, ((0, denoiser.delay), (0, 0)))
    blocks = [denoiser.process(padded[at : at + block])[0] for at in range(0, len(padded), block)]
    return np.concatenate(blocks)[denoiser.delay :]


def test_it_needs_no_sample_and_guesses_none():
    version = denoised(NOISY, None)
    assert si_sdr(VOICE, target_of(version)) > si_sdr(VOICE, NOISY) + 6
    assert not notices_of(version)


def test_it_says_so_when_it_finds_no_voice():
    assert "No voice was found" in notices_of(denoised(HISS[0, :RATE], None))[0]


def test_a_quiet_lead_in_or_an_offset_does_not_matter():
    usual = si_sdr(VOICE, cleaned(NOISY))
    dither = np.random.default_rng(0).triangular(-1, 0, 1, 2 * RATE).round() / 32768
    for lead in (0 * dither, dither):
        assert si_sdr(VOICE, cleaned(np.r_[lead, NOISY])[len(lead) :]) > usual - 1.5
    assert si_sdr(VOICE, cleaned(NOISY + 0.2, reduction=60)) > usual - 1


@pytest.mark.parametrize("clean", [cleaned, lambda audio: streamed(audio, 4096)])
def test_unlike_channels_get_masks_of_their_own(clean):
    bits = np.random.default_rng(0).integers(0, 2, len(VOICE) // 8)
    timecode = 0.25 * (-1.0) ** np.cumsum(np.c_[np.ones_like(bits), bits].ravel()).repeat(4)
    lavalier = VOICE + 0.003 * HISS[1]
    out = clean(np.c_[NOISY, timecode, lavalier, 0 * VOICE])
    assert si_sdr(VOICE, out[:, 0]) > si_sdr(VOICE, clean(NOISY[:, None])) - 1
    assert si_sdr(VOICE, out[:, 2]) > si_sdr(VOICE, lavalier) - 3
    assert not out[:, 3].any()


@pytest.mark.parametrize("pans", [(1, 1), (0.6, 0.6), (0.5, 2)])
def test_a_stereo_pair_shares_one_mask_wherever_its_voices_stand(pans):
    right = np.repeat(pans, len(VOICE) // 2)
    image = np.c_[VOICE, VOICE * right] / np.hypot(1, right)[:, None]
    version = denoised(image + 0.25 * HISS[:2].T, None)
    differences = result_of(version).masks[:, 1]
    assert differences.any(axis=1).mean() < 0.1
    assert decibels(target_of(version) - image, 0.25 * HISS[:2]) < -4


def test_a_stream_does_not_depend_on_its_blocks():
    stereo = np.c_[NOISY, VOICE + BIRDS][: RATE * 3 // 2]
    np.testing.assert_allclose(streamed(stereo, 333), streamed(stereo, len(stereo)), atol=1e-5)


def test_stretches_join_smoothly_on_any_number_of_cores(monkeypatch):
    whole = cleaned(NOISY)
    monkeypatch.setattr(fit_denoise, "_STRETCH", 63)
    monkeypatch.setattr(fit_denoise, "_MARGIN", 63)
    outputs = []
    for threads in (1, 3):
        monkeypatch.setattr(fit_denoise, "THREADS", threads)
        outputs.append(cleaned(NOISY))
    assert np.array_equal(*outputs)
    assert si_sdr(VOICE, outputs[0]) > si_sdr(VOICE, whole) - 1


def test_a_sample_helps_at_any_level():
    birds = 2 * BIRDS
    true = si_sdr(VOICE, cleaned(VOICE + birds, 2 * SAMPLE))
    for gain in (0.01, 100):
        assert si_sdr(VOICE, cleaned(VOICE + birds, gain * SAMPLE)) > true - 1.5
    assert si_sdr(VOICE, cleaned(VOICE + 0.01 * HISS[0], 10 * HISS[1])) > 38


def test_the_pauses_can_be_saved_as_a_sound_and_the_voice_cannot():
    step = last_step(denoised(np.r_[0.6 * HISS[1], NOISY], None))
    assert not can_save_sound(step, step.owners[TARGET])
    save_sound("hiss", step, step.owners[NOISE])
    sound = load_sound("hiss", NOISE)
    assert np.ptp(20 * np.log10(sound.atoms.mean(axis=1)[4:-4])) < 6
    assert si_sdr(VOICE, cleaned(NOISY, hints=(sound, Mark(NOISE, 0, 0.05)))) > 9


def test_the_guard_stops_a_rare_mistake_but_not_the_removal_of_noise():
    rng = np.random.default_rng(0)
    speaks = (np.arange(600) % 100 < 60)[:, None]
    floor = rng.exponential(size=(600, BANDS))
    for snr, is_noisy in ((1e4, False), (3, True)):
        power = (floor + speaks * snr * rng.exponential(size=floor.shape)).astype(np.float32)
        gains = np.where(speaks, np.full(BANDS, snr / (1 + snr), np.float32), np.float32(0))
        gains[430:433] = 0
        RemovalGuard().limit(gains, power, np.zeros(600))
        assert gains[480:500].max() < 0.01
        assert gains[430:433].mean() == pytest.approx(0 if is_noisy else 1, abs=0.02)


@pytest.mark.parametrize(("noise", "stays"), [(1e-5, 1), (0.1, 0)])
def test_faint_rumble_stays_under_a_clean_voice_and_goes_with_other_noise(noise, stays):
    speaks = (np.arange(600) % 100 < 60)[:, None]
    power = np.float32(noise + speaks) * np.random.default_rng(0).exponential(size=(600, BANDS))
    gains = np.repeat(speaks / (1 + noise), BANDS, axis=1).astype(np.float32)
    power[:, :2], gains[:, :2] = 0.2, 0  # 25 dB under the voice
    RemovalGuard().limit(gains, power.astype(np.float32), np.zeros(600))
    assert gains[300:, :2].mean() == pytest.approx(stays, abs=0.02)


def test_the_seed_of_older_commands_is_accepted_and_not_offered(tmp_path):
    path = write(tmp_path / "talk.wav", NOISY[:RATE])
    assert main(["run", "denoise", str(path), "--seed", "3", "--out", str(tmp_path)]) == 0
    assert [field.name for field in fit_denoise.DenoiseParameters.fields()] == ["reduction"]


@corpus.needs_corpus
@pytest.mark.parametrize("has_sample", [False, True])
def test_singing_in_faint_hiss_is_not_harmed_and_keeps_its_treble(has_sample):
    voice = corpus.read("stems/lithium/vocals", mono=True)[: 8 * 44100]
    hiss = np.random.default_rng(0).standard_normal((2, len(voice))) * voice.std() * 10**-1.5
    kept = cleaned(voice + hiss[0], hiss[1] if has_sample else None, rate=44100)
    assert si_sdr(voice, kept) > si_sdr(voice, voice + hiss[0]) - 1
    treble = (np.abs(np.fft.rfft(x)[8 * 8000 :]) for x in (kept, voice))
    assert abs(decibels(*treble)) < 2


def test_only_a_steady_offset_counts_as_one_and_silence_has_none():
    swing = 0.01 * np.sin(np.arange(3000) / 10)
    offsets = np.c_[0.2 + swing, swing + 1e-9].astype(np.float32)
    offsets[100:400] = 0
    fit_denoise._smooth_offsets(offsets)
    assert not offsets[100:400].any()
    assert np.abs(offsets[400:] - [0.2, 0]).max() < 1e-3
