from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests import corpus
from tests.core.denoising.test_separators import separator_for
from tests.scenes import (
    RATE,
    changed,
    decibels,
    last_step,
    notices_of,
    recording_of,
    refitted,
    reopened,
    result_of,
    si_sdr,
    stems_of,
    write,
)
from tests.speech_scenes import denoised, streamed, target_of, voice_and_birds
from workbench import separate
from workbench.cli.main import main
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.document.io.sounds import load_sound, save_sound
from workbench.methods.denoising import fitting
from workbench.methods.denoising.family import NOISE, TARGET
from workbench.methods.denoising.online_plca import ONLINE_PLCA
from workbench.methods.denoising.pictures import LearningHistory
from workbench.methods.hints import Example, Mark
from workbench.methods.method import Job
from workbench.methods.pictures import Strip

WAYS = [{}, {"method": "online-plca"}, {"method": "online-plca", "model": "is"}, {"method": "plca"}]


def save_noise(step):
    save_sound("birds", step, step.owners[NOISE])


def gain(version, voice):
    return si_sdr(voice, target_of(version)) - si_sdr(voice, version.recording.read(0, len(voice)))


@pytest.mark.parametrize(("way", "least"), list(zip(WAYS, (12, 6, 0, 6), strict=True)))
def test_birds_are_removed_and_stems_sum_to_the_input(way, least):
    voice, birds, sample = voice_and_birds()
    version = denoised(voice + birds, sample, **way)
    assert gain(version, voice) > least
    assert decibels(stems_of(version).sum(axis=0)[:, 0] - (voice + birds), voice + birds) < -100


def test_an_example_of_the_target_supervises_plca():
    voice, birds, sample = voice_and_birds()
    right, wrong = (
        denoised(voice + birds, sample, method="plca", example=x) for x in (voice, birds)
    )
    assert gain(right, voice) > 10 > gain(wrong, voice)


def test_online_plca_sounds_as_its_stream_does():
    voice, birds, sample = voice_and_birds()
    live = streamed(separator_for("published", sample), voice + birds, 480)
    step = denoised(voice + birds, sample, method="online-plca", reduction=60)
    assert decibels(target_of(step) - live, live) < -15  # their noise atoms differ a little


@pytest.mark.parametrize("way", WAYS)
def test_levels_do_not_matter_and_silence_stays_silent(way):
    voice, birds, sample = (x[:RATE] for x in voice_and_birds())
    mixture = np.r_[np.zeros(4000), voice + birds, np.zeros(8000), voice[:4000]]
    usual = target_of(denoised(mixture, sample, **way))
    faint = target_of(denoised(mixture * 2.0**-24, sample * 2.0**10, **way))
    assert decibels(faint * 2.0**24 - usual, usual) < (-60 if way else -30)  # its level is found
    assert not usual[:2900].any()
    assert not usual[21100:26900].any()


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (22050, 6), (44100, 2), (96000, 2)])
def test_any_rate_keeps_the_image(rate, channels):
    voice, birds, sample = voice_and_birds(rate=rate)
    pan = np.linspace(1, -0.5, channels, dtype=np.float32)
    target = target_of(denoised(np.outer(voice + birds, pan), sample, rate))
    assert si_sdr(voice, target[:, 0]) > si_sdr(voice, voice + birds) + 8
    assert decibels(target - np.outer(target[:, 0], pan), target) < -100


def test_the_reduction_needs_no_refit_and_leaves_steady_room_tone():
    _, birds, sample = voice_and_birds()
    version = denoised(birds, sample)
    gentle = changed(version, parameters=replace(last_step(version).parameters, reduction=12))
    assert gentle.next_to_fit is None
    for kept, heard in zip(target_of(gentle).reshape(6, -1), birds.reshape(6, -1), strict=True):
        assert decibels(kept, heard) == pytest.approx(-12, abs=1.5)


def test_a_preview_learns_from_marks_outside_it():
    voice, birds, sample = voice_and_birds()
    audio, hints = np.r_[sample, voice + birds], (Mark(NOISE, 0, 3),)
    preview = denoised(audio, None, hints=hints, span=(3 * RATE, 6 * RATE))
    assert np.array_equal(target_of(preview)[: 3 * RATE, 0], sample)
    assert si_sdr(voice, target_of(preview)[3 * RATE :]) > 12
    extended = refitted(preview, span=None)
    assert np.array_equal(result_of(extended).sample, result_of(preview).sample)


def test_the_quietest_spans_are_proposed_and_kept_for_the_whole():
    voice, birds, sample = voice_and_birds()
    speech = np.r_[voice, voice, 0 * voice]
    audio = speech + 0.1 * np.r_[birds, birds, sample]
    preview = denoised(audio, None, method="plca", span=(3 * RATE, 9 * RATE))
    extended = refitted(preview, span=None)
    regions = result_of(extended).pictures.get(Strip).regions
    inside = np.concatenate([speech[round(r.start * RATE) : round(r.stop * RATE)] for r in regions])
    assert len(inside) > RATE / 2
    assert inside.std() < 0.05 * voice.std()
    assert "No noise was marked" in notices_of(preview)[0]
    assert np.array_equal(result_of(extended).learning.noise, result_of(preview).learning.noise)


@corpus.needs_corpus
def test_a_learned_sound_does_as_well_as_its_marks_and_sessions_keep_it(tmp_path):
    speech = np.r_[np.zeros(5 * RATE), corpus.read("speech/f3080", mono=True)[: 10 * RATE]]
    birds = corpus.read("noise/birds", mono=True)[: len(speech)]
    mixture = speech + birds * 0.7 * speech.std() / birds.std()
    marked = denoised(mixture, None, hints=(Mark(NOISE, 0, 4.5),))
    save_noise(last_step(reopened(marked, tmp_path)))
    version = denoised(mixture, None, hints=(load_sound("birds", NOISE),))
    assert gain(version, speech) > gain(marked, speech) - 0.7
    assert last_step(reopened(version, tmp_path)).hints[0].heard is True


def test_a_result_saved_without_frames_of_the_noise_still_gives_a_sound():
    voice, birds, sample = voice_and_birds()
    version = denoised(voice + birds, sample, method="plca")
    arrays = {
        name: array for name, array in result_of(version).arrays().items() if name != "sample"
    }
    older = result_of(version).from_arrays(result_of(version).signal, arrays)
    save_noise(replace(last_step(version), fit=replace(last_step(version).fit, result=older)))
    assert gain(denoised(voice + birds, None, hints=(load_sound("birds", NOISE),)), voice) > 10


def test_the_noise_may_be_a_learned_sound_or_at_another_rate():
    voice, birds, _ = voice_and_birds(rate=44100)
    sample = voice_and_birds()[2]
    save_noise(last_step(denoised(sample, sample)))
    sound = load_sound("birds", NOISE)
    for hint in (sound, Example(NOISE, "birds.wav", recording_of(sample))):
        version = denoised(voice + birds, None, 44100, hints=(hint,))
        assert gain(version, voice) > 10
    assert "birds.wav is at 16000 Hz" in notices_of(version)[0]


@pytest.mark.parametrize("way", WAYS)
def test_bad_samples_are_refused_plainly(way):
    voice, birds, sample = voice_and_birds()
    for audio, noise, hints, words in (
        (voice, 0 * sample, (), "silent"),
        (voice, sample[:800], (), "too short"),
        (voice, None, (Mark(NOISE, 1, 1.001),), "too short"),
        (voice, None, (Mark(TARGET, 7, 9, silent=True),), "outside the audio"),
        (0 * voice, sample[:4000], (), "audio is silent"),
        (0 * voice, None, (), "audio is silent"),
    ):
        with pytest.raises(WorkbenchError, match=words):
            denoised(audio, noise, hints=hints, **way)
    if way:
        with pytest.raises(WorkbenchError, match="too little sound"):
            denoised(birds[:100], None, **way)
    tiny = denoised(birds[:100], sample[:6000], **way)
    assert np.isfinite(stems_of(tiny)).all()
    assert "only 0.4 s" in notices_of(tiny)[0]


def test_atoms_grow_from_random():
    voice, birds, sample = voice_and_birds()
    version = denoised(voice + birds, sample, method="online-plca", reduction=12)
    learning = result_of(version).pictures.get(LearningHistory)
    assert len(learning.snapshots) == len(learning.learned) + 1
    assert np.array_equal(learning.snapshots[0], learning.initial)
    assert learning.at(2.9).target.mean() < learning.initial.mean() / 2
    trace = learning.trace(0, 3, now=3)
    assert np.array_equal(trace.learned, trace.noise_distance >= trace.threshold)
    assert trace.buffered.sum() == 60


def test_a_long_fit_keeps_few_pictures_but_still_steps_by_frames(monkeypatch):
    voice, birds, sample = (x[:RATE] for x in voice_and_birds())
    hints = (Example(NOISE, "birds", recording_of(sample)),)
    job = Job(recording_of(voice + birds), ONLINE_PLCA.parameters(), hints=hints)
    every = finish(ONLINE_PLCA.solve(job)).result.learning
    monkeypatch.setattr(fitting, "_MOST_SNAPSHOTS", 5)
    shown = [
        each.pictures().get(LearningHistory) for each in ONLINE_PLCA.solve(job) if each.pictures
    ]
    assert len(shown[-1].snapshots) <= 6
    assert np.array_equal([each.at(9).target for each in shown], every.snapshots[1:])


@pytest.mark.parametrize("way", WAYS)
def test_a_session_keeps_the_sound_and_the_pictures(way, tmp_path):
    voice, birds, sample = voice_and_birds()
    version = denoised(voice + birds, sample, reduction=12, **way)
    learning = result_of(version).pictures.get(LearningHistory)
    again = reopened(version, tmp_path)
    assert np.array_equal(stems_of(again), stems_of(version))
    if way:
        assert np.array_equal(result_of(again).learning.at(1.5).target, learning.at(1.5).target)


def test_levels_colour_each_source_where_it_is():
    voice, birds, sample = voice_and_birds()
    (components,) = denoised(np.r_[voice, birds], sample).flow.components.values()
    result = components.result
    levels = result.levels(np.eye(2), np.linspace(0, 6, 41), np.geomspace(150, 4000, 9))
    assert levels.shape == (2, 8, 40)
    assert levels[TARGET, :4, :20].mean() > 0.7
    assert levels[NOISE, -1, 22:].mean() > 0.7


def test_command_line(tmp_path):
    voice, birds, sample = voice_and_birds()
    path = write(tmp_path / "talk.wav", np.r_[sample, voice + birds])
    flags = ["--noise-span", "0", "3", "--reduction", "12", "--out", str(tmp_path)]
    assert main(["run", "denoise", str(path), *flags]) == 0
    target, noise = (soundfile.read(tmp_path / "talk" / f"{n}.wav")[0] for n in ("target", "noise"))
    assert decibels(target[: 2 * RATE], sample[: 2 * RATE]) == pytest.approx(-12, abs=1)
    assert np.allclose(target + noise, soundfile.read(path)[0], atol=1e-6)


@corpus.needs_corpus
def test_recorded_speech_in_recorded_noise():
    voice = corpus.read("speech/f3080", mono=True)[: 5 * RATE]
    sample, frogs = corpus.read("noise/frogs", mono=True)[: 10 * RATE].reshape(2, -1)
    assert gain(denoised(voice + frogs * voice.std() / frogs.std(), sample), voice) > 8


def test_the_names_say_what_runs(tmp_path, capsys):
    voice, birds, sample = voice_and_birds()
    learning = result_of(denoised(voice + birds, sample, method="online-plca")).learning
    assert learning.learned.any() and learning.snapshots.shape[1] == 7
    assert main(["methods"]) == 0
    (line,) = (each for each in capsys.readouterr().out.splitlines() if each.startswith("denoise"))
    assert "trained neural network" in line
    path = str(write(tmp_path / "voice.wav", voice))
    assert main(["run", "online-plca", path, "--model", "speech", "--out", str(tmp_path)]) == 2
    assert "Use denoise" in capsys.readouterr().err
    with pytest.raises(WorkbenchError, match="Use denoise"):
        separate(voice, RATE, "online-plca", model="speech")
