"""A video with its new sound. PyAV reads it back, and plays each track from its first timestamp."""

from pathlib import Path

import av
import numpy as np
import pytest

from tests.media import Sound, beep_times, beeps, write_media
from tests.scenes import RATE, write
from workbench import Session, WorkbenchError
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.version import Version


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def beeps_after_the_picture_starts(path, track=0):
    with av.open(str(path)) as container:
        origin = next(container.decode(video=0)).time
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=track))
        to_float = av.AudioResampler("flt", "mono")
        samples = np.hstack([to_float.resample(frame)[0].to_ndarray()[0] for frame in frames])
    return [frames[0].time + time - origin for time in beep_times(samples, frames[0].rate)]


def packets(path, **stream):
    with av.open(str(path)) as container:
        every = [each for each in container.demux(**stream) if each.size]
        return [(bytes(each), (each.pts - every[0].pts) * each.time_base) for each in every]


def with_new_sound(path):
    return Session.open(path).export("out", format="video")[0]


@pytest.mark.parametrize("late", [0, 0.4375])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "aac"),
        ("a.mov", "pcm_s24le"),
        ("a.mkv", "aac"),
        ("a.mkv", "flac"),
        ("a.mkv", "libopus"),
        ("a.ts", "mp2"),
    ],
)
def test_the_picture_is_copied_and_the_sound_is_in_sync(name, codec, late):
    sound = Sound(beeps(1.5, 0.25, 1.25), codec, clock=lambda _, time: time + late)
    old = write_media(name, sound, picture=2)
    new, before = with_new_sound(old), beeps_after_the_picture_starts(old)
    assert new.name == "remix" + Path(name).suffix
    assert packets(new, video=0) == packets(old, video=0)
    assert len(before) == 2
    assert beeps_after_the_picture_starts(new) == pytest.approx(before, abs=0.001)


def test_matroska_states_no_delay_if_it_stated_none():
    """Which older programs would ignore."""
    write_media("a.ts", Sound(beeps(1, 0.5), "aac"), picture=1)
    with av.open("a.ts") as source, av.open("a.mkv", "w") as copy:
        streams = [copy.add_stream_from_template(each, opaque=True) for each in source.streams]
        for packet in (each for each in source.demux() if each.size):
            packet.stream = streams[packet.stream_index]
            copy.mux(packet)
    new, before = with_new_sound("a.mkv"), beeps_after_the_picture_starts("a.mkv")
    assert beeps_after_the_picture_starts(new) == pytest.approx(before, abs=0.001)
    with av.open(str(new)) as container:
        assert not next(container.demux(audio=0)).has_sidedata("skip_samples")


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
def test_the_timecode_tags_and_other_tracks_stay(name):
    first = Sound(beeps(1, 0.25), "aac", tags={"language": "eng"}, default=True)
    tags = {"timecode": "10:20:30:03", "title": "Tïtle"}
    old = write_media(name, first, Sound(beeps(1, 0.75), "aac"), picture=1, tags=tags)
    new = with_new_sound(old)
    assert packets(new, audio=1) == packets(old, audio=1)
    with av.open(str(new)) as container:
        found = {**container.metadata, **container.streams.video[0].metadata}
        found = {name.lower(): text for name, text in found.items()}
        assert found["title"] == "Tïtle"
        assert list(map(int, found["timecode"].split(":"))) == [10, 20, 30, 3]
        assert container.streams.audio[0].language == "eng"
        assert len(container.streams.data) == (name != "a.mkv")


def test_a_cameras_mono_tracks_stay_tracks():
    sounds = (Sound(beeps(1, time), "pcm_s24le") for time in (0.25, 0.75))
    new = with_new_sound(write_media("a.mov", *sounds, picture=1))
    assert [beeps_after_the_picture_starts(new, k) for k in (0, 1)] == [[0.25], [0.75]]


def test_it_gets_the_chosen_sound():
    write_media("a.mkv", Sound(beeps(1, 0.25, 0.75)), picture=1)
    write("early.wav", beeps(1, 0.25))
    job = ["run", "stems", "a.mkv", "--stem", "early.wav", "--format", "video", "--out"]
    assert main([*job, "one", "--only", "early"]) == main([*job, "rest", "--without", "early"]) == 0
    assert beeps_after_the_picture_starts("one/a/early.mkv") == pytest.approx([0.25], abs=0.001)
    assert beeps_after_the_picture_starts("rest/a/without-early.mkv") == pytest.approx([0.75])


def test_more_videos_go_through_the_steps_and_the_export_of_the_first():
    Path("in").mkdir()
    samples = 0.2 * np.sin(np.arange(RATE) * 0.1)
    clicking = samples + 0.5 * (np.arange(RATE) == RATE // 2)
    for name in ("a.mov", "b.mkv"):
        write_media(f"in/{name}", Sound(clicking, "pcm_s24le"), picture=1)
    assert main(["run", "declick", "in/a.mov", "--out", "first"]) == 0
    flags = ["--out", "second", "--format", "video", "--name", "{name}-clean"]
    assert main(["run", "fill-gaps", "first/a/a.workbench", *flags]) == 0
    assert main(["run", "--recipe", "second/a/a.workbench", "in", "--out", "all"]) == 0
    for name in ("a-clean.mov", "b-clean.mkv"):
        assert np.abs(Session.open(f"all/{name}").stems()["recording"][:, 0] - samples).max() < 0.01


def test_a_session_that_left_out_a_late_start_is_put_back_in_sync():
    """As those of release 0.2.0 did."""
    sound = Sound(beeps(1, 0.25), clock=lambda _, time: time + 0.5)
    path = write_media(Path("a.mkv"), sound, picture=2)
    recording = finish(open_recording(path, None, (1,), True))
    assert beep_times(recording.read(0, recording.frames)) == [0.25]
    (new,) = finish(Export(Version(recording), Path("out"), ExportSettings("video")).steps()).paths
    assert beeps_after_the_picture_starts(new) == pytest.approx([0.75], abs=0.001)


def test_what_cannot_be_written_is_refused_and_leaves_nothing():
    session = Session.open(write_media("a.mp4", Sound(beeps(1), "aac"), picture=1))
    for settings, words in [
        ({"span": (0, 0.5)}, "written whole"),
        ({"rate": 192000}, "AAC has no rate"),
        ({"name": "a", "folder": ".", "overwrite": True}, "never overwritten"),
    ]:
        with pytest.raises(WorkbenchError, match=words):
            session.export(**{"folder": "out"} | settings, format="video")
    write_media("a.mp4", Sound(beeps(2), "aac"), picture=2)
    with pytest.raises(WorkbenchError, match="has changed"):
        session.export("out", format="video")
    with pytest.raises(WorkbenchError, match="is a kind of video"):
        with_new_sound(write_media("a.nut", Sound(beeps(1)), picture=1))
    assert not Path("out").exists()
