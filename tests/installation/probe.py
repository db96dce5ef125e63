"""Opens an installed window, its examples and its lessons. It imports no test package."""

import sys
import time

from PySide6.QtCore import QEventLoop, QTimer

import workbench
from workbench.gui.app.application import create_application, show_window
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
app.tasks.failed.connect(errors.append)
try:
    assert "site-packages" in workbench.__file__
    assert is_drawn(application.windowIcon())
    assert is_drawn(theme.icon("play"))
    assert len(window.welcome.tiles) >= 4
    for tile in window.welcome.tiles:
        before = app.run
        tile.click()
        until(lambda before=before: app.run is not before)
        until(lambda: window.context.stage.render_thread.photograph is not None)
        assert app.document.path is None
    lessons = window.context.workspaces.open("Lessons")
    for name in NAMES:
        before = lessons.output
        lessons.open(name)
        until(lambda before=before: lessons.output and lessons.output is not before)
        lessons.view.repaint()
    assert not errors, errors
finally:
    window.shut_down()
print(
    f"Python {sys.version.split()[0]}: {len(window.welcome.tiles)} examples, {len(NAMES)} lessons"
)
