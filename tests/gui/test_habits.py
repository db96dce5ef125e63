"""What a user expects of any editor: a fresh start, keys that work, and safe questions."""

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tests.scenes import tones, write
from workbench.gui.app.snapshots import views
from workbench.gui.app.welcome import EXAMPLES_FOLDER
from workbench.gui.widgets.dialog import ask
from workbench.methods.factorization.nmf import NMF
from workbench.methods.pictures import Cost

PIANO = EXAMPLES_FOLDER / "2-piano-chords.workbench"


def test_a_new_session_starts_from_the_defaults(ui, tmp_path):
    ui.open(PIANO)
    ui.press("L", "2")
    ui.press("Ctrl+N")
    ui.open(write(tmp_path / "tones.wav", tones().sum(axis=0)))
    assert ui.run("nmf").parameters == NMF.parameters()
    assert not ui.playback.looping
    assert ui.app.source == ui.app.sources[0]


@pytest.mark.parametrize(("ending", "value"), [("Return", 12), ("Esc", 20), ("click", 12)])
def test_a_number_field_gives_the_keys_back(opened, ending, value):
    ui = opened
    ui.fill("nmf")
    field = ui.method_panel.form.editors["components"]
    ui.click(field)
    ui.press("Ctrl+A", "1", "2")
    if ending == "click":
        ui.click(ui.method_panel.form.fold)
    else:
        ui.press(ending)
    assert QApplication.focusWidget() is ui.stage
    ui.press("L", "7")
    assert ui.playback.looping
    assert (field.value(), field.text()) == (value, str(value))


def test_keys_move_the_playhead_and_select_time(opened):
    ui, step = opened, opened.app.timeline.view.seconds / 20
    ui.press("Ctrl+Right", "Ctrl+Right", "Shift+I", "End", "Ctrl+Left", "Ctrl+Shift+Left")
    ui.press("Shift+O")
    assert ui.app.timeline.selection == pytest.approx((2 * step, 18.9 * step))
    assert ui.playback.seconds == pytest.approx(2 * step)
    for end in (18.9, 20):
        ui.press("End")
        assert ui.playback.seconds == pytest.approx(end * step)


@pytest.mark.parametrize(
    ("answers", "chosen"),
    [({"yes": "Replace"}, None), ({"save": "Save", "skip": "Don't save"}, "save")],
)
def test_enter_gives_the_answer_that_loses_nothing(ui, answers, chosen):
    ui._watch.stop()
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().defaultButton().click())
    assert ask(ui.top, "Well?", "", **answers) == chosen


def test_the_first_step_is_on_the_chart_and_is_called_an_estimate(ui):
    ui.open(PIANO)
    ui.press(".")
    ui.until(lambda: ui.app.preview)
    assert "estimate" in ui.app.pictures.get(Cost).title
    left, right = ui.cost_panel.charts[0].figures.x.limits
    assert -1 < left <= 0 < right < 12
    ui.method_panel.toggle_pause()
    ui.settle()
    assert "estimate" not in ui.app.pictures.get(Cost).title


def test_a_saved_figure_does_not_show_what_is_selected(ui):
    ui.open(PIANO)
    plain = views(ui)["Whole figure"].pixmap().toImage()
    ui.app.choose(ui.stage.lanes.all[0].components)
    ui.settle()
    assert views(ui)["Whole figure"].pixmap().toImage() == plain
    assert ui.stage.lanes.is_chosen(ui.stage.lanes.all[0])
