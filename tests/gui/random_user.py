"""A seeded user who does anything at all to the real window.

QT_QPA_PLATFORM=offscreen WORKBENCH_ACTIONS=5000 uv run pytest -s tests/gui/test_random_user.py
"""

import random
from collections import Counter

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QMenu, QSlider

from tests.scenes import decibels, stems_of, tones, write
from workbench.document.flow import Status
from workbench.document.step import Step
from workbench.gui.app.workspaces import Workspace
from workbench.gui.separate.span_gains import SpanGainDialog
from workbench.gui.widgets.inputs import Choice
from workbench.methods import METHODS
from workbench.methods.external.stems import STEMS
from workbench.methods.subtraction.debleed import DEBLEED

# These would end the test, wait for a system dialog, or restyle every window for half a second.
AVOIDED = (
    "file.quit", "file.new", "file.open", "file.save", "file.share", "help.about",
    "file.arrays", "help.manual", "compare.open_evaluation",
    "view.light_theme", "view.large_type", "guide.import", "guide.export", "guide.take",
    "guide.learn", "repair.export", "repair.example", "sources.colour", "lessons.open",
    "compare.build_from_folders", "compare.take_test", "file.stems",
)  # fmt: skip
KEYS = (
    "Up", "Down", "0", "1", "2", "3", "9", "Alt+1", "Alt+2", "Alt+0", "Esc", "Space", "Ctrl+Z",
    "Ctrl+Shift+Z", "Home",
)  # fmt: skip
MOST_VERSIONS, MOST_STEPS = 4, 5


class RandomUser:
    def __init__(self, ui, folder, seed, methods=None):
        self.ui, self.random = ui, random.Random(seed)
        self.methods = methods or [
            m.name for m in METHODS if m not in (STEMS, DEBLEED) and not m.is_outside
        ]
        self.files = [
            write(folder / "stereo.wav", tones(1.5).sum(axis=0)),
            write(folder / "mono.wav", tones(0.7, 8000).sum(axis=0)[:, 0].clip(-0.3, 0.3), 8000),
            write(folder / "short.wav", tones(0.01).sum(axis=0)),
        ]
        self.stems = folder / "stems"
        self.stems.mkdir()
        for number, tone in enumerate(tones(0.7)):
            write(self.stems / f"tone {number}.wav", tone)
        self.habits = {
            self.open: 0.7, self.run: 7, self.command: 12, self.key: 10, self.click: 6,
            self.drag: 6, self.wheel: 3, self.control: 8, self.switch: 3, self.wait: 9,
            self.cancel: 2, self.paint: 3, self.undo: 3, self.play: 2, self.delete: 1,
            self.resize: 1, self.close: 0.1, self.edit_steps: 8, self.pick_step: 5, self.move: 3,
            self.send: 4, self.gain: 2, self.interrupt: 4,
        }  # fmt: skip
        self.done, self.start = Counter(), ui.app.state
        self._summed = self._verified = ()

    def act(self):
        (habit,) = self.random.choices(list(self.habits), list(self.habits.values()))
        app = self.ui.app
        if not app.state.versions and not app.tasks.running:
            habit = self.open
        elif app.version is None and self.random.random() < 0.5:
            self.ui.until(lambda: app.version or not app.tasks.running or self.ui.fits.task)
        elif app.version and len(app.version.steps) < 2 and self.random.random() < 0.5:
            habit = self.build  # or most of its time would go on versions without steps
        elif len(app.state.versions) > MOST_VERSIONS:
            self.ui.commands["steps.remove"].trigger()
        elif app.version and len(app.version.steps) > MOST_STEPS:
            self.pick_step()
            self.ui.commands["steps.delete"].trigger()
        self.done[habit.__name__] += 1
        habit()
        self.check_sums()
        QApplication.processEvents()
        if self._close_dialogs():
            self.ui.until(self._regain_window)
        self.ui.workspaces.open(Workspace.SEPARATE)
        self.check_sums()
        if app.version and self.ui.fits.is_idle:
            self.check_steps()

    def check_sums(self):
        """Whatever is being refitted. A version is immutable, so each is checked once."""
        versions = self.ui.app.state.versions
        for version in versions:
            if not any(version is each for each in self._summed):
                samples = whole(version.recording)
                assert decibels(stems_of(version).sum(axis=0) - samples, samples) < -100
                self.done["sums checked"] += 1
        self._summed = versions

    def check_steps(self):
        """By their samples and values. Only a step that says so may disagree with its fit."""
        version = self.ui.app.version
        for step, remark in zip(version.steps, self.ui.remarks(), strict=True):
            if version.status(step) in (Status.STALE, Status.UNFITTED):
                assert remark in ("out of date", "failed")
            elif version.status(step) is Status.CURRENT and isinstance(step, Step):
                basis, span = step.fit.basis, step.span or (0, version.recording.frames)
                assert (basis.span, basis.channels) == (span, step.channels)
                assert (basis.source, basis.hints) == (step.source, step.hints)
                for field in step.parameters.fields():
                    fitted, shown = (getattr(x.parameters, field.name) for x in (basis, step))
                    assert field.instant or fitted == shown
                if version is not self._verified:
                    given = version.flow.inputs[step.id].read(*span)
                    assert np.allclose(basis.input.read(*span), given, atol=1e-6)
                    self.done["steps checked"] += 1
        self._verified = version

    def _close_dialogs(self):
        shown = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
        return [widget.close() for widget in shown if isinstance(widget, QDialog | QMenu)]

    def _regain_window(self):
        """A job that ends meanwhile may open another dialog."""
        self._close_dialogs()
        self.ui.top.activateWindow()
        return self.ui.top.isActiveWindow()

    def open(self):
        self.ui.file_controller.open(self.random.choices([*self.files, self.stems], (6, 3, 1, 2)))

    def run(self):
        panel = self.ui.method_panel
        if not (panel.edited and panel.method.name in self.methods and self.random.random() < 0.3):
            if self.random.random() < 0.5:
                self.ui.commands["steps.add"].trigger()
            panel.choose_method(self.random.choice(["nmf"] * 4 + self.methods))
        if panel.source.count():
            self._choose_any(panel.source)
        if self.random.random() < 0.2:
            self._trigger_any(panel.channels.menu)
        small = {"components": self.random.randint(1, 6), "sources": self.random.randint(0, 3)}
        small |= {"iterations": 8}
        self.ui.fill(**{name: small[name] for name in panel.form.editors if name in small})
        if self.random.random() < 0.15:
            self.ui.commands["steps.alternative"].trigger()
        else:
            panel.run(paused=self.random.random() < 0.1)

    def build(self):
        self.run()
        self.finish_fits()

    def _choose_any(self, choice):
        choice.setCurrentIndex(self.random.randrange(choice.count()))
        choice.activated.emit(choice.currentIndex())

    def _trigger_any(self, menu):
        menu.aboutToShow.emit()
        if actions := [each for each in menu.actions() if each.isEnabled() and each.text()]:
            action = self.random.choice(actions)
            self._trigger_any(action.menu()) if action.menu() else action.trigger()

    def _choose_from(self, id):
        if self.ui.commands.menus[id].isEnabled():
            self._trigger_any(self.ui.commands.menus[id])

    def _select_time(self):
        spectrogram = self.ui.stage.spectrogram
        self.ui.commands["view.select"].trigger()
        self.ui.drag(spectrogram, self._point(spectrogram), self._point(spectrogram))

    def pick_step(self):
        """On its tick, one time in four."""
        if rows := self.ui.rows():
            tree = self.ui.steps.tree
            box = tree.visualItemRect(self.random.choice(rows))
            x = box.left() + self.random.choice([10, 60, 60, 60])
            self.ui.click(tree.viewport(), QPoint(x, box.center().y()))

    def edit_steps(self):
        actions = self.ui.commands.actions
        ids = [id for id in actions if id.startswith("steps.") and actions[id].isEnabled()]
        weights = [0.2 if id in ("steps.remove", "steps.batch") else 1 for id in ids]
        if ids:
            actions[self.random.choices(ids, weights)[0]].trigger()

    def interrupt(self):
        """Cancel the refits that an edit sets off."""
        if rows := self.ui.rows():
            self.ui.click_row(rows[0])
        bypass = self.ui.commands["steps.bypass"].trigger
        self.random.choice([self.edit_steps, self.send, bypass, self.limit, self.limit])()
        if version := self.ui.app.version:  # at once, since small refits are over in no time
            self.ui.fits.update([version.id], "", lambda: None)
        self.done["refits cancelled"] += self.ui.fits.is_refit(self.ui.status.job())
        self.ui.status.cancel_job()

    def limit(self):
        self._select_time()
        self.ui.commands["steps.limit"].trigger()

    def move(self):
        """A drawn box, or else a selection."""
        if self.random.random() < 0.5:
            self.ui.commands["sources.cut"].trigger()
            spectrogram = self.ui.stage.spectrogram
            self.ui.drag(spectrogram, self._point(spectrogram), self._point(spectrogram))
            if isinstance(menu := QApplication.activePopupWidget(), QMenu):
                self._trigger_any(menu)
            self.ui.commands["view.select"].trigger()
        else:
            self._select_time()
            self._choose_from("sources.move")

    def send(self):
        self.ui.commands["play.next"].trigger()
        if self.random.random() < 0.5:
            self._select_time()
            self._choose_from("sources.send_here")
        else:
            self._choose_from("sources.send")

    def gain(self):
        self._select_time()
        self.ui.commands["sources.gain"].trigger()
        for dialog in self.ui.top.findChildren(SpanGainDialog):
            if dialog.isVisible():
                dialog.gain.setValue(self.random.randint(-60, 12))
                dialog.accept()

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
        self.ui.press(self.random.choice(["Space", "Space", "L", "B", "Shift+B", "U"]))

    def delete(self):
        self.ui.commands[self.random.choice(["sources.delete", "steps.delete"])].trigger()

    def resize(self):
        self.ui.top.resize(self.random.randint(600, 1500), self.random.randint(400, 900))

    def close(self):
        """The session, in the middle of whatever goes on. Its undo must lead back to its start."""
        ui, document = self.ui, self.ui.app.document
        if not document.state.recordings:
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
        assert document.state.versions == self.start.versions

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
            self._choose_any(control)
        elif control:
            control.click()

    def switch(self):
        if versions := self.ui.app.state.versions:
            self.ui.app.show(self.random.choice(versions).id)

    def wait(self):
        if self.random.random() < 0.5:
            QTest.qWait(10)
        else:
            self.finish_fits()

    def finish_fits(self):
        def is_idle():
            self.check_sums()
            for task in self.ui.app.tasks.running:
                task.pause(False)
            return self.ui.fits.is_idle

        self.ui.until(is_idle)


def whole(signal):
    return signal.read(0, signal.frames)
