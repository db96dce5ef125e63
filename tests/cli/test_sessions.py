"""Commands that take a session: one more step, and export."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.scenes import RATE, recording_of, stems_by_name, tones, updated, with_step, write
from workbench import Session
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.document.edits.routing import send
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState

PARTS = tones(1)
STEMS = ["run", "stems", "mix.wav", "--stem", "low.wav", "--stem", "high.wav", "--out", "out"]
FURTHER = ["run", "nmf", "out/mix/mix.workbench", "--components", "2", "--iterations", "2"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, samples in {"mix": PARTS.sum(axis=0), "low": PARTS[0], "high": PARTS[2]}.items():
        write(f"{name}.wav", samples)


def sounds_in(folder):
    return {path.stem: soundfile.read(path)[0] for path in Path(folder).glob("*.wav")}


def test_one_more_step_writes_all_the_sources_and_can_replace_its_session(capsys):
    assert main(STEMS) == 0
    assert main([*FURTHER, "--out", "more"]) == 2
    assert "Say which source" in capsys.readouterr().err
    assert main([*FURTHER, "--on", "low", "--out", "out"]) == 2
    assert main([*FURTHER, "--on", "low", "--out", "out", "--overwrite"]) == 0
    stems = sounds_in("out/mix")
    assert set(stems) == {"source-1", "source-2", "high", "rest"}
    assert np.allclose(sum(stems.values()), PARTS.sum(axis=0), atol=1e-6)
    assert len(Session.open("out/mix/mix.workbench").steps) == 2


def test_export_chooses_sources_and_names_its_files():
    assert main(STEMS) == 0
    flags = ["--only", "LOW", "--without", "low", "--name", "{name}/{name} - {source}.wav"]
    assert main(["export", "out/mix/mix.workbench", "--out", "pair", *flags]) == 0
    pair = sounds_in("pair/mix")
    assert set(pair) == {"mix - low", "mix - without-low"}
    assert np.allclose(pair["mix - low"], PARTS[0], atol=1e-6)
    assert np.allclose(pair["mix - without-low"], PARTS[1] + PARTS[2], atol=1e-6)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--only", "vocals"], "no source 'vocals'"),
        (["--sources", "1", "--name", "all"], "makes two files one"),
        (["--format", "video"], "has no picture"),
    ],
)
def test_a_step_that_could_not_be_exported_is_not_fitted(capsys, monkeypatch, flags, words):
    assert main(STEMS) == 0
    monkeypatch.setattr("workbench.document.fitting.fit_step", None)
    assert main([*FURTHER, "--on", "low", "--out", "more", *flags]) == 2
    assert words in capsys.readouterr().err
    assert not Path("more").exists()


@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [(PARTS[0, :8000], RATE, "low lasts 0:00.500"), (PARTS[0, ::2], 8000, "low is at 8000 Hz")],
)
def test_a_stem_of_another_length_or_rate_is_refused(capsys, samples, rate, words):
    write("low.wav", samples, rate)
    assert main(STEMS) == 2
    assert words in capsys.readouterr().err
    assert not Path("out").exists()


def test_export_brings_stale_steps_up_to_date():
    version = with_step(recording_of(PARTS.sum(axis=0)), components=3, sources=3, iterations=9)
    version = with_step(version, on="source-1", components=2, iterations=9)
    first, second = version.steps
    stale = send(version, first.id, first.members(version.tracks[-1].id), second.source)
    finish(save_session(SessionState().adding(stale), Path("stale.workbench")))
    assert main(["export", "stale.workbench", "--out", "out"]) == 0
    stems, wanted = sounds_in("out"), stems_by_name(updated(stale))
    assert set(stems) == set(wanted) != set(stems_by_name(stale))
    assert all(np.allclose(stems[name], wanted[name], atol=1e-5) for name in wanted)


def test_a_session_with_no_step_exports_remembers_how_and_is_a_recipe():
    session = Session.open("mix.wav")
    (path,) = session.export("out", format="flac16", name="{name} small", rate=8000, loudness=-20)
    assert (path, soundfile.info(path).samplerate) == (Path("out/mix small.flac"), 8000)
    session.save("s.workbench")
    assert finish(open_session(Path("s.workbench"))).state.export.loudness == -20
    assert main(["run", "--recipe", "s.workbench", "mix.wav", "--out", "again"]) == 0
    assert Path("again/mix small.flac").read_bytes() == path.read_bytes()
