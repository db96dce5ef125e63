import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.scenes import recording_of, stems_of, tones
from workbench.core.steps import finish
from workbench.document.session.file import open_session, save_session
from workbench.methods.pictures import Cost, Factors


def test_a_step_lands_in_the_list_with_a_card_for_each_source(opened):
    step = opened.run(components=6, sources=3)
    assert len(step.owners) == 6
    assert len(opened.sources.cards) == 3
    assert opened.steps.tree.currentItem().text(0) == "1  NMF, KL, 6"
    assert opened.stage.dictionary.isVisible()
    assert opened.stage.activations.isVisible()


def test_single_steps_move_the_factors_and_the_cost_one_iteration_at_a_time(opened):
    ui = opened
    ui.fill("nmf")
    ui.click(ui.method_panel.step_button)
    seen = []
    for costs in (1, 2, 3):
        ui.until(lambda n=costs: ui.app.preview and len(ui.app.pictures.get(Cost).y) == n)
        QTest.qWait(80)
        assert len(ui.app.pictures.get(Cost).y) == costs
        seen.append(ui.app.pictures.get(Factors).atoms)
        ui.press(".")
    assert not np.allclose(seen[0], seen[2])
    assert "paused" in ui.fits.task.status()
    ui.click(ui.method_panel.pause_button)
    ui.settle()
    assert ui.app.fitted
    assert ui.app.preview is None


def test_step_stays_under_the_pointer_when_it_starts_a_fit(opened):
    opened.fill("nmf")
    opened.settle()
    step = opened.method_panel.step_button
    place = step.geometry()
    opened.click(step)
    opened.until(lambda: opened.app.preview)
    assert step.geometry().contains(place.center())


def test_escape_cancels_a_fit_and_leaves_no_trace(opened):
    ui = opened
    ui.fill("nmf")
    ui.click(ui.method_panel.step_button)
    ui.until(lambda: ui.app.preview)
    ui.press("Esc")
    ui.settle()
    assert not ui.app.version.steps
    assert ui.app.document.undo_label == "Open tones.wav"
    assert ui.app.preview is None
    assert ui.method_panel.run_button.isVisible()


def test_the_scrubber_shows_earlier_iterations_and_the_replay_ends_on_the_result(opened):
    ui = opened
    step = ui.run(components=3, iterations=5)
    ui.cost_panel.scrubber.slider.setValue(0)
    first = ui.app.pictures.get(Factors)
    ui.cost_panel.scrubber.slider.setValue(4)
    assert not np.allclose(first.atoms, ui.app.pictures.get(Factors).atoms, atol=0.05)
    ui.cost_panel.scrubber.slider.setValue(2)
    ui.click(ui.cost_panel.scrubber.play)
    ui.until(lambda: ui.app.preview is None)
    assert ui.app.pictures is step.result.pictures


def test_a_step_on_a_selection_extends_to_the_whole_as_one_undo_step(opened):
    ui = opened
    ui.select(0.5, 2.0)
    ui.fill("nmf")
    assert ui.method_panel.run_button.text() == "Run on selection"
    part = ui.run(components=3, sources=3)
    assert np.allclose(part.span, (8000, 32000), atol=100)
    ui.click(ui.method_panel.extend_button)
    ui.settle()
    whole = ui.app.step
    assert whole.span is None and whole.fit.basis.is_whole
    assert whole.owners == part.owners
    assert np.array_equal(whole.result.w, part.result.w)
    ui.cost_panel.scrubber.slider.setValue(3)
    assert np.allclose(ui.app.pictured_span, (0.5, 2.0), atol=0.1)
    assert np.array_equal(ui.app.pictures.get(Factors).atoms, part.result.replay.factors(3).atoms)
    again = type(whole.result).from_arrays(whole.result.signal, whole.result.arrays())
    assert again.replay.span == whole.result.replay.span
    ui.press("Ctrl+Z")
    assert ui.app.step is part


def test_duplicating_puts_the_keys_in_the_form(opened):
    opened.run(components=3, iterations=5)
    opened.press("Ctrl+D", "4", "Ctrl+R")
    opened.settle()
    assert [each.steps[0].parameters.components for each in opened.app.state.versions] == [3, 4]


def test_the_advanced_settings_and_a_notice_hide_nothing_at_720_lines(opened):
    ui = opened
    ui.run(components=12, iterations=5)
    ui.click(ui.method_panel.form.fold)
    for _ in range(3):  # no turn of the event loop may show a cut field
        QApplication.processEvents()
        for editor in ui.method_panel.form.editors.values():
            assert editor.visibleRegion().boundingRect() == editor.rect()
    ui.app.notify("A message of some length, as most are. " * 2, "warning", ("Mend it", print))
    ui.settle()
    lanes = ui.stage.activations
    assert ui.notices.y() >= lanes.mapTo(ui.top, lanes.rect().bottomLeft()).y()


def test_a_changed_step_keeps_its_names_and_colours(opened):
    ui = opened
    first = ui.run(components=3, sources=3)
    ui.press("F2")
    QTest.keyClicks(ui.card(0).name, "Low hum\r")
    sources, stems = ui.app.sources, ui.stems()
    second = ui.run(divergence="euclidean")
    assert ui.app.version.steps == (second,) and second.result is not first.result
    assert ui.app.sources == sources
    assert ui.names()[0] == "Low hum"
    assert np.allclose(stems, ui.stems(), atol=0.02)


def test_a_source_is_divided_further_and_follows_its_step_through_saving_and_undo(opened, tmp_path):
    ui = opened
    ui.run(components=3, sources=1)
    source = ui.app.source
    ui.commands["sources.divide"].trigger()
    child = ui.run("nmf", components=2, sources=2)
    assert child.source == source.id
    ui.click_row(ui.rows()[0])
    ui.steps.notes.setPlainText("Keep this")
    ui.press("Down", "0")
    assert ui.remarks() == ["", "waiting"]
    ui.settle()
    fresh = ui.app.version
    assert fresh.steps[1].result is not child.result and fresh.notes == "Keep this"
    assert ui.remarks() == ["", ""]
    finish(save_session(ui.app.state, tmp_path / "fresh.workbench"))
    reopened = finish(open_session(tmp_path / "fresh.workbench")).state.shown
    np.testing.assert_array_equal(stems_of(reopened), stems_of(fresh))
    assert reopened.next_to_fit is None
    ui.press("Ctrl+Z")
    assert ui.app.version.steps[1] is child and ui.app.version.next_to_fit is None


def test_alternatives_with_the_same_settings_are_numbered(opened):
    title = opened.run(components=3).title
    opened.press("Ctrl+D")
    rows = map(opened.steps.tree.topLevelItem, (0, 1))
    assert [row.text(0) for row in rows] == [title, f"{title} (2)"]


def test_a_number_past_its_limit_becomes_the_limit(opened):
    opened.fill("nmf")
    editor = opened.method_panel.form.editors["components"]
    editor.setFocus()
    editor.selectAll()
    QTest.keyClicks(editor, "3000")
    assert opened.method_panel.form.parameters().components == 256


def test_a_number_field_leaves_zooming_to_the_selection_to_the_window(opened):
    opened.select(1, 2)
    opened.fill("nmf")
    opened.method_panel.form.editors["components"].setFocus()
    opened.press("Ctrl+E")
    assert opened.app.timeline.view.stop - opened.app.timeline.view.start < 1.5


def test_a_refused_step_is_a_plain_notice(opened):
    assert opened.run(components=200) is None
    assert "too few for 200 components" in opened.said[-1]


def test_playback_leaves_room_for_restored_peaks(ui):
    loud = 4 * tones().sum(axis=0)
    ui.add(recording_of(loud.clip(-1, 1)))
    assert ui.playback.lowered_db == 0
    ui.run("declip", quality="fast")
    peak = np.abs(ui.stems()[0]).max()
    assert peak > 1.5
    assert 0.85 < peak * 10 ** (-ui.playback.lowered_db / 20) <= 1
