"""What people expect of a window on their own system."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPointF, Qt, QTranslator
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from workbench.gui.app import application
from workbench.gui.app.settings import UserSettings
from workbench.gui.app.workspaces import Workspace
from workbench.gui.widgets.keyboard import key_text


def test_a_notice_waits_in_its_workspace(opened):
    ui = opened
    ui.app.notify("It looks clipped.", "warning")
    ui.app.notify("Saved.", "done")
    ui.click(ui.workspaces.tabs[Workspace.COMPARE])
    assert not ui.notices.isVisible()
    ui.app.notify("Left out.", "error")
    ui.app.notify("A fit has ended.", workspace=Workspace.SEPARATE)
    assert ui.notices.texts == ["Left out."]
    ui.click(ui.workspaces.tabs[Workspace.SEPARATE])
    assert ui.notices.texts == ["It looks clipped.", "A fit has ended."]
    ui.file_controller.new()
    ui.click(ui.workspaces.tabs[Workspace.COMPARE])
    assert not ui.notices.texts


def test_the_window_opens_maximised_if_it_was_left_so(ui, monkeypatch):
    monkeypatch.setattr(application, "_PREFERRED_SIZE", ui.top.screen().availableSize())
    monkeypatch.setattr(application.warmup, "start", lambda: None)

    def opens_maximised():
        window = application.show_window([])
        maximised = window.isMaximized()
        window.shut_down()
        window.deleteLater()
        return maximised

    ui.top.showMaximized()
    ui.top.showFullScreen()  # as a lesson does
    assert opens_maximised()
    ui.top.showNormal()
    assert not opens_maximised()


def pinch(widget, point, amount):
    device, at = QPointingDevice.primaryPointingDevice(), QPointF(point)
    kind = Qt.NativeGestureType.ZoomNativeGesture
    QApplication.sendEvent(
        widget, QNativeGestureEvent(kind, device, 2, at, at, at, amount, QPointF())
    )


def test_a_pinch_zooms_time_at_the_fingers_and_frequency_on_its_axis(opened):
    ui, whole = opened, opened.app.timeline.view
    point = ui.spot(0.5, 500)
    for _ in range(7):
        pinch(ui.stage.spectrogram, point, 0.1)
    view = ui.app.timeline.view
    assert view.stop - view.start == pytest.approx(whole.seconds / 2, rel=0.02)
    assert ui.stage.spectrogram.x_of(0.5) == pytest.approx(point.x(), abs=2)
    pinch(ui.stage.frequency_axis, ui.stage.frequency_axis.rect().center(), 0.5)
    assert ui.app.timeline.view.frequency_at(1) < whole.frequency_at(1)


@pytest.fixture
def mac_keys(qapp):
    """Qt's native text for Ctrl is something else, as it is on macOS."""

    class Keys(QTranslator):
        def translate(self, context, text, *_):
            return "⌘" if (context, text) == ("QShortcut", "Ctrl") else text

        def isEmpty(self):
            return False

    keys = Keys()
    qapp.installTranslator(keys)
    yield
    qapp.removeTranslator(keys)


def test_keys_are_named_as_the_system_names_them(mac_keys, ui):
    assert [key_text(k) for k in ("Ctrl", "Ctrl+R", "Ctrl+wheel")] == ["⌘", "⌘+R", "⌘+wheel"]
    for command in ("file.live", "help.keys"):
        ui.commands[command].trigger()
    texts = [widget.toolTip() for widget in ui.top.findChildren(QWidget)]
    texts += [label.text() for label in ui.top.findChildren(QLabel)]
    assert sum("⌘" in text for text in texts) > 20
    assert not [text for text in texts if "Ctrl" in text]


def test_the_settings_of_0_2_0_are_read(private_home):
    (private_home / "settings").mkdir()
    (private_home / "settings/settings.ini").write_text(
        "[General]\ntheme=light\ntype=large\nwindow=maximised\noutput%20device=USB\n"
        "recent=/a.wav\\n/b.wav\nfolder=/music\nresults%20folder=abc\\n/answers\n"
    )
    settings = UserSettings()
    assert (settings.theme, settings.large_type, settings.maximised) == ("light", True, True)
    assert (settings.output_device, settings.input_device) == ("USB", "")
    assert (settings.recent, settings.folder) == ([Path("/a.wav"), Path("/b.wav")], Path("/music"))
    assert settings.results_folder == ("abc", "/answers")
