import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.scenes import RATE, recording_of, si_sdr, stems_by_name, tones, with_step, write
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.document.batch.file_job import BatchOptions
from workbench.document.batch.queue import Batch
from workbench.document.batch.recipe import recipe_of
from workbench.document.edits.routing import send
from workbench.document.edits.sources import add_source, change_source
from workbench.document.edits.steps import add_move
from workbench.document.export_settings import ExportSettings
from workbench.document.io import sounds
from workbench.document.session.file import open_session, save_session
from workbench.document.source import Source
from workbench.document.state import SessionState
from workbench.methods.hints import Mark

QUICK = ["run", "nmf", "--components", "2", "--iterations", "2"]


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


def save(version, export=None):
    finish(save_session(SessionState(export=export).adding(version), Path("recipe.workbench")))


def written(folder, pattern="*.*"):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob(pattern)}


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


def test_a_recipe_replays_the_steps_and_their_sounds_but_no_hand_work(tmp_path, capsys):
    blind = with_step(recording_of(tones().sum(axis=0)), components=3, sources=3)
    sounds.save_sound("Low", blind.steps[0], blind.tracks[0].id)
    hints = sounds.load_sound("Low", 0), Mark(0, 0.2, 0.4)
    version = with_step(blind.recording, hints=hints, named=(Source(0, "Low"),), components=6)
    version = with_step(version, on="other", span=(0, 2 * RATE), components=2, seed=7)
    low, second = version.source_called("Low").id, version.steps[1]
    version = add_move(send(version, second.id, {0}, low), low, second.source, (0, RATE))
    save(version)
    for _ in range(2):
        assert main(["run", "--recipe", "recipe.workbench", "in/c.wav", "--out", "out"]) == 0
    said = capsys.readouterr().err
    assert "skipped" in said
    assert "leaves out 1 step" in said
    first, then = finish(open_session(tmp_path / "out/c/c.workbench")).state.shown.steps
    assert [type(hint).__name__ for hint in first.hints] == ["Sound"]
    assert (then.parameters, then.span) == (second.parameters, None)
    for name, tone in zip(("Low", "source-1", "source-2"), tones(4), strict=True):
        assert si_sdr(tone, soundfile.read(f"out/c/{name}.wav")[0]) > 15


def test_a_recipe_that_rests_on_a_source_made_by_hand_says_so(capsys):
    version, mine = add_source(with_step(recording_of(tones().sum(axis=0)), components=3), "Mine")
    save(with_step(send(version, version.steps[0].id, {0}, mine), on="Mine", components=2))
    assert main(["run", "in/a.wav", "--out", "out", "--recipe", "recipe.workbench"]) == 2
    assert "“Mine”" in capsys.readouterr().err


def test_a_recipe_from_the_window_numbers_automatic_sources_alike_in_every_file():
    save(with_step(recording_of(tones(2).sum(axis=0))), ExportSettings(shown_names=True))
    assert main(["run", "--recipe", "recipe.workbench", "in/a.wav", "--out", "out"]) == 0
    assert {"a/source-1.wav", "a/source-2.wav"} <= written("out")


def test_a_recipe_replays_the_export_with_its_names_and_faders_unless_flags_say_otherwise():
    version = with_step(recording_of(tones(2).sum(axis=0)), components=3, sources=3)
    low, middle, high = (track.id for track in version.tracks)
    version = change_source(change_source(version, low, name="Bass"), middle, gain_db=-20.0)
    version = change_source(version, high, muted=True)
    save(version, ExportSettings("flac", remix=True, pattern="mixes/{name}"))
    job = ["run", "--recipe", "recipe.workbench", "in/a.wav", "--out"]
    assert main([*job, "out"]) == 0
    stems = stems_by_name(version)
    remix = soundfile.read("out/mixes/a.flac")[0]
    assert np.allclose(remix, stems["Bass"] + 0.1 * stems["source-2"], atol=1e-5)
    assert (
        main([*job, "other", "--only", "bass", "--name", "{name}/{source}", "--rate", "8000"]) == 0
    )
    assert written("other") == {"a/Bass.flac", "a/a.workbench"}
    # What a recipe makes is a recipe too.
    assert main(["run", "--recipe", "other/a/a.workbench", "in/b.wav", "--out", "third"]) == 0
    assert soundfile.info("third/b/Bass.flac").samplerate == 8000


def test_subfolders_are_mirrored_and_the_output_among_them_is_not_read(takes, capsys):
    Path("in/day 2/card").mkdir(parents=True)
    takes[1].rename("in/day 2/card/a.wav")
    takes[2].unlink()
    job = [*QUICK, "in", "--recursive", "--only", "source-1", "--name", "{name} {source}", "--out"]
    for _ in range(2):
        assert main([*job, "in/out"]) == 0
    assert written("in/out", "*.wav") == {"a source-1.wav", "day 2/card/a source-1.wav"}
    assert "note: 2 skipped." in capsys.readouterr().err


def test_files_that_a_batch_wrote_beside_its_inputs_are_not_its_next_inputs(capsys):
    job = [*QUICK, "in", "--out", "in", "--without", "source-2", "--name", "{name}-clean"]
    assert main(job) == main(job) == 0
    assert "note: 3 skipped." in capsys.readouterr().err
    assert main([*job[:-1], "{name}", "--overwrite"]) == 2
    assert "never overwritten" in capsys.readouterr().err


def test_a_stopped_batch_can_be_resumed(tmp_path, takes):
    options = BatchOptions(
        recipe_of(with_step(recording_of(tones()[0]), iterations=400)), tmp_path / "out"
    )
    stopped = Batch(takes, options)
    steps = stopped.steps()
    next(steps)
    steps.close()
    assert stopped.jobs[-1].state == "stopped"
    resumed = Batch(takes, options)
    finish(resumed.steps(2))
    assert {job.state for job in resumed.jobs} <= {"done", "skipped"}
