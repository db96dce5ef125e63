"""Every control that a user can see has a tooltip and is reached by Tab; Help lists every key."""

from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
)

from tests.listening.material import items_in, panel
from tests.scenes import recording_of, tones
from workbench.audio.player import Player
from workbench.core.steps import finish
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.gui.app.shortcuts_dialog import ShortcutsDialog
from workbench.gui.app.workspaces import Workspace
from workbench.gui.denoising.live_window import LiveWindow
from workbench.gui.separate.mixture_dialog import MixtureDialog
from workbench.gui.separate.stem_handle import StemHandle
from workbench.gui.widgets import theme
from workbench.gui.widgets.name_edit import NameEdit
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.listening.building import draft_from_folder
from workbench.listening.ratings import write_csv
from workbench.methods import METHODS

CONTROLS = (
    QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit,
    QSlider,
)  # fmt: skip
ONE_OF_EACH_RESULT = "nmf", "group-nmf", "online-plca", "declip", "extend-band", "ica", "ilrma"


@pytest.fixture(autouse=True)
def no_sound(monkeypatch):
    monkeypatch.setattr(Player, "_feed", lambda _: None)


@pytest.fixture
def mixed(ui):
    """A clipped stereo mixture with references, to which every method applies."""
    hiss = 0.01 * np.random.default_rng(0).standard_normal((16000, 2))
    sounds = (tones(1).sum(axis=0).clip(-0.2, 0.2), hiss)
    context = [MixturePart(recording_of(sound, name=f"{i}.wav")) for i, sound in enumerate(sounds)]
    ui.add(finish(mix("tones", context)))
    return ui


def tab_stops(window):
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    stops = set()
    while True:
        QTest.keyClick(QApplication.focusWidget() or window, Qt.Key.Key_Tab)
        if QApplication.focusWidget() in stops:
            return stops
        stops.add(QApplication.focusWidget())


def needs_a_tab_stop(control):
    """Export does what a stem's handle does, F2 opens a name, and arrows move within a group."""
    if isinstance(control, QAbstractButton) and (control.group() or control.autoExclusive()):
        return control.isChecked()
    return not isinstance(control, StemHandle | NameEdit)


def faults(window):
    QApplication.processEvents()
    controls = [
        control
        for kind in CONTROLS
        for control in window.findChildren(kind)
        if control.isVisible()
        and control.window() is window
        and not isinstance(control.parent(), CONTROLS)
    ]
    assert controls
    stops, found = tab_stops(window), set()
    for control in controls:
        name = f"{type(control).__name__} in {type(control.parent()).__name__}"
        name += f" {getattr(control, 'text', str)() or control.accessibleName()!r}"
        if not (control.toolTip() or isinstance(control, QAbstractItemView)):
            found.add(f"no tooltip: {name}")
        if control.isEnabled() and control not in stops and needs_a_tab_stop(control):
            found.add(f"no tab stop: {name}")
    return found


def dialog_faults(ui):
    ui.settle()
    (dialog,) = (each for each in ui.top.findChildren(QDialog) if each.isVisible())
    found = {f"{dialog.windowTitle()}: {fault}" for fault in faults(dialog)}
    dialog.close()
    ui.focus()
    return found


def test_the_welcome_screen_and_a_notice(ui):
    ui.app.notify("Something happened.", "info", ("Mend it", print))
    assert not faults(ui.top)


def test_every_form_and_every_kind_of_result(mixed):
    ui = mixed
    found = faults(ui.top)  # the jobs
    for method in METHODS:
        ui.fill(method.name)
        ui.method_panel.form.fold.setChecked(True)
        found |= faults(ui.top)
        ui.method_panel.form.fold.setChecked(False)
    ui.fill("nmf")
    ui.press(".")
    found |= faults(ui.top)
    ui.fits.cancel()
    for name in ONE_OF_EACH_RESULT:
        assert ui.run(name).method.name == name, ui.said
        found |= faults(ui.top)
        ui.commands["steps.delete"].trigger()
    assert not found


def test_the_dialogs_and_the_live_window(mixed):
    ui, found = mixed, set()
    ui.run(components=3, iterations=5)
    ui.select(0.2, 0.6)
    for name in (
        "file.export", "steps.batch", "sources.gain", "file.choose_channels", "compare.sweep",
    ):  # fmt: skip
        ui.workspaces.open(Workspace.SEPARATE)
        ui.commands[name].trigger()
        found |= dialog_faults(ui)
    ui.workspaces.open(Workspace.SEPARATE)
    MixtureDialog(ui.top, ui.app, ui.app.state.recordings).open()
    found |= dialog_faults(ui)
    ui.commands["file.live"].trigger()
    assert not found | faults(ui.top.findChild(LiveWindow))


def test_every_page_of_compare(mixed, tmp_path):
    ui, found = mixed, set()

    def look():
        ui.settle()
        found.update(faults(ui.top))

    ui.run(components=3, iterations=5)
    page = ui.workspaces.open(Workspace.COMPARE)
    look()
    ui.commands["compare.alternatives"].trigger()
    look()
    page.start_abx()
    look()
    write_csv(tmp_path / "panel.csv", panel())
    page.show_results(tmp_path / "panel.csv")
    look()
    page.build_from_folder(items_in(tmp_path / "items"))
    found |= dialog_faults(ui)
    finish(finish(draft_from_folder(tmp_path / "items")).write(tmp_path / "t.listening", "Test"))
    page.open_test(tmp_path / "t.listening")
    look()
    page.listener.name.setText("Ann")
    ui.click(page.listener.start)
    look()
    assert page.listener.page.isVisible()
    assert not found
    assert not {key.key().toString() for key in ui.top.findChildren(QShortcut)} - listed_keys(ui)


def test_every_lesson(ui):
    lessons, found = ui.workspaces.open(Workspace.LESSONS), set()
    for name in NAMES:
        for key in lesson_named(name).pages:
            lessons.open(name, key)
            ui.until(lambda: lessons.experiment)
            lessons.runner.task.cancel()
            found |= faults(ui.top)
    assert not found


def listed_keys(ui):
    dialog = ShortcutsDialog(ui.top, ui.commands)
    words = " ".join(label.text() for label in dialog.findChildren(QLabel)).replace(", ", " ")
    words = words.replace("1 to 9", " ".join("123456789"))
    return set(words.replace("Arrow keys", "Left Right Up Down").split())


def test_help_lists_every_key_of_the_menus_and_the_live_window(ui):
    ui.commands["file.live"].trigger()
    keys = [key for action in ui.commands.actions.values() for key in action.shortcuts()]
    keys += [shortcut.key() for shortcut in ui.top.findChildren(QShortcut)]
    assert len(keys) > 50
    assert not {key.toString() for key in keys} - listed_keys(ui)


def test_no_key_has_two_commands_in_one_workspace(ui):
    for workspace in ui.workspaces.tabs:
        actions = [a for a in ui.commands.actions.values() if a.data() in (None, workspace)]
        keys = Counter(key.toString() for action in actions for key in action.shortcuts())
        assert keys.most_common(1)[0][1] == 1, keys.most_common(1)


def test_tab_goes_in_reading_order(opened):
    ui, panel = opened, opened.method_panel
    ui.run("nmd", components=2, iterations=2)
    panel.methods.setFocus()
    shown = [editor for editor in panel.form.editors.values() if editor.isVisible()]
    target = panel.source, panel.channels.findChild(QAbstractButton)
    buttons = panel.run_button, panel.alternative_button, panel.step_button
    for expected in (*shown, panel.form.fold, *target, *buttons):
        ui.press("Tab")
        assert QApplication.focusWidget() is expected


def test_opening_another_file_leaves_the_keys_with_the_stage(opened, tmp_path):
    opened.open(tmp_path / "tones.wav")
    assert QApplication.focusWidget() is opened.stage


def test_enter_presses_the_button_that_has_the_focus(opened):
    ui = opened
    ui.method_panel.jobs.buttons["nmf"].setFocus()
    ui.press("Return")
    ui.method_panel.form.fold.setFocus()
    ui.press("Return")
    assert ui.method_panel.form.fold.isChecked()
    ui.method_panel.run_button.setFocus()
    ui.press("Return")
    ui.settle()
    assert ui.app.fitted


def test_large_type_fits_a_projector(mixed):
    ui, usual = mixed, mixed.stage.time_axis.height()
    ui.press("Ctrl+Shift+T")
    try:
        for name in ONE_OF_EACH_RESULT:
            ui.run(name)
            assert (name, ui.top.width(), ui.top.height()) == (name, 1280, 720)
            ui.commands["steps.delete"].trigger()
        for name in ui.workspaces.tabs:
            ui.workspaces.open(name)
            QTest.qWait(10)
            assert (name, ui.top.width(), ui.top.height()) == (name, 1280, 720)
        assert ui.stage.time_axis.height() >= usual + 4
    finally:
        theme.set_large_type(False)


def test_a_window_forced_below_its_minimum_paints_without_complaint(opened, qtlog):
    opened.top.setMinimumSize(1, 1)
    opened.top.resize(700, 350)
    QTest.qWait(30)
    assert opened.top.toolbar.width() < 760
    assert not [record.message for record in qtlog.records if "QPainter" in record.message]
