"""Which files and tracks a command reads, and how it ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.media import Sound, beep_times, beeps, write_media
from tests.scenes import tones, write
from workbench.cli.main import main

COMMAND = [sys.executable, "-c", "import sys, workbench.cli.main as m; sys.exit(m.main())"]
QUICK = ["run", "nmf", "--components", "2", "--iterations", "2", "--out", "out"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mix_in(folder):
    return sum(soundfile.read(path, always_2d=True)[0] for path in Path(folder).glob("*.wav"))


def test_the_default_track_is_read_the_others_are_named_and_one_can_be_chosen(capsys):
    first, second = (
        Sound(beeps(2, 0.5), tags={"language": "deu"}),
        Sound(beeps(2, 1.5), default=True),
    )
    write_media("a.mkv", first, second, picture=2)
    assert main([*QUICK, "a.mkv"]) == 0
    assert beep_times(mix_in("out/a")) == [1.5]
    assert "the others are 1 (deu, mono)" in capsys.readouterr().err
    assert main([*QUICK, "a.mkv", "--track", "1"]) == 2  # it is another job
    assert main([*QUICK, "a.mkv", "--track", "1", "--overwrite"]) == 0
    assert main(["export", "out/a/a.workbench", "--out", "again"]) == 0
    assert main(["run", "--recipe", "out/a/a.workbench", "a.mkv", "--out", "replayed"]) == 0
    assert [beep_times(mix_in(f)) for f in ("out/a", "again", "replayed/a")] == [[0.5]] * 3
    assert main([*QUICK, "a.mkv", "--track", "3", "--overwrite"]) == 2
    assert "has no sound track 3" in capsys.readouterr().err


def test_a_cameras_mono_tracks_are_channels_each_in_its_place():
    late = Sound(beeps(9, 1), "pcm_s24le", clock=lambda _, time: time + 0.5)
    write_media("a.mov", Sound(beeps(5, 0.5), "pcm_s24le"), late, picture=10)
    assert main([*QUICK, "a.mov"]) == 0
    assert [beep_times(channel) for channel in mix_in("out/a").T] == [[0.5], [1.5]]


def test_a_folder_stands_for_all_that_opens_and_the_rest_is_counted(capsys):
    Path("in/more").mkdir(parents=True)
    Path("in/notes.txt").write_text("not audio")
    write_media("in/a.MTS", Sound(beeps(1), "mp2"), format="mpegts")
    write_media("in/b.mka", Sound(beeps(1)))
    write_media("in/b.flac", Sound(beeps(1)))
    write_media("in/no extension", Sound(beeps(1)), format="flac")
    assert main([*QUICK, "in"]) == 0
    assert {path.name for path in Path("out").iterdir()} == {"a", "b", "b.mka", "no extension"}
    assert (
        "Passed over 2 other file(s) or folder(s) in in: more/, notes.txt"
        in capsys.readouterr().err
    )


def test_a_listening_test_takes_all_that_opens_and_counts_the_rest(capsys):
    Path("in/item").mkdir(parents=True)
    Path("in/item/cover.jpg").write_bytes(b"\xff\xd8")
    for name in ("reference.flac", "mine.mka"):
        write_media(f"in/item/{name}", Sound(tones()[0, :, 0]))
    assert main(["test", "build", "in", "--out", "a.listening"]) == 0
    printed = capsys.readouterr()
    assert "mine" in printed.out
    assert "item/cover.jpg" in printed.err


def test_a_home_that_cannot_be_written_stops_no_command(monkeypatch):
    monkeypatch.setenv("WORKBENCH_HOME", str(write(Path("a.wav"), tones(1)[0]) / "home"))
    assert main([*QUICK, "a.wav"]) == 0
    assert np.allclose(mix_in("out/a"), tones(1)[0], atol=1e-6)


def test_wildcards_are_expanded_and_a_name_of_250_bytes_is_done():
    names = ["絆" * 82, "[1] b"]
    for name in names:
        write(Path(f"{name}.wav"), tones(1)[0])
    assert main([*QUICK, "絆*.wav", "[1]*.wav"]) == 0
    assert [len(list(Path("out", name).glob("*.workbench"))) for name in names] == [1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and pipes")
def test_a_reader_that_stops_early_causes_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*COMMAND, "methods"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and pipes")
def test_after_sigterm_the_same_command_does_the_rest():
    files = [str(write(Path(f"{n}.wav"), np.tile(tones(1)[0], (4, 1)))) for n in range(12)]
    with subprocess.Popen([*COMMAND, *QUICK, *files], stdout=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path().glob("out/*/source-1.wav")):
            pass
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 143
    assert main([*QUICK, *files]) == 0
    assert len(list(Path().glob("out/*/*"))) == 3 * len(files)
