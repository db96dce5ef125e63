import errno
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.scenes import recording_of, stems_of, tones, with_step, write
from workbench.audio import writing
from workbench.audio.encodings import ENCODINGS
from workbench.audio.metadata import Metadata
from workbench.core import WorkbenchError
from workbench.core.signal import AudioFormat
from workbench.core.steps import finish
from workbench.document.edits.routing import send
from workbench.document.edits.sources import change_source
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState


def changed(version, index, **changes):
    return change_source(version, version.tracks[index].id, **changes)


def all_in_one(version):
    return send(version, version.steps[0].id, {0, 1, 2}, version.tracks[0].id)


def export(version, folder, encoding="wav", overwrite=False, span=None, **settings):
    job = Export(version, folder, ExportSettings(encoding, **settings), span)
    job.check([version.recording], overwrite)
    exported = finish(job.steps())
    return exported, np.array(
        [soundfile.read(p, dtype="f4", always_2d=True)[0] for p in exported.paths]
    )


@pytest.mark.parametrize("encoding", ["wav", "wav24", "wav16", "flac", "flac16"])
def test_stems_are_what_is_rendered_and_ignore_the_faders(version, tmp_path, encoding):
    faded = changed(version, 0, gain_db=-20.0, muted=True)
    exported, stems = export(faded, tmp_path / "out", encoding, dither=False)
    bits = ENCODINGS[encoding].codec.bits
    assert [path.stem for path in exported.paths] == ["source-1", "source-2", "source-3"]
    assert np.abs(stems - stems_of(version)).max() <= (2.0**-bits if bits else 0)
    assert soundfile.info(exported.paths[0]).subtype == (f"PCM_{bits}" if bits else "FLOAT")


def test_the_remix_of_a_selection_applies_gain_and_mute(version, tmp_path):
    mixed = changed(changed(version, 0, gain_db=-20.0), 1, muted=True)
    _, (remix,) = export(mixed, tmp_path / "out", remix=True, span=(1001, 30002))
    stems = stems_of(version)[:, 1001:30002]
    assert np.allclose(remix, 0.1 * stems[0] + stems[2], atol=1e-6)


def test_float_keeps_high_peaks_and_integers_share_one_stated_gain(tmp_path):
    version = with_step(recording_of(5 * tones().sum(axis=0)), components=3, sources=3)
    _, floats = export(version, tmp_path / "float")
    assert floats.max() == pytest.approx(1.5, abs=0.02)
    exported, integers = export(version, tmp_path / "int", "wav24")
    assert np.allclose(integers, floats * 10 ** (exported.gain_db / 20), atol=1e-6)
    assert f"{-exported.gain_db:.2f} dB" in exported.notices[0]


def test_16_bit_audio_returns_bit_for_bit(tmp_path):
    samples = np.random.default_rng(0).integers(-32768, 32768, (9000, 2)) / 32768
    samples[0] = -1, 32767 / 32768
    version = with_step(recording_of(samples), components=2, sources=1, iterations=2)
    assert np.array_equal(export(version, tmp_path, "wav16")[1][0], samples)


def test_awkward_names_become_safe_and_distinct(recording, tmp_path):
    version = with_step(recording, components=7, sources=7, iterations=2)
    for index, name in enumerate(("a/b", "..", "Ø 絆", "Kick", "kick", "CON", "é" * 120)):
        version = changed(version, index, name=name)
    paths = export(version, tmp_path / "out")[0].paths
    assert [p.stem for p in paths[:6]] == ["a_b", "_", "Ø 絆", "Kick", "kick-2", "_CON"]
    assert sorted(paths) == sorted((tmp_path / "out").iterdir())


def test_nothing_is_overwritten_unasked_and_a_recording_never(version, tmp_path):
    write(tmp_path / "source-2.wav", np.ones(5))
    with pytest.raises(WorkbenchError, match=r"source-2\.wav exists"):
        export(version, tmp_path)
    assert not (tmp_path / "source-1.wav").exists()
    with pytest.raises(WorkbenchError, match="never overwritten"):
        export(changed(version, 0, name="tones"), tmp_path, overwrite=True)
    with pytest.raises(WorkbenchError, match="Cannot write"):
        export(version, tmp_path / "tones.wav" / "inside")


def test_a_full_disk_or_a_cancel_leaves_the_old_files_alone(version, tmp_path, monkeypatch):
    folder = tmp_path / "out"
    export(version, folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    steps = Export(all_in_one(version), folder).steps()
    next(steps)
    steps.close()

    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(WorkbenchError, match="No space left"):
        export(version, folder, overwrite=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("encoding", ["wav", "wav24"])
def test_stems_keep_a_broadcast_start_time_also_through_a_shared_session(tmp_path, encoding):
    path, start = write(tmp_path / "field.wav", tones().sum(axis=0)), 5_000_000_123
    data, bext = path.read_bytes(), b"bext" + struct.pack("<I338xQ256x", 602, start)
    path.write_bytes(
        b"RIFF" + struct.pack("<I", len(data) + len(bext) - 8) + data[8:12] + bext + data[12:]
    )
    recording = finish(open_recording(path))
    state = SessionState().adding(with_step(recording, components=2, iterations=2))
    finish(save_session(state, tmp_path / "field.workbench", embed=True))
    version = finish(open_session(tmp_path / "field.workbench")).state.shown
    exported, stems = export(version, tmp_path / "out", encoding, span=(77, 9000))
    assert np.allclose(stems, stems_of(version)[:, 77:9000], atol=1e-6)
    written = exported.paths[0].read_bytes()
    assert struct.unpack_from("<Q", written, written.index(b"bext") + 8 + 338) == (start + 77,)


def test_a_wav_past_4_gib_is_rf64(tmp_path):
    path, audio = tmp_path / "long.wav", AudioFormat(48000, 2, 2**29)
    with writing.audio_writer(path, ENCODINGS["wav"], audio, Metadata()) as write_block:
        write_block(np.zeros((10, 2), np.float32))
    assert soundfile.info(path).format == "RF64"
    assert struct.unpack_from("<QQ", path.read_bytes(), 28) == (2**32, 2**29)


def test_a_stem_that_cannot_be_replaced_leaves_all_the_old_ones(version, tmp_path, monkeypatch):
    folder, rename = tmp_path / "out", Path.replace
    export(version, folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}

    def refuse_the_second(source, destination):
        if "source-2.wav" in (source.name, destination.name):
            raise PermissionError(errno.EACCES, "It is in use")
        return rename(source, destination)

    monkeypatch.setattr(Path, "replace", refuse_the_second)
    with pytest.raises(WorkbenchError, match=r"source-2\.wav, which another program"):
        export(all_in_one(version), folder, overwrite=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_full_export_removes_its_own_spare_stems_and_nothing_else(recording, tmp_path):
    folder = tmp_path / "out"
    export(with_step(recording, components=5, sources=5, iterations=3), folder)
    other = with_step(recording_of(tones()[0], name="other.wav"), components=2, iterations=3)
    export(changed(other, 0, name="theirs"), folder, only=("theirs",))
    shutil.copy2(folder / "source-3.wav", folder / "copy.wav")
    write(folder / "source-4.wav", tones()[0])  # edited since
    fewer = with_step(recording, components=2, iterations=3)
    for part in ({"only": ("source-1",)}, {"remix": True}):
        assert not export(fewer, folder, overwrite=True, **part)[0].removed
    exported, _ = export(fewer, folder, overwrite=True)
    assert [path.stem for path in exported.removed] == ["source-3", "source-5"]
    assert {path.stem for path in folder.iterdir()} == {
        "source-1", "source-2", "source-4", "copy", "theirs", "remix",
    }  # fmt: skip
