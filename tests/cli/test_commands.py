import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.benchmarks.mixtures import si_sdrs
from tests.scenes import RATE, decibels, tones, write
from workbench.cli.main import main


@pytest.fixture(autouse=True)
def take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "take.wav", tones().sum(axis=0))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_run_writes_stems_and_a_session_that_exports_the_same(tmp_path, take):
    assert main(["run", "nmf", "take.wav", "--out", "out", "--components", "3"]) == 0
    assert names(tmp_path / "out/take") == ["source-1.wav", "source-2.wav", "take.workbench"]
    stems = [soundfile.read(f"out/take/source-{n}.wav")[0] for n in (1, 2)]
    assert decibels(sum(stems) - soundfile.read(take)[0], sum(stems)) < -100
    assert decibels(*stems) > 0
    assert main(["export", "out/take/take.workbench", "--out", "again"]) == 0
    assert np.array_equal(soundfile.read("again/source-1.wav")[0], stems[0])
    assert main(["export", "out/take/take.workbench", "--out", "again"]) == 2
    assert main(["export", "out/take/take.workbench", "--out", "again", "--remix"]) == 0
    assert np.array_equal(soundfile.read("again/remix.wav")[0], soundfile.read(take)[0])


@pytest.mark.parametrize("method", ["nmf", "group-nmf", "spectral-pca"])
def test_more_sources_than_components_draw_a_note(method, tmp_path, capsys):
    flags = ["--out", "out", "--components", "2", "--sources", "5"]
    assert main(["run", method, "take.wav", *flags]) == 0
    assert "has 2 instead of 5" in capsys.readouterr().err
    assert names(tmp_path / "out/take") == ["source-1.wav", "source-2.wav", "take.workbench"]


@pytest.mark.parametrize("divergence", ["kl", "is"])
@pytest.mark.parametrize("fade", [1, 400])
@pytest.mark.parametrize("length", [1, 2], ids=["in turn", "overlapping"])
def test_three_gated_tones_get_a_source_each(length, fade, divergence):
    time = np.arange((2 + length) * RATE) / RATE
    parts = [
        np.convolve((k <= time) & (time < k + length), np.ones(fade) / fade, "same")
        * np.sin(2 * np.pi * hz * time) / 4
        for k, hz in enumerate((440, 660, 880))
    ]  # fmt: skip
    write("tones.wav", np.sum(parts, axis=0))
    flags = ["--out", "out", "--sources", "3", "--divergence", divergence]
    assert main(["run", "nmf", "tones.wav", *flags]) == 0
    stems = [soundfile.read(f"out/tones/source-{n}.wav")[0] for n in (1, 2, 3)]
    assert si_sdrs(parts, stems).min() > 20


def test_a_span_gives_full_length_stems_and_a_rest(tmp_path):
    flags = ["--components", "3", "--sources", "0", "--span", "1", "2"]
    assert main(["run", "nmf", "take.wav", "--out", "out", *flags]) == 0
    assert names(tmp_path / "out/take")[:4] == ["rest.wav", *(f"source-{n}.wav" for n in (1, 2, 3))]
    assert soundfile.info("out/take/source-3.wav").frames == 3 * RATE


def test_the_same_job_is_skipped_and_another_needs_overwrite(tmp_path, capsys):
    job = ["run", "nmf", "take.wav", "--out", "out", "--components", "3"]
    assert main([*job, "--sources", "3"]) == 0
    assert main([*job, "--sources", "3"]) == 0
    assert "skipped" in capsys.readouterr().err
    assert main(job) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert main([*job, "--overwrite"]) == 0
    assert "source-3.wav" not in names(tmp_path / "out/take")


def test_one_bad_file_does_not_stop_the_others(tmp_path, capsys):
    write("silent.wav", np.zeros(RATE))
    assert main(["run", "nmf", "silent.wav", "take.wav", "--out", "out"]) == 1
    assert "silent.wav: This audio is silent" in capsys.readouterr().err
    assert names(tmp_path / "out") == ["take"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "nmf", "take.wav", "other/take.flac"], "same folder"),
        (["run", "nmf", "take.wav", "--iterations", "-5"], "Iterations must be"),
        (["run", "nmf", "take.wav", "--span", "9", "10"], "holds no audio"),
        (["run", "nmf", "absent.wav"], "No such file"),
        (["export", "take.wav"], "not a session"),
    ],
)
def test_errors_exit_with_2_and_write_nothing(tmp_path, capsys, arguments, words):
    assert main([*arguments, "--out", "out"]) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_says_so():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    ended = subprocess.run(
        [sys.executable, "-m", "workbench"], env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 2
    assert "no display" in ended.stderr


def test_a_name_that_the_pipe_cannot_encode_does_not_stop_a_batch(take):
    take.rename("絆.wav")
    write("絆絆.wav", tones()[0])
    ended = subprocess.run(
        [sys.executable, "-m", "workbench", "run", "spectral-pca", ".", "--out", "out"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.count(rb"\u7d46.workbench") == 2
