import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from workbench.document.edits.sources import change_source
from workbench.gui.separate.batch_dialog import BatchDialog
from workbench.gui.separate.export_dialog import ExportDialog


def test_a_typed_path_that_passes_through_the_folder_on_show_is_taken_whole(ui, tmp_path):
    (tmp_path / "sides").mkdir()
    dialog = QFileDialog(ui.top, "Add a folder", str(tmp_path))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.show()
    field = dialog.findChild(QLineEdit)
    ui.until(field.hasFocus)
    QTest.keyClicks(field, str(tmp_path / "sides"))
    assert dialog.selectedFiles() == [(tmp_path / "sides").as_posix()]
    dialog.close()


def test_one_source_is_exported_alone(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    ui.app.edit_version("Rename", change_source(ui.app.version, ui.app.sources[1].id, name="Hum"))
    ui.commands["file.export"].trigger()
    dialog = ui.top.findChild(ExportDialog)
    ui.pick(dialog.options.content, "Only “Hum”")
    assert dialog.summary.text().startswith("Writes Hum.wav: 0:03")
    ui.click(dialog.confirm)
    ui.settle()
    (path,) = (tmp_path / "tones stems").iterdir()
    assert (path.name, soundfile.info(path).frames) == ("Hum.wav", ui.app.recording.frames)


def test_delete_takes_a_file_out_of_the_queue(opened, tmp_path):
    ui = opened
    ui.run(components=3)
    ui.commands["steps.batch"].trigger()
    dialog = ui.top.findChild(BatchDialog)
    ui.until(dialog.isActiveWindow)
    dialog.add([tmp_path / "a.wav", tmp_path / "b.wav"])
    dialog.queue.setCurrentItem(dialog.queue.topLevelItem(0))
    QTest.keyClick(dialog.queue, Qt.Key.Key_Backspace)
    assert dialog.queue.topLevelItem(0).text(0) == "b.wav"
    assert dialog.message.text() == "1 file waiting."
