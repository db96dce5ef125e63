"""Jobs that cannot succeed are refused before their audio is decoded."""

import os
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.scenes import tones, write
from workbench.audio.decoding.decoder import Decoder
from workbench.cli.main import main


@pytest.fixture(autouse=True)
def undecoded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Decoder, "blocks", lambda _: pytest.fail("the audio was decoded"))


def refusal(capsys, *flags):
    assert main(["run", "nmf", "take.wav", "--out", "out", *flags]) == 2
    assert not Path("out/take").exists()
    return capsys.readouterr().err


def write_hours(hours, rate):
    """Mono and 8 bits, which keeps the file small."""
    size = hours * 3600 * rate
    layout = b"fmt " + struct.pack("<IHHIIHH", 16, 1, 1, rate, rate, 1, 8)
    with Path("take.wav").open("wb") as file:
        file.write(b"RIFF" + struct.pack("<I", size + 36) + b"WAVE" + layout)
        file.write(b"data" + struct.pack("<I", size))
        file.truncate(size + 44)


@pytest.mark.parametrize(
    ("shape", "rate", "flags", "words"),
    [
        ((100, 33), 48000, [], "33 channels; the limit is 32"),
        ((100, 2), 768_000, [], "to 384000 Hz"),
        ((100, 2), 48000, ["--components", "257"], "from 1 to 256"),
        ((100, 9), 48000, ["--format", "flac"], "FLAC holds at most 8"),
        ((100, 2), 48000, ["--format", "opus", "--rate", "44100"], "Opus has no rate of 44100"),
        ((100, 2), 48000, ["--format", "video"], "take.wav has no picture"),
        ((100, 2), 48000, ["--loudness", "16"], "from -60 to 0 LUFS"),
        ((100, 2), 48000, ["--only", "vocals"], "no source 'vocals'"),
    ],
)
def test_past_a_limit(capsys, shape, rate, flags, words):
    write("take.wav", np.ones(shape), rate)
    assert words in refusal(capsys, *flags)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("{name}", "makes two files one: out/take.wav. Put {source} in it"),
        ("../{source}", "must stay inside"),
        ("a/../../{source}", "must stay inside"),
        ("C:\\{source}", "must stay inside"),
        ("/{source}", "must stay inside"),
        ("{name}/", "needs a name"),
        ("{stem}", "knows only"),
        ("{source}?", "names that all systems take"),
    ],
)
def test_a_bad_pattern(capsys, pattern, words):
    write("take.wav", tones()[0])
    assert words in refusal(capsys, "--name", pattern).replace(os.sep, "/")


def test_a_pattern_under_which_two_jobs_share_files(capsys):
    files = [str(write(name, tones()[0])) for name in ("a.wav", "b.wav")]
    assert main(["run", "declick", *files, "--out", "out", "--name", "{source}"]) == 2
    assert "Put {name} in it" in capsys.readouterr().err


def test_too_long(capsys):
    write_hours(13, 1000)
    assert "limit of 12 hours" in refusal(capsys)


def test_too_much_for_the_memory(capsys):
    write_hours(12, 1000)
    flags = "--components", "256", "--window", "2", "--overlap", "87.5"
    assert "GB of memory" in refusal(capsys, *flags)


def test_more_stems_than_the_disk_holds(capsys, monkeypatch, tmp_path):
    size = write(tmp_path / "take.wav", tones()[0]).stat().st_size
    usage = shutil.disk_usage(tmp_path)._replace(free=10 * size)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "that needs 8 MB, and 4 MB are free" in refusal(capsys, "--sources", "0")


def test_a_read_only_folder(capsys, monkeypatch, tmp_path):
    def forbidden(dir):
        raise PermissionError(13, "Permission denied")

    write("take.wav", tones()[0])
    (tmp_path / "out").mkdir(0o555)
    if os.access("out", os.W_OK):  # the administrator may write anywhere
        monkeypatch.setattr(tempfile, "TemporaryFile", forbidden)
    assert "Permission denied" in refusal(capsys)
