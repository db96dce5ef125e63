"""dehum, debleed and dereverb, on sounds whose clean versions are known."""

import logging

import numpy as np
import pytest
import soundfile
import soxr

from tests import corpus
from tests.dialogue_scenes import bursts, convolved, echoing, hum, snr, under
from tests.scenes import (
    changed,
    decibels,
    last_step,
    notices_of,
    recording_of,
    reopened,
    result_of,
    stems_of,
    with_step,
    write,
)
from tools.speech_model.voices import synthetic_voice
from workbench import separate
from workbench.cli.main import main
from workbench.core import WorkbenchError
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.core.subtraction import room
from workbench.document.suggestions import suggest
from workbench.methods.hints import Reference
from workbench.methods.repair.family import REMOVED
from workbench.methods.subtraction import fit_dereverb

RATE, SECONDS = 4000, 8
TIME = np.arange(SECONDS * RATE) / RATE
VOICE, DRUMS, OTHER = (bursts(SECONDS, RATE, seed, pace) for seed, pace in enumerate((3, 6, 4)))
HUM = under(VOICE, hum(SECONDS, RATE, harmonics=range(1, 30)), 10)


def bleed_of(sound, seed=0):
    return under(VOICE, echoing(sound, RATE, 0.2, seed)[0], 6)


BLEED = bleed_of(DRUMS)


def cleaned(method, samples, *references, rate=RATE, reference_rate=RATE, **settings):
    """What is kept, shaped like the samples, and the version."""
    hints = tuple(
        Reference(REMOVED, "ref.wav", recording_of(each, reference_rate)) for each in references
    )
    version = with_step(recording_of(samples, rate), method, hints=hints, **settings)
    return stems_of(version)[0].reshape(np.shape(samples)), version


def assert_unchanged(samples, notice, method, *references, **settings):
    samples = np.asarray(samples, np.float32)
    kept, version = cleaned(method, samples, *references, **settings)
    assert np.array_equal(kept, samples) and not stems_of(version)[1].any()
    assert notice in " ".join(notices_of(version))


@pytest.mark.parametrize(
    ("hertz", "harmonics"),
    [(50, range(1, 30)), (60, range(2, 28, 2)), (50, range(6, 30)), (60, [1]), (62.6, range(1, 9))],
    ids=["full", "even", "no fundamental", "sine", "off speed"],
)
def test_hum_is_subtracted(hertz, harmonics):
    voice = bursts(12, RATE, 5)
    kept, version = cleaned("dehum", voice + under(voice, hum(12, RATE, hertz, harmonics), 10))
    assert snr(voice, kept) > 33
    assert float(result_of(version).summary()[0].split()[2]) == pytest.approx(hertz, abs=0.04)


def test_the_spectrogram_colours_the_lines_of_hum_as_removed():
    result = cleaned("dehum", VOICE + HUM)[1].steps[-1].result
    kept, removed = result.levels(np.eye(2), np.arange(4.0), np.array([48.0, 52, 70, 80]))
    np.testing.assert_allclose(kept + removed, np.ones((3, 3)), atol=1e-6)
    assert removed[0].min() > 0.7 and removed[2].max() < 0.4


def test_hum_may_start_jump_and_be_in_one_channel():
    edited = np.where(TIME < 5.3, HUM, np.roll(HUM, 31)) * (TIME > 2.1)
    samples = np.c_[VOICE + edited, OTHER].astype(np.float32)
    kept, _ = cleaned("dehum", samples)
    assert snr(VOICE, kept[:, 0]) > 30
    assert np.array_equal(kept[: 2 * RATE], samples[: 2 * RATE])
    assert np.array_equal(kept[:, 1], OTHER)


def test_nothing_is_put_into_a_muted_gap():
    samples = VOICE + HUM
    samples[9000:9400] = 0
    kept, _ = cleaned("dehum", samples)
    assert not kept[9000:9400].any() and snr(VOICE[9400:], kept[9400:]) > 30


def note(hertz):
    return hum(SECONDS, RATE, hertz, range(1, 9), drift=0) / 20


@pytest.mark.parametrize(
    "samples",
    [
        VOICE,
        note(49.0),
        note(61.74) + note(92.5) + note(155.6),
        np.where(TIME < 4, note(49.0), note(58.27)) + DRUMS,
        np.tile(DRUMS[3000:5000], 16),
        np.sin(2 * np.pi * 1000 * TIME) / 10 + VOICE,
        0 * VOICE,
    ],
    ids=["voice", "drone", "chord", "bass line", "loop", "line-up tone", "silence"],
)
def test_sound_without_hum_comes_back_bit_for_bit(samples):
    assert_unchanged(samples, "No hum was found", "dehum")


def test_a_given_frequency_removes_even_a_note():
    kept, _ = cleaned("dehum", note(49.0) + VOICE / 10, frequency=49)
    assert snr(VOICE / 10, kept) > 15
    with pytest.raises(WorkbenchError, match="at least 40 Hz"):
        cleaned("dehum", VOICE, frequency=5)


def test_hum_is_suggested():
    reasons = [each.reason for each in finish(suggest(ArraySignal(VOICE + HUM, RATE)))]
    assert "It hums at 50 Hz" in reasons


def test_bleed_is_found_in_a_longer_reference_at_another_rate_and_speed():
    padded = np.c_[[np.r_[OTHER, DRUMS, OTHER[::-1]]] * 2].T
    reference = soxr.resample(padded, RATE, 6000 * 1.0003)
    kept, version = cleaned("debleed", VOICE + BLEED, reference, reference_rate=6000)
    assert snr(VOICE, kept) > 28
    *_, earlier, _, way, _, drift, _ = result_of(version).summary()[0].split()
    assert (float(earlier), way, float(drift)) == (8, "earlier,", pytest.approx(300, abs=10))


def test_a_loop_with_many_repeats_is_lined_up_where_it_covers_all():
    loop = np.tile(DRUMS[3000:4000], 32)
    assert snr(VOICE, cleaned("debleed", VOICE + 0.5 * loop, loop)[0]) > 20


def test_two_references_and_a_fader():
    bleed = BLEED * np.interp(TIME, [2, 5], [1, 0.3]) + bleed_of(OTHER, 1)
    assert snr(VOICE, cleaned("debleed", VOICE + bleed, DRUMS, OTHER)[0]) > 23


def test_a_reference_that_holds_the_voice_does_not_eat_it():
    bass = convolved(DRUMS, np.hanning(30))  # above 250 Hz the reference holds only the voice
    kept, _ = cleaned("debleed", VOICE + bleed_of(bass), bass + under(bass, VOICE, 20))
    assert snr(VOICE, kept) > 17


def test_a_channel_can_be_the_reference_of_the_others():
    kept, _ = cleaned("debleed", np.c_[VOICE + BLEED, DRUMS], DRUMS)
    assert snr(VOICE, kept[:, 0]) > 28 and np.array_equal(kept[:, 1], DRUMS)


def test_where_a_short_reference_says_nothing_the_audio_stays():
    samples = VOICE + BLEED
    kept, version = cleaned("debleed", samples, DRUMS[2 * RATE : 6 * RATE])
    outside, inside = (TIME < 1.8) | (TIME > 7), (TIME > 2.3) & (TIME < 5.8)
    assert np.array_equal(kept[outside], samples[outside]) and snr(VOICE[inside], kept[inside]) > 20
    assert "covers only 0:02.0 to 0:06.0" in notices_of(version)[0]


@pytest.mark.parametrize(
    ("reference", "notice"),
    [
        (0 * DRUMS, "is silent"),
        (DRUMS, "No bleed from ref.wav"),
        (DRUMS[:10], "No bleed from ref.wav"),
        (VOICE / 3, "this track itself"),
        (echoing(VOICE, RATE, 0.02)[0] / 10, "the other way"),
    ],
    ids=["silent", "unrelated", "tiny", "itself", "only the voice"],
)
def test_a_useless_reference_changes_nothing(reference, notice):
    assert_unchanged(VOICE, notice, "debleed", reference)


@corpus.needs_corpus
def test_reverberation_is_shortened_and_a_second_channel_helps():
    voice = corpus.read("speech/m2033", 8000, mono=True)[: 6 * 8000]
    (left, early), (right, _) = (echoing(voice, 8000, 0.7, seed) for seed in (0, 1))
    alone = snr(early, cleaned("dereverb", left, rate=8000)[0])
    assert alone > snr(early, left) + 2
    assert snr(early, cleaned("dereverb", np.c_[left, right], rate=8000)[0][:, 0]) > alone + 1
    assert_unchanged(voice, "No reverberation", "dereverb", rate=8000)
    rumble = 3 * left.std() * np.sin(2 * np.pi * 30 * np.arange(len(left)) / 8000)
    assert snr(early, cleaned("dereverb", left + rumble, rate=8000)[0] - rumble) > alone - 2


def test_reverberation_is_removed_only_where_the_denoiser_hears_a_voice(monkeypatch):
    def below_1_khz(_, samples, rate):
        spectrum = np.fft.rfft(samples, axis=0)
        spectrum[1000 * len(samples) // rate :] = 0
        return np.fft.irfft(spectrum, len(samples), axis=0).astype(np.float32)

    monkeypatch.setattr(fit_dereverb, "voice_of", below_1_khz)
    t = np.arange(4 * RATE) / RATE
    notes = 0.01 * np.sin(2 * np.pi * 1500 * t) * np.exp(-4 * (t % 1))
    wet = reverberant()
    removed = wet + notes - cleaned("dereverb", wet + notes)[0]
    assert decibels(removed, wet) > -20 and abs(removed @ notes) < 0.01 * notes @ notes


@pytest.mark.parametrize("samples", [0 * VOICE, HUM, np.random.default_rng(0).normal(0, 0.1, 9000)])
def test_silence_hum_and_noise_are_no_reverberation(samples):
    assert_unchanged(samples, "No reverberation", "dereverb")


def reverberant():
    voice = soxr.resample(synthetic_voice(np.random.default_rng(1), 4, pitch=140), 16000, RATE)
    return echoing(voice / 20, RATE, 0.8)[0]


@pytest.mark.parametrize("method", ["dehum", "debleed", "dereverb"])
def test_the_amount_needs_no_fit_and_any_span_sounds_the_same_after_saving(
    method, tmp_path, monkeypatch
):
    monkeypatch.setattr(room, "_STRICTNESS", 0)  # whatever the networks make of a synthetic voice
    monkeypatch.setattr(room, "_DRY", 0)
    samples = reverberant() if method == "dereverb" else VOICE + HUM + BLEED
    _, version = cleaned(method, samples, *[DRUMS] * (method == "debleed"))
    stems, step = stems_of(version), last_step(version)
    assert decibels(stems[1], samples) > -40 and snr(samples, stems.sum(axis=0)[:, 0]) > 120
    opened = reopened(version, tmp_path)
    assert np.array_equal(result_of(opened).render(np.eye(2), 777, 9999), stems[:, 777:9999])
    less = changed(opened, parameters=step.method.parameters(reduction=20))
    assert less.first_due(()) is None
    assert np.allclose(stems_of(less)[1], 0.9 * stems[1], atol=1e-6)


def test_the_command_a_recipe_and_python_give_the_same(tmp_path, monkeypatch, caplog, capsys):
    monkeypatch.chdir(tmp_path)
    write("talk.wav", VOICE + BLEED, RATE), write("drums.wav", DRUMS, RATE)
    assert main(["run", "debleed", "talk.wav", "--reference", "drums.wav", "--out", "a"]) == 0
    assert "Bleed from drums.wav" in capsys.readouterr().err
    assert main(["run", "--recipe", "a/talk/talk.workbench", "talk.wav", "--out", "b"]) == 0
    with caplog.at_level(logging.INFO):
        stems = separate(VOICE + BLEED, RATE, "debleed", references=[DRUMS, 0 * DRUMS])
    assert "is silent" in caplog.text and list(stems) == ["restored", "removed"]
    for name, stem in stems.items():
        for folder in "ab":
            assert np.array_equal(soundfile.read(f"{folder}/talk/{name}.wav")[0], stem)
    with pytest.raises(WorkbenchError, match="needs references"):
        separate(VOICE, RATE, "debleed")
    with pytest.raises(WorkbenchError, match="must be a list"):
        separate(VOICE, RATE, "debleed", references=DRUMS)
