"""Opens an installed window, its examples and its lessons. It imports no test package."""

import sys
import time

from PySide6.QtCore import QEventLoop, QTimer

import workbench
from workbench.gui.app.application import create_application, show_window
from workbench.gui.app.manual import FOLDER, PageView
from workbench.gui.app.workspaces import Workspace
from workbench.gui.widgets import theme
from workbench.lessons import NAMES


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        assert not errors, errors
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()


def is_drawn(icon):
    image = icon.pixmap(32).toImage()
    return any(image.pixelColor(x, 16).alpha() for x in range(image.width()))


errors = []
sys.excepthook = lambda *error: (errors.append(error[1]), sys.__excepthook__(*error))
application, window = create_application(), show_window([])
app = window.context.app
app.noticed.connect(lambda notice: notice.level == "error" and errors.append(notice.text))
try:
    assert "site-packages" in workbench.__file__
    assert is_drawn(application.windowIcon())
    assert is_drawn(theme.icon("play"))
    assert len(window.welcome.example_buttons) >= 4
    for button in window.welcome.example_buttons:
        before = app.version
        button.click()
        until(lambda before=before: app.version is not before)
        until(lambda: window.context.stage.render_thread.image is not None)
        assert app.document.path is None
    lessons = window.context.workspaces.open(Workspace.LESSONS)
    for name in NAMES:
        before = lessons.output
        lessons.open(name)
        until(lambda before=before: lessons.output and lessons.output is not before)
        lessons.view.repaint()
    window.context.commands["help.manual"].trigger()
    assert "experiments" in window.findChild(PageView).toPlainText()
    assert (FOLDER / "images/lessons.png").exists()
    assert not errors, errors
finally:
    window.shut_down()
print(
    f"Python {sys.version.split()[0]}: {len(window.welcome.example_buttons)} examples, "
    f"{len(NAMES)} lessons"
)
