"""Every sample lands where the file's clock puts it."""

import struct

import numpy as np
import pytest
import soundfile

from tests.media import RATE, Sound, beep_times, beeps, write_media
from workbench.audio.chunks import riff_chunk
from workbench.core.steps import finish
from workbench.document.io.opening import open_recording

SAMPLES = beeps(6, 1, 5)
# With the delay that the codec adds where the container cannot state it.
VIDEOS = [("a.mp4", "aac", 0), ("a.mkv", "flac", 0), ("a.mkv", "aac", 0), ("a.ts", "mp2", 0.03)]


def opened(path):
    recording = finish(open_recording(path))
    return recording, recording.read(0, recording.frames)


@pytest.mark.parametrize(("name", "codec", "delay"), [*VIDEOS, ("a.mov", "pcm_s16le", 0)])
def test_sound_that_starts_late_keeps_its_place_by_the_picture(tmp_path, name, codec, delay):
    sound = Sound(SAMPLES, codec, clock=lambda _, time: time + 0.5)
    _, samples = opened(write_media(tmp_path / name, sound, picture=7))
    assert beep_times(samples) == pytest.approx([1.5, 5.5], abs=0.002)


@pytest.mark.parametrize(("name", "codec", "delay"), VIDEOS)
@pytest.mark.parametrize("every", [7, 20])
def test_lost_packets_become_silence(tmp_path, name, codec, delay, every):
    def clock(number, time):
        return None if 1.2 < time < 4.8 and number % every == 0 else time

    whole = opened(write_media(tmp_path / name, Sound(SAMPLES, codec), picture=6))[1]
    path = write_media(tmp_path / name, Sound(SAMPLES, codec, clock=clock), picture=6)
    recording, samples = opened(path)
    assert beep_times(samples) == pytest.approx(beep_times(whole), abs=delay or 1e-4)
    assert "has gaps" in recording.notices[0]


@pytest.mark.parametrize(("name", "codec", "delay"), VIDEOS)
@pytest.mark.parametrize("gap", [-0.02, 0.011, 50])
def test_a_gap_or_overlap_of_any_length_is_kept(tmp_path, name, codec, delay, gap):
    sound = Sound(SAMPLES, codec, clock=lambda _, time: time + gap * (time > 3))
    first, second = beep_times(opened(write_media(tmp_path / name, sound, picture=6 + gap))[1])
    assert second - first == pytest.approx(4 + gap, abs=0.002)


@pytest.mark.parametrize(("name", "codec", "delay"), VIDEOS)
@pytest.mark.parametrize(
    "clock",
    [
        lambda _, time: 2 * time,
        lambda _, time: 1.088 * time,
        lambda _, time: 0.5 * time,
        lambda number, time: time + 0.02 * np.random.default_rng(number).random(),
        lambda _, time: time + 9000 * (time > 3),
        lambda _, time: time + 300 * (time > 3),
    ],
)
def test_timestamps_that_are_merely_wrong_move_nothing(tmp_path, name, codec, delay, clock):
    path = write_media(tmp_path / name, Sound(SAMPLES, codec, clock=clock), picture=6)
    recording, samples = opened(path)
    first, second = beep_times(samples)
    assert second - first == pytest.approx(4, abs=1e-3)
    assert not recording.notices


def test_joined_broadcast_streams_follow_each_other_in_step_with_the_picture(tmp_path):
    path = write_media(tmp_path / "a.ts", Sound(SAMPLES, "mp2"), picture=6)
    path.write_bytes(3 * path.read_bytes())
    times = np.array(beep_times(opened(path)[1]))
    assert times - times[0] == pytest.approx([0, 4, 6, 10, 12, 16], abs=0.002)


def test_an_m4a_has_the_length_of_the_sound_that_went_into_it(tmp_path):
    path = write_media(tmp_path / "a.m4a", Sound(SAMPLES[:-77], "aac"))
    assert opened(path)[0].frames == pytest.approx(len(SAMPLES) - 77, abs=RATE / 1000)


@pytest.mark.parametrize("codec", ["aac", "ac3", "mp3"])
def test_a_bare_stream_stays_in_time_after_a_hole_and_has_no_burst(tmp_path, codec):
    sound = Sound(beeps(6, 1, 5, rate=48000), codec, 48000)
    path = write_media(tmp_path / f"a.{codec}", sound)
    data = bytearray(path.read_bytes())
    data[len(data) * 4 // 10 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 4 // 10)
    path.write_bytes(data)
    first, second = beep_times(opened(path)[1], 48000)
    assert second - first == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "wav"])
@pytest.mark.parametrize("order", [1, -1])
def test_joined_files_open_in_the_richest_format(tmp_path, suffix, order):
    treble = 0.1 * np.sin(2 * np.pi * 12000 / 44100 * np.arange(88200))
    parts = [(beeps(2, 1), RATE), (np.c_[beeps(2, 1, rate=44100), treble], 44100)]
    path, data = tmp_path / f"joined.{suffix}", b""
    for samples, rate in parts[::order]:
        soundfile.write(path, samples, rate)
        data += path.read_bytes()
    path.write_bytes(data)
    recording, samples = opened(path)
    assert (recording.rate, recording.channels) == (44100, 2)
    assert beep_times(samples, 44100) == pytest.approx([1, 3], abs=0.2 if suffix == "mp3" else 0.01)
    assert samples[(2 + order) * 44100 :][:9000, 1].std() == pytest.approx(treble.std(), rel=0.1)
    assert "richest" in recording.notices[0]


def test_a_change_between_two_layouts_of_four_channels_is_read_through(tmp_path):
    samples = beeps(2, 1, rate=48000)[:, None].repeat(4, axis=1)
    path = tmp_path / "a.ac3"
    parts = [
        write_media(path, Sound(samples, "ac3", 48000, n)).read_bytes() for n in ("quad", "4.0")
    ]
    path.write_bytes(b"".join(parts))
    assert beep_times(opened(path)[1], 48000) == pytest.approx([1, 3], abs=0.04)


@pytest.mark.parametrize(
    ("name", "chunk", "offset", "size_format"),
    [
        ("a.wav", b"data", 4, "<I"),
        ("a.rf64", b"ds64", 16, "<Q"),
        ("a.w64", b"data", 16, "<Q"),
        ("a.aiff", b"SSND", 4, ">I"),
    ],
)
@pytest.mark.parametrize("zeros", [0, 5 << 20])
def test_audio_past_the_size_in_the_header_is_read(
    tmp_path, name, chunk, offset, size_format, zeros
):
    path = tmp_path / name
    soundfile.write(path, SAMPLES, RATE, "PCM_24")
    whole, data = opened(path)[1], bytearray(path.read_bytes())
    struct.pack_into(size_format, data, data.find(chunk) + offset, 48_000)
    path.write_bytes(data + bytes(zeros))
    recording, samples = opened(path)
    assert np.array_equal(samples, whole)
    assert "more audio than its header says" in recording.notices[0]


@pytest.mark.parametrize("stated", [48_000, 2 * len(SAMPLES)])
@pytest.mark.parametrize(
    "tail",
    [riff_chunk(b"iXML", b"<x/>" * 999), riff_chunk(b"id3 ", b"x")],
    ids=lambda tail: str(len(tail)),
)
def test_metadata_after_the_audio_is_never_taken_for_audio(tmp_path, stated, tail):
    path = tmp_path / "a.wav"
    soundfile.write(path, SAMPLES, RATE, "PCM_16")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.find(b"data") + 4, stated)
    path.write_bytes(data + tail)
    assert opened(path)[0].frames == len(SAMPLES)


@pytest.mark.parametrize(
    "tail",
    [bytes(64 << 20), b"ID3\x03" + b"\x01" * 9000, b"\xff" * 100],
    ids=lambda tail: str(len(tail)),
)
def test_zeros_and_tags_after_a_whole_wav_are_ignored(tmp_path, tail):
    path = tmp_path / "a.wav"
    soundfile.write(path, SAMPLES, RATE, "PCM_16")
    path.write_bytes(path.read_bytes() + tail)
    recording, _ = opened(path)
    assert (recording.frames, recording.notices) == (len(SAMPLES), ())
