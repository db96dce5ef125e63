"""Steps add up, later ones follow earlier ones, and one mixer holds all their sources."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from tests.benchmarks.damage import chord
from tests.gui.driver import LEFT, NO_KEY
from tests.scenes import PITCHES, RATE, decibels, si_sdr, tones, write
from tests.speech_scenes import voice_and_birds
from workbench.gui.app.selection_fields import SelectionFields
from workbench.gui.app.workspaces import Workspace
from workbench.gui.compare.sweep_dialog import SweepDialog
from workbench.gui.separate.export_dialog import ExportDialog
from workbench.gui.separate.span_gains import SpanGainDialog
from workbench.methods.factorization.nmf import NMF

TONES = LOW, MIDDLE, HIGH = tones()
MIX = TONES.sum(axis=0)


def during(start, stop):
    return slice(round(start * RATE), round(stop * RATE))


def sums_up(ui):
    samples = ui.app.recording.read(0, ui.app.recording.frames)
    return decibels(ui.stems().sum(axis=0) - samples, samples) < -100


def rename(ui, place, name):
    ui.click(ui.card(place), QPoint(3, 3))
    ui.press("F2")
    QTest.keyClicks(ui.card(place).name, f"{name}\r")


def stem(ui, name):
    return ui.stems()[[track.name for track in ui.app.version.tracks].index(name)]


def send_first_component(ui, key):
    ui.press("Down", key, "Space")
    ui.app.choose(())


def click_tick(ui, row):
    box = ui.steps.tree.visualItemRect(row)
    ui.click(ui.steps.tree.viewport(), QPoint(box.left() + 10, box.center().y()))


def drag_to_top(ui, row):
    """Qt drags nothing without a screen, so this is only the drop. tests/e2e has the rest."""
    tree, data = ui.steps.tree, QMimeData()
    ui.click_row(row)
    top = QPointF(tree.visualItemRect(ui.rows()[0]).topLeft())
    drop = QDropEvent(top, Qt.DropAction.MoveAction, data, LEFT, NO_KEY)
    drop.source = lambda: tree
    tree.dropEvent(drop)
    ui.settle()


@pytest.fixture
def separated(opened):
    opened.run("nmf", components=3, sources=3)
    for place, name in enumerate(("Low", "Middle", "High")):
        rename(opened, place, name)
    return opened


@pytest.fixture
def clicking(ui, tmp_path):
    """The tones, declicked and then taken apart. Clicks come back if a step is not followed."""
    samples = MIX.copy()
    samples[1000::4000] += 0.8
    ui.open(write(tmp_path / "side.wav", samples))
    ui.run("declick")
    ui.add_step("nmf", components=3, sources=3)
    return ui


def test_cleaning_steps_add_up_and_can_be_heard_one_by_one(ui, tmp_path):
    voice, birds, sample = voice_and_birds()
    noisy = np.r_[sample[:RATE], (voice + birds)[:RATE]]
    damaged = noisy.copy()
    damaged[(clicks := np.arange(RATE + 1000, 2 * RATE, 2000))] += 0.8
    ui.open(write(tmp_path / "interview.wav", damaged))
    ui.run("declick")
    declicked = ui.heard()[:, 0]
    ui.select(0.05, 0.95)
    ui.press("Shift+N")
    ui.run()
    cleaned = ui.heard()[:, 0]
    assert np.abs(cleaned[clicks]).max() < 0.25
    assert decibels(cleaned[:RATE], noisy[:RATE]) < -10

    for key, expected in (("B", damaged), ("Shift+B", declicked), ("U", cleaned)):
        ui.press(key)
        assert np.allclose(ui.heard()[:, 0], expected, atol=1e-6), key
    ui.click_row(ui.rows()[0])
    assert np.allclose(ui.heard()[:, 0], declicked, atol=1e-6)
    ui.press("U")
    assert np.array_equal(ui.heard()[:, 0], cleaned)
    assert ui.app.document.undo_label == ui.app.version.steps[1].title  # listening edits nothing

    ui.click_row(ui.rows()[1])
    ui.press("H")
    ui.drag(ui.stage.spectrogram, ui.spot(1.4, 2000), ui.spot(1.5, 500))
    ui.settle()
    healed = ui.heard()[:, 0]
    assert [step.method.name for step in ui.app.version.steps] == ["declick", "denoise", "heal"]
    assert np.allclose(healed[:RATE], cleaned[:RATE], atol=1e-6)
    assert decibels((healed - cleaned)[during(1.4, 1.5)], cleaned[during(1.4, 1.5)]) > -20
    assert ui.names()[0] == "Cleaned" and ui.gains() == [1, 0, 0, 0] and sums_up(ui)


def test_selections_and_channels_add_up_and_leave_the_rest_alone(ui, tmp_path):
    clean = chord(1.2)
    damaged = clean.copy()
    damaged[(clicks := np.array([2, 6, 10]) * RATE // 10)] += 0.5
    ui.open(write(tmp_path / "side.wav", damaged))

    def clicks_left():
        return (np.abs(ui.heard() - clean)[clicks] > 0.1).tolist()

    ui.select(0.05, 0.35)
    ui.run("declick")
    ui.select(0.45, 0.75)
    assert ui.method_panel.run_button.text() == "Run on selection"
    ui.run()
    assert clicks_left() == [[False, False], [False, False], [True, True]]
    ui.press("Ctrl+Shift+N")
    ui.app.timeline.select(None)
    ui.click(ui.method_panel.jobs.buttons["declick"])
    ui.choose_from(ui.method_panel.channels.menu, "Channel 2")
    left = ui.heard()[:, 0]
    ui.run()
    assert clicks_left()[2] == [True, False] and np.array_equal(ui.heard()[:, 0], left)
    assert ui.remarks() == ["part"] * 3 and sums_up(ui)


def test_one_channel_is_viewed_alone(ui, tmp_path):
    ui.open(write(tmp_path / "apart.wav", np.stack([LOW[:, 0], HIGH[:, 0]], axis=1)))
    for text, expected in (("left", [1, 0]), ("right", [0, 1]), ("All", [1, 1])):
        ui.choose_from(ui.stage.bar.channels.menu, text)
        image = ui.stage.spectrogram.picture().toImage()
        levels = [image.pixelColor(ui.spot(0.55, hz)).lightness() for hz in PITCHES[::2]]
        assert [level > 100 for level in levels] == expected, text


def test_later_steps_follow_with_their_marks_and_groupings(clicking, gate):
    ui = clicking
    rename(ui, 2, "High")
    ui.select(0.2, 1)
    ui.press("N")
    ui.settle()
    send_first_component(ui, "2")
    declick, guided = ui.app.version.steps

    def follows(is_declicked):
        ui.settle()
        step = ui.app.version.step(guided.id)
        assert (step.hints, step.owners) == (guided.hints, guided.owners)
        assert set(ui.remarks()) == {""} and sums_up(ui)
        assert np.abs(stem(ui, "High")[during(0.35, 0.85)]).max() < 1e-4
        assert (si_sdr(MIX, ui.heard()) > 30) == is_declicked
        assert np.allclose(step.result.signal.read(0, len(MIX)), ui.heard(), atol=1e-5)

    gate.clear()
    click_tick(ui, ui.rows()[0])
    assert ui.app.version.steps[0].bypassed and sums_up(ui)
    gate.set()
    follows(is_declicked=False)
    click_tick(ui, ui.rows()[0])
    follows(is_declicked=True)

    before = ui.app.version.steps[1].result
    ui.click_row(ui.rows()[0])
    ui.fill(sensitivity=declick.parameters.sensitivity * 0.9)
    assert ui.method_panel.run_button.text() == "Update"
    ui.run()
    follows(is_declicked=True)
    assert ui.app.version.steps[1].result is not before

    ui.press("Alt+Down")
    ui.settle()
    assert ui.remarks() == ["", "inactive"]  # the source that it cleaned has been divided
    assert si_sdr(MIX, ui.heard()) < 30 and sums_up(ui)
    drag_to_top(ui, ui.rows()[1])
    follows(is_declicked=True)
    ui.press("Ctrl+Del")
    follows(is_declicked=False)
    assert len(ui.rows()) == 1


def cancel_refit(ui, gate):
    """Bypass the first step, or take it back in, and stop the second from following."""
    gate.clear()
    click_tick(ui, ui.rows()[0])
    ui.until(ui.status.job)
    assert sums_up(ui)
    ui.click(ui.status._cancel)
    ui.settle()
    assert ui.remarks() == ["", "out of date"] and sums_up(ui)


def test_a_cancelled_refit_says_so_until_export_or_compare_restarts_it(clicking, gate, tmp_path):
    ui = clicking
    cancel_refit(ui, gate)
    stale, ui.files = ui.stems(), [tmp_path / "side.workbench"]
    ui.press("Ctrl+S")
    ui.settle()
    ui.press("Ctrl+N")
    gate.set()
    ui.open(tmp_path / "side.workbench")
    assert ui.remarks() == ["", "out of date"] and not ui.top.isWindowModified()
    assert np.array_equal(ui.stems(), stale)

    gate.clear()
    ui.press("Ctrl+Shift+E")
    dialog = ui.shown(ExportDialog)
    ui.click(dialog.confirm)
    ui.until(ui.status.job)
    assert dialog.isVisible() and not (tmp_path / "side stems").exists()
    gate.set()
    ui.settle()
    written = [soundfile.read(tmp_path / f"side stems/{n}.wav", dtype="f4")[0] for n in ui.names()]
    assert ui.remarks() == ["", ""] and np.array_equal(written, ui.stems())
    assert not np.allclose(written, stale[:3], atol=1e-3)

    ui.focus()
    cancel_refit(ui, gate)
    ui.press("Ctrl+K")
    model = ui.workspaces.open(Workspace.COMPARE).model
    ui.until(ui.status.job)
    assert not model.entries
    gate.set()
    ui.settle()
    assert ui.app.version.next_to_fit is None
    lined_up = model.entries[-1].signal.read(0, len(MIX))
    assert any(np.allclose(lined_up, each, atol=1e-6) for each in ui.stems())


def test_a_cancelled_or_refused_step_is_taken_back_and_keeps_its_form(separated, gate):
    ui, panel, before = separated, separated.method_panel, separated.app.version
    for components in (4, 200):
        ui.click(ui.card(1), QPoint(3, 3))
        ui.commands["sources.divide"].trigger()
        ui.fill("nmf", components=components)
        (gate.clear if components == 4 else gate.set)()
        ui.click(panel.run_button)
        if components == 4:
            assert len(ui.rows()) == 2
            ui.click(panel.cancel_button)
        ui.settle()
        assert ui.app.version is before and ui.app.document.redo_label is None
        assert (panel.form.parameters().components, panel.source.currentText()) == (
            components,
            "Middle",
        )
        assert panel.run_button.text() == "Run"
    assert "too few for 200 components" in ui.notices.texts[-1]


def test_a_source_that_is_divided_further_leaves_the_others_in_the_mixer(opened):
    ui = opened
    ui.run("nmf", components=3, sources=2)
    both = max((0, 1), key=lambda place: len(ui.members(place)))
    rename(ui, 1 - both, "Other")
    ui.type_into(ui.card(1 - both).gain, "-6")
    other = stem(ui, "Other")
    ui.click(ui.card(both), QPoint(3, 3))
    ui.commands["sources.divide"].trigger()
    ui.run("nmf", components=2, sources=2)
    assert len(ui.sources.cards) == 3 and np.array_equal(stem(ui, "Other"), other)
    assert all(max(si_sdr(tone, each) for each in ui.stems()) > 20 for tone in TONES)
    assert np.allclose(ui.heard(), MIX - other * (1 - 10 ** (-6 / 20)), atol=1e-5)
    ui.press("Down", str(ui.names().index("Other") + 1))
    assert decibels(stem(ui, "Other"), other) > 0.5 and sums_up(ui)


def test_components_selections_and_boxes_are_sent_to_other_sources(separated):
    ui, (low, middle, high) = separated, separated.stems()
    ui.select(0.2, 0.8)
    send_first_component(ui, "Alt+2")
    inside, outside = during(0.25, 0.75), during(0.85, 3)
    assert np.allclose(stem(ui, "Middle")[inside], (low + middle)[inside], atol=1e-5)
    assert np.allclose(stem(ui, "Low")[outside], low[outside], atol=1e-5)

    ui.select(1, 1.4)
    ui.click(ui.card(2), QPoint(3, 3))
    ui.choose_from("sources.move", "Low")
    inside = during(1.05, 1.35)
    assert np.allclose(stem(ui, "Low")[inside], (low + high)[inside], atol=1e-5)

    ui.press("2", "C")
    ui.drag(ui.stage.spectrogram, ui.spot(0.3, 500), ui.spot(0.7, 150))
    menu = ui.shown()
    ui.choose_from(menu, "High")
    menu.close()
    inside = during(0.4, 0.6)
    assert si_sdr((low + high)[inside], stem(ui, "High")[inside]) > 25
    assert si_sdr(middle[inside], stem(ui, "Middle")[inside]) > 25
    assert [row.text(0)[:7] for row in ui.rows()[1:]] == ["2  Move", "3  Move", "4  Move"]
    assert sums_up(ui)


def test_typed_gains_and_selections_reach_what_is_heard_and_not_the_stems(separated):
    ui, stems = separated, separated.stems()
    ui.type_into(ui.card(0).gain, "-12,5")
    assert ui.app.sources[0].gain_db == -12.5
    start, end = ui.top.toolbar.findChild(SelectionFields).fields
    ui.type_into(start, "0.5")
    ui.type_into(end, "0:01.25")
    assert ui.app.timeline.selection == (0.5, 1.25)
    ui.press("3", "G")
    dialog = ui.shown(SpanGainDialog)
    ui.type_into(dialog.gain, "6")
    assert not dialog.isVisible()
    for span, high_db in ((during(0, 0.5), 0), (during(0.53, 1.22), 6), (during(1.25, 3), 0)):
        expected = np.tensordot(10 ** (np.array([-12.5, 0, high_db]) / 20), stems, 1)
        assert np.allclose(ui.heard()[span], expected[span], atol=1e-5)
    assert np.array_equal(ui.stems(), stems)


def test_alternatives_share_earlier_steps_and_are_flipped_swept_and_compared(clicking):
    ui, original = clicking, clicking.app.version
    ui.press("Ctrl+D")
    assert ui.app.version.id != original.id and ui.app.version.steps == original.steps
    ui.run(components=4)
    ui.fill(components=5)
    ui.click(ui.method_panel.alternative_button)
    ui.settle()
    for components in (3, 4, 5):
        ui.press("T")
        assert len(ui.app.step.owners) == ui.method_panel.form.parameters().components == components
    ui.press("Ctrl+K")
    ui.settle()
    model = ui.workspaces.open(Workspace.COMPARE).model
    assert len(model.entries) == 4  # with the recording

    ui.commands["compare.sweep"].trigger()
    dialog = ui.shown(SweepDialog)
    dialog.values.setText("2 6")
    ui.click(dialog.confirm)
    ui.settle()
    versions = ui.app.state.versions
    assert [len(each.steps[1].owners) for each in versions] == [3, 4, 5, 2, 6]
    assert all(each.steps[0].fit is original.steps[0].fit for each in versions)
    assert versions[0] is original and len(model.entries) == 6


def test_a_new_file_offers_jobs_and_inherits_no_method(opened, tmp_path):
    ui, panel, jobs = opened, opened.method_panel, opened.method_panel.jobs
    ui.run("nmf", components=2, iterations=2)
    ui.suggests = True
    ui.open(write(tmp_path / "loud.wav", chord(0.5).clip(-0.5, 0.5)))
    assert panel.method is None and not panel.run_button.isVisible()
    words = [each.text().lower() for each in jobs.findChildren(QLabel) if each.isVisible()]
    assert {"suggested", "clean up", "take apart", "for teaching"} < set(words)
    assert "it looks clipped at −6.0 dbfs" in words
    ui.click(min(jobs.findChildren(QPushButton), key=QPushButton.y))
    assert ui.run().method.name == "declip"
    ui.press("Ctrl+Shift+N")
    assert jobs.isVisible() and "declip" not in [each.method.name for each in jobs.suggested]
    ui.click(jobs.buttons["nmf"])
    assert panel.form.parameters() == NMF.parameters()
