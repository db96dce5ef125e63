"""Outside commands in the window."""

import pytest

from tests.outside import Separator, words
from tests.scenes import tones, write
from workbench.document.edits.routing import send
from workbench.document.flow import Status
from workbench.document.outside import commands
from workbench.gui.separate.export_dialog import ExportDialog
from workbench.gui.separate.outside import CommandsDialog


@pytest.fixture
def separator(ui, tmp_path, monkeypatch):
    ui.open(write(tmp_path / "tones.wav", tones(0.5).sum(axis=0)))
    return Separator(tmp_path, monkeypatch)


def add_step(ui, source, method, **settings):
    ui.commands["steps.add"].trigger()
    ui.app.choose_source(ui.app.version.source_called(source).id)
    return ui.run(method, **settings)


def test_a_command_is_added_and_runs_only_when_the_user_asks(ui, separator):
    ui.method_panel.choose_method("command")
    ui.commands["steps.commands"].trigger()
    dialog = ui.top.findChild(CommandsDialog)
    dialog.name.setText("Mine")
    ui.click(dialog.confirm)
    assert "{input}" in dialog.problem.text()
    dialog.line.setText(commands.joined(words()))
    ui.click(dialog.confirm)
    first = ui.run()
    assert [track.name for track in ui.app.version.tracks] == ["Band", "Voice", "Rest"]
    second = add_step(ui, "voice", "command", command="Mine")
    third = add_step(ui, "voice", "nmf", components=2, iterations=2)

    ui.app.edit_version("Send", send(ui.app.version, first.id, [0], second.source))
    ui.settle()
    version = ui.app.version
    statuses = [version.status(step) for step in version.steps]
    assert statuses == [Status.CURRENT, Status.STALE, Status.CURRENT]
    assert version.step(third.id).fit is not third.fit
    export = ExportDialog(ui.top, ui.app, ui.fits, version)
    export.open()
    ui.click(export.confirm)
    assert "Step 2 (Command, Mine) is out of date" in export.summary.text()
    assert ui.said[-1].startswith("The export was stopped. Step 2")
    export.reject()
    assert len(separator.runs) == 2

    ui.app.select_step(second.id)
    assert ui.method_panel.run_button.text() == "Update"
    ui.run()
    assert len(separator.runs) == 3
    assert {ui.app.version.status(step) for step in version.steps} == {Status.CURRENT}

    separator.add("hang", "Mine")
    ui.app.select_step(second.id)
    ui.click(ui.method_panel.run_button)
    ui.until(lambda: ui.fits.task.fraction > 0.3)
    ui.top.shut_down()
    ui.until(lambda: not separator.left_behind())
