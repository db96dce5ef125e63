"""Outside separators as steps, with a small script in the place of a real one."""

import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
import soundfile

from tests.outside import SCRIPT, Separator, words
from tests.scenes import RATE, decibels, recording_of, stems_by_name, tones, with_step, write
from workbench import Session, WorkbenchError, separate
from workbench.audio.layouts import speaker_pairs
from workbench.cli.main import main
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.batch.recipe import recipe_of
from workbench.document.edits.sources import change_source
from workbench.document.edits.steps import Request, add_step
from workbench.document.fitting import apply, update
from workbench.document.outside import commands
from workbench.document.version import Version
from workbench.methods.external.commands import COMMAND
from workbench.methods.external.stored_stems import store

MIX = tones(0.3).sum(axis=0)


@pytest.fixture
def separator(tmp_path, monkeypatch):
    separator = Separator(tmp_path, monkeypatch)
    yield separator
    until(lambda: not separator.left_behind())


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_shares(stems, mix, tolerance=1e-6, **shares):
    assert list(stems) == list(shares)
    for name, share in shares.items():
        assert stems[name] == pytest.approx(share * mix, abs=tolerance), name
    assert sum(stems.values()) == pytest.approx(mix, abs=1e-6)


def test_the_command_line_adds_a_command_and_runs_it(separator, tmp_path, capsys):
    assert main(["commands", "add", "My net", *words(), "--", "$(x); y"]) == 0
    assert main(["commands", "add", "my  NET", *words()]) == 2
    song, out = write(tmp_path / "a $song.wav", MIX), tmp_path / "out"
    assert main(["run", "command", str(song), "--command", "my net", "--out", str(out)]) == 0
    stems = {path.stem: soundfile.read(path)[0] for path in sorted(out.glob("*/*.wav"))}
    assert_shares(stems, MIX, band=0.25, rest=0.25, voice=0.5)
    assert separator.runs[0]["flags"] == ["--", "$(x); y"]
    assert main(["commands"]) == 0
    assert "{input} {output} plain -- '$(x); y'" in capsys.readouterr().out
    assert main(["commands", "delete", "my net"]) == 0
    assert commands.saved_commands() == {}


@pytest.mark.parametrize("channels", [1, 3])
def test_demucs_gives_four_stems_that_sum_to_a_loud_input(separator, channels):
    separator.add("demucs", "demucs")
    mix = 2.5 * tones(0.3)[:channels, :, 0].T * np.hanning(len(MIX))[:, None]
    stems = separate(mix, RATE, "demucs")
    assert_shares(stems, mix, 1e-4, vocals=1.5, drums=0.25, bass=-1, other=0.25)
    assert [run["format"] for run in separator.runs] == [[44100, 2], [44100, 1]][channels == 1 :]
    assert {"--float32", "--clip-mode=none", "--shifts=0"} < set(separator.runs[0]["flags"])


def test_surround_is_run_in_pairs_of_speakers():
    assert speaker_pairs(6) == [[0, 1], [2], [3], [4, 5]]
    assert speaker_pairs(4, ("FL", "FR", "FLC", "FRC")) == [[0, 1], [2, 3]]
    assert speaker_pairs(9) == [[0, 1], [2, 3], [4, 5], [6, 7], [8]]


def test_stems_of_another_rate_and_channels_are_converted(separator):
    separator.add("mono at half the rate")
    mix = tones(0.3)[0, :, :1].repeat(2, axis=1) * np.hanning(len(MIX))[:, None]
    stems = separate(mix, RATE, "command", command="mine")
    assert_shares(stems, mix, 1e-4, band=0.25, voice=0.5, rest=0.25)


@pytest.mark.parametrize(
    ("behaviour", "mix", "message"),
    [
        ("fail", MIX, r"(?s)^The command “mine” failed with status 1.{0,99}The model is missing$"),
        ("nothing", MIX, r"wrote no stems to \{output\}. Its output ends:\nLoading\n40%"),
        ("short", MIX, r"band.wav lasts 0:00.15\d*, not 0:00.3"),
        ("mono at half the rate", np.tile(MIX, 3), "has 1 channel.*, not 6"),
        ("plain", 0 * MIX, "silent"),
    ],
)
def test_what_goes_wrong_is_said_plainly(separator, behaviour, mix, message):
    separator.add(behaviour)
    with pytest.raises(WorkbenchError, match=message):
        separate(mix, RATE, "command", command="mine")


def test_missing_programs_and_unsafe_settings_are_refused(monkeypatch, tmp_path):
    for name in ("PATH", "UV_TOOL_BIN_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.delenv("UV", raising=False)
    commands.save_command("gone", ["no-such-program", "{input}", "{output}"])
    for method, settings, message in [
        ("demucs", {}, "Install it with: uv tool install demucs --with numpy$"),
        ("demucs", {"model": "hf://stranger/model"}, "plain name"),
        ("demucs", {"model_folder": "beside the session"}, "full path"),
        ("command", {"command": "gone"}, "needs no-such-program"),
        ("command", {"command": "other"}, "no command “other”.*You have: gone"),
    ]:
        with pytest.raises(WorkbenchError, match=message):
            separate(MIX, RATE, method, **settings)
    installed = tmp_path / "UV_TOOL_BIN_DIR" / "demucs"
    installed.parent.mkdir()
    installed.touch(0o755)
    assert commands.command_line("demucs")[0] == str(installed)


def test_commands_are_checked_and_a_damaged_list_is_kept(private_home, monkeypatch):
    for line, message in [("a {input}", "needs"), ("a {input} > {output}", "shell"), ("'", "read")]:
        with pytest.raises(WorkbenchError, match=message):
            commands.save_command("mine", commands.split(line))
    odd = ["C:\\My tools\\a.exe", "it's", "", "#1", '"']
    assert commands.split(commands.joined(odd)) == odd
    monkeypatch.chdir(SCRIPT.parent)
    commands.save_command("mine", ["python", SCRIPT.name, "{input}", "{output}"])
    assert commands.saved_commands()["mine"][:2] == ["python", str(SCRIPT)]
    path = private_home / "settings" / "commands.json"
    path.write_text("{")
    with pytest.raises(WorkbenchError, match="damaged"):
        commands.save_command("other", words())
    assert path.read_text() == "{"


def test_progress_comes_from_its_output_and_cancelling_leaves_nothing(separator):
    separator.add("hang")
    fitting = apply(Version(recording_of(MIX)), Request(COMMAND, COMMAND.parameters("mine")))
    until(lambda: 0.35 < next(fitting).fraction < 0.4)
    assert len(separator.left_behind()) == 4
    fitting.close()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_program_that_is_killed(separator, tmp_path, number):
    source = write(tmp_path / "mix.wav", MIX)
    line = [each.format(input=source, output=".") for each in words("hang")]
    code = (
        "from workbench.document.outside.process import CommandFolder\n"
        f"with CommandFolder() as place: list(place.run('mine', {line!r}))"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as program:
        until(lambda: separator.runs)
        assert len(separator.left_behind()) == 4
        program.send_signal(number)


def test_a_session_plays_without_the_command_and_runs_it_only_when_asked(separator, tmp_path):
    separator.add("exact", "first")
    separator.add()
    session, path = Session.from_samples(MIX, RATE), tmp_path / "song.workbench"
    session.add("command", command="first")
    assert_shares(session.stems(), MIX, choir=0.5, voice=0.5)
    session.add("command", command="mine", on="voice").send([0], "choir")
    session.save(path)
    assert SCRIPT.name not in zipfile.ZipFile(path).read("manifest.json").decode()
    commands.delete_command("mine")
    stems, session = session.stems(), Session.open(path)
    assert all(np.array_equal(stem, stems[name]) for name, stem in session.stems().items())

    session.steps[0].send([0], "voice")  # which doubles the second step's input
    session.save(path)
    with pytest.raises(WorkbenchError, match=r"Step 2 \(Command, mine\) is out of date"):
        session.export(tmp_path / "out")
    separator.add()
    assert main(["export", str(path), "--out", str(tmp_path / "out")]) == 2
    assert main(["run", "nmf", str(path), "--on", "choir", "--out", str(tmp_path / "out")]) == 2
    assert len(separator.runs) == 2
    session.steps[1].update()
    assert_shares(session.stems(), MIX, **{"choir": 0.25, "voice-2": 0.5, "voice": 0.25})


def test_update_never_starts_a_command_but_a_recipe_does(separator):
    separator.add()
    request = Request(COMMAND, COMMAND.parameters("mine"))
    unfitted = add_step(Version(recording_of(MIX)), request)  # as an autosave may hold it
    assert finish(update(unfitted)) is unfitted
    assert not separator.runs
    version = with_step(unfitted.recording, "command", command="mine")
    version = change_source(version, version.source_called("band").id, name="Backing")
    replayed = finish(recipe_of(version, changes={"remix": True}).apply(recording_of(-MIX)))
    assert_shares(stems_by_name(replayed), -MIX, Backing=0.25, voice=0.5, rest=0.25)


def test_the_stored_form_is_as_the_manual_says_and_keeps_24_bits():
    samples = np.random.default_rng(0).integers(1 - 2**23, 2**23, (2500, 2)) / 2**23
    signal = ArraySignal(samples, RATE)
    result = finish(store(signal, {"Süß": signal}, "", np.zeros))
    arrays = result.arrays()
    differences = np.tensordot([1, 1 << 8, 1 << 16], arrays["planes"][0], 1) - 0x808080
    whole = (differences.cumsum(-1).cumsum(-1) + 2**23) % 2**24 - 2**23
    assert np.array_equal(whole.reshape(2, -1).T[:2500] * arrays["unit"], samples)
    assert np.array_equal(result.stems[0].read(1000, 2100), samples[1000:2100])
    assert arrays["names"].tobytes().decode() == "Süß"
    quiet = ArraySignal(1e-6 * MIX, RATE)
    stored = finish(store(quiet, {"A": quiet}, "", np.zeros)).stems[0].read(0, len(MIX))
    assert decibels(stored - 1e-6 * MIX, 1e-6 * MIX) < -125
