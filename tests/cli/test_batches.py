import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from workbench.document.run import Stem

from tests.scenes import RATE, recording_of, run_on, si_sdr, tones, write
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.document import edits
from workbench.document.batch.file_job import BatchOptions
from workbench.document.batch.queue import Batch
from workbench.document.batch.recipe import recipe_of
from workbench.document.fitting import refit
from workbench.document.io import sounds
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.methods.hints import Mark


@pytest.fixture(autouse=True)
def takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/notes.txt").write_text("not audio")
    (tmp_path / "in/._a.wav").write_text("what macOS leaves on other disks")
    return [
        write(tmp_path / f"in/{n}.wav", tones(s).sum(axis=0))
        for n, s in zip("abc", (2, 3, 4), strict=True)
    ]


def save(*runs):
    finish(
        save_session(SessionState((runs[0].input,), runs, runs[-1].id), Path("recipe.workbench"))
    )


def test_a_folder_in_parallel_equals_one_at_a_time_and_a_rerun_redoes_only_what_failed(
    tmp_path, capsys
):
    (tmp_path / "in/bad.WAV").write_text("not audio")
    job = ["run", "nmf", "in", "--components", "3"]
    assert main([*job, "--out", "serial"]) == 1
    assert main([*job, "--out", "parallel", "--jobs", "3"]) == 1
    assert "3 done, 1 failed. Failed: bad.WAV" in capsys.readouterr().err
    for name in "abc":
        pair = (soundfile.read(f"{out}/{name}/source-1.wav")[0] for out in ("serial", "parallel"))
        assert np.array_equal(*pair)
    write(tmp_path / "in/bad.WAV", tones().sum(axis=0))
    assert main([*job, "--out", "serial"]) == 0
    assert "1 done, 3 skipped." in capsys.readouterr().err


def test_a_lost_stem_or_a_dead_link_is_named_and_never_passes_for_done(tmp_path, capsys):
    job = ["run", "nmf", "in", "--components", "3", "--out", "out"]
    assert main(job) == 0
    (tmp_path / "out/a/source-1.wav").write_bytes(b"")
    (tmp_path / "out/b/source-2.wav").unlink()
    assert main(job) == 1
    said = capsys.readouterr().err
    assert said.count("has gone or changed") == 2
    assert "1 skipped, 2 failed" in said
    if sys.platform != "win32":  # where links need a privilege
        (tmp_path / "in/d.wav").symlink_to("unmounted.wav")
        assert main([*job, "--overwrite"]) == 1
        assert "3 done, 1 failed. Failed: d.wav" in capsys.readouterr().err


def test_a_recipe_replays_the_chain_and_its_sounds_but_no_hand_work(tmp_path, capsys):
    blind = run_on(recording_of(tones().sum(axis=0)), components=3, sources=3)
    sounds.save_sound("Low", blind, 0)
    first = run_on(blind.input, components=6, sources=2)
    hints = sounds.load_sound("Low", 0), Mark(1, 0.2, 0.4, silent=True)
    first = finish(refit(replace(edits.change_source(first, 0, name="Low"), hints=hints)))
    second = run_on(Stem(first, 1), span=(0, 2 * RATE), components=2, seed=7)
    save(first, edits.move(second, {0, 1}, 0))
    for _ in range(2):
        assert main(["run", "--recipe", "recipe.workbench", "in/c.wav", "--out", "out"]) == 0
    assert "skipped" in capsys.readouterr().err
    parent, child = finish(open_session(tmp_path / "out/c/c.workbench")).work.runs
    assert [type(hint).__name__ for hint in parent.hints] == ["Sound"]
    assert (child.parameters, child.is_whole) == (second.parameters, True)
    for number, tone in enumerate(tones(4)[1:], 1):
        assert si_sdr(tone, soundfile.read(f"out/c/source-{number}.wav")[0]) > 15


def test_a_recipe_that_rests_on_a_source_made_by_hand_says_so(capsys):
    first = edits.add_source(run_on(recording_of(tones().sum(axis=0)), components=3), {0}, "Mine")
    save(first, run_on(Stem(first, 2), components=2))
    assert main(["run", "in/a.wav", "--out", "out", "--recipe", "recipe.workbench"]) == 2
    assert "“Mine”" in capsys.readouterr().err


def test_a_stopped_batch_can_be_resumed(tmp_path, takes):
    order = BatchOptions(
        recipe_of(run_on(recording_of(tones()[0]), iterations=400)), tmp_path / "out"
    )
    stopped = Batch(takes, order)
    steps = stopped.steps()
    next(steps)
    steps.close()
    assert stopped.jobs[-1].state == "stopped"
    resumed = Batch(takes, order)
    finish(resumed.steps(2))
    assert {job.state for job in resumed.jobs} <= {"done", "skipped"}
