import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from tests.benchmarks.damage import chord, clicked, low_passed
from tests.scenes import RATE, stems_of, write
from workbench.document.io.labels import read_labels
from workbench.gui.repair.clip_histogram import ClipHistogramView
from workbench.gui.repair.panel import RepairPanel
from workbench.gui.separate.batch_dialog import BatchDialog
from workbench.gui.viewers.display_options import tinting
from workbench.methods.hints import Box, Example
from workbench.methods.repair.pictures import ClipHistogram, State

CLEAN = chord(2)


@pytest.fixture
def declipped(ui, tmp_path):
    samples = CLEAN.clip(-0.5, 0.6)
    samples[:, 0] += 0.3 * (clicked(CLEAN[:, 0], 4 * RATE, 0) - CLEAN[:, 0])
    ui.open(write(tmp_path / "side.wav", samples))
    assert ui.notices.texts == ["side.wav looks clipped at −6.0 dBFS."]
    ui.click(ui.notices.findChild(QPushButton))
    ui.settle()
    return ui


def test_a_clean_recording_opens_without_an_offer(ui, tmp_path):
    ui.open(write(tmp_path / "clean.wav", CLEAN))
    assert not ui.notices.texts
    assert not ui.top.findChild(RepairPanel).isVisible()
    ui.run("declick")
    assert ui.said[-1].startswith("Nothing found")
    assert ui.top.findChild(RepairPanel).position.text() == "No repairs"


def test_declip_then_declick_step_reject_hear_the_difference_and_export(declipped, tmp_path):
    ui, first = declipped, declipped.app.run
    panel = ui.top.findChild(RepairPanel)
    run = ui.run("declick")
    assert run.input.run is first
    count = len(run.result.repairs)
    assert panel.position.text() == f"{count} repairs"

    ui.press("Right", "Right", "Right", "Left")
    ui.settle()
    start, stop = run.result.repairs.spans[1]
    assert panel.position.text().startswith(f"2 of {count}")
    assert ui.app.timeline.view.start < start / RATE < stop / RATE < ui.app.timeline.view.stop
    before, after = (panel.waveform.outlines[which] for which in (0, 1))
    frames = slice(round(after.start * RATE), round(after.stop * RATE) + 1)
    np.testing.assert_array_equal(before.lows.T, stems_of(first)[0][frames])
    np.testing.assert_array_equal(after.lows.T, stems_of(run)[0][frames])

    ui.press("Del")
    ui.settle()
    assert panel.position.text().endswith("rejected")
    assert not stems_of(ui.app.run)[1][start:stop].any()
    np.testing.assert_array_equal(panel.waveform.outlines[1].lows, before.lows)
    ui.files.append(tmp_path / "list.txt")
    ui.commands["repair.export"].trigger()
    assert len(read_labels(tmp_path / "list.txt")) == count - 1
    ui.press("Ctrl+Z")
    assert ui.app.run.result is run.result

    ui.press("D")
    assert ui.app.run.gains() == {0: 0, 1: 1}
    ui.press("D")
    assert ui.app.run.gains() == {0: 1, 1: 0}


def test_the_arrows_go_on_from_a_click_on_the_spectrogram(declipped):
    ui = declipped
    ui.press("Right", "Ctrl+F")
    late = 0.8 * ui.app.input.seconds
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
    assert ui.app.run.method.name == "fill-gaps"
    ui.press("H")
    ui.drag(ui.stage.spectrogram, ui.spot(1.0, 3000), ui.spot(1.2, 1000))
    ui.settle()
    box = ui.app.run.hints[-1]
    assert isinstance(box, Box)
    assert (box.start, box.stop, box.low, box.high) == pytest.approx((1, 1.2, 1000, 3000), rel=0.05)
    assert ui.app.run.result.repairs.states.tolist() == [State.ADDED] * 2
    ui.press("Del")
    ui.settle()
    assert box not in ui.app.run.hints
    assert len(ui.app.run.result.repairs) == 1


def test_a_box_alone_starts_a_run_called_heal(ui, tmp_path):
    ui.open(write(tmp_path / "clean.wav", CLEAN))
    ui.press("H")
    ui.drag(ui.stage.spectrogram, ui.spot(1.0, 3000), ui.spot(1.2, 1000))
    ui.settle()
    assert (ui.app.run.title, ui.app.run.method.job) == ("Heal", "Repair drawn boxes")
    assert len(ui.app.run.result.repairs) == 1


def test_several_levels_are_said_to_be_several(ui, tmp_path):
    clipped = CLEAN.clip(-0.5, 0.5)
    ui.open(write(tmp_path / "takes.wav", np.vstack([clipped, clipped / 2])))
    assert ui.notices.texts == ["takes.wav looks clipped."]
    ui.run("declip", quality="fast")
    assert any(
        label.isVisible() and label.text().startswith("The level changes over time")
        for label in ui.top.findChildren(QLabel)
    )


def test_a_rebuilt_band_is_shown_and_takes_an_example(ui, tmp_path):
    noise = np.random.default_rng(0).standard_normal(RATE) / 10
    ui.open(write(tmp_path / "dull.wav", low_passed(noise, RATE, 3000)))
    alone = stems_of(ui.run("extend-band"))[0]
    assert ui.stage.display.choices.shown == "Restored"
    ui.files.append(write(tmp_path / "bright.wav", noise))
    ui.commands["repair.example"].trigger()
    ui.settle()
    assert isinstance(ui.app.run.hints[0], Example)
    assert stems_of(ui.app.run)[0].std() > 1.1 * alone.std()


def test_a_finished_repair_shows_the_restored_audio_with_nothing_greyed(ui, tmp_path):
    samples = CLEAN.copy()
    samples[5000:5300] = 0
    ui.open(write(tmp_path / "take.wav", samples))
    assert ui.run("fill-gaps").title.startswith("Fill gaps")
    assert ui.stage.display.choices.shown == "Restored"
    assert tinting(ui.app, ui.stage.spectrogram.playback, "Restored") is None
    assert not ui.notices.texts


def test_a_queue_of_repairs_names_its_steps_and_what_it_leaves_out(declipped, tmp_path):
    ui = declipped
    ui.run("declick")
    ui.commands["run.batch"].trigger()
    dialog = ui.top.findChild(BatchDialog)
    assert any("Dragged levels, rejections" in each.text() for each in dialog.findChildren(QLabel))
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
