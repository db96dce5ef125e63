import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDrag, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driver import LEFT, NO_KEY, Driver
from tests.scenes import decibels, stems_of, tones, write
from workbench.gui.dialogs.batch_dialog import BatchDialog
from workbench.gui.dialogs.export_dialog import ExportDialog
from workbench.gui.dialogs.mixture_dialog import MixtureDialog
from workbench.gui.features.snapshots import views


def test_every_example_opens_from_the_welcome_screen_and_is_never_saved_over(ui):
    assert ui.top.welcome.isVisible()
    assert len(ui.top.welcome.tiles) >= 3
    for tile in ui.top.welcome.tiles:
        tile.click()
        ui.settle()
        samples = ui.studio.input.read(0, ui.studio.input.frames)
        assert decibels(stems_of(ui.studio.run).sum(axis=0) - samples, samples) < -100
        assert ui.studio.document.path is None
    assert not ui.questions


def test_dropped_files_open_and_a_bad_one_is_named(ui, tmp_path):
    (tmp_path / "notes.txt").write_text("no sound here")
    data = QMimeData()
    paths = tmp_path / "notes.txt", write(tmp_path / "a.wav", tones()[0])
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            ui.top, kind(QPointF(9, 99), Qt.DropAction.CopyAction, data, LEFT, NO_KEY)
        )
    ui.until(lambda: ui.studio.is_ready)
    assert ui.studio.input.name == "a.wav"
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


def test_closing_in_the_middle_of_a_run_stops_it(opened):
    ui = opened
    ui.fill(iterations=10_000)
    ui.click(ui.method_panel.step_button)
    ui.until(lambda: ui.studio.moment)
    task, ui.answers = ui.fits.task, ["Stop it"]
    assert ui.top.close()
    assert task.isFinished()


def test_a_moved_recording_is_located(opened, tmp_path):
    ui = opened
    before = stems_of(ui.run(components=3))
    ui.files = [tmp_path / "take.workbench"]
    ui.press("Ctrl+S")
    ui.settle()
    assert not ui.top.isWindowModified()
    ui.press("Ctrl+N")
    assert ui.top.welcome.isVisible()
    ui.answers, ui.files = ["Locate…"], [(tmp_path / "tones.wav").rename(tmp_path / "moved.wav")]
    ui.open(tmp_path / "take.workbench")
    assert np.array_equal(stems_of(ui.studio.run), before)


def test_work_is_offered_again_after_a_crash(opened, qtbot, monkeypatch, private_home):
    ui = opened
    before = stems_of(ui.run(components=3))
    ui.until(lambda: list(private_home.glob("autosave/*/manifest.json")))
    second = Driver(qtbot, monkeypatch)
    assert not second.top.recovery.offer()  # the first window is still alive
    ui.top.recovery._lock.unlock()
    ui.answers = second.answers = ["Recover"]
    assert second.top.recovery.offer()
    second.settle()
    assert np.array_equal(stems_of(second.studio.run), before)
    assert second.studio.document.has_unsaved_work
    second.close()


def test_export_asks_before_replacing(opened, tmp_path):
    ui = opened
    run = ui.run(components=3)
    for questions in (0, 1):
        ui.commands["Export"].trigger()
        dialog = ui.top.findChildren(ExportDialog)[-1]
        ui.click(dialog.confirm)
        ui.settle()
        assert len(ui.questions) == questions
    written = soundfile.read(tmp_path / "tones stems/source-2.wav", dtype="f4")[0]
    assert np.array_equal(written, stems_of(run)[1])


def test_export_waits_for_a_fit_under_way_and_writes_its_result(opened, tmp_path):
    ui = opened
    ui.select(0.5, 2)
    ui.run(components=3)
    ui.click(ui.method_panel.extend_button)
    ui.commands["Export"].trigger()
    dialog = ui.top.findChild(ExportDialog)
    assert not dialog.confirm.isEnabled()
    ui.settle()
    ui.click(dialog.confirm)
    ui.settle()
    written = soundfile.read(tmp_path / "tones stems/source-1.wav", dtype="f4")[0]
    assert ui.studio.run.is_whole
    assert np.array_equal(written, stems_of(ui.studio.run)[0])


def test_a_dragged_stem_is_a_file_that_stays(opened, monkeypatch):
    ui, dragged = opened, []
    run = ui.run(components=3)
    monkeypatch.setattr(QDrag, "exec", lambda drag, _: dragged.extend(drag.mimeData().urls()))
    handle = ui.sources.cards[1].handle
    QTest.mousePress(handle, LEFT)
    QTest.mouseMove(handle, QPoint(-40, 0))
    ui.until(lambda: dragged)
    QTest.mouseRelease(handle, LEFT)
    ui.top.shut_down()
    assert np.array_equal(soundfile.read(dragged[0].toLocalFile(), dtype="f4")[0], stems_of(run)[1])


def test_the_mixture_dialog_builds_at_an_snr(ui, tmp_path):
    ui.commands["Build a mixture"].trigger()
    dialog = ui.top.findChild(MixtureDialog)
    dialog.add_files([write(tmp_path / f"{n}.wav", part) for n, part in enumerate(tones()[:2])])
    ui.settle()
    dialog.rows[1].offset.setValue(1)
    dialog.use_snr.setChecked(True)
    dialog.snr.setValue(12)
    ui.click(dialog.confirm)
    ui.settle()
    mixture = ui.studio.recording
    assert mixture.seconds == 4
    assert decibels(*(s.read(0, s.frames) for _, s in mixture.references)) == pytest.approx(
        12, abs=0.01
    )


def test_every_view_saves_as_a_picture(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    assert {"Spectrogram", "Dictionary", "Activations", "Cost curve"} < set(views(ui.top.parts))
    for name in views(ui.top.parts):
        ui.files = [tmp_path / name]
        ui.choose_from(ui.submenu("File", "Save a picture of"), name)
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
    ui.commands["Run on many files"].trigger()
    dialog = ui.top.findChild(BatchDialog)
    dialog.add([tmp_path])
    ui.click(dialog.confirm)
    ui.settle()
    assert [dialog.queue.topLevelItem(n).text(1) for n in (0, 1)] == ["failed", "done"]
    assert dialog.message.text() == "1 done, 1 failed."
    assert (tmp_path / "stems/tones/source-3.wav").exists()
