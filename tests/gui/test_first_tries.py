"""What a newcomer meets between two features."""

import pytest
from PySide6.QtWidgets import QApplication

from tests.gui.test_habits import PIANO
from workbench.gui.widgets import theme
from workbench.gui.widgets.name_edit import NameEdit
from workbench.gui.widgets.text import label


@pytest.mark.parametrize("job", ["remove-sound", "heal"])
def test_a_job_that_waits_for_a_box_says_so(opened, job):
    opened.click(opened.method_panel.jobs.buttons[job])
    (notice,) = opened.notices.texts
    assert notice.startswith("Draw a box")


def test_a_confirmation_gives_way_to_the_next_notice(ui):
    ui.app.notify("Mind this.", "warning")
    ui.app.notify("Saved a.", "done")
    ui.app.notify("Saved b.", "done")
    assert ui.notices.texts == ["Mind this.", "Saved b."]


def test_listening_to_what_is_removed_does_not_export_it(opened):
    ui = opened
    ui.run("denoise")
    ui.click(ui.card(1).solo)
    ui.commands["file.export"].trigger()
    dialog = QApplication.activeModalWidget()
    ui.pick(dialog.options.encoding, "video")
    assert dialog.options.content.currentText() == "Only “Cleaned”"
    assert dialog.options.content.itemText(0) == "Remix: only “Removed”, since solo is on"
    dialog.reject()


def test_after_a_choice_in_a_copy_the_keys_step_the_fit(ui):
    ui.open(PIANO)
    ui.press("Ctrl+D")
    ui.pick(ui.method_panel.form.editors["divergence"], "Itakura")
    ui.press(".")
    assert ui.fits.task.paused


@pytest.mark.parametrize("kind", ["name", "label"])
def test_a_text_that_does_not_fit_ends_in_an_ellipsis(ui, kind):
    def picture(text):
        widget = NameEdit(print) if kind == "name" else label(clip=True)
        widget.setText(text)
        widget.setCursorPosition(0) if kind == "name" else None
        widget.setFixedSize(90, 24)
        return widget.grab().toImage()

    long = "Kick drum with a very long name"
    assert picture(long) in [picture(long[:length] + "…") for length in range(5, 14)]


def test_a_steps_tick_shows_in_the_light_theme(ui):
    ui.open(PIANO)
    theme.apply("light")
    try:
        tree = ui.steps.tree
        row = tree.viewport().grab(tree.visualItemRect(ui.rows()[0])).toImage()
        colours = {row.pixelColor(x, row.height() // 2).name() for x in range(20)}
        assert theme.colour("accent").name() in colours and "#000000" not in colours
    finally:
        theme.apply("dark")
