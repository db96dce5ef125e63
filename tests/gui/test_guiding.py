import numpy as np
import pytest
from PySide6.QtWidgets import QInputDialog, QSlider

from tests.scenes import PITCHES, RATE, decibels, recording_of, si_sdr, stems_of, tones, write
from workbench.core.steps import finish
from workbench.document.mixture import mix
from workbench.document.recording import Part
from workbench.methods.hints import Box, Example, Mark, Sound, Stroke

LOW, MIDDLE, HIGH = tones()


@pytest.fixture
def blind(opened):
    """Everything in the first source, and an empty second one as the current source."""
    opened.run(components=6, sources=1)
    opened.press("Ctrl+G")
    return opened


def second_stem(ui):
    ui.settle()
    return stems_of(ui.app.run)[1]


@pytest.mark.parametrize(("tool", "kind"), [("P", Stroke), ("X", Box)])
def test_paint_moves_a_sound_to_its_source_and_is_one_undo_step(blind, tool, kind):
    ui, before, hz = blind, blind.app.run, PITCHES[1]
    ui.press(tool)
    tilt = 1.2 if kind is Box else 1
    ui.drag(
        ui.stage.spectrogram, ui.spot(0.1, hz * tilt), ui.spot(0.8, hz), ui.spot(1.5, hz / tilt)
    )
    assert si_sdr(MIDDLE, second_stem(ui)) > 10
    (hint,) = ui.app.run.hints
    assert isinstance(hint, kind)
    painted = ui.app.run
    ui.press("Ctrl+Z")
    assert ui.app.run is before
    ui.press("Ctrl+Shift+Z")
    assert ui.app.run is painted
    assert not ui.fits.task  # undo never refits


def test_the_eraser_takes_paint_off_the_picture(blind):
    ui, spectrogram = blind, blind.stage.spectrogram

    def colour():
        ui.settle()
        return spectrogram.grab().toImage().pixelColor(ui.spot(1, 100))

    bare = colour()
    for tool in ("P", "E"):
        ui.press(tool, "]")
        ui.drag(spectrogram, ui.spot(0.5, 100), ui.spot(1.5, 100), ui.spot(2.5, 100))
        assert (colour() == bare) == (tool == "E")


def test_a_marked_span_silences_the_source_and_round_trips_as_labels(blind, tmp_path):
    ui = blind
    ui.select(1, 2)
    ui.press("1", "N")
    ui.settle()
    (mark,) = ui.app.run.hints
    assert (mark.source, mark.silent) == (0, True)
    assert np.abs(stems_of(ui.app.run)[0, 18000:30000]).max() < 1e-4
    ui.files = [tmp_path / "hints.txt"] * 2
    ui.commands["guide.export_hints"].trigger()
    assert (tmp_path / "hints.txt").read_text().endswith("\tnot Source 1\n")
    ui.choose_from("guide.remove", "All")
    assert not ui.app.run.hints
    ui.commands["guide.import"].trigger()
    ui.settle()
    assert ui.app.run.hints == (Mark(0, round(mark.start, 6), round(mark.stop, 6), True),)


def test_labels_with_sources_of_their_own_replace_a_blind_grouping(opened, tmp_path):
    ui = opened
    ui.run(components=4)
    (tmp_path / "who.txt").write_text("0\t1\tAnn\n2\t3\tBob\n")
    ui.files = [tmp_path / "who.txt"]
    ui.commands["guide.import"].trigger()
    ui.settle()
    assert [source.name for source in ui.app.run.sources] == ["Ann", "Bob"]


def test_a_solo_take_becomes_a_learned_sound_for_another_rate(blind, tmp_path, monkeypatch):
    ui = blind
    ui.files = [write(tmp_path / "solo.wav", HIGH[:RATE, 0])]
    ui.commands["guide.take"].trigger()
    assert si_sdr(HIGH, second_stem(ui)) > 15
    assert isinstance(ui.app.run.hints[0], Example)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Whistle", True))
    ui.commands["guide.learn"].trigger()
    ui.settle()
    ui.open(write(tmp_path / "other.wav", tones(2, 44100).sum(axis=0), 44100))
    ui.run(components=6, sources=1)
    ui.press("Ctrl+G")
    ui.choose_from("guide.use_sound", "Whistle")
    assert isinstance(ui.app.run.hints[0], Sound)
    assert si_sdr(tones(2, 44100)[2], second_stem(ui)) > 15


def test_a_silent_take_is_refused_and_leaves_no_hint(blind, tmp_path):
    ui, before = blind, blind.app.run
    ui.files = [write(tmp_path / "quiet.wav", np.zeros(RATE))]
    ui.commands["guide.take"].trigger()
    ui.settle()
    assert "quiet.wav" in ui.said[-1]
    assert ui.app.run is before


def test_split_merge_lock_and_follow(opened):
    ui = opened
    ui.run(components=2, sources=2)
    ui.press("Ctrl+A", "Ctrl+J")
    ui.settle()
    assert len(ui.app.run.owners) == 1
    for count in (2, 3):
        ui.press("Down", "Ctrl+T")
        ui.settle()
        assert len(ui.app.run.owners) == count
    ui.press("Up", "Shift+L")
    assert ui.app.run.locked == ui.app.chosen
    ui.press("Ctrl+G", "Up", "Ctrl+G", "F")
    ui.settle()
    assert set(ui.app.run.owners) == {source.id for source in ui.app.run.sources[-2:]}


def test_sharpness_acts_without_a_refit_and_keeps_the_sum(ui):
    noisy = tones().sum(axis=0) + 0.05 * np.random.default_rng(0).standard_normal(LOW.shape)
    ui.app.edit("Open", ui.app.work.adding(recording_of(noisy)))
    before = ui.run(components=6)
    ui.top.findChild(QSlider, "sharpness").setValue(8)
    after = ui.app.run
    assert (after.sharpness, after.result) == (2, before.result)
    assert decibels(stems_of(after) - stems_of(before), noisy) > -40
    assert decibels(stems_of(after).sum(axis=0) - noisy, noisy) < -100


def test_scores_follow_the_grouping_and_the_best_one_is_a_click(ui):
    context = [
        Part(recording_of(x, name=f"{name}.wav")) for name, x in (("low", LOW), ("high", HIGH))
    ]
    ui.app.edit("Mix", ui.app.work.adding(finish(mix("Two", context))))
    ui.run(components=4, sources=1)
    assert "SI-SDR" in ui.sources.cards[0].remark.text()
    ui.commands["sources.best"].trigger()
    ui.settle()
    for source, stem in zip(ui.app.run.sources, stems_of(ui.app.run), strict=True):
        figure = float(ui.sources.cards[source.id].remark.text().split()[1])
        assert figure > 20
        assert figure == pytest.approx(si_sdr({"low": LOW, "high": HIGH}[source.name], stem), abs=1)


@pytest.mark.parametrize("method", ["nmd", "group-nmf", "spectral-pca", "spectral-ica"])
def test_the_other_factorizations_run_draw_and_regroup(opened, method, tmp_path):
    ui = opened
    run = ui.run(method, components=4)
    assert run.method.name == method
    assert len(ui.stage.lanes.all) == 4
    ui.choose_from("sources.auto_group", "By pitch range")
    ui.press("Down")
    assert ui.playback.auditioning
    assert ui.stage.lanes.lanes.factors.envelope.signed == method.startswith("spectral")
    if method == "group-nmf":
        ui.files = [tmp_path / "who.txt"]
        ui.commands["guide.export_strip"].trigger()
        assert "\tSource " in (tmp_path / "who.txt").read_text()
