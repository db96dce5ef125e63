"""Starting the window."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QApplication

from workbench.gui.app import warmup
from workbench.gui.app.settings import UserSettings
from workbench.gui.app.window import Window
from workbench.gui.widgets import theme
from workbench.gui.widgets.file_dialog import mend_file_dialogs

_PREFERRED_SIZE = QSize(1600, 940)


def create_application() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        application = QApplication(["workbench"])
    application.setApplicationName("Separation Workbench")
    application.setWindowIcon(theme.application_icon())
    theme.apply(UserSettings().theme)
    mend_file_dialogs(application)
    # The audio callback runs Python code, so it must not wait long for the GIL.
    sys.setswitchinterval(0.001)
    # Collecting on a timer keeps Qt's objects from being destroyed on a worker's thread.
    application.setProperty("collector", GarbageCollector(interval=1.0))
    return application


def show_window(paths: Sequence[Path]) -> Window:
    window = Window()
    room = window.screen().availableGeometry().size()
    window.resize(_PREFERRED_SIZE.boundedTo(room))
    if window.size() == _PREFERRED_SIZE and not window.context.app.settings.maximised:
        window.show()
    else:
        window.showMaximized()

    def begin() -> None:
        warmup.start()
        window.context.commands["steps.reload_plug_ins"].trigger()
        window.context.live_takes.offer_soon()
        window.recovery.offer(paths)

    QTimer.singleShot(0, window, begin)
    return window


def launch(paths: Sequence[Path]) -> int:
    application = create_application()
    window = show_window(paths)

    sys.excepthook = lambda _, error, __: window.context.app.report(error)
    # Ctrl+C ends the program; unsaved work is offered at the next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return application.exec()
