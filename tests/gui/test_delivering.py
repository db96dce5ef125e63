"""Stems from elsewhere, and the dialogs that write one file's sound or many files'."""

import av
import numpy as np
import pyloudnorm
import pytest
import soundfile
from PySide6.QtCore import QPoint

from tests.media import Sound, write_media
from tests.scenes import RATE, decibels, si_sdr, tones, write
from workbench.core.steps import finish
from workbench.document.io.opening import open_recording
from workbench.gui.separate.batch_dialog import BatchDialog
from workbench.gui.separate.export_dialog import ExportDialog

BASS, VOICE, OTHER = tones(1)
_T = np.arange(RATE)[:, None] / RATE
HAT = (0.1 * np.sin(2 * np.pi * 6000 * _T) * np.sin(4 * np.pi * _T) ** 8 * [1, 1]).astype("f4")
DRUMS = (0.2 * np.sin(2 * np.pi * 80 * _T) * np.sin(2 * np.pi * _T) ** 8 * [1, 1]).astype("f4")
STEMS = {"bass": BASS, "drums": DRUMS, "other": OTHER, "vocals": VOICE + HAT}
MIX = sum(STEMS.values())


def read(path):
    recording = finish(open_recording(path))
    return recording.read(0, recording.frames)


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file())


@pytest.fixture
def song(tmp_path):
    (tmp_path / "song").mkdir()
    for name, samples in STEMS.items():
        write(tmp_path / f"song/{name}.wav", samples)
    return tmp_path / "song"


def export_dialog(ui, folder=None, pattern=None, **choices):
    ui.focus()
    ui.press("Ctrl+Shift+E")
    dialog = ui.shown(ExportDialog)
    if folder:
        dialog.folder.setText(str(folder))
    if pattern is not None:
        dialog.options.pattern.setText(pattern)
    for name, text in choices.items():
        ui.pick(getattr(dialog.options, name), text)
    return dialog


def confirm(ui, dialog):
    ui.click(dialog.confirm)
    ui.settle()


def test_a_hi_hat_moves_from_the_vocals_to_the_drums_in_under_ten_actions(ui, song, tmp_path):
    write(song / "mixture.wav", MIX)

    actions = [
        lambda: ui.drop(song),
        lambda: ui.click(ui.card(ui.names().index("vocals")), QPoint(3, 3)),
        lambda: ui.press("C"),
        lambda: ui.drag(ui.stage.spectrogram, ui.spot(0.01, 7500), ui.spot(0.99, 4000)),
        lambda: (ui.choose_from(menu := ui.shown(), "drums"), menu.close()),
        lambda: export_dialog(ui, tmp_path / "out"),
        lambda: confirm(ui, ui.shown(ExportDialog)),
    ]
    for action in actions:
        action()
        ui.settle()
    assert ui.app.recording.name == "mixture.wav"
    assert files_in(tmp_path / "out") == [f"{name}.wav" for name in STEMS]
    written = {name: read(tmp_path / f"out/{name}.wav") for name in STEMS}
    assert si_sdr(VOICE, written["vocals"]) > 30 and si_sdr(DRUMS + HAT, written["drums"]) > 30
    assert np.array_equal(written["bass"], BASS)
    assert decibels(sum(written.values()) - MIX, MIX) < -100


def test_stems_without_their_mix_are_summed_and_a_stem_opens_into_components(ui, song):
    write(song / "long.wav", tones(2)[0])
    ui.drop(song)
    assert "long.wav" in ui.notices.texts[-1] and not ui.app.state.versions
    (song / "long.wav").unlink()
    ui.drop(song)
    assert ui.names()[:4] == list(STEMS) and np.allclose(ui.heard(), MIX, atol=1e-6)

    ui.click(ui.card(3), QPoint(3, 3))
    ui.press("Shift+C")
    ui.settle()
    ui.run(components=2)
    ui.press("K")
    ui.click(ui.stage.spectrogram, ui.spot(0.375, 6000))
    ui.press("2")
    stems = ui.stems()
    assert si_sdr(DRUMS + HAT, stems[1]) > 20 and si_sdr(VOICE, stems[3]) > 20
    assert decibels(stems.sum(axis=0) - MIX, MIX) < -100


def test_the_export_dialog_writes_what_it_says_and_the_session_remembers_it(ui, song, tmp_path):
    ui.drop(song)
    out = tmp_path / "out"
    dialog = export_dialog(ui, out, "{name}/for {source}", content="Only “bass”")
    assert dialog.summary.text().startswith("Writes for bass.wav")
    confirm(ui, dialog)
    confirm(ui, export_dialog(ui, pattern="karaoke", content="All but “vocals”"))
    assert files_in(out) == ["karaoke.wav", "song/for bass.wav"]
    assert np.array_equal(read(out / "song/for bass.wav"), BASS)
    assert np.allclose(read(out / "karaoke.wav"), BASS + DRUMS + OTHER, atol=1e-6)

    dialog = export_dialog(ui, pattern="radio", encoding="MP3", content="Remix", rate="44.1")
    dialog.options.normalise.setChecked(True)
    dialog.options.loudness.setValue(-20)
    confirm(ui, dialog)
    samples, rate = soundfile.read(out / "radio.mp3")
    assert (soundfile.info(out / "radio.mp3").format, rate) == ("MP3", 44100)
    assert pyloudnorm.Meter(rate).integrated_loudness(samples) == pytest.approx(-20, abs=0.5)

    settings, ui.files = ui.app.state.export, [tmp_path / "song.workbench"]
    ui.focus()
    ui.press("Ctrl+S")
    ui.settle()
    ui.press("Ctrl+N")
    ui.open(tmp_path / "song.workbench")
    assert export_dialog(ui).options.settings() == settings
    assert (settings.pattern, settings.rate, settings.loudness) == ("radio", 44100, -20)


def test_the_export_dialog_refuses_before_any_work(ui, song, tmp_path):
    ui.drop(song)
    dialog, before = export_dialog(ui, song), files_in(tmp_path)
    for pattern, encoding, words in (
        ("{source}", "WAV", "bass.wav"),  # one of the session's own files
        ("all", "WAV", "makes two files one"),
        ("../{source}", "WAV", "must stay inside the folder"),
        ("{stem}", "WAV", "knows only {name} and {source}"),
        ("{source}", "ideo", "picture"),
    ):
        dialog.options.pattern.setText(pattern)
        ui.pick(dialog.options.encoding, encoding)
        ui.click(dialog.confirm)
        assert words in dialog.summary.text() and dialog.summary.property("role") == "warning"
        assert dialog.isVisible() and not ui.app.tasks.running
    assert files_in(tmp_path) == before and ui.app.state.export is None


def test_a_recording_with_no_step_is_converted(ui, tmp_path):
    ui.open(write(tmp_path / "take.wav", MIX))
    dialog = export_dialog(ui, tmp_path / "out", "{name}", encoding="FLAC")
    assert dialog.options.content.currentText() == "The recording"
    confirm(ui, dialog)
    assert np.allclose(read(tmp_path / "out/take.flac"), MIX, atol=1e-4)


def pictures_of(path):
    with av.open(str(path)) as container:
        return [(packet.pts, bytes(packet)) for packet in container.demux(video=0)]


def test_a_video_comes_out_with_its_new_sound_and_more_follow_it(ui, tmp_path):
    (tmp_path / "takes/monday").mkdir(parents=True)
    sounds = {"takes/a.mkv": BASS, "takes/b.mkv": VOICE, "takes/monday/c.mkv": OTHER}
    for name, clean in sounds.items():
        damaged = clean[:, 0].copy()
        damaged[1000::3000] += 0.5
        write_media(tmp_path / name, Sound(damaged), picture=1)

    def is_cleaned(path, original):
        assert pictures_of(path) == pictures_of(tmp_path / original)
        return si_sdr(sounds[original][:, 0], read(path)) > 30

    ui.open(tmp_path / "takes/a.mkv")
    ui.run("declick")
    confirm(ui, export_dialog(ui, tmp_path / "one", "{name} clean", encoding="ideo"))
    assert is_cleaned(tmp_path / "one/a clean.mkv", "takes/a.mkv")

    ui.commands["steps.batch"].trigger()
    dialog = ui.shown(BatchDialog)
    dialog.out.setText(str(tmp_path / "many"))
    ui.drop(tmp_path / "takes", on=dialog)
    confirm(ui, dialog)
    assert dialog.message.text() == "3 done."
    for name in sounds:
        written = name.replace("takes", "many").replace(".mkv", " clean.mkv")
        assert is_cleaned(tmp_path / written, name)
