import csv

import av
import numpy as np
import pytest
import soundfile

from tests.corpus import CORPUS, needs_corpus
from tests.scenes import RATE, tones, write
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.io.opening import open_recording


def opened(path):
    recording = finish(open_recording(path))
    return recording, recording.read(0, recording.frames)


@needs_corpus
def test_every_format_opens_at_its_own_rate_without_a_notice():
    with (CORPUS / "formats/expected.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) > 30
    for row in rows:
        recording, samples = opened(CORPUS / "formats" / row["file"])
        assert (recording.rate, recording.channels) == (
            int(row["sample_rate"]),
            int(row["channels"]),
        )
        assert recording.seconds == pytest.approx(float(row["seconds"]), abs=0.1), row
        assert np.sqrt((samples**2).mean()) == pytest.approx(float(row["rms"]), rel=0.05), row
        assert not recording.notices, row


@pytest.mark.parametrize("channels", [1, 2, 6, 11, 32])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_samples_equal_libsndfiles(tmp_path, channels, subtype):
    noise = np.random.default_rng(0).uniform(-1, 1, (70_001, channels))
    path = write(tmp_path / "take:1.wav", noise, subtype=subtype)
    assert np.array_equal(opened(path)[1], soundfile.read(path, dtype="f4", always_2d=True)[0])


@pytest.mark.parametrize("name", ["cut.wav", "cut.aiff", "cut.flac", "cut.mp3", "cut.rf64"])
def test_a_truncated_file_says_how_much_is_missing(tmp_path, name):
    path = write(
        tmp_path / name, np.random.default_rng(0).uniform(-0.5, 0.5, (64000, 2)), subtype=None
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    recording, _ = opened(path)
    assert recording.seconds == pytest.approx(2, abs=0.3)
    missing = float(recording.notices[0].split("damaged: ")[1].split()[0])
    assert missing + recording.seconds == pytest.approx(4, abs=0.1)


def test_damage_in_the_middle_is_reported_and_the_rest_is_read(tmp_path):
    path = write(tmp_path / "bad.flac", tones(8).sum(axis=0), subtype="PCM_24")
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    path.write_bytes(data)
    recording, samples = opened(path)
    assert "damaged" in recording.notices[0]
    assert recording.frames == 8 * RATE
    assert np.allclose(samples[-RATE:], tones(8).sum(axis=0)[-RATE:], atol=1e-5)


def test_a_truncated_ogg_file_says_so(tmp_path):
    path = write(
        tmp_path / "cut.ogg", np.random.default_rng(0).uniform(-0.5, 0.5, 60000), subtype=None
    )
    assert not opened(path)[0].notices
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "breaks off" in opened(path)[0].notices[0]


def test_an_mp3_stays_in_time_after_a_hole(tmp_path):
    path, noise = tmp_path / "hole.mp3", np.random.default_rng(0).uniform(-0.3, 0.3, 441000)
    soundfile.write(path, noise, 44100, bitrate_mode="CONSTANT", compression_level=0.5)
    whole, data = opened(path)[1], bytearray(path.read_bytes())
    data[len(data) * 4 // 10 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 4 // 10)
    path.write_bytes(data)
    recording, samples = opened(path)
    (notice,) = recording.notices
    assert "damaged in 1 place" in notice
    assert abs(len(samples) - len(whole)) <= 1152
    assert np.abs(samples).max() < 1


def test_joined_files_with_different_rates_are_read_to_the_end(tmp_path):
    parts = [
        write(tmp_path / f"{r}.mp3", tones(1, r)[0], r, None).read_bytes() for r in (44100, 32000)
    ]
    (tmp_path / "joined.mp3").write_bytes(b"".join(parts))
    assert opened(tmp_path / "joined.mp3")[0].seconds == pytest.approx(2, abs=0.2)


def test_nan_becomes_silence_with_a_notice(tmp_path):
    samples = tones()[0]
    samples[100, 0], samples[200, 1] = np.nan, np.inf
    recording, decoded = opened(write(tmp_path / "nan.wav", samples))
    assert "2 sample(s) that are NaN" in recording.notices[0]
    assert np.array_equal(decoded, np.nan_to_num(samples, posinf=0))


def soundless_video(path):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=16, height=16)
        frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), format="rgb24")
        container.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("absent.wav", lambda path: None, "No such file"),
        ("folder.wav", lambda path: path.mkdir(), "Cannot open"),
        ("empty.wav", lambda path: path.touch(), "is empty"),
        ("text.wav", lambda path: path.write_text("not audio\n" * 50), "not an audio or video"),
        ("header.wav", lambda path: write(path, np.zeros((0, 2))), "no sound"),
        ("film.mp4", soundless_video, "no sound track"),
        ("wide.wav", lambda path: write(path, np.ones((99, 40))), "the limit is 32"),
        ("fast.wav", lambda path: write(path, np.ones(99), 768000), "384000"),
    ],
)
def test_what_cannot_be_opened_is_named_with_its_cause(tmp_path, name, make, words):
    make(tmp_path / name)
    with pytest.raises(WorkbenchError, match=words) as raised:
        opened(tmp_path / name)
    assert name in str(raised.value)
