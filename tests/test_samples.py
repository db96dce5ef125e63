"""Files that earlier releases wrote. They are never regenerated, and must always open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.scenes import decibels, stems_of
from workbench.audio.folders import data_folder
from workbench.core.steps import finish
from workbench.document.batch.recipe import recipe_of
from workbench.document.fitting import refit
from workbench.document.io import sounds
from workbench.document.session.file import open_session, save_session
from workbench.listening.archive import open_test
from workbench.listening.merging import merge

SAMPLES = Path(__file__).parent / "samples"


def opened_and_sounding_as_it_did(name):
    work = finish(open_session(SAMPLES / f"{name}.workbench")).work
    with np.load(SAMPLES / f"{name}.npz") as excerpts:  # every 37th frame of each run's stems
        assert len(excerpts) == len(work.runs)
        for run, then in zip(work.runs, excerpts.values(), strict=True):
            assert decibels(stems_of(run)[:, ::37] - then, then) < -80, run.title
    return work


def test_a_session_of_format_1_opens_whole():
    work = opened_and_sounding_as_it_did("session-1")
    assert {run.result.kind for run in work.runs} >= {
        "factors", "groups", "signed", "denoised", "repair", "matrices", "filters",
    }  # fmt: skip
    assert {type(hint).__name__ for run in work.runs for hint in run.hints} >= {
        "Mark", "Box", "Stroke", "Example", "Sound", "ClipLevel",
    }  # fmt: skip
    assert "online-plca" in {run.method.name for run in work.runs}
    assert work.runs[0].notes == "Grüße 音声"


def test_a_session_of_format_2_keeps_waiting_hints_and_dc_offsets():
    work = opened_and_sounding_as_it_did("session-2")
    assert [run.result.kind for run in work.runs] == ["matrices", "filters"]
    for run in work.runs:
        assert run.result.offset == pytest.approx([0.2, -0.1], abs=0.01)
    mark, example = work.hints_for(work.recordings[0])
    assert (mark.start, mark.stop, example.name, example.signal.frames) == (0.1, 0.6, "hum", 2000)


def test_a_run_of_the_speech_model_becomes_denoise_and_refits_and_replays_alike():
    (run,) = opened_and_sounding_as_it_did("session-2-speech").runs
    assert (run.method.name, run.parameters.values()) == ("denoise", {"reduction": 18, "seed": 3})
    then = stems_of(run)
    (replayed,) = finish(recipe_of(run).apply(run.recording))
    for again in (finish(refit(run)), replayed):
        assert decibels(stems_of(again) - then, then) < -50  # other processors round otherwise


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


def test_exported_ratings_open():
    ratings = finish(merge([SAMPLES / "ratings-1.csv"])).ratings
    assert [(r.name, r.condition, r.score, r.comment) for r in ratings] == [
        ("Zoë", "reference", 100, ""),
        ("Zoë", "-6 dB", 62.5, 'dull, "thin"\n音声'),
    ]


def test_sessions_on_files_that_are_now_decoded_differently_keep_their_sound(tmp_path):
    """Videos, several tracks, joined files, damage and a WAV whose header says too little."""
    work = opened_and_sounding_as_it_did("session-2-media")
    finish(save_session(work, tmp_path / "again.workbench"))
    again = finish(open_session(tmp_path / "again.workbench")).work
    for before, after in zip(work.runs, again.runs, strict=True):
        assert np.array_equal(stems_of(before), stems_of(after)), before.recording.name


def test_a_band_that_was_added_before_bands_were_limited_sounds_as_it_did():
    band, boxes = opened_and_sounding_as_it_did("session-2-band").runs
    assert band.result.layers.found.band.peaks is None
    assert len(boxes.result.layers.boxes) == 1
