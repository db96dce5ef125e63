"""Plug-ins, evaluations and saved line-ups, through the window."""

import numpy as np
import pytest
import soundfile

from tests.data_sets import BANDS, EXAMPLE, RATE, data_set, install, sources
from tests.gui.test_access import faults
from tests.scenes import si_sdr, whole, write
from workbench.audio.player import Player
from workbench.gui.app.workspaces import Workspace
from workbench.gui.compare.build_dialog import BuildDialog
from workbench.gui.compare.evaluate_dialog import EvaluateDialog
from workbench.methods.pictures import Cost, Factors


@pytest.fixture(autouse=True)
def no_sound(monkeypatch):
    monkeypatch.setattr(Player, "_feed", lambda _: None)


def reload(ui):
    ui.commands["steps.reload_plug_ins"].trigger()
    ui.settle()


def test_a_plug_in_and_a_lineup_come_back_with_the_session(ui, tmp_path):
    path = install("mine", EXAMPLE.replace("seed=0", "seed=0, eps=1e-9"))
    install("broken", "1 / 0")
    reload(ui)
    assert "broken.py cannot be used. ZeroDivisionError" in ui.said.pop()
    ui.open(write(tmp_path / "a.wav", sum(sources(0).values()), RATE))
    ui.click(ui.method_panel.jobs.buttons["mine"])
    step = ui.run(components=3, iterations=4)
    assert step.parameters.eps == 1e-9 and len(ui.app.pictures.get(Cost).y) == 4
    assert ui.app.pictures.get(Factors).atoms.shape[1] == 3 and ui.stage.dictionary.isVisible()

    ui.commands["compare.add"].trigger()
    ui.settle()
    model = ui.workspaces.open(Workspace.COMPARE).model
    model.add_files([write(tmp_path / "other.wav", sources(0)["low"], RATE)])
    ui.settle()
    model.treat(match=False)
    ui.workspaces.open(Workspace.SEPARATE)
    ui.run(components=4)  # the line-up keeps the sound as it was
    ui.app.undo()
    ui.app.redo()
    ui.settle()
    stems, lined = ui.stems(), [whole(signal) for signal in model.signals]
    names = [entry.name for entry in model.entries]
    ui.file_controller.save_to(tmp_path / "s.workbench")
    ui.settle()
    ui.commands["file.new"].trigger()
    assert len(names) == 3 and not model.entries

    path.unlink()
    reload(ui)
    ui.open(tmp_path / "s.workbench")
    assert np.array_equal(ui.stems(), stems) and not ui.app.document.has_unsaved_work
    assert [entry.name for entry in model.entries] == names and not model.treatment.match
    assert np.array_equal([whole(signal) for signal in model.signals], lined)
    assert model.entries[1].version.id == ui.app.version.id
    assert ui.method_panel.form.parameters().components == 4
    ui.run(components=5)
    assert "needs the plug-in mine" in ui.said[-1] and np.array_equal(ui.stems(), stems)


def test_from_the_dialog_to_hearing_a_cell_and_a_listening_test(ui, tmp_path):
    install("bands", BANDS)
    reload(ui)
    ui.commands["compare.evaluate"].trigger()
    dialog = ui.shown(EvaluateDialog)
    dialog.folder.setText(str(data_set(tmp_path / "set", "abc")))
    assert not dialog.confirm.isEnabled() and not faults(dialog)
    ui.pick(dialog.method, "Two bands")
    dialog.form.show_values({"fails_on": 4002})
    ui.click(dialog.add)
    ui.click(dialog.confirm)
    ui.settle()
    ui.focus()
    workspace = ui.workspaces.open(Workspace.COMPARE)
    page, out = workspace.evaluation, tmp_path / "set evaluation"
    assert page.isVisible() and "1 of 3 runs failed" in ui.said[-1] and not faults(ui.top)
    assert "2 items" in page.about.text() and "not this one" in page.notes.text()
    assert (out / "box-plot.svg").exists() and len(page.pairs.rows()) == 3

    ui.pick(page.source, "low")
    grid, playback = page.grid, page.model.playback
    assert [row.text(3) == "missing" for row in grid.rows()] == [False, False, True]
    ui.click(grid.viewport(), grid.visualRect(grid.model().index(1, 3)).center())
    ui.settle()
    stem = soundfile.read(out / "stems/bands --fails-on 4002/b/low.wav")[0]
    assert playback.playing and si_sdr(stem, whole(playback.signals[playback.track])) > 100
    ui.press("R")
    assert si_sdr(sources(1, 4001)["low"], whole(playback.signals[playback.track])) > 100

    ui.press("T")
    ui.settle()
    build = ui.shown(BuildDialog)
    assert {row.text(0) for row in build.table.rows()} == {"a (low)", "b (low)", "c (low)"}
    build.reject()
    rows = page.model.results.rows
    workspace.show_lineup()
    ui.commands["compare.evaluation"].trigger()
    assert page.isVisible()
    workspace.show_lineup()
    ui.drop(out, on=workspace)
    assert page.isVisible() and page.model.results.rows == rows
    workspace.show_lineup()
    ui.workspaces.open(Workspace.SEPARATE)
    ui.drop(tmp_path / "set")
    assert ui.said[-1].endswith("holds no audio or video files.")  # and names no flag
    ui.drop(out)
    assert page.isVisible()
