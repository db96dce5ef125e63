"""Files that earlier releases wrote. They are never regenerated, and must always open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.scenes import decibels, stems_of
from workbench.audio.folders import data_folder
from workbench.core.steps import finish
from workbench.document import sounds
from workbench.document.session.file import open_session
from workbench.listening.archive import open_test
from workbench.listening.merging import merge

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("session-*.workbench")), ids=lambda p: p.stem)
def test_a_session_opens_whole_and_sounds_as_it_did(path):
    work = finish(open_session(path)).work
    assert {run.result.kind for run in work.runs} >= {
        "factors", "groups", "signed", "denoised", "repair", "matrices", "filters",
    }  # fmt: skip
    assert {type(hint).__name__ for run in work.runs for hint in run.hints} >= {
        "Mark", "Box", "Stroke", "Example", "Sound", "ClipLevel",
    }  # fmt: skip
    assert work.runs[0].notes == "Grüße 音声"
    with np.load(path.with_suffix(".npz")) as excerpts:  # every 37th frame of each run's stems
        assert len(excerpts) == len(work.runs)
        for run, then in zip(work.runs, excerpts.values(), strict=True):
            assert decibels(stems_of(run)[:, ::37] - then, then) < -80, run.title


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
