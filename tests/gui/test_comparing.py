from dataclasses import replace

import numpy as np
import pytest
import soxr
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QDialogButtonBox,
    QLineEdit,
    QTabBar,
    QWidget,
)

from tests.listening.material import QUALITY, items_in, panel, sound
from tests.scenes import RATE, recording_of, tones, write
from workbench.audio.player import Player
from workbench.core.steps import finish
from workbench.display.figures import Line
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.gui.app.workspaces import Workspace
from workbench.gui.compare.build_dialog import BuildDialog
from workbench.gui.compare.charts import ratings_plot
from workbench.gui.compare.sweep_dialog import SweepDialog
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.listening.archive import open_test
from workbench.listening.building import draft_from_folder
from workbench.listening.ratings import read_csv, write_csv
from workbench.listening.results_file import read_results
from workbench.listening.statistics import summary


@pytest.fixture(autouse=True)
def no_sound(monkeypatch):
    monkeypatch.setattr(Player, "_feed", lambda _: None)


@pytest.fixture
def mixed(ui):
    context = [
        MixturePart(recording_of(tone, name=f"tone{i}.wav")) for i, tone in enumerate(tones())
    ]
    ui.add(finish(mix("tones", context)))
    return ui


def compare(ui):
    page = ui.workspaces.open(Workspace.COMPARE)
    ui.settle()
    ui.focus()
    return page


def first_steps(ui):
    return [version.steps[0] for version in ui.app.state.versions if version.steps]


def names(page):
    return [card.name.text() for card in page.lineup.panel.cards]


def test_from_alternatives_to_scores_the_difference_and_abx(mixed):
    ui = mixed
    ui.run(components=3, sources=3, iterations=20)
    ui.press("Ctrl+D")
    ui.run(components=6)
    ui.said.clear()
    assert ui.commands["compare.alternatives"] in ui.steps.tree.actions()
    ui.commands["compare.alternatives"].trigger()
    page = compare(ui)
    model, scores = page.model, page.lineup.scores
    assert names(page)[0].startswith("tone") and len(names(page)) == 3
    ui.until(lambda: page.lineup.spectrograms.is_rendered)
    scores.table.sortByColumn(5, Qt.SortOrder.AscendingOrder)
    figures = [float(row.text(5).replace("−", "-")) for row in scores.table.rows()]
    assert scores.isVisible() and figures == sorted(figures) and len(figures) == 2
    ui.press("2", "3", "D")
    assert (model.playback.track, model.playback.playing, model.pair) == (2, True, (1, 2))
    heard, reference, own = (
        s.read(0, 9000) for s in (model.playback.signals[2], *model.lineup.signals[::2])
    )
    assert np.array_equal(heard, own - reference)

    ui.press("X", "Left")
    abx = page.abx
    assert not abx.test.answers and not model.playback.playing  # X has to be heard first
    assert list(page.blind_playback.signals) == model.lineup.signals[1:]
    for trial in range(16):
        ui.press("X")
        assert "correct" not in abx.title.text()
        ui.press(("Left", "Right")[page.blind_playback.track ^ (trial >= 12)])
        assert not abx.trials.isVisible() and not page.blind_playback.playing
    assert abx.title.text() == "12 of 16 correct" and "p = 0.0384" in abx.verdict.text()
    assert "12 of 16 correct" in abx.log.read_text()
    ui.press("Esc")
    assert page.lineup.isVisible() and ui.top.menuBar().isVisible()
    assert ui.top.windowTitle().startswith("tones") and not ui.said


def test_a_sweep_fills_the_lineup_with_alternatives_and_becomes_a_test(mixed, tmp_path):
    ui = mixed
    ui.fill(iterations=10)
    ui.commands["compare.sweep"].trigger()
    dialog = ui.top.findChild(SweepDialog)
    dialog.values.setText("many")
    assert not dialog.confirm.isEnabled()
    dialog.values.setText("2 to 4 by 1")
    ui.click(dialog.confirm)
    page = compare(ui)
    assert [step.parameters.components for step in first_steps(ui)] == [2, 3, 4]
    assert [name[:17] for name in names(page)[1:]] == [f"NMF, components {k}" for k in (2, 3, 4)]
    ui.press("3", "Backspace")
    ui.settle()
    ui.commands["compare.build"].trigger()
    ui.settle()
    ui.files = [tmp_path / "t.listening"]
    ui.click(ui.top.findChild(BuildDialog).confirm)
    ui.settle()
    (item,) = finish(open_test(tmp_path / "t.listening")).items
    assert item.stimuli == ("reference", *names(page)[1:], "mixture", "anchor35", "anchor70")
    assert len(item.stimuli) == 6


def test_several_methods_and_stopping_the_queue(opened):
    ui = opened
    ui.commands["compare.sweep"].trigger()
    dialog = ui.top.findChild(SweepDialog)
    dialog.by_method.setChecked(True)
    dialog.ticks["spectral-pca"].setChecked(True)
    trials = dialog.trials()
    ui.click(dialog.confirm)
    page = compare(ui)
    assert [step.method.name for step in first_steps(ui)] == ["nmf", "spectral-pca"]
    page.lineup.queue.add(ui.app.version, None, trials)
    ui.press("Esc")
    ui.settle()
    assert len(first_steps(ui)) == 2 and len(names(page)) == 3


def test_sources_and_outside_files_with_bad_ones_among_them(opened, tmp_path):
    ui = opened
    ui.run(components=3, iterations=10)
    ui.said.clear()
    assert ui.commands["compare.add_source"] in ui.sources.menu.actions()
    ui.commands["compare.add_source"].trigger()
    page = compare(ui)
    stem = page.model.lineup.reference.read(0, 48_000)
    (tmp_path / "text.wav").write_text("no audio")
    late = write(tmp_path / "demucs.wav", np.pad(stem / 2, ((441, 0), (0, 0))))
    page.take_dropped([tmp_path / "text.wav", late, write(tmp_path / "blip.wav", sound(0)[:50])])
    ui.settle()
    assert names(page)[1:] == ["demucs"] and "text.wav" in ui.said[0] and "blip" in ui.said[0]
    assert "+6.0 dB, moved 441 samples earlier" in page.lineup.panel.cards[1].remark.text()
    page.lineup.panel.start.setValue(50)
    ui.settle()
    assert "excerpt" in ui.said[-1] and page.lineup.panel.start.value() == 0
    ui.choose_from(page.lineup.panel.cards[1].menu(), "reference")
    assert names(page)[0] == "demucs" and page.model.scores[1].si_sdr > 100


def all_words(top):
    getters = "text", "toolTip", "accessibleName", "placeholderText", "windowTitle", "currentText"
    shown = [top, *(widget for widget in top.findChildren(QWidget) if widget.isVisible())]
    return " ".join(str(getattr(w, name, str)()) for w in shown for name in getters)


def rate_all(ui, listener):
    for digit, name in enumerate(listener.page.sheet.order, 1):
        scale = listener.page.scales[digit - 1]
        ui.click(scale, QPoint(20, round(scale.y_of(QUALITY[name]))))
    ui.click(listener.page.next)


def test_a_listener_sees_no_names_and_loses_no_answer(ui, tmp_path):
    path = tmp_path / "any name.zip"
    finish(finish(draft_from_folder(items_in(tmp_path / "items"))).write(path, "Our test"))
    ui.open(path)
    page = compare(ui)
    listener = page.listener
    QTest.keyClicks(listener.name, "Ann 1")
    ui.press("Return")
    assert listener.page.title.text() == "Training"
    ui.click(listener.page.next)
    ui.press("Ctrl+K", "Ctrl+O", "F1")
    assert not ui.top.menuBar().isVisible() and not ui.status.isVisible()
    assert not any(menu.isVisible() for menu in ui.top.menuBar().actions())  # as macOS shows them
    assert not any(n in all_words(ui.top) for n in ("good", "fair", "anchor", "drums", "voice"))
    assert not listener.page.next.isEnabled()
    test, sheet = listener.test, listener.page.sheet
    index = [item.name for item in test.items].index(sheet.item)
    audio = dict(zip(test.items[index].stimuli, test.audio(index), strict=True))
    for signal, name in zip(page.blind_playback.signals, ["reference", *sheet.order], strict=True):
        assert np.array_equal(signal.read(0, 999), audio[name].read(0, 999))
    rate_all(ui, listener)
    ui.press("2", "Up", "PgUp")
    ui.click(listener.page.comment)
    QTest.keyClicks(listener.page.comment, "r 1")
    saved = read_results(listener.sitting.path)
    assert [s.done for s in saved.sheets] == [True, False]
    assert (saved.sheets[1].scores, saved.sheets[1].comment) == (
        [None, 60, None, None, None],
        "r 1",
    )

    listener.sitting = None  # as if the program had been killed
    ui.open(path)
    QTest.keyClicks(listener.name, "ann 1")
    ui.answers = ["Continue"]
    ui.click(listener.start)
    assert listener.page.sheet == saved.sheets[1] and listener.page.scales[1].score == 60
    rate_all(ui, listener)
    ui.click(listener.again)
    assert not listener.results.isVisible()
    QTest.keyClicks(listener.name, "Ann 1\r")
    assert "has finished" in ui.questions[-1]
    ui.focus()
    ui.press("Ctrl+Shift+O")
    assert listener.results.isVisible()
    ui.click(listener.results)
    ui.settle()
    assert {name: s.mean for name, s in page.results.report.conditions.items()} == QUALITY
    assert ui.top.menuBar().isVisible() and not ui.said
    assert all(menu.isVisible() for menu in ui.top.menuBar().actions())


def in_training(ui, tmp_path, seconds):
    path, items = tmp_path / "t.listening", items_in(tmp_path / "items", ["a"], seconds=seconds)
    finish(finish(draft_from_folder(items)).write(path, "t"))
    ui.open(path)
    ui.click(compare(ui).listener.start)
    return compare(ui).listener, compare(ui).blind_playback


def test_only_the_welcome_and_thanks_give_way_to_the_organiser(ui, tmp_path):
    listener, _ = in_training(ui, tmp_path, 1)
    ui.click(listener.page.next)
    ui.press("Ctrl+Shift+O")
    assert listener.page.isVisible()
    ui.click(listener.page.pause)
    assert not listener.results.isVisible()
    ui.click(listener.resume)
    ui.click(listener.page.next)
    rate_all(ui, listener)
    assert listener.thanks.isVisible()
    ui.press("Ctrl+Shift+O")
    assert listener.results.isVisible() and listener.results.isEnabled()


def test_listeners_cannot_loop_less_than_half_a_second(ui, tmp_path):
    listener, playback = in_training(ui, tmp_path, 2)
    timeline = playback.timeline
    track, end = listener.page.findChild(TimeViewer), timeline.view.seconds
    for drag, loop in [
        ((0.2, 0.24), (0.2, 0.7)),
        ((1.5, 1.4), (1, 1.5)),
        ((1.9, 1.95), (end - 0.5, end)),
        ((0.1, 0.05), (0, 0.5)),
        ((0.8, 1.7), (0.8, 1.7)),
    ]:
        ui.drag(track, *(QPoint(round(track.x_of(seconds)), 5) for seconds in drag))
        assert timeline.selection == pytest.approx(loop, abs=0.005)
        assert timeline.selection[1] - timeline.selection[0] > 0.4999


def test_a_short_item_loops_with_silence_after_it(ui, tmp_path):
    listener, playback = in_training(ui, tmp_path, 0.2)
    stored, played = listener.test.audio(0)[0], playback.signals[0]
    assert {signal.seconds for signal in playback.signals} == {0.5}
    whole = stored.frames - 80
    assert np.array_equal(played.read(0, whole), stored.read(0, whole))
    assert abs(played.read(stored.frames - 1, played.frames)).max() < 1e-4


def test_a_listener_is_excluded_by_hand_and_taken_back(ui, tmp_path):
    write_csv(tmp_path / "a.csv", panel(40))
    ui.open(tmp_path / "a.csv")
    results = compare(ui).results
    table = results.listeners
    table.scrollToBottom()
    for excluded, counts in ((("L38",), "no"), ((), "yes")):
        place = table.visualItemRect(table.rows()[38])
        ui.click(table.viewport(), QPoint(place.left() + 10, place.center().y()))
        ui.settle()
        assert results.report.excluded == excluded and table.rows()[38].text(2) == counts
        assert results.report.conditions["good"].n == 4 * (40 - len(excluded))
        assert results.reasons.text() == "L38 is excluded by hand." * len(excluded)
        assert table.visualItemRect(table.rows()[38]) == place


def test_a_folder_that_cannot_take_answers_is_named_before_the_test(ui, tmp_path):
    path = tmp_path / "t.listening"
    finish(finish(draft_from_folder(items_in(tmp_path / "items", ["a"]))).write(path, "t"))
    (tmp_path / "t results").write_text("in the way")
    ui.open(path)
    listener = compare(ui).listener
    ui.click(listener.start)
    assert listener.welcome.isVisible() and "Cannot save the answers" in ui.said[0]


def test_results_are_merged_shown_and_exported(ui, tmp_path):
    write_csv(tmp_path / "a.csv", panel())
    (tmp_path / "b.csv").write_text("nothing")
    ui.open(tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "a.csv")
    results = compare(ui).results
    assert [row.text(0) for row in results.conditions.rows()] == list(QUALITY)
    assert len(results.pairs.rows()) == 10 and "already in" in results.notes.text()
    assert len(ui.said) == 1 and "b.csv" in ui.said[0]
    results.item.set_value("item2")
    results.item.chosen.emit("item2")
    ui.settle()
    assert results.report.conditions["good"].n == 15
    ui.files = [tmp_path / "out.csv", tmp_path / "plot.png"]
    ui.click(results.export)
    ui.click(results.picture)
    assert read_csv(tmp_path / "out.csv")[0] == panel()
    saved = QImage(tmp_path / "plot.png")
    assert saved.width() == 3 * results.plot.width()
    assert saved.height() > 3 * (results.plot.height() + 2 * results.fontMetrics().height())
    assert [row.text(0) for row in results.listeners.rows()] == [f"L{i}" for i in range(15)]
    assert [results.pairs.rows()[0].text(i) for i in (0, 1)] == ["good", "fair"]
    assert len(ui.said) == 3 and "b.csv" in results.reasons.text()


def test_a_reference_that_comes_later_picks_the_source_unless_the_user_has(opened, tmp_path):
    ui = opened
    ui.run(components=3, sources=0)
    first = ui.names()[0]
    ui.press("Ctrl+D")
    ui.run(seed=1)
    ui.commands["compare.alternatives"].trigger()
    page = compare(ui)
    ui.choose_from(page.lineup.panel.cards[1].menu().actions()[1].menu(), first)
    chosen = page.model.entries[1].signal
    heard = chosen.read(0, chosen.frames)
    wanted = min(tones(), key=lambda tone: abs((tone * heard).sum()))
    late = np.pad(soxr.resample(wanted, RATE, 44100), ((900, 0), (0, 0)))
    page.take_dropped([write(tmp_path / "reference.wav", late, 44100)])
    ui.settle()
    assert page.model.entries[2].signal is chosen
    assert page.model.scores[2].si_sdr < 0 < page.model.scores[3].si_sdr
    picked = page.model.entries[3]
    assert names(page)[3].endswith(picked.version.source(picked.source_id).name)


def unhelpful(top):
    """The controls that have no tooltip, or that Tab does not reach."""
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit
    return [
        (type(each).__name__, getattr(each, "text", str)())
        for kind in kinds
        for each in top.findChildren(kind)
        if not each.objectName().startswith("qt_")
        and not isinstance(each.parent(), QDialogButtonBox | QTabBar)
        and not (each.toolTip() and each.focusPolicy() & Qt.FocusPolicy.TabFocus)
    ]


def test_every_page_and_dialog_has_tooltips_and_takes_the_keyboard(opened, tmp_path):
    ui = opened
    ui.commands["compare.sweep"].trigger()
    sweep = ui.top.findChild(SweepDialog)
    sweep.setting.set_value("divergence")
    sweep.setting.chosen.emit("divergence")
    assert unhelpful(sweep) == []
    sweep.reject()
    page = compare(ui)
    page.take_dropped([items_in(tmp_path / "items", ["a"])])
    ui.settle()
    for part in (ui.top.findChild(BuildDialog), page.abx, page.listener, page.results):
        assert unhelpful(part) == []


def test_a_panel_that_is_all_screened_out_is_told_so(ui, tmp_path):
    write_csv(tmp_path / "a.csv", [replace(rating, score=50) for rating in panel(2)])
    ui.open(tmp_path / "a.csv")
    results = compare(ui).results
    assert not results.plot.isVisible() and "Every listener is screened out" in all_words(ui.top)
    ui.click(results.screening, QPoint(6, 8))
    ui.settle()
    assert results.plot.isVisible()


def test_under_a_german_locale_both_marks_are_read_and_a_point_is_written(ui, tmp_path):
    rows = "name;trial_id;rating_stimulus;rating_score\nJörg;a;x;62,5\nJörg;a;y;20.5\n"
    (tmp_path / "a.csv").write_text(rows, "utf-8")
    QLocale.setDefault(QLocale("de_DE"))
    try:
        ui.open(tmp_path / "a.csv")
        ui.files = [tmp_path / "out.csv"]
        ui.click(compare(ui).results.export)
    finally:
        QLocale.setDefault(QLocale.system())
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()[1:]
    assert [line.split(",")[4:6] for line in lines] == [["x", "62.5"], ["y", "20.5"]]


def test_whiskers_point_outwards_and_intervals_stay_on_the_scale():
    figures = summary(np.array([11.0, 79, 81, 100]))
    assert figures.whisker_low > figures.q1 and figures.ci_high > 100
    lines = [each for each in ratings_plot({"a": figures}).layers if isinstance(each, Line)]
    *whiskers, _, interval = (line.x for line in lines)
    assert whiskers == [(62, 62), (85.75, 100)]
    assert interval == (figures.ci_low, 100)
