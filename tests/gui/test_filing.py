import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint
from PySide6.QtGui import QDrag, QImage
from PySide6.QtTest import QTest

from tests.gui.driver import LEFT, Driver
from tests.media import Sound, beep_times, beeps, write_media
from tests.scenes import decibels, stems_of, tones, with_step, write
from workbench.core.steps import finish
from workbench.document.edits.sources import change_source
from workbench.document.session.file import open_session, save_session
from workbench.gui.app.snapshots import views
from workbench.gui.separate.batch_dialog import BatchDialog
from workbench.gui.separate.export_dialog import ExportDialog
from workbench.gui.separate.mixture_dialog import MixtureDialog


def test_every_example_opens_from_the_welcome_screen_and_is_never_saved_over(ui):
    assert ui.top.welcome.isVisible()
    assert len(ui.top.welcome.example_buttons) >= 3
    for tile in ui.top.welcome.example_buttons:
        tile.click()
        ui.settle()
        samples = ui.app.recording.read(0, ui.app.recording.frames)
        assert decibels(ui.stems().sum(axis=0) - samples, samples) < -100
        assert ui.app.document.path is None
    assert not ui.questions


def test_dropped_files_open_and_a_bad_one_is_named(ui, tmp_path):
    (tmp_path / "notes.txt").write_text("no sound here")
    ui.drop(tmp_path / "notes.txt", write(tmp_path / "a.wav", tones()[0]))
    assert ui.app.recording.name == "a.wav"
    assert "notes.txt is not an audio" in ui.notices.texts[0]


def test_closing_asks_and_a_failed_save_keeps_the_window_open(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    assert not ui.top.close()
    assert "Save this session?" in ui.questions[0]
    ui.answers, ui.files = ["Save"] * 2, [tmp_path / "absent" / "a", tmp_path / "kept"]
    ui.top.close()
    ui.settle()
    assert ui.top.isVisible()
    assert "Cannot save" in ui.said[-1]
    ui.top.close()
    ui.until(lambda: not ui.top.isVisible())
    assert (tmp_path / "kept.workbench").exists()


def test_closing_in_the_middle_of_a_fit_stops_it(opened):
    ui = opened
    ui.fill(iterations=10_000)
    ui.click(ui.method_panel.step_button)
    ui.until(lambda: ui.app.preview)
    task, ui.answers = ui.fits.task, ["Don't save"]
    assert ui.top.close()
    assert task.isFinished()


def test_a_moved_recording_is_located(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    before = ui.stems()
    ui.files = [tmp_path / "take.workbench"]
    ui.press("Ctrl+S")
    ui.settle()
    assert not ui.top.isWindowModified()
    ui.press("Ctrl+N")
    assert ui.top.welcome.isVisible()
    ui.files = [(tmp_path / "tones.wav").rename(tmp_path / "moved.wav")]
    ui.open(tmp_path / "take.workbench")
    assert "tones.wav is missing" in ui.notices.texts[-1]
    assert ui.steps.tree.topLevelItem(0).text(1) == "missing"
    ui.app.edit_version("Rename", change_source(ui.app.version, ui.app.sources[0].id, name="Low"))
    ui.choose_from("file.locate", "tones.wav")
    assert np.array_equal(ui.stems(), before)
    assert ui.app.sources[0].name == "Low"


def test_closing_asks_if_the_program_holds_the_only_copy_of_a_recording(opened, tmp_path):
    ui, original = opened, opened.app.recording.read(0, 99)
    ui.files = [tmp_path / "take.workbench"]
    ui.press("Ctrl+S")
    ui.settle()
    write(tmp_path / "tones.wav", tones(1)[0])
    ui.answers = ["Save"]
    ui.top.close()
    ui.until(lambda: not ui.top.isVisible())
    assert len(ui.questions) == 1
    assert "only copy" in ui.questions[0]
    kept = finish(open_session(tmp_path / "take.workbench")).state.shown.recording
    assert np.array_equal(kept.read(0, 99), original)


def test_saving_notices_that_another_window_has_saved_the_session(opened, tmp_path):
    ui, path = opened, tmp_path / "take.workbench"
    ui.files = [path, tmp_path / "mine.workbench"]
    ui.press("Ctrl+S")
    ui.settle()
    finish(save_session(ui.app.state.adding(with_step(ui.app.recording, components=2)), path))
    theirs = path.read_bytes()
    ui.run(components=3)
    ui.answers = ["Save as…"]
    ui.press("Ctrl+S")
    ui.settle()
    assert path.read_bytes() == theirs
    assert ui.app.document.path.name == "mine.workbench"
    ui.press("Ctrl+S")
    ui.settle()
    assert len(ui.questions) == 1


def test_another_sound_track_can_be_chosen(ui, tmp_path):
    sounds = (
        Sound(beeps(2, 0.5), tags={"language": "eng"}),
        Sound(beeps(2, 1.5), tags={"title": "Boom"}),
    )
    ui.open(write_media(tmp_path / "take.mkv", *sounds, picture=2))
    assert "2 (Boom, mono)" in ui.notices.texts[-1]
    ui.choose_from("file.tracks", "Boom")
    assert ui.app.recording.name == "take (track 2).mkv"
    assert beep_times(ui.app.recording.read(0, 32000)) == [1.5]


def test_work_is_offered_again_after_a_crash(opened, qtbot, monkeypatch, private_home, tmp_path):
    ui = opened
    ui.run(components=3)
    before = ui.stems()
    ui.until(lambda: list(private_home.glob("autosave/*/manifest.json")))
    second = Driver(qtbot, monkeypatch)
    second.top.recovery.offer()
    assert not ui.questions + second.questions  # the first window is still alive
    ui.top.recovery._lock.unlock()
    ui.answers = second.answers = ["Recover"]
    second.top.recovery.offer([tmp_path / "tones.wav", write(tmp_path / "next.wav", tones()[0])])
    second.settle()
    assert "Work on tones.wav" in (ui.questions + second.questions)[0]
    assert np.array_equal(stems_of(second.app.state.versions[0]), before)
    assert [each.name for each in second.app.state.recordings] == ["tones.wav", "next.wav"]
    assert second.app.document.has_unsaved_work
    second.close()


def test_export_asks_before_replacing(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    for questions in (0, 1):
        ui.commands["file.export"].trigger()
        dialog = ui.top.findChildren(ExportDialog)[-1]
        ui.click(dialog.confirm)
        ui.settle()
        assert len(ui.questions) == questions
    written = soundfile.read(tmp_path / f"tones stems/{ui.names()[1]}.wav", dtype="f4")[0]
    assert np.array_equal(written, ui.stems()[1])


def test_export_waits_for_a_fit_under_way_and_writes_its_result(opened, tmp_path):
    ui = opened
    ui.select(0.5, 2)
    ui.run(components=3)
    ui.click(ui.method_panel.extend_button)
    ui.commands["file.export"].trigger()
    dialog = ui.top.findChild(ExportDialog)
    assert "Step 1 is brought up to date first." in dialog.summary.text()
    ui.click(dialog.confirm)
    ui.settle()
    written = soundfile.read(tmp_path / f"tones stems/{ui.names()[0]}.wav", dtype="f4")[0]
    assert ui.app.step.fit.basis.is_whole
    assert np.array_equal(written, ui.stems()[0])


def test_a_dragged_stem_is_a_file_that_stays(opened, monkeypatch):
    ui, dragged = opened, []
    ui.run(components=3)
    monkeypatch.setattr(QDrag, "exec", lambda drag, _: dragged.extend(drag.mimeData().urls()))
    handle = ui.card(1).handle
    QTest.mousePress(handle, LEFT)
    QTest.mouseMove(handle, QPoint(-40, 0))
    ui.until(lambda: dragged)
    QTest.mouseRelease(handle, LEFT)
    ui.top.shut_down()
    assert np.array_equal(soundfile.read(dragged[0].toLocalFile(), dtype="f4")[0], ui.stems()[1])


def test_the_mixture_dialog_builds_at_an_snr(ui, tmp_path):
    ui.commands["file.mixture"].trigger()
    dialog = ui.top.findChild(MixtureDialog)
    dialog.add_files([write(tmp_path / f"{n}.wav", part) for n, part in enumerate(tones()[:2])])
    ui.settle()
    dialog.rows[1].offset.setValue(1)
    dialog.use_snr.setChecked(True)
    dialog.snr.setValue(12)
    ui.click(dialog.confirm)
    ui.settle()
    mixture = ui.app.recording
    assert mixture.seconds == 4
    assert decibels(*(s.read(0, s.frames) for _, s in mixture.references)) == pytest.approx(
        12, abs=0.01
    )


def test_every_view_saves_as_a_picture(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    assert {"Spectrogram", "Dictionary", "Activations", "Cost curve"} < set(views(ui.top.context))
    for name in views(ui.top.context):
        ui.files = [tmp_path / name]
        ui.choose_from("file.pictures", name)
        image = QImage(tmp_path / f"{name}.png")
        assert (
            len(
                {
                    image.pixel(x, y)
                    for x in range(0, image.width(), 3)
                    for y in range(0, image.height(), 3)
                }
            )
            > 5
        )


def test_the_queue_runs_the_current_settings_on_a_folder(opened, tmp_path):
    ui = opened
    ui.run(components=3, sources=3)
    (tmp_path / "bad.wav").write_text("no sound")
    ui.commands["steps.batch"].trigger()
    dialog = ui.top.findChild(BatchDialog)
    dialog.add([tmp_path])
    ui.click(dialog.confirm)
    ui.settle()
    assert [dialog.queue.topLevelItem(n).text(1) for n in (0, 1)] == ["failed", "done"]
    assert dialog.message.text() == "1 done, 1 failed."
    assert (tmp_path / "stems/tones/source-3.wav").exists()
