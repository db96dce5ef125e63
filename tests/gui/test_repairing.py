import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.benchmarks.damage import chord, clicked, low_passed
from tests.scenes import RATE, write
from workbench.document.io.labels import read_labels
from workbench.gui.repair.clip_histogram import ClipHistogramView
from workbench.gui.repair.panel import RepairPanel
from workbench.gui.separate.batch_dialog import BatchDialog
from workbench.methods.hints import Box, Example
from workbench.methods.repair.pictures import ClipHistogram, State

CLEAN = chord(2)


@pytest.fixture
def declipped(ui, tmp_path):
    samples = CLEAN.clip(-0.5, 0.6)
    samples[:, 0] += 0.3 * (clicked(CLEAN[:, 0], 4 * RATE, 0) - CLEAN[:, 0])
    ui.open(write(tmp_path / "side.wav", samples))
    ui.run("declip")
    return ui


def test_a_clean_recording_opens_without_an_offer(ui, tmp_path):
    ui.suggests = True
    ui.open(write(tmp_path / "clean.wav", CLEAN))
    assert [each.method.name for each in ui.method_panel.jobs.suggested] == ["song", "nmf"]
    assert not ui.notices.texts
    assert not ui.top.findChild(RepairPanel).isVisible()
    ui.run("declick")
    assert ui.said[-1].startswith("Nothing found")
    assert ui.top.findChild(RepairPanel).position.text() == "No repairs"


def test_declip_then_declick_step_reject_hear_the_difference_and_export(declipped, tmp_path):
    ui, first = declipped, declipped.stems()[0]
    panel = ui.top.findChild(RepairPanel)
    step = ui.run("declick")
    np.testing.assert_array_equal(step.fit.basis.input.read(0, len(first)), first)
    count = len(step.result.repairs)
    assert panel.position.text() == f"{count} repairs"

    ui.press("Right", "Right", "Right", "Left")
    ui.settle()
    start, stop = step.result.repairs.spans[1]
    assert panel.position.text().startswith(f"2 of {count}")
    assert ui.app.timeline.view.start < start / RATE < stop / RATE < ui.app.timeline.view.stop
    before, after = (panel.waveform.outlines[which] for which in (0, 1))
    frames = slice(round(after.start * RATE), round(after.stop * RATE) + 1)
    np.testing.assert_array_equal(before.lows.T, first[frames])
    np.testing.assert_allclose(after.lows.T, ui.stems()[0][frames], atol=1e-7)

    ui.press("Del")
    ui.settle()
    assert panel.position.text().endswith("rejected")
    assert not ui.stems()[2][start:stop].any()
    np.testing.assert_array_equal(panel.waveform.outlines[1].lows, before.lows)
    ui.files.append(tmp_path / "list.txt")
    ui.commands["repair.export"].trigger()
    assert len(read_labels(tmp_path / "list.txt")) == count - 1
    ui.press("Ctrl+Z")
    assert ui.app.step.result is step.result

    ui.press("D")
    assert ui.gains() == [0, 0, 1]
    ui.press("D")
    assert ui.gains() == [1, 0, 0]


def test_the_arrows_go_on_from_a_click_on_the_spectrogram(declipped):
    ui = declipped
    ui.press("Right", "Ctrl+F")
    late = 0.8 * ui.app.recording.seconds
    ui.click(ui.stage.spectrogram, ui.spot(late, 500))
    ui.press("Right")
    assert ui.app.timeline.view.stop > late


def test_a_level_is_dragged_and_found_again(declipped):
    ui, view = declipped, declipped.top.findChild(ClipHistogramView)

    def handle(value):
        return QPoint(round(view.x_of(value)), round(view.lane(1).center().y()))

    def level():
        ui.settle()
        return ui.app.pictures.get(ClipHistogram).levels[1, 1]

    ui.drag(view, handle(0.6), handle(0.5), handle(0.4))
    assert level() == pytest.approx(0.4, abs=0.01)
    QTest.mouseDClick(view, Qt.MouseButton.LeftButton, pos=handle(0.4))
    assert level() == np.float32(0.6)
    view.setFocus()
    ui.press("Up", *["Left"] * 10, "Return")
    assert level() == pytest.approx(0.57, abs=0.005)
    ui.press("Del")
    assert level() == np.float32(0.6)


def test_a_selection_and_a_box_are_repaired_without_choosing_a_method(ui, tmp_path):
    ui.open(write(tmp_path / "clean.wav", CLEAN))
    ui.select(0.5, 0.54)
    ui.press("R")
    ui.settle()
    assert ui.app.step.method.name == "fill-gaps"
    ui.press("H")
    ui.drag(ui.stage.spectrogram, ui.spot(1.0, 3000), ui.spot(1.2, 1000))
    ui.settle()
    box = ui.app.step.hints[-1]
    assert isinstance(box, Box)
    assert (box.start, box.stop, box.low, box.high) == pytest.approx((1, 1.2, 1000, 3000), rel=0.05)
    assert ui.app.step.result.repairs.states.tolist() == [State.ADDED] * 2
    ui.press("Del")
    ui.settle()
    assert box not in ui.app.step.hints
    assert len(ui.app.step.result.repairs) == 1


def test_a_box_alone_starts_a_step_called_heal(ui, tmp_path):
    ui.open(write(tmp_path / "clean.wav", CLEAN))
    ui.press("H")
    ui.drag(ui.stage.spectrogram, ui.spot(1.0, 3000), ui.spot(1.2, 1000))
    ui.settle()
    assert (ui.app.step.method.algorithm, ui.app.step.title) == ("Heal", "Repair drawn boxes")
    assert len(ui.app.step.result.repairs) == 1


def test_several_levels_are_said_to_be_several(ui, tmp_path):
    ui.suggests, clipped = True, CLEAN.clip(-0.5, 0.5)
    ui.open(write(tmp_path / "takes.wav", np.vstack([clipped, clipped / 2])))
    assert ui.method_panel.jobs.suggested[0].reason == "It looks clipped"
    ui.run("declip", quality="fast")
    assert any(
        label.isVisible() and label.text().startswith("The level changes over time")
        for label in ui.top.findChildren(QLabel)
    )


def test_a_rebuilt_band_is_shown_and_takes_an_example(ui, tmp_path):
    noise = np.random.default_rng(0).standard_normal(RATE) / 10
    ui.open(write(tmp_path / "dull.wav", low_passed(noise, RATE, 3000)))
    ui.run("extend-band")
    alone = ui.stems()[0]
    assert ui.stage.bar.shown.currentText() == "Only Cleaned"
    ui.files.append(write(tmp_path / "bright.wav", noise))
    ui.commands["repair.example"].trigger()
    ui.settle()
    assert isinstance(ui.app.step.hints[0], Example)
    assert ui.stems()[0].std() > 1.1 * alone.std()


def test_a_finished_repair_shows_the_restored_audio_with_nothing_greyed(ui, tmp_path):
    samples = CLEAN.copy()
    samples[5000:5300] = 0
    ui.open(write(tmp_path / "take.wav", samples))
    assert len(ui.run("fill-gaps").result.repairs) == 1
    assert ui.stage.bar.shown.currentText() == "Only Cleaned"
    ui.settle()
    partial = ui.stage.spectrogram.picture().toImage().pixelColor(ui.spot(5150 / RATE, 196))
    assert partial.saturation() > 40 and partial.lightness() > 100
    assert not ui.notices.texts


def test_a_queue_of_repairs_names_its_steps_and_what_it_leaves_out(declipped, tmp_path):
    ui = declipped
    ui.run("declick")
    ui.commands["steps.batch"].trigger()
    dialog = ui.top.findChild(BatchDialog)
    about = " ".join(each.text() for each in dialog.findChildren(QLabel))
    assert all(f"“{step.title}”" in about for step in ui.app.version.steps)
    assert "drawn or grouped by hand is left out" in about
    dialog.add([tmp_path / "side.wav"])
    dialog.accept()
    ui.settle()
    notes = dialog.queue.topLevelItem(0).text(2)
    assert "Declip: Made" in notes and "Declick: Made" in notes


@pytest.mark.parametrize(
    ("length", "heard", "start"),
    [(0.5, (1.8, 1.1), 1), (0.002, (1.001, 1.02), 1), (0.5, (1.4, 1.6), 1.6)],
)
def test_only_playing_off_a_page_turns_it(opened, monkeypatch, length, heard, start):
    ui = opened
    ui.app.timeline.look_at(ui.app.timeline.view.showing(1, 1 + length))
    ui.playback.seek(1 + length / 2)
    for seconds in heard:
        monkeypatch.setattr(
            ui.playback._player, "now_playing", lambda at=seconds: (round(at * RATE), {})
        )
        ui.playback._tick()
    assert ui.app.timeline.view.start == pytest.approx(start)
