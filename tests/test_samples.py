"""Files that earlier releases wrote. They are never regenerated, and must always open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.scenes import decibels, reopened, stems_by_name, stems_of, updated, whole
from workbench.audio.folders import data_folder
from workbench.core.steps import finish
from workbench.document.batch.recipe import recipe_of
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import fit_step
from workbench.document.io import sounds
from workbench.document.landing import with_fit
from workbench.document.mixdown import Remix
from workbench.document.session.file import open_session, save_session
from workbench.document.source import ROOT
from workbench.listening.archive import open_test
from workbench.listening.merging import merge
from workbench.methods.hints import HINT_KINDS, Mark

SAMPLES = Path(__file__).parent / "samples"


def opened_and_sounding_as_it_did(name):
    """The session, and its versions that have steps: one for each run that it had."""
    state = finish(open_session(SAMPLES / f"{name}.workbench")).state
    versions = [version for version in state.versions if version.steps]
    with np.load(SAMPLES / f"{name}.npz") as excerpts:  # every 37th frame of each run's stems
        for version, then in zip(versions, excerpts.values(), strict=True):
            assert version.next_to_fit is None, version.title
            now = stems_of(version)[:, ::37]
            for stem in filter(np.any, then):
                assert min(decibels(each - stem, then) for each in now) < -80, version.title
    return state, versions


def test_a_session_of_format_1_opens_whole():
    _, versions = opened_and_sounding_as_it_did("session-1")
    steps = [version.steps[-1] for version in versions]
    assert {step.result.kind for step in steps} >= {
        "factors", "groups", "signed", "denoised", "repair", "matrices", "filters",
    }  # fmt: skip
    assert {hint.kind for step in steps for hint in step.hints} == set(HINT_KINDS) - {"reference"}
    assert "online-plca" in {step.method.name for step in steps}
    assert versions[0].notes == "Grüße 音声"


def test_a_session_of_format_2_keeps_waiting_hints_and_dc_offsets():
    state, versions = opened_and_sounding_as_it_did("session-2")
    results = [version.steps[0].result for version in versions]
    assert [result.kind for result in results] == ["matrices", "filters"]
    for result in results:
        assert result.offset == pytest.approx([0.2, -0.1], abs=0.01)
    mark, example = state.versions[0].pending_for(ROOT)
    assert (mark.start, mark.stop, example.name, example.signal.frames) == (0.1, 0.6, "hum", 2000)


def test_chains_of_runs_become_versions_that_play_the_same_even_if_out_of_date():
    state, versions = opened_and_sounding_as_it_did("session-2-chains")
    with np.load(SAMPLES / "session-2-chains-remix.npz") as remixes:
        for version, then in zip(versions, remixes.values(), strict=True):
            remix = Remix(version)
            assert np.abs(remix.read(0, remix.frames)[::37] - then).max() < 1e-5, version.title
    assert [len(version.steps) for version in versions] == [1, 2, 3, 2, 1, 2]
    assert (state.shown, versions[0].notes, versions[2].notes) == (versions[2], "first", "third")
    assert {"Clean", "removed", "rest"} <= set(stems_by_name(versions[2]))
    assert len(versions[0].pending_for(versions[0].source_called("source-3").id)) == 1
    (box,) = versions[1].steps[1].hints
    assert box.source in versions[1].steps[1].owners


def test_a_run_of_the_earlier_speech_model_keeps_its_sound_until_it_is_refitted(tmp_path):
    _, (version,) = opened_and_sounding_as_it_did("session-2-speech")
    (step,), then = version.steps, stems_of(version)
    assert (step.method.name, step.parameters.values()) == ("denoise", {"reduction": 18, "seed": 3})
    assert version.next_to_fit is None
    assert np.array_equal(stems_of(reopened(version, tmp_path)), then)
    refitted = with_fit(version, finish(fit_step(version, step)))
    replayed = finish(recipe_of(version).apply(version.recording))
    assert np.array_equal(stems_of(refitted), stems_of(replayed))
    assert -50 < decibels(stems_of(refitted) - then, then) < -6


def test_a_session_of_format_3_opens_whole(tmp_path):
    state = finish(open_session(SAMPLES / "session-3.workbench")).state
    first, regrouped, given = state.versions
    with np.load(SAMPLES / "session-3.npz") as excerpts:  # every 37th frame of stems and remix
        for version, then in zip(state.versions, excerpts.values(), strict=True):
            for each in (version, reopened(version, tmp_path)):
                now = np.array([*stems_of(each), whole(Remix(each))])[:, ::37]
                assert decibels(now - then, then) < -80
    statuses = [regrouped.status(step).value for step in regrouped.steps]
    assert statuses == [*["current"] * 4, "bypassed", "stale"]
    assert first.next_to_fit is given.next_to_fit is updated(regrouped).next_to_fit is None
    assert (state.shown, first.notes, regrouped.name) == (first, "Two\nlines", "Regrouped")
    assert first.steps[1].fit is regrouped.steps[1].fit
    declick, nmf, components, box, _, last = first.steps
    assert (declick.channels, last.span, box.band) == ((1,), (2000, 11000), (2500, 3500))
    assert (components.of_step, nmf.sharpness, len(nmf.hints)) == (nmf.id, 2, 2)
    assert list(stems_by_name(first)) == ["Tief ü", "source-3", "source-4", "source-2", "removed"]
    assert list(stems_by_name(given)) == ["low", "mid", "rest"]
    low = first.tracks[0]
    assert (low.gain_db, low.gain_spans) == (-3, ((5000, 9000, -12),))
    assert first.pending_for(low.id) == (Mark(1, 0.1, 0.4),)
    assert state.export == ExportSettings(
        "flac16", only=(low.id,), pattern="{name} {source}", rate=16000, loudness=-23, dither=False
    )


def test_the_results_that_format_3_added_open_without_their_plug_in_or_command():
    state, versions = opened_and_sounding_as_it_did("session-3-methods")
    steps = [step for version in versions for step in version.steps]
    assert [step.result.kind for step in steps] == [
        "hum", "bleed", "reverb", "speech masks", "occurrences", "song", "masks", "stored stems",
    ]  # fmt: skip
    assert [hint.kind for hint in steps[1].hints] == ["reference"]
    assert [entry.name for entry in state.lineup.entries] == ["input", "cleaned"]


def test_a_learned_sound_opens():
    shutil.copytree(SAMPLES / "sounds-1", data_folder("sounds"), dirs_exist_ok=True)
    sound = sounds.load_sound("Low tone", 0)
    assert sound.atoms[:, 0].argmax() * sound.bin_hz == pytest.approx(300, abs=sound.bin_hz)


def test_a_listening_test_and_its_results_open():
    test = finish(open_test(SAMPLES / "test-1.listening"))
    (item,) = test.items
    assert {"reference", "quiet"} <= set(item.stimuli)
    assert all(signal.read(0, signal.frames).any() for signal in test.audio(0))
    ratings = finish(merge([SAMPLES / "results-1.ratings"])).ratings
    assert {rating.condition: rating.score for rating in ratings}["reference"] == 100


def test_listening_tests_and_results_of_format_2_open():
    test, abx = (finish(open_test(SAMPLES / f"test-2{end}.listening")) for end in ("", "-abx"))
    assert (test.briefing.consent, test.briefing.scale[0]) == ("I agree.", "Dull")
    assert test.briefing.questions[1].choices == ("headphones", "speakers")
    assert (abx.trials, abx.items[0].stimuli) == (5, ("reference", "noisy"))
    merged = finish(merge([SAMPLES / "results-2.ratings", SAMPLES / "results-2-abx.ratings"]))
    assert {(r.test, r.name, r.score) for r in merged.ratings} == {(test.id, "Zoë", 50)}
    assert list(merged.answers.values()) == [
        {"Consent": "agreed", "Age": "30", "You listen on": "speakers"}
    ]
    assert [(s.test, s.correct, s.trials) for s in merged.abx] == [(abx.id, 4, 5)]


def test_exported_ratings_open():
    ratings = finish(merge([SAMPLES / "ratings-1.csv"])).ratings
    assert [(r.name, r.condition, r.score, r.comment) for r in ratings] == [
        ("Zoë", "reference", 100, ""),
        ("Zoë", "-6 dB", 62.5, 'dull, "thin"\n音声'),
    ]


def test_sessions_on_files_that_are_now_decoded_differently_keep_their_sound(tmp_path):
    """Videos, several tracks, joined files, damage and a WAV whose header says too little."""
    state, _ = opened_and_sounding_as_it_did("session-2-media")
    finish(save_session(state, tmp_path / "again.workbench"))
    again = finish(open_session(tmp_path / "again.workbench")).state
    for before, after in zip(state.versions, again.versions, strict=True):
        assert np.array_equal(stems_of(before), stems_of(after)), before.recording.name


def test_a_band_that_was_added_before_bands_were_limited_sounds_as_it_did():
    _, versions = opened_and_sounding_as_it_did("session-2-band")
    band, boxes = (version.steps[-1] for version in versions)
    assert band.result.layers.found.band.peaks is None
    assert len(boxes.result.layers.boxes) == 1
