import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QSlider

from tests.scenes import PITCHES, RATE, decibels, recording_of, si_sdr, tones, write
from workbench.core.steps import finish
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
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
    return ui.stems()[1]


@pytest.mark.parametrize(("tool", "kind"), [("P", Stroke), ("X", Box)])
def test_paint_moves_a_sound_to_its_source_and_is_one_undo_step(blind, tool, kind):
    ui, before, hz = blind, blind.app.step, PITCHES[1]
    ui.press(tool)
    tilt = 1.2 if kind is Box else 1
    ui.drag(
        ui.stage.spectrogram, ui.spot(0.1, hz * tilt), ui.spot(0.8, hz), ui.spot(1.5, hz / tilt)
    )
    assert si_sdr(MIDDLE, second_stem(ui)) > 10
    (hint,) = ui.app.step.hints
    assert isinstance(hint, kind)
    painted = ui.app.step
    ui.press("Ctrl+Z")
    assert ui.app.step is before
    ui.press("Ctrl+Shift+Z")
    assert ui.app.step is painted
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
    ui.press("1", "F2")
    QTest.keyClicks(ui.card(0).name, "Tones\r")
    ui.press("N")
    ui.settle()
    (mark,) = ui.app.step.hints
    assert (mark.source, mark.silent) == (ui.app.sources[0].id, True)
    assert np.abs(ui.stems()[0, 18000:30000]).max() < 1e-4
    ui.files = [tmp_path / "hints.txt"] * 2
    ui.commands["guide.export_hints"].trigger()
    assert (tmp_path / "hints.txt").read_text().endswith("\tnot Tones\n")
    ui.choose_from("guide.remove", "All")
    assert not ui.app.step.hints
    ui.commands["guide.import"].trigger()
    ui.settle()
    assert ui.app.step.hints == (
        Mark(mark.source, round(mark.start, 6), round(mark.stop, 6), True),
    )


def test_labels_with_sources_of_their_own_replace_a_blind_grouping(opened, tmp_path):
    ui = opened
    ui.run(components=4)
    (tmp_path / "who.txt").write_text("0\t1\tAnn\n2\t3\tBob\n")
    ui.files = [tmp_path / "who.txt"]
    ui.commands["guide.import"].trigger()
    ui.settle()
    assert [source.name for source in ui.app.sources] == ["Ann", "Bob"]


def test_a_solo_take_becomes_a_learned_sound_for_another_rate(blind, tmp_path, monkeypatch):
    ui = blind
    ui.files = [write(tmp_path / "solo.wav", HIGH[:RATE, 0])]
    ui.commands["guide.take"].trigger()
    assert si_sdr(HIGH, second_stem(ui)) > 15
    assert isinstance(ui.app.step.hints[0], Example)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Whistle", True))
    ui.commands["guide.learn"].trigger()
    ui.settle()
    ui.open(write(tmp_path / "other.wav", tones(2, 44100).sum(axis=0), 44100))
    ui.run(components=6, sources=1)
    ui.press("Ctrl+G")
    ui.choose_from("guide.use_sound", "Whistle")
    assert isinstance(ui.app.step.hints[0], Sound)
    assert si_sdr(tones(2, 44100)[2], second_stem(ui)) > 15


def test_a_silent_take_is_refused_and_leaves_no_hint(blind, tmp_path):
    ui, before = blind, blind.app.step
    ui.files = [write(tmp_path / "quiet.wav", np.zeros(RATE))]
    ui.commands["guide.take"].trigger()
    ui.settle()
    assert "quiet.wav" in ui.said[-1]
    assert ui.app.step is before


def test_split_merge_lock_and_follow(opened):
    ui = opened
    ui.run(components=2, sources=2)
    ui.press("Ctrl+A", "Ctrl+J")
    ui.settle()
    assert len(ui.app.step.owners) == 1
    for count in (2, 3):
        ui.press("Down", "Ctrl+T")
        ui.settle()
        assert len(ui.app.step.owners) == count
    ui.press("Up", "Shift+L")
    assert ui.app.step.locked == ui.app.chosen
    ui.press("Ctrl+G", "Up", "Ctrl+G", "F")
    ui.settle()
    assert set(ui.app.step.owners) == {source.id for source in ui.app.sources[-2:]}


def test_sharpness_acts_without_a_refit_and_keeps_the_sum(ui):
    noisy = tones().sum(axis=0) + 0.05 * np.random.default_rng(0).standard_normal(LOW.shape)
    ui.add(recording_of(noisy))
    before, soft = ui.run(components=6), ui.stems()
    ui.top.findChild(QSlider, "sharpness").setValue(8)
    after = ui.app.step
    assert (after.sharpness, after.result) == (2, before.result)
    assert decibels(ui.stems() - soft, noisy) > -40
    assert decibels(ui.stems().sum(axis=0) - noisy, noisy) < -100


def test_scores_follow_the_grouping_and_the_best_one_is_a_click(ui):
    context = [
        MixturePart(recording_of(x, name=f"{name}.wav"))
        for name, x in (("low", LOW), ("high", HIGH))
    ]
    ui.add(finish(mix("Two", context)))
    ui.run(components=4, sources=1)
    assert "SI-SDR" in ui.card(0).remark.text()
    ui.commands["sources.best"].trigger()
    ui.settle()
    for source, stem in zip(ui.app.sources, ui.stems(), strict=True):
        figure = float(ui.sources.cards[source.id].remark.text().split()[1])
        assert figure > 20
        assert figure == pytest.approx(si_sdr({"low": LOW, "high": HIGH}[source.name], stem), abs=1)


@pytest.mark.parametrize("method", ["nmd", "group-nmf", "spectral-pca", "spectral-ica"])
def test_the_other_factorizations_run_draw_and_regroup(opened, method, tmp_path):
    ui = opened
    step = ui.run(method, components=4)
    assert step.method.name == method
    assert len(ui.stage.lanes.all) == 4
    ui.choose_from("sources.auto_group", "By pitch range")
    ui.press("Down")
    assert ui.playback.auditioning
    assert ui.stage.lanes.lanes.factors.envelope.signed == method.startswith("spectral")
    if method == "group-nmf":
        ui.files = [tmp_path / "who.txt"]
        ui.commands["guide.export_strip"].trigger()
        assert any(f"\t{name}" in (tmp_path / "who.txt").read_text() for name in ui.names())
