import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

from tests.gui.driver import LEFT, NO_KEY, Driver
from tests.live_rig import Ears, HandFeed
from tests.scenes import RATE, decibels, si_sdr, write
from tests.speech_scenes import voice_and_birds
from workbench.audio import capture, devices
from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.document.document import Document
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.gui.app.welcome import EXAMPLES_FOLDER
from workbench.gui.app.workspaces import Workspace
from workbench.gui.denoising import frame_curve, live_controller, live_window
from workbench.gui.denoising.controls import ListenTo
from workbench.gui.denoising.frame_view import FrameView
from workbench.gui.denoising.live_panel import EXAMPLE, FILE
from workbench.gui.denoising.noise_panel import MarkStrip, NoisePanel
from workbench.gui.denoising.step_views import FrameCurveStrip, LearningView, StepControls
from workbench.gui.separate.mix_playback import PlaybackMode
from workbench.gui.widgets import theme
from workbench.live import engine
from workbench.methods.denoising.pictures import LearningHistory
from workbench.methods.denoising.plca import PlcaParameters


@pytest.fixture
def interview(ui, tmp_path):
    """Three seconds of birds, then a voice among them."""
    voice, birds, sample = voice_and_birds()
    ui.open(write(tmp_path / "interview.wav", np.r_[sample, voice + birds]))


def test_mark_preview_reduce_listen_and_apply(ui, interview):
    voice, _, sample = voice_and_birds()
    for span in ((0.1, 1.5), (1.2, 2.8)):
        ui.select(*span)
        ui.press("Shift+N")
    assert ui.method_panel.methods.value() == "denoise"
    assert ui.top.findChild(MarkStrip).isVisible()
    ui.select(3.2, 5.5)
    preview = ui.run()
    assert len(preview.hints) == 1
    assert ui.gains() == [1, 0] and ui.names() == ["Cleaned", "Removed"]

    controls = ui.top.findChild(StepControls)
    controls.reduction.slider.setValue(12)
    assert ui.app.step.result is preview.result
    assert ui.method_panel.form.parameters().reduction == 12
    ui.click(controls.listen.buttons[ListenTo.REMOVED])
    assert ui.gains() == [0, 1]
    ui.click(controls.listen.buttons[ListenTo.INPUT])
    assert ui.playback.hearing is PlaybackMode.ORIGINAL

    ui.click(ui.method_panel.extend_button)
    ui.settle()
    target = ui.stems()[0]
    assert decibels(target[: 3 * RATE], sample) == pytest.approx(-12, abs=1.5)
    assert si_sdr(voice, target[3 * RATE :]) > 8


def test_marks_made_before_a_step_are_undone_saved_and_reopened(ui, interview, tmp_path):
    strip = ui.top.findChild(MarkStrip)
    ui.select(0.1, 2.8)
    ui.press("Shift+N", "Ctrl+Z")
    assert not strip.isVisible()
    assert not ui.top.isWindowModified()
    ui.press("Ctrl+Shift+Z")
    assert ui.top.isWindowModified()
    ui.files.append(tmp_path / "marked.workbench")
    ui.press("Ctrl+S")
    ui.settle()
    ui.method_panel.choose_method("nmf")
    ui.open(tmp_path / "marked.workbench")
    assert strip.isVisible()
    assert not ui.top.isWindowModified()
    (mark,) = ui.run().hints
    assert (mark.start, mark.stop) == pytest.approx((0.1, 2.8), abs=0.02)
    assert ui.app.version.pending == ()


def test_noise_is_proposed_then_given_as_a_file_and_a_bad_file_is_taken_back(
    ui, interview, tmp_path
):
    first = ui.run("plca")
    assert "No noise was marked" in ui.said[-1]
    menu = ui.top.findChild(NoisePanel).menu
    ui.files.append(write(tmp_path / "hush.wav", np.zeros(RATE)))
    ui.choose_from(menu, "A file")
    assert "hush.wav is silent" in ui.said[-1]
    assert ui.app.step is first
    ui.files.append(write(tmp_path / "birds.wav", voice_and_birds()[2]))
    ui.choose_from(menu, "A file")
    assert not len(ui.app.step.result.proposed)


def test_the_example_learns_with_the_playhead_and_its_threshold_can_be_dragged(ui):
    ui.open(EXAMPLES_FOLDER / "4-watch-it-learn.workbench")
    view, strip = ui.top.findChild(LearningView), ui.top.findChild(FrameCurveStrip)
    step = ui.app.step
    assert ui.stage.spectrogram.height() > view.height() > 140
    initial = step.result.learning.initial
    assert np.array_equal(view.moment.target, initial)
    before = view.grab().toImage()
    ui.click(ui.stage.spectrogram, ui.spot(9, 500))
    assert len(view.moment.target) == 7
    assert view.moment.target.mean() < initial.mean() / 2
    assert view.grab().toImage() != before

    box, threshold = strip._box(), step.parameters.threshold
    line = next(y for y in range(99) if frame_curve.is_on_threshold(y, box, threshold)) + 4
    ui.drag(strip, QPoint(100, line), QPoint(100, line + 14))
    ui.settle()
    assert ui.method_panel.form.parameters().threshold == ui.app.step.parameters.threshold < 2
    assert ui.app.step.result.learning.learned.sum() > step.result.learning.learned.sum()

    QTest.mouseDClick(ui.top.findChild(MarkStrip), LEFT, NO_KEY, QPoint(60, 5))
    ui.settle()
    assert ui.app.step.hints == ()


def test_the_playhead_steps_by_frames_and_shows_the_buffer_and_an_atoms_history(ui):
    ui.open(EXAMPLES_FOLDER / "4-watch-it-learn.workbench")
    view, frames = ui.top.findChild(LearningView), ui.top.findChild(FrameView)
    learning = ui.app.step.result.learning
    frame = np.flatnonzero(learning.learned)[30]
    ui.playback.seek((frame - 1) * 0.016)
    before = view.moment.target
    ui.press(">")
    assert (frames.details.frame, len(frames.details.buffer)) == (frame, 31)
    assert not np.array_equal(view.moment.target, before)
    ui.click(view, QPoint(round(view._columns.right()) - 5, 60))
    assert frames.details.atom == 6
    assert np.array_equal(
        frames.details.history[[0, -1]], [learning.initial[6], view.moment.target[6]]
    )
    assert np.array_equal(frames.details.target_activations[-1], view.moment.target_levels)
    ui.press("<")
    assert np.array_equal(view.moment.target, before)


def shown_words(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def test_denoise_says_that_it_is_a_network_and_has_one_reduction(ui, interview):
    ui.select(0.1, 2.8)
    ui.press("Shift+N")
    assert ui.run().method.algorithm == "Neural network"
    assert any("trained neural network" in words for words in shown_words(ui.method_panel))
    assert not ui.top.findChild(LearningView).isVisible()
    ui.method_panel.form.fold.setChecked(True)
    assert shown_words(ui.top).count("Reduction") == 1
    ui.top.findChild(StepControls).reduction.slider.setValue(9)
    assert ui.run().parameters.reduction == 9


def test_step_shows_the_dictionary_of_online_plca_as_it_learns(ui, tmp_path):
    voice, birds, sample = voice_and_birds()
    ui.open(write(tmp_path / "voice.wav", np.r_[voice + birds, sample]))
    ui.select(3.1, 5.9)
    ui.press("Shift+N")
    ui.method_panel.choose_method("online-plca")
    view, seen = ui.top.findChild(LearningView), []
    for step in range(1, 9):
        ui.click(ui.method_panel.step_button)
        ui.until(lambda: view.isVisible() and view.moment not in seen)
        assert len(ui.app.pictures.get(LearningHistory).noise_distance) == step
        seen.append(view.moment)
        details = ui.top.findChild(FrameView).details
        assert (details.frame, len(details.history)) == (step - 1, len(details.buffer) + 1)
    assert ui.top.findChild(FrameCurveStrip).isVisible()
    assert not np.array_equal(seen[0].target, seen[-1].target)
    ui.click(ui.method_panel.pause_button)
    ui.settle()
    assert np.array_equal(ui.app.step.result.learning.snapshots[8], seen[-1].target)


def test_the_activations_keep_their_height_after_other_viewers_had_the_pane(opened):
    ui, panes = opened, opened.stage.panes
    ui.run("nmf", iterations=2)
    first, usual = ui.app.version, ui.stage.activations.height()
    assert usual > 0.35 * panes.height()
    ui.run("declick")
    ui.app.load(Document(ui.app.state))
    ui.open(EXAMPLES_FOLDER / "4-watch-it-learn.workbench")
    panes.moveSplitter(panes.height() // 2, panes.indexOf(ui.top.findChild(LearningView)))
    ui.app.load(Document(SessionState().adding(first)))
    ui.settle()
    assert ui.stage.activations.height() == pytest.approx(usual, abs=2)


@pytest.fixture
def live(ui, monkeypatch):
    monkeypatch.setattr(devices, "device_names", lambda _: ["USB"])
    monkeypatch.setattr(live_controller, "Microphone", HandFeed)
    monkeypatch.setattr(engine, "LiveOutput", Ears)
    monkeypatch.setattr(capture, "_STALLED_SECONDS", 30)
    ui.commands["file.live"].trigger()
    return ui.top.findChild(live_window.LiveWindow)


def test_a_live_demonstration(ui, live, monkeypatch, tmp_path):
    voice, birds, sample = voice_and_birds()
    assert live.controller.engine is None
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    feed = live.controller.engine.feed
    assert live.controller.engine.output is None
    ui.click(live.panel.learn)
    feed.say(np.r_[sample, sample[:2048]])
    ui.until(lambda: live.controller.engine.cleaner.has_noise_model or feed.say(sample[:256]))
    assert live.panel.meter.decibels > -40
    ui.click(live.panel.monitor)
    ears = live.controller.engine.output
    feed.say(voice + birds)
    assert decibels(np.concatenate(ears.blocks.copy()), voice) == pytest.approx(0, abs=1)
    assert not ui.app.state.versions

    ui.click(live.panel.record)
    monkeypatch.setattr(capture, "_STALLED_SECONDS", 0.3)
    feed.say(voice[:RATE])
    ui.until(lambda: not live.controller.running)  # it has been unplugged
    assert "stopped sending sound" in live.notices.bar.texts[-1]
    assert not any(offer.isVisible() for offer in live.notices.findChildren(QPushButton))
    assert feed.closed
    assert not ears.is_alive
    assert ui.app.recording.seconds == pytest.approx(1, abs=0.1)
    ui.click(live.panel.keep)
    assert ui.app.recording.seconds > 7
    finish(save_session(ui.app.state, tmp_path / "takes.workbench"))
    ui.app.load(Document(finish(open_session(tmp_path / "takes.workbench")).state))
    assert ui.run().hints[0].name == "from the input"


def learn_live(ui, live, sound):
    ui.click(live.panel.learn)
    live.controller.engine.feed.say(np.r_[sound, sound[:2048]])


def test_the_network_cleans_at_once_and_learns_for_as_long_as_the_button_is_held(ui, live):
    voice, birds, sample = voice_and_birds()
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    running = live.controller.engine
    running.feed.say((voice + birds)[:RATE])
    assert running.snapshot().spectrograms[2].any()
    for blocks in (60, 250):  # less and more than a click's 3 s
        earlier, began = live.controller.learner.noise, running.take.seconds
        QTest.mousePress(live.panel.learn, LEFT)
        running.feed.say(np.resize(sample, blocks * 256))
        ui.until(lambda end=began + blocks * 0.016 - 0.001: running.take.seconds > end)
        live.controller.learner.tick()
        QTest.mouseRelease(live.panel.learn, LEFT)
        ui.until(lambda earlier=earlier: live.controller.learner.noise != earlier)
        assert live.controller.learner.noise[0].signal.frames / 256 == pytest.approx(blocks, abs=4)


def test_new_atoms_do_not_start_frozen(ui, live):
    sample = voice_and_birds()[2]
    live.panel.model.chosen.emit("is")
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    learn_live(ui, live, sample)
    ui.until(lambda: live.panel.freeze.isEnabled() or live.controller.engine.feed.say(sample[:256]))
    ui.click(live.panel.freeze)
    live.panel.model.chosen.emit("is")
    assert live.controller.engine.frozen
    live.panel.model.chosen.emit("published")
    assert not live.controller.engine.frozen
    assert not live.panel.freeze.isChecked()
    live.panel.threshold.setValue(2.5)
    ui.until(
        lambda: (
            live.controller.engine.snapshot().trace.threshold == 2.5
            or live.controller.engine.feed.say(sample[:256])
        )
    )


def test_an_example_is_used_live_unless_it_is_refused(ui, live, tmp_path):
    voice, _, sample = voice_and_birds()
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    learn_live(ui, live, sample)
    ui.until(
        lambda: (
            live.controller.engine.cleaner.has_noise_model
            or live.controller.engine.feed.say(sample[:256])
        )
    )
    ui.files += [write(tmp_path / "hush.wav", 0 * voice), write(tmp_path / "voice.wav", voice)]
    live.panel.model.chosen.emit(EXAMPLE)
    ui.until(lambda: live.notices.bar.texts)
    assert live.panel.model.value() == "denoise"
    live.panel.model.chosen.emit(EXAMPLE)
    ui.until(lambda: live.panel.model.value() == EXAMPLE)
    live.controller.engine.feed.say(voice[:1024])
    assert (
        len(live.controller.engine.cleaner.separator.target_atoms) == PlcaParameters().target_atoms
    )
    assert not live.notices.bar.texts


def test_quitting_asks_about_a_recording_under_way(ui, live):
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    ui.click(live.panel.record)
    live.controller.engine.feed.say(voice_and_birds()[0][:RATE])
    ui.top.close()
    assert len(ui.questions) == 1
    assert ui.app.recording.seconds == pytest.approx(1, abs=0.1)


def test_live_mode_offers_the_network_first_and_shows_atoms_only_where_they_learn(ui, live):
    model = live.panel.model
    assert model.currentText() == model.itemText(0) == "Neural network, for speech"
    assert not (live.stage.atoms.isVisible() or live.panel.freeze.isVisible())
    model.setFixedWidth(model.fontMetrics().horizontalAdvance(model.currentText()))  # in any font
    assert model.shown_text() == "Neural network…"
    model.setCurrentText("Online PLCA")
    model.activated.emit(model.currentIndex())
    assert live.stage.atoms.isVisible() and live.panel.freeze.isVisible()


def takes():
    return sorted(data_folder("live takes").glob("*.au"))


@pytest.fixture
def recording(ui, live):
    """A take under way, with these samples in it."""
    samples = voice_and_birds()[0][: 40 * 256]
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    ui.click(live.panel.record)
    live.controller.engine.feed.say(samples)
    ui.until(lambda: takes()[0].stat().st_size > 4 * len(samples))
    return samples


def left_by_a_crash():
    """The take as it is on disk now, with no living owner."""
    (path,) = takes()
    return shutil.copy(path, path.with_stem(path.stem + "0"))


def start_offering(ui, *answers):
    ui.answers += answers
    ui.live_takes.offer_soon()
    ui.until(lambda: not ui.live_takes._timer.isActive())
    ui.settle()


def test_a_take_is_offered_after_a_crash_but_not_while_its_window_lives(
    ui, recording, qtbot, monkeypatch, tmp_path
):
    ui._watch.stop()  # the second window's user answers
    second = Driver(qtbot, monkeypatch)
    try:
        start_offering(second)
        assert not second.questions
        left = left_by_a_crash()
        start_offering(second, "Cancel")
        start_offering(second, "Recover")
        assert len(second.questions) == 2
        take = second.app.recording
        assert np.array_equal(take.read(0, take.frames)[:, 0], recording)
        assert left.exists()
        second.files.append(tmp_path / "take.workbench")
        second.commands["file.save"].trigger()
        second.settle()
        assert not left.exists()
        left_by_a_crash()
        second.file_controller.new()
        start_offering(second, "Discard")
    finally:
        second.close()
    assert len(takes()) == 1


def test_a_take_is_not_offered_twice_and_goes_when_the_work_is_let_go(ui, live, recording):
    ui.click(live.panel.record)
    left = left_by_a_crash()
    start_offering(ui)  # the session holds it, as it does once it has been recovered
    assert not ui.questions and left.exists()
    ui.answers.append("Don't save")
    ui.top.close()
    assert not list(data_folder("live takes").iterdir())


def test_a_missing_microphone_is_explained(ui, interview, live, monkeypatch):
    def missing(_):
        raise WorkbenchError("No sound input device was found.")

    monkeypatch.setattr(live_controller, "Microphone", missing)
    ui.click(live.panel.start)
    ui.until(lambda: live.notices.bar.texts)
    assert live.notices.bar.texts == [
        "No sound input device was found. You can play the open recording as if live instead."
    ]
    assert live.panel.start.text() == "Start"
    ui.click(live.notices.findChild(QPushButton))
    ui.until(lambda: live.controller.running)
    assert live.panel.input.value() == FILE
    live.close()


def test_notices_of_silence_go_when_they_no_longer_hold(ui, live):
    sample = voice_and_birds()[2]
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    learn_live(ui, live, 0 * sample)
    ui.until(
        lambda: len(live.notices.bar.texts) == 2 or live.controller.engine.feed.say(np.zeros(256))
    )
    assert all("is silent" in text for text in live.notices.bar.texts)
    live.controller.engine.feed.say(sample[:1024])
    ui.until(lambda: len(live.notices.bar.texts) == 1)
    assert "noise sample" in live.notices.bar.texts[0]
    learn_live(ui, live, sample)
    ui.until(lambda: not live.notices.bar.texts or live.controller.engine.feed.say(sample[:256]))


def test_a_file_plays_as_if_live_with_its_marks(ui, interview, live):
    ui.app.timeline.select((0.1, 2.8))
    ui.commands["guide.noise"].trigger()
    live.panel.input.set_value(FILE)
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running and live.controller.engine.cleaner.has_noise_model)
    ui.until(lambda: live.panel.noise.text() == "Learned: marked")
    live.close()
    assert not live.controller.running


def test_the_main_window_shows_an_open_microphone_in_any_workspace(ui, live):
    assert not live.indicator.isVisible()
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    ui.workspaces.open(Workspace.COMPARE)
    ui.focus()
    assert ui.commands["file.live"].isEnabled()
    assert live.indicator.isVisible() and live.indicator.window() is ui.top
    assert live.indicator.back.text() == "Microphone is on"
    ui.click(live.indicator.back)
    ui.until(live.isActiveWindow)
    ui.click(live.indicator.stop)
    assert live.controller.engine.feed.closed
    assert not live.indicator.isVisible()


def test_large_type_and_notices_fit_the_open_live_window(ui, live):
    ui.until(live.isActiveWindow)
    live.notices.notify("Something has happened.", "error")
    usual = live.panel.width()
    ui.press("Ctrl+Shift+T")
    try:
        QTest.qWait(50)
        assert live.panel.width() > usual
        assert live.panel.keep.width() >= live.panel.keep.sizeHint().width()
        assert live.panel.meter.height() == live.panel.meter.fontMetrics().height()
        foot = live.stage.status.mapTo(live, live.stage.status.rect().bottomLeft()).y()
        assert foot < live.notices.bar.mapTo(live, QPoint()).y() < live.height() - 10
    finally:
        theme.set_large_type(False)


def test_a_blind_test_closes_the_microphone(ui, live):
    ui.click(live.panel.start)
    ui.until(lambda: live.controller.running)
    ui.commands.set_locked(True)
    assert live.controller.engine.feed.closed
