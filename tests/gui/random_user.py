"""A seeded user who does anything at all to the real window.

QT_QPA_PLATFORM=offscreen WORKBENCH_ACTIONS=5000 uv run pytest -s tests/gui/test_random_user.py
"""

import random
from collections import Counter

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QMenu, QSlider

from tests.scenes import tones, write
from workbench.gui.app.workspaces import Workspace
from workbench.gui.widgets.inputs import Choice
from workbench.methods import METHODS

# These would end the test, wait for a system dialog, or restyle every window for half a second.
AVOIDED = (
    "file.quit", "file.new", "file.open", "file.save", "file.share", "help.about",
    "view.light_theme", "view.large_type", "guide.import", "guide.export", "guide.take",
    "guide.learn", "repair.export", "repair.example", "sources.colour", "lessons.open",
    "compare.build_from_folders", "compare.take_test",
)  # fmt: skip
KEYS = ("Up", "Down", "0", "1", "2", "3", "9", "Esc", "Space", "Ctrl+Z", "Ctrl+Shift+Z", "Home")
MOST_RUNS = 6


class RandomUser:
    def __init__(self, ui, folder, seed, methods=None):
        self.ui, self.random = ui, random.Random(seed)
        self.methods = methods or [method.name for method in METHODS]
        self.files = [
            write(folder / "stereo.wav", tones(1.5).sum(axis=0)),
            write(folder / "mono.wav", tones(0.7, 8000).sum(axis=0)[:, 0].clip(-0.3, 0.3), 8000),
            write(folder / "short.wav", tones(0.01).sum(axis=0)),
        ]
        self.habits = {
            self.open: 1, self.run: 5, self.command: 12, self.key: 12, self.click: 8, self.drag: 8,
            self.wheel: 4, self.control: 8, self.switch: 4, self.wait: 8, self.cancel: 2,
            self.paint: 3, self.undo: 3, self.play: 2, self.delete: 1, self.resize: 1,
            self.close: 0.1,
        }  # fmt: skip
        self.done, self.start = Counter(), ui.app.work

    def act(self):
        (habit,) = self.random.choices(list(self.habits), list(self.habits.values()))
        work = self.ui.app.work
        if not work.recordings and not self.ui.app.tasks.running:
            habit = self.open
        elif len(work.runs) + len(work.recordings) > MOST_RUNS:
            self.ui.commands["run.remove"].trigger()
        self.done[habit.__name__] += 1
        habit()
        QApplication.processEvents()
        if self._close_dialogs():
            self.ui.until(self._regain_window)
        self.ui.workspaces.open(Workspace.SEPARATE)

    def _close_dialogs(self):
        shown = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
        return [widget.close() for widget in shown if isinstance(widget, QDialog | QMenu)]

    def _regain_window(self):
        """A job that ends meanwhile may open another dialog."""
        self._close_dialogs()
        self.ui.top.activateWindow()
        return self.ui.top.isActiveWindow()

    def open(self):
        self.ui.file_controller.open(self.random.choices(self.files, (6, 3, 1)))

    def run(self):
        panel = self.ui.method_panel
        panel.choose_method(self.random.choice([self.methods[0], *self.methods]))
        small = {"components": self.random.randint(1, 6), "sources": self.random.randint(0, 3)}
        small |= {"iterations": 8}
        self.ui.fill(**{name: small[name] for name in panel.form.editors if name in small})
        panel.run(paused=self.random.random() < 0.1)

    def cancel(self):
        self.run()
        QTest.qWait(self.random.choice([0, 5, 30]))
        self.ui.method_panel.cancel_button.click()

    def paint(self):
        self.ui.press(self.random.choice("PPXE"), self.random.choice("12"))
        spectrogram = self.ui.stage.spectrogram
        self.ui.drag(spectrogram, *(self._point(spectrogram) for _ in range(3)))
        self.ui.press("V")

    def undo(self):
        for _ in range(self.random.randint(1, 5)):
            self.ui.press(self.random.choice(["Ctrl+Z", "Ctrl+Shift+Z"]))

    def play(self):
        self.ui.press(self.random.choice(["Space", "Space", "L", "B"]))

    def delete(self):
        self.ui.commands[self.random.choice(["sources.delete", "run.remove"])].trigger()

    def resize(self):
        self.ui.top.resize(self.random.randint(600, 1500), self.random.randint(400, 900))

    def close(self):
        """The session, in the middle of whatever goes on. Its undo must lead back to its start."""
        ui, document = self.ui, self.ui.app.document
        if not document.work.recordings:
            return
        if document.has_unsaved_work:
            ui.top.close()  # and Cancel
            ui.until(self._regain_window)
        busy = not document.has_unsaved_work and ui.app.tasks.running
        ui.answers = ["Stop it" if busy else "Don't save"]
        ui.commands["file.new"].trigger()
        ui.answers = []
        ui.until(self._regain_window)
        assert ui.app.document is not document
        self.undo_all(document)

    def undo_all(self, document):
        while document.undo_label:
            document.undo()
        assert document.work == self.start

    def command(self):
        actions = self.ui.commands.actions
        self.random.choice([actions[id] for id in actions if not id.startswith(AVOIDED)]).trigger()

    def key(self):
        self.ui.press(self.random.choice(KEYS))

    def _place(self):
        cards = self.ui.sources.cards.values()
        widgets = [
            *self.ui.stage.viewers,
            *[self.ui.stage.spectrogram] * 4,
            *(c.chips for c in cards),
        ]
        return self.random.choice([w for w in widgets if w.isVisible()] or [self.ui.stage])

    def _point(self, widget, beyond=0):
        width, height = widget.width(), widget.height()
        return QPoint(
            *(self.random.randint(1 - beyond, max(n + beyond - 1, 1)) for n in (width, height))
        )

    def click(self):
        widget = self._place()
        keys = self.random.choice(["NoModifier"] * 3 + ["ControlModifier", "ShiftModifier"])
        self.ui.click(widget, self._point(widget), Qt.KeyboardModifier[keys])

    def drag(self):
        widget = self._place()
        self.ui.drag(widget, self._point(widget), *(self._point(widget, 40) for _ in range(2)))

    def wheel(self):
        widget = self._place()
        point, turn = QPointF(self._point(widget)), QPoint(0, 120 * self.random.randint(-30, 30))
        keys = Qt.KeyboardModifier[
            self.random.choice(["No", "Control", "Shift", "Alt"]) + "Modifier"
        ]
        phase = Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            widget,
            QWheelEvent(point, point, QPoint(), turn, Qt.MouseButton.NoButton, keys, phase, False),
        )

    def control(self):
        """A slider, a choice or a switch of the stage, the replay or the mixer."""
        panel = self.random.choice([self.ui.stage, self.ui.cost_panel, self.ui.sources])
        controls = [*panel.findChildren(QSlider), *panel.findChildren(Choice)]
        controls += [b for b in panel.findChildren(QAbstractButton) if b.isCheckable()]
        controls = [each for each in controls if each.isVisible() and each.isEnabled()]
        control = self.random.choice(controls) if controls else None
        if isinstance(control, QSlider):
            control.setValue(self.random.randint(control.minimum(), control.maximum()))
        elif isinstance(control, Choice):
            control.setCurrentIndex(self.random.randrange(control.count()))
            control.activated.emit(control.currentIndex())
        elif control:
            control.click()

    def switch(self):
        work = self.ui.app.work
        if entries := [*work.recordings, *work.runs * 3]:
            self.ui.app.show(self.random.choice(entries).id)

    def wait(self):
        if self.random.random() < 0.5:
            QTest.qWait(10)
        else:
            self.ui.fits.pause(False)
            self.ui.until(lambda: not self.ui.fits.task)
