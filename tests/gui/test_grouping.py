import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.scenes import PITCHES, recording_of
from workbench.gui.widgets import theme


@pytest.fixture
def separated(opened):
    """One source for each tone, lowest first."""
    opened.run(components=3, sources=3)
    return opened


def test_arrows_audition_and_digits_move_with_undo(separated):
    ui, start = separated, separated.app.step
    ui.press("Down", "Down")
    assert ui.app.chosen == set(ui.members(1))
    assert ui.playback.auditioning
    ui.press("1")
    assert len(ui.members(0)) == 2
    ui.press("4")
    assert len(ui.sources.cards) == 4
    ui.press("0")
    assert ui.app.sources[-1].name == "Rest"
    ui.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert ui.app.step is start
    assert len(ui.sources.cards) == 3
    ui.press("Ctrl+Shift+Z")
    assert len(ui.members(0)) == 2


def test_the_arrows_keep_their_place_when_a_component_moves(separated):
    ui = separated
    ui.press("Down", "4", "Down")
    assert [ui.app.step.numbers[k] for k in ui.app.chosen] == [2]


def test_a_split_keeps_the_audition_and_the_replay_and_the_other_half_is_next(opened):
    ui = opened
    ui.run(components=3, sources=1)

    def heard():
        assert ui.playback.auditioning
        return [ui.app.step.numbers[k] for k in ui.app.chosen]

    ui.press("Down", "Ctrl+T")
    ui.settle()
    assert heard() == [1]
    for number in (4, 2):
        ui.press("Down")
        assert heard() == [number]
        ui.press("Esc")  # which must not make the tour lose its place
    ui.cost_panel.scrubber.slider.setValue(2)
    assert ui.app.preview and len(ui.stage.lanes.all) == 4


def test_clicking_a_sound_selects_its_component_and_the_readout_names_it(separated):
    ui = separated
    ui.press("K")
    for source, hz in enumerate(PITCHES):
        ui.click(ui.stage.spectrogram, ui.spot(1.4, hz))
        assert ui.app.chosen == set(ui.members(source))
    assert ui.playback.seconds == 0
    QTest.mouseMove(ui.stage.spectrogram, ui.spot(0.5, 296))
    for words in ("0:00.", "(D4)", "dB", ui.names()[0]):
        assert words in ui.status.readout.text()


def test_the_spectrogram_is_coloured_by_source_and_can_show_one_alone(separated):
    ui = separated

    def colours():
        ui.settle()
        image = ui.stage.spectrogram.picture().toImage()
        return [image.pixelColor(ui.spot(1.4, hz)) for hz in PITCHES]

    for colour, source in zip(colours(), ui.app.sources, strict=True):
        assert abs(colour.hue() - theme.ink(source.colour).hue()) < 12
    ui.stage.bar.shown.chosen.emit(ui.app.sources[1].id)
    low, middle, high = (colour.lightness() for colour in colours())
    assert middle > 60 + max(low, high)


def test_a_fader_drag_is_one_undo_step_and_a_double_click_resets_it(separated):
    ui, fader = separated, separated.card(0).fader
    ui.drag(fader, QPoint(90, 8), QPoint(80, 8), QPoint(60, 8))
    assert ui.app.sources[0].gain_db < -10
    ui.press("Ctrl+Z")
    assert ui.app.sources[0].gain_db == 0
    ui.press("Ctrl+Shift+Z")
    QTest.mouseDClick(fader, Qt.MouseButton.LeftButton)
    assert ui.app.sources[0].gain_db == 0


def test_space_plays_even_from_a_number_field_but_not_from_the_notes(separated):
    ui, changes = separated, []
    ui.playback.changed.connect(lambda: changes.append(ui.playback.playing))
    ui.commands["steps.notes"].trigger()
    QTest.keyClicks(ui.steps.notes, "1 s")
    assert ui.app.version.notes == "1 s"
    assert not any(changes)
    ui.method_panel.form.editors["components"].setFocus()
    ui.press("Space")
    assert any(changes)


def test_auto_grouping_keeps_the_names_of_the_sources_that_remain(separated):
    ui = separated
    ui.press("F2")
    QTest.keyClicks(ui.card(0).name, "<b>Hum</b>\r")
    ui.choose_from("sources.auto_group", "Into 2")
    assert len(ui.app.sources) == 2
    assert ui.card(0).name.text() == "<b>Hum</b>"


def test_64_components_fit_1280_by_720_by_scrolling_sorting_and_collapsing(ui):
    noise = np.random.default_rng(0).standard_normal(48000)
    ui.add(recording_of(noise))
    ui.run(components=64, sources=3, iterations=5)
    assert (ui.top.width(), ui.top.height()) == (1280, 720)
    rows = ui.stage.activations.rows
    assert len(rows()) >= 8
    assert rows()[0][1].height() >= 16
    ui.press("Up")
    assert rows()[-1][0].number == "64"
    ui.stage.bar.order.chosen.emit("energy")
    shares = [lane.share for lane in ui.stage.lanes.all]
    assert shares == sorted(shares, reverse=True)
    ui.click(ui.stage.bar.collapse)
    assert {lane.label for lane, _ in rows()} == set(ui.names())


def test_a_source_may_go_while_its_name_is_being_typed(separated):
    ui = separated
    ui.press("F2", "A")
    ui.commands["edit.undo"].trigger()
    assert ui.names() == ["tones"] and ui.app.document.redo_label
