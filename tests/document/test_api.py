"""The public `Session`, `Step` and `Denoiser`. tests/test_docs.py runs the manual's examples."""

import numpy as np
import pytest
import soundfile

import workbench
from tests.scenes import RATE, decibels, recording_of, si_sdr, tones, write
from tests.speech_scenes import voice_and_birds
from workbench import Denoiser, Session, WorkbenchError
from workbench.core.steps import finish
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.document.session.file import save_session
from workbench.document.state import SessionState
from workbench.document.version import Version

TONES = tones()
MIX = TONES.sum(axis=0)
QUICK = {"components": 3, "sources": 3, "iterations": 30}


@pytest.fixture
def session():
    return Session.from_samples(MIX, RATE)


def test_steps_add_up_follow_a_change_and_come_back_from_a_file(session, tmp_path):
    first = session.add("nmf", **QUICK)
    second = session.add("declick", on="source-2")
    first.send([first.routing.index("source-3")], "source-2")
    assert session.sources == ["source-1", "source-2", "removed"]
    assert si_sdr(TONES[1] + TONES[2], session.stems()["source-2"]) > 15
    first.change(components=4)
    assert (first.w.shape[1], len(first.h), first.settings["components"]) == (4, 4, 4)
    session.save(tmp_path / "a.workbench")
    again = Session.open(tmp_path / "a.workbench")
    assert [step.method for step in again.steps] == ["nmf", "declick"]
    for path in again.export(tmp_path / "out"):
        assert np.array_equal(soundfile.read(path, dtype="f4")[0], session.stems()[path.stem])
    second.remove()
    first.bypass()
    assert np.array_equal(session.stems()["recording"], MIX)
    with pytest.raises(WorkbenchError, match="has been removed"):
        second.bypass()


def test_components_are_grouped_split_merged_and_sent_for_a_while(session):
    step = session.add("nmf", components=2, sources=1, iterations=30)
    step.split(int(np.argmin(step.w.max(axis=0))))  # the one with two peaks
    step.group(3, by="pitch")
    assert len(session.sources) == 3
    assert all(max(si_sdr(t, stem) for stem in session.stems().values()) > 5 for t in TONES)
    step.send([0], "Aside", span=(1, 2))
    aside = session.stems()["Aside"]
    assert aside[RATE : 2 * RATE].any() and not aside[:RATE].any()
    step.merge([1, 2])
    step.shape(sharpness=2, smoothing=30)
    assert len(step.routing) == 2
    assert decibels(sum(session.stems().values()) - MIX, MIX) < -100


def test_hints_guide_a_step_and_travel_as_labels(session, tmp_path):
    step = session.add("nmf", components=6, iterations=30)
    for name, band in (("high", (2300, 3500)), ("source-1", (200, 1400))):
        step.box(name, (0.1, 1.4), band)
    step.mark("high", (2.5, 3), silent=True)
    high = session.stems()["high"]
    assert si_sdr(TONES[2, : 2 * RATE], high[: 2 * RATE]) > 15
    assert not high[round(2.7 * RATE) : round(2.9 * RATE)].any()
    step.export_labels(tmp_path / "hints.txt")
    other = Session.from_samples(MIX, RATE)
    other.add("nmf", components=6, iterations=30).import_labels(tmp_path / "hints.txt")
    assert si_sdr(high, other.stems()["high"]) > 15


def test_a_mark_tells_a_cleaning_step_what_to_remove(session):
    step = session.add("fill-gaps")
    step.mark("removed", (0.5, 0.51))
    assert np.flatnonzero(session.stems()["removed"].any(axis=1))[[0, -1]].tolist() == [8000, 8159]


def test_a_learned_sound_finds_its_source_in_another_session(session):
    session.add("nmf", **QUICK)
    session.save_sound("middle", "source-2")
    other = Session.from_samples(MIX[::-1], RATE)
    other.add("nmf", components=6, sounds=["middle"])
    assert si_sdr(TONES[1, ::-1], other.stems()["middle"]) > 15


def test_stems_from_files_and_arrays_leave_the_rest(session, tmp_path):
    session.add("stems", stems={"low": write(tmp_path / "x.wav", TONES[0]), "middle": TONES[1]})
    assert session.sources == ["low", "middle", "rest"]
    assert np.allclose(list(session.stems().values()), TONES, atol=1e-6)


def test_a_mixture_is_grouped_and_scored_by_its_references(tmp_path):
    parts = [
        MixturePart(recording_of(tone, name=name)) for tone, name in zip(TONES, "abc", strict=True)
    ]
    state = SessionState().adding(Version(finish(mix("m", parts))))
    finish(save_session(state, tmp_path / "m.workbench"))
    session = Session.open(tmp_path / "m.workbench")
    session.add("nmf", components=6, iterations=30).group_best()
    stems, scores = session.stems(), session.scores()
    for name, theirs in zip("abc", workbench.score(TONES, [stems[n] for n in "abc"]), strict=True):
        assert scores[name].si_sdr == pytest.approx(theirs.si_sdr, abs=0.01)


def test_a_call_that_fails_names_the_cause_and_changes_nothing(session):
    step = session.add("nmf", **QUICK)
    before = session.stems()
    for call, words in [
        (lambda: session.add("declick"), "Say which source"),
        (lambda: session.add("declick", on="voice"), "no source 'voice'"),
        (lambda: session.add("declick", on="source-1", channels=[5]), "no channel"),
        (lambda: session.add("declick", on="source-1", span=(7, 8)), "holds no audio"),
        (lambda: session.add("ica", on="source-1", sounds=["x"]), "no learned sounds"),
        (lambda: step.send([3], "new"), "0 to 2"),
        (lambda: step.change(components=0), "Components must be"),
        (lambda: step.box("new", (0, 1), (500, 100)), "band must rise"),
        (lambda: step.shape(sharpness=0), "sharpness must be"),
        (lambda: step.group(2, by="mood"), "cue must be"),
    ]:
        with pytest.raises(WorkbenchError, match=words):
            call()
    assert list(session.stems()) == list(before)
    assert np.array_equal(list(session.stems().values()), list(before.values()))


def test_the_denoiser_streams_what_denoise_gives_at_once():
    voice, birds, sample = voice_and_birds()
    denoiser = Denoiser(sample, RATE, reduction=12)
    padded = np.pad(voice + birds, (0, denoiser.delay))
    blocks = [denoiser.process(block) for block in np.array_split(padded, 37)]
    target, noise = np.concatenate(blocks, axis=1)[:, denoiser.delay :]
    assert np.allclose(target + noise, voice + birds, atol=1e-6)
    at_once = workbench.separate(voice + birds, RATE, "denoise", noise=sample, reduction=12)
    assert decibels(target - at_once["target"], target) < -12  # a file is heard beforehand
    assert np.array_equal(
        Denoiser(rate=RATE).process(voice)[0], Denoiser(None, RATE).process(voice)[0]
    )
    assert Denoiser(rate=RATE, block=256, seed=3).delay == 0.048 * RATE
    with pytest.raises(WorkbenchError, match="needs the sample rate"):
        Denoiser(RATE)
    for block, words in ((np.ones((9, 2)), "must be"), (np.full(9, np.nan), "NaN")):
        with pytest.raises(WorkbenchError, match=words):
            denoiser.process(block)
