"""Stems carry on what their master says about itself. FFmpeg and libsndfile read them back."""

import struct

import av
import numpy as np
import pytest
import soundfile

from tests.media import Sound, signal_playback, write_media
from tests.scenes import RATE, tones, with_step, write
from workbench.audio.layouts import stereo_matrix
from workbench.audio.transport import Transport
from workbench.core.steps import finish
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.playback import RECORDING
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def chunks_of(path):
    data, at, found = path.read_bytes(), 12, {}
    assert struct.unpack_from("<I", data, 4) == (len(data) - 8,)
    while at < len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        found[name] = found.get(name, b"") + data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    return found


@pytest.fixture
def master(tmp_path):
    path = write(tmp_path / "master.wav", tones().sum(axis=0)[:-1, :1], subtype="PCM_16")
    bext = struct.pack(
        "<256s32s32x10s8sQH64xh188x", b"Side A", b"Deck", b"1999-01-02", b"12:00:00", 900, 2, -2300
    )
    cues = [struct.pack("<II4sIII", n, at, b"data", 0, 0, at) for n, at in ((7, 800), (9, 16000))]
    labels = chunk(b"labl", b"\x09\0\0\0Gr\xfc\xdfe\0") + chunk(
        b"ltxt", struct.pack("<II4s8x", 9, 4000, b"rgn ")
    )
    data = path.read_bytes() + b"".join(
        [
            chunk(b"bext", bext + b"A=ANALOGUE,T=Studer\r\n"),
            chunk(
                b"iXML",
                b"<X><SCENE>12</SCENE><BWF_TIME_REFERENCE_LOW>900</BWF_TIME_REFERENCE_LOW></X>",
            ),
            chunk(b"cue ", struct.pack("<I", 2) + b"".join(cues)),
            chunk(b"LIST", b"adtl" + labels),
            chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Ballad\0")),
        ]
    )
    path.write_bytes(b"RIFF" + struct.pack("<I", len(data) - 8) + data[8:])
    return path


def first_stem(path, encoding, embed=False, **options):
    recording = finish(open_recording(path))
    state = SessionState().adding(with_step(recording, components=2, iterations=2))
    finish(save_session(state, path.with_suffix(".workbench"), embed=embed))
    version = finish(open_session(path.with_suffix(".workbench"))).state.shown
    return finish(Export(version, path.parent, ExportSettings(encoding), **options).steps()).paths[
        0
    ]


@pytest.mark.parametrize("embed", [False, True])
@pytest.mark.parametrize("encoding", ["wav", "wav24"])
def test_a_wav_stem_keeps_its_masters_chunks(master, encoding, embed):
    stem = first_stem(master, encoding, embed)
    before, after = chunks_of(master), chunks_of(stem)
    assert after[b"bext"][:412] == before[b"bext"][:412]
    assert struct.unpack_from("<5h", after[b"bext"], 412) == (0x7FFF,) * 5
    assert after[b"bext"][602:].startswith(b"A=ANALOGUE,T=Studer\r\nA=PCM,F=16000,")
    assert after[b"iXML"] == before[b"iXML"]
    assert b"Gr\xfc\xdfe" in after[b"LIST"]
    assert soundfile.SoundFile(stem).title == "Ballad"
    with av.open(str(stem), metadata_errors="replace") as container:
        assert [each["start"] for each in container.chapters()] == [800, 16000]


def test_markers_and_start_times_follow_a_span(master):
    after = chunks_of(first_stem(master, "wav", span=(17000, 30000)))
    assert struct.unpack("<I8x4s8xI", after[b"cue "]) == (1, b"data", 0)
    assert struct.pack("<I4s", 3000, b"rgn ") in after[b"LIST"]
    assert b">17900<" in after[b"iXML"]
    assert struct.unpack_from("<Q", after[b"bext"], 338) == (17900,)


def test_metadata_survives_the_way_through_flac_and_back(master):
    flac = first_stem(master, "flac").rename(master.with_name("copy.flac"))
    assert soundfile.SoundFile(flac).title == "Ballad"
    with av.open(str(first_stem(flac, "wav"))) as container:
        assert container.metadata["time_reference"] == "900"
        assert container.metadata["date"] == "1999-01-02"
        assert "Studer" in container.metadata["coding_history"]
        assert [each["start"] for each in container.chapters()] == [800, 16000]


@pytest.mark.parametrize("encoding", ["wav16", "flac16"])
@pytest.mark.parametrize("name", ["a.mp3", "a.m4a", "a.opus"])
def test_tags_are_kept_but_not_those_about_the_old_level(tmp_path, name, encoding):
    tags = {"title": "音声", "artist": "Zoë", "replaygain_track_gain": "-9 dB"}
    codec = {"a.mp3": "mp3", "a.m4a": "aac", "a.opus": "libopus"}[name]
    path = write_media(tmp_path / name, Sound(tones()[0, :, 0], codec), tags=tags)
    stem = first_stem(path, encoding)
    with soundfile.SoundFile(stem) as file:
        assert (file.title, file.artist) == ("音声", "Zoë")
    assert b"-9 dB" not in stem.read_bytes()


@pytest.mark.parametrize("layout", ["3.0", "2.1", "4.0", "5.0", "5.1(side)", "7.1"])
def test_the_speaker_layout_is_kept_and_folded_by_its_names(tmp_path, layout):
    speakers = [channel.name for channel in av.AudioLayout(layout).channels]
    samples = np.zeros((RATE, len(speakers)))
    samples[:, 2] = tones(1)[0, :, 0]  # the centre, or the low-frequency channel
    path = write_media(tmp_path / "a.wav", Sound(samples, "pcm_s16le", layout=layout))
    for encoding in ("wav", "flac"):
        with av.open(str(first_stem(path, encoding))) as container:
            assert container.streams.audio[0].layout.name == layout
    transport = Transport()
    transport.load(signal_playback(finish(open_recording(path))), {RECORDING: 1})
    transport.playing = transport.prepare()
    left, right = transport.pull(8000).samples.T
    assert left.any()
    assert np.array_equal(left, right)


def test_five_channels_fold_as_bs_775_says():
    half = 0.5**0.5
    matrix = stereo_matrix(5, ("FL", "FR", "FC", "SL", "SR"))
    assert np.allclose(matrix / matrix[0, 0], [[1, 0], [0, 1], [half, half], [half, 0], [0, half]])
    assert np.array_equal(stereo_matrix(5), matrix)
