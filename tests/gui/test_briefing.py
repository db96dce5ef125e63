"""Instructions, consent, questions and ABX, from the build dialog to the results."""

import pytest
from PySide6.QtTest import QTest

from tests.gui.test_access import faults
from tests.gui.test_comparing import all_words, compare, no_sound, rate_all  # noqa: F401
from tests.listening.material import items_in
from workbench.gui.compare.build_dialog import BuildDialog
from workbench.listening.ratings import read_csv


@pytest.fixture
def dialog(ui, tmp_path):
    compare(ui).build_from_folder(items_in(tmp_path / "items", ["a"], seconds=0.6))
    ui.settle()
    dialog = ui.shown(BuildDialog)
    dialog.tabs.setCurrentWidget(dialog.form)
    return dialog


def save(ui, dialog, path):
    ui.files = [path]
    ui.click(dialog.confirm)
    ui.settle()


def results_after(ui, listener):
    ui.press("Ctrl+Shift+O")
    ui.click(listener.results)
    ui.settle()
    return compare(ui).results


def test_the_organisers_texts_reach_the_listener_and_the_answers_the_csv(ui, dialog, tmp_path):
    form = dialog.form
    assert not faults(dialog)
    ui.pick(dialog.kind, "Both")
    ui.pick(form.task, "interference")
    assert "anchor70" in dialog.problem.text()
    dialog.methods["fair"].trigger()
    form.instructions.setPlainText("<b>Sit</b> still.")
    form.consent.setPlainText("I take part freely.")
    form.questions.setPlainText("Age\nAge")
    assert not dialog.confirm.isEnabled() and "twice" in dialog.problem.text()
    form.questions.setPlainText("Age\n\nEars * | one | two")
    dialog.reject()
    assert "Discard" in ui.questions[-1] and dialog.isVisible()
    save(ui, dialog, tmp_path / "absent" / "t.html")
    assert dialog.isVisible() and "Cannot save" in dialog.problem.text()
    save(ui, dialog, tmp_path / "t.html")
    assert "t.html and t.listening" in ui.said[-1] and (tmp_path / "t.html").exists()

    ui.open(tmp_path / "t.listening")
    ui.focus()
    listener = compare(ui).listener
    assert "<b>Sit</b> still." in all_words(ui.top)
    QTest.keyClicks(listener.name, "Ann\r")
    page = listener.questions
    assert "I take part freely." in all_words(ui.top) and not faults(ui.top)
    QTest.keyClicks(page.fields[0], "=30")
    page.agree.setChecked(True)
    assert not page.next.isEnabled() and not listener.folder.exists()
    ui.pick(page.fields[1], "two")
    ui.click(page.next)
    assert "other sources" in all_words(ui.top) and "fair" not in listener.page.sheet.order
    ui.click(listener.page.next)
    rate_all(ui, listener)
    results = results_after(ui, listener)
    (line,) = results.more.tables["Answers"].rows()
    assert [line.text(column) for column in (1, 2, 3)] == ["agreed", "=30", "two"]
    ui.files = [tmp_path / "all.csv"]
    ui.click(results.export)
    ui.settle()
    first = read_csv(tmp_path / "all.csv")[0][0]
    assert (first.attribute, dict(first.answers)["Age"]) == ("interference", "=30")


def test_an_abx_test_is_built_taken_paused_and_reported(ui, dialog, tmp_path):
    ui.pick(dialog.form.task, "ABX")
    ui.pick(dialog.form.b, "good")
    dialog.form.trials.setValue(5)
    save(ui, dialog, tmp_path / "t.listening")
    ui.open(tmp_path / "t.listening")
    ui.focus()
    listener, playback = compare(ui).listener, compare(ui).blind_playback
    ui.click(listener.start)
    ui.press("X", "Left", "Ctrl+Return")
    for trial in range(5):
        if trial == 2:
            ui.click(listener.page.pause)
            ui.click(listener.resume)
        ui.press("Ctrl+Return", "Left", "X")
        assert f"Trial {trial + 1} of 5" in all_words(ui.top) and "good" not in all_words(ui.top)
        ui.press(("Left", "Right")[playback.track ^ (trial == 0)])
    assert "4 of 5 were correct" in all_words(ui.top)
    (line,) = results_after(ui, listener).more.tables["ABX by item"].rows()
    assert [line.text(i) for i in range(6)] == ["a", "good / reference", "1", "4", "5", "0.1875"]
