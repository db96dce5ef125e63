"""Pans and rooms in mixtures, and recordings made of other recordings' channels."""

import numpy as np
import pytest
import soundfile

from tests.scenes import RATE, decibels, recording_of, with_step, write
from tests.spatial import babble, echoes, pans
from workbench.audio.metadata import Metadata
from workbench.cli.main import main
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document import mixture
from workbench.document.channels import (
    channel_names,
    join_channels,
    open_as_channels,
    pick_channels,
)
from workbench.document.io.opening import open_recording
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.document.scores import score_version
from workbench.document.session.file import open_session, read_manifest, save_session
from workbench.document.state import SessionState
from workbench.document.version import Version

A, B = (0.1 * babble(seed, 2).astype(np.float32) for seed in (1, 2))


def samples(signal):
    return signal.read(0, signal.frames)


@pytest.mark.parametrize(("pan", "degrees"), [(-1, 0), (0, 45), (0.5, 67.5), (1, 90)])
def test_a_pan_keeps_the_power_and_makes_stereo_a_point(pan, degrees):
    for audio in (A, np.stack([A + B, A - B], axis=1)):
        mixed = finish(mix("m", [MixturePart(recording_of(audio), pan=pan)]))
        assert np.allclose(samples(mixed), np.outer(A, pans(degrees)), atol=1e-6)


def test_a_response_is_convolved_across_blocks_with_its_tail_kept(monkeypatch):
    monkeypatch.setattr(mixture, "_BLOCK", 5000)
    response = echoes(0, 3)
    part = MixturePart(recording_of(A), -6, 0.25, 0.5, 1.5, response=recording_of(response))
    wanted = np.stack([np.convolve(A[8000:24000], h) for h in response.T], axis=1) * 10 ** (-6 / 20)
    assert np.allclose(
        samples(finish(mix("m", [part]))), np.pad(wanted, ((4000, 0), (0, 0))), atol=1e-6
    )


def test_a_response_at_another_rate_keeps_its_gain():
    tone, click = np.sin(np.arange(RATE) * 0.2), np.eye(1, 2000, 1000)[0]
    for rate in (8000, 48000):
        part = MixturePart(recording_of(tone), response=recording_of(click, rate))
        assert samples(finish(mix("m", [part])))[4000:12000].max() == pytest.approx(1, abs=0.01)


def test_impossible_places_are_refused():
    voice, room = recording_of(A), recording_of(echoes(0, 3), name="hall.wav")
    for parts, cause in [
        ([MixturePart(voice, pan=2)], "from -1 to 1"),
        ([MixturePart(voice, pan=0, response=room)], "hall.wav already places"),
        (
            [MixturePart(voice, pan=0), MixturePart(voice, response=room)],
            "2 channels and another file 3",
        ),
        ([MixturePart(voice, response=recording_of(np.ones(21000), 1000))], "may last 20 s"),
    ]:
        with pytest.raises(WorkbenchError, match=cause):
            finish(mix("m", parts))


def test_a_built_scene_is_scored_also_on_some_of_its_channels():
    gains = [[1, 0.2, 0.7]], [[0.3, 1, -0.5]]
    parts = [
        MixturePart(recording_of(voice, name=name), response=recording_of(gain))
        for voice, name, gain in zip((A, B), "ab", gains, strict=True)
    ]
    picked = finish(pick_channels(finish(mix("m", parts)), [2, 0]))
    scores = finish(score_version(with_step(picked, "ica"))).values()
    assert {score.reference for score in scores} == {"a", "b"}
    assert min(score.si_sdr for score in scores) > 35


def test_files_join_at_the_highest_rate_and_the_greatest_length():
    left, right = recording_of(A, name="take.L.wav"), recording_of(B[:4000], 8000, "take.R.wav")
    left.metadata = Metadata(time_reference=480)
    joined = finish(join_channels([left, right]))
    assert joined.metadata.time_reference == 480
    assert (joined.name, joined.rate, joined.frames) == ("take", RATE, len(A))
    assert np.array_equal(samples(joined)[:, 0], A)
    assert not samples(joined)[8000:, 1].any()
    assert channel_names(joined) == ["take.L.wav", "take.R.wav"]
    assert "resampled" in joined.notices[0]
    assert "ended early" in joined.notices[1]
    with pytest.raises(WorkbenchError, match="no channel 3"):
        finish(pick_channels(joined, [2]))
    with pytest.raises(WorkbenchError, match="34 channels"):
        finish(join_channels([joined] * 17))


@pytest.mark.parametrize("embed", [False, True])
def test_sessions_keep_places_and_channels_and_never_overwrite_their_files(tmp_path, embed):
    paths = [write(tmp_path / f"{n}.wav", x) for n, x in zip("abr", (A, B, echoes(0)), strict=True)]
    a, b, room = (finish(open_recording(path)) for path in paths)
    scene = finish(
        mix(
            "scene",
            [MixturePart(a, pan=-0.3), MixturePart(b, response=room), MixturePart(a, offset=1)],
        )
    )
    picked = finish(pick_channels(finish(open_as_channels(paths)), [3, 0]))
    state, path = SessionState((Version(scene), Version(picked))), tmp_path / "s.workbench"
    finish(save_session(state, path, embed=embed))
    for old, new in zip(state.recordings, finish(open_session(path)).state.recordings, strict=True):
        assert np.array_equal(samples(old), samples(new))
    plain = next(row for row in read_manifest(path)["recordings"] if "parts" in row)["parts"][2]
    assert set(plain) == {"recording", "gain_db", "offset", "start", "stop"}
    for only in (scene, picked):
        with pytest.raises(WorkbenchError):
            finish(save_session(SessionState().adding(Version(only)), paths[2]))


def test_the_command_line_joins_files_and_picks_channels(tmp_path, capsys):
    channels = A + 0.5 * B, B[::-1], B - 0.3 * A
    files = [str(write(tmp_path / f"mic{k}.wav", x)) for k, x in enumerate(channels)]
    command = ["run", "ica", *files, "--as-channels", "--out", str(tmp_path / "out"), "--channels"]
    assert main([*command, "1,3"]) == 0
    stems = [soundfile.read(tmp_path / f"out/mic0/source-{k}.wav")[0] for k in (1, 2)]
    assert decibels(stems[0] - np.outer(B, [0.5, 1]), B) < -35
    assert decibels(stems[1] - np.outer(A, [1, -0.3]), A) < -35
    assert main([*command, "1,3"]) == 0
    assert "skipped" in capsys.readouterr().err
    assert main([*command, "1,2"]) == 2
    assert main([*command, "1,4", "--overwrite"]) == 2
    assert "no channel 4" in capsys.readouterr().err
    write(files[2], A)
    assert main([*command, "1,3"]) == 2  # another job now, which needs --overwrite
    with pytest.raises(SystemExit):
        main([*command, "1,1"])
