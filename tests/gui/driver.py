"""Using the window as a person does, through its widgets, keys and mouse."""

import gc

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMessageBox

from tests.scenes import stems_of
from workbench.document.version import Version
from workbench.gui.app.application import create_application
from workbench.gui.app.tasks import as_steps
from workbench.gui.app.window import Window
from workbench.gui.separate import job_list

LEFT = Qt.MouseButton.LeftButton
NO_KEY = Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 120_000  # the first fit on a new machine compiles its kernels


class Driver:
    """Has the window's `WindowContext` as its own attributes: `ui.app`, `ui.stage` and so on."""

    def __init__(self, qtbot, monkeypatch):
        if not QApplication.instance().styleSheet():
            create_application()
        self.qtbot = qtbot
        # The look at each new file is slow, so only the tests of its suggestions switch it on.
        self.suggests, suggest = False, job_list._suggest
        monkeypatch.setattr(
            job_list, "_suggest", lambda audio: suggest(audio) if self.suggests else as_steps(list)
        )
        self.answers, self.questions, self.files, self.said = [], [], [], []
        self.top = Window()
        vars(self).update(vars(self.top.context))
        self.app.noticed.connect(lambda notice: self.said.append(notice.text))
        for name in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *_: (str(self.files.pop(0)), ""))
        self._watch = QTimer(interval=20)
        self._watch.timeout.connect(self._answer)
        self._watch.start()
        self.top.resize(1280, 720)
        self.top.show()
        self.focus()

    def close(self):
        self._watch.stop()
        self.top.shut_down()
        self.top.close()
        self.top.deleteLater()
        QTest.qWait(1)
        gc.collect()

    def _answer(self):
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox):
            self.questions.append(box.text())
            wanted = self.answers.pop(0) if self.answers else "Cancel"
            next(button for button in box.buttons() if button.text() == wanted).click()

    def focus(self):
        self.top.activateWindow()
        self.until(self.top.isActiveWindow)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Wait for every job and picture."""

        def is_idle():
            busy = self.app.tasks.running or not self.fits.is_idle
            return not busy and self.stage.render_thread.is_idle

        self.until(is_idle)
        QTest.qWait(20)
        self.until(is_idle)

    def open(self, *paths):
        self.file_controller.open(list(paths))
        self.settle()

    def drop(self, *paths, on=None):
        """As from a file manager."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(9, 99), Qt.DropAction.CopyAction, data, LEFT, NO_KEY)
            QApplication.sendEvent(on or self.top, event)
        self.settle()

    def add(self, recording):
        """Audio that has no file."""
        self.app.edit("Open", self.app.state.adding(Version(recording)))

    def fill(self, method=None, **settings):
        if method or self.method_panel.method is None:
            self.method_panel.choose_method(method or "nmf")
        form = self.method_panel.form
        form.show_parameters(type(form.parameters())(**form.parameters().values() | settings))

    def run(self, method=None, **settings):
        """Press Run, which adds a step or changes the selected one. Returns that step."""
        self.fill(method, **settings)
        self.click(self.method_panel.run_button)
        self.settle()
        return self.app.step

    def add_step(self, method, **settings):
        """Through the list of jobs, so it is a further step even if the method is the same."""
        self.press("Ctrl+Shift+N")
        self.click(self.method_panel.jobs.buttons[method])
        return self.run(**settings)

    def press(self, *keys):
        """Keys as menus write them: "Ctrl+Z", "Down", "2"."""
        for key in keys:
            combination = QKeySequence(key)[0]
            target = QApplication.focusWidget() or self.top
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())

    def type_into(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, f"{text}\r")

    def click(self, widget, point=None, keys=NO_KEY):
        QTest.mouseClick(widget, LEFT, keys, point or widget.rect().center())

    def drag(self, widget, *points):
        QTest.mousePress(widget, LEFT, NO_KEY, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, NO_KEY, points[-1])

    def spot(self, seconds, hz):
        """A point of the spectrogram."""
        spectrogram = self.stage.spectrogram
        return QPoint(round(spectrogram.x_of(seconds)), round(spectrogram.y_of(hz)))

    def select(self, start, stop):
        self.drag(self.stage.spectrogram, self.spot(start, 500), self.spot(stop, 500))

    def choose_from(self, menu, text):
        """`menu` is a QMenu, or the id of one."""
        menu = self.commands.menus.get(menu, menu)
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if text in action.text()).trigger()
        self.settle()

    def pick(self, choice, text):
        """From a drop-down list."""
        choice.setCurrentIndex(choice.findText(text, Qt.MatchFlag.MatchContains))
        assert choice.currentIndex() >= 0, text
        choice.activated.emit(choice.currentIndex())

    def shown(self, kind=QMenu):
        """The one dialog or menu of this kind that is open."""
        (widget,) = (each for each in self.top.findChildren(kind) if each.isVisible())
        return widget

    def rows(self):
        """Those of the steps in the left panel."""
        tree = self.steps.tree
        versions = map(tree.topLevelItem, range(tree.topLevelItemCount()))
        return [version.child(n) for version in versions for n in range(version.childCount())]

    def remarks(self):
        return [row.text(1) for row in self.rows()]

    def click_row(self, row):
        tree = self.steps.tree
        tree.scrollToItem(row)
        self.click(tree.viewport(), tree.visualItemRect(row).center())

    # The mixer's sources count from 0, from the top.

    def card(self, place):
        return self.sources.cards[self.app.sources[place].id]

    def names(self):
        return [self.card(place).name.text() for place in range(len(self.app.sources))]

    def members(self, place):
        """The selected step's components in that source."""
        return self.app.step.members(self.app.sources[place].id)

    def gains(self):
        return list(self.app.version.gains().values())

    def stems(self):
        return stems_of(self.app.version)

    def heard(self):
        """All that the sound card would get, from the start to the end."""
        rendered, gains = self.playback._transport._wanted
        return np.tensordot(gains, rendered.playback.render(0, rendered.playback.frames), 1)
