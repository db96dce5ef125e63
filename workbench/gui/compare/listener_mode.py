"""Listener mode: a welcome, questions, training, the items and thanks. Every answer is saved."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from workbench.core.errors import WorkbenchError
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import device_names
from workbench.gui.compare.blind import centred
from workbench.gui.compare.questions_page import QuestionsPage
from workbench.gui.compare.rating_page import RatingPage
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.gui.compare.trials_page import TrialsPage
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.dialog import ask
from workbench.gui.widgets.files import choose_folder
from workbench.gui.widgets.inputs import Choice, line_edit
from workbench.gui.widgets.keyboard import bind, key_text
from workbench.gui.widgets.layout import ScrollArea, column, container, grow, row
from workbench.gui.widgets.text import label
from workbench.listening import wording
from workbench.listening.archive import ListeningTest
from workbench.listening.formats import REFERENCE
from workbench.listening.results_file import (
    ItemRatings,
    ListenerResults,
    blank_ratings,
    results_folder,
    results_of,
    start_results,
)

_LONGEST_TITLE = 200
_WIDTH, _INSTRUCTIONS_HEIGHT = 660, 240
_SOMEONE_ELSE = "I am someone else"


class ListenerMode(QStackedWidget):
    """`leave` gets the folder of results if the organiser wants to see them."""

    def __init__(
        self,
        context: WindowContext,
        playback: SwitchingPlayback,
        leave: Callable[[Path | None], object],
    ) -> None:
        super().__init__()
        self._app, self._playback = context.app, playback
        self.test, self.folder = ListeningTest(Path(), "", "", ()), Path()
        self.sitting: ListenerResults | None = None
        self._examples = 0  # how many training pages have been shown
        self._since = 0.0
        self._title, self._about = label("", "title", wrap=True), label("", "dim", wrap=True)
        help = "It is saved with your answers, and lets you go on after a pause."
        self.name = line_edit("", help, "Your name or number", longest=80)
        self.name.returnPressed.connect(self._start)
        self.start = button("Start", "Begin with a page of training.", self._start, role="primary")
        self.start.setMinimumWidth(110)
        self.paused = Choice({}, "Listeners who have not finished.", min_characters=10)
        self.resume = button("Continue", "Go on where this listener stopped.", self._resume)
        self.resume.setMinimumWidth(110)
        resuming = row(grow(self.paused), self.resume)
        self._resuming = container(
            column(label("Or go on with an unfinished test", "dim"), resuming)
        )
        self._device = Choice({}, "Where the sound goes.", min_characters=24)
        self._device.chosen.connect(partial(setattr, self._app.settings, "output_device"))
        self._where = label("", "dim", wrap=True)
        where = row(self._where, button("Change…", "Choose another folder.", self._choose_folder))
        help, icon = "Leave listener mode.", "chart-box-outline"
        self.results = button("See the results", help, lambda: leave(self.folder), icon)
        help = "Back to the workbench."
        self.leave = button("Leave listener mode", help, lambda: leave(None), "arrow-left")
        buttons = row(self.leave, self.results, None, label("Output", "dim"), self._device)
        # The results would reveal the conditions, so these controls are hidden from listeners.
        text = f"This is hidden once a listener starts. {key_text('Ctrl+Shift+O')} brings it back."
        heading = label("For the organiser", "heading")
        self.organiser = container(column(heading, where, buttons, label(text, "dim"), spacing=10))
        bind(self, {"Ctrl+Shift+O": self._show_organiser})
        self._instructions = label("", wrap=True)
        self._reading = ScrollArea(column(self._instructions, None))
        self._reading.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        top = column(self._title, self._about), self._reading, row(self.name, self.start)
        self.welcome = centred(column(*top, self._resuming, 40, self.organiser, spacing=20), _WIDTH)
        self.questions = QuestionsPage(self._begin, self._greet)
        self._rating, self._trials = RatingPage(playback), TrialsPage(playback)
        self.again = button("Next listener", "Back to the first page.", self._greet, role="primary")
        self._saved = label("", "dim", wrap=True)
        farewell = label("Thank you", "title"), self._saved
        self.thanks = centred(column(*farewell, row(self.again, None), spacing=16), 400)
        for widget in (self.welcome, self.questions, self._rating, self._trials, self.thanks):
            self.addWidget(widget)
        for page in (self._rating, self._trials):
            page.answered.connect(self.save)
            page.finished.connect(self._go_on)
            page.another.clicked.connect(self._train)
            page.pause.clicked.connect(self._pause)
        context.closers.append(self.save)

    @property
    def page(self) -> RatingPage | TrialsPage:
        return self._trials if self.test.trials else self._rating

    def open(self, test: ListeningTest) -> None:
        # The organiser's folder is kept in the settings, so that listeners can resume after a
        # crash.
        chosen, folder = self._app.settings.results_folder
        self.test, self.folder = test, Path(folder) if chosen == test.id else results_folder(test)
        device = self._app.settings.output_device
        names = "", *device_names("output"), device
        self._device.offer({name: name or "System default" for name in names})
        self._device.set_value(device)
        self.organiser.show()
        self._greet()

    def save(self) -> bool:
        """Save the answers. If that fails, show a notice and return False."""
        now, sheet = time.monotonic(), self.page.sheet
        if self.sitting and any(sheet is own for own in self.sitting.sheets):
            sheet.milliseconds += round(1000 * (now - self._since))
            self._since = now
            try:
                self.sitting.save()
            except WorkbenchError as error:
                self._app.notify(f"{error} Call the organiser before you go on.", "error")
                return False
        return True

    def _greet(self) -> None:
        self._playback.stop()
        self.sitting, count = None, len(self.test.items)
        self._title.setText(self.test.title[:_LONGEST_TITLE])
        self._about.setText(wording.about(self.test))
        self._instructions.setText(self.test.briefing.instructions)
        self._reading.setVisible(bool(self.test.briefing.instructions))
        self._reading.fit_height(_WIDTH, _INSTRUCTIONS_HEIGHT)
        sittings = results_of(self.test, self.folder)
        finished = sum(sitting.current is None for sitting in sittings)
        self._where.setText(f"Answers are saved in {self.folder}\nListeners finished: {finished}")
        paused = {
            s.path: f"{s.name or 'No name'}: {s.finished} of {count} done, "
            f"begun {s.started[:16].replace('T', ' ')}"
            for s in sittings
            if s.current
        }
        self.paused.offer(paused)
        self._resuming.setVisible(bool(paused))
        self.results.setEnabled(self.folder.is_dir())
        self.name.clear()
        self.setCurrentWidget(self.welcome)
        self.name.setFocus()

    def _show_organiser(self) -> None:
        """Does nothing during a listener's test, which an accidental key would interrupt."""
        if self.currentWidget() is self.thanks:
            self._greet()
        if self.currentWidget() is self.welcome:
            self.organiser.show()

    def _choose_folder(self) -> None:
        if folder := choose_folder(self, "Save answers in", Path.home()):
            self.folder, self._app.settings.results_folder = folder, (self.test.id, str(folder))
            self._greet()

    def _start(self) -> None:
        name, sittings = self.name.text().strip(), results_of(self.test, self.folder)
        own = next((s for s in sittings if name and s.name.casefold() == name.casefold()), None)
        if own and not own.current:
            detail = "Taking it again would count as another listener."
            if not ask(self, f"{own.name} has finished this test.", detail, new=_SOMEONE_ELSE):
                return
        elif own:  # after a crash, a listener who started again would count twice
            detail = f"{own.finished} of {len(own.sheets)} items are done."
            answer = ask(
                self, f"Go on as {own.name}?", detail, resume="Continue", new=_SOMEONE_ELSE
            )
            if answer == "resume":
                self._take_up(own)
            if answer != "new":
                return
        if self.test.briefing.consent or self.test.briefing.questions:
            self.setCurrentWidget(self.questions)
            self.questions.present(self.test.briefing)
        else:
            self._begin(())

    def _begin(self, answers: Iterable[tuple[str, str]]) -> None:
        try:
            self._take_up(start_results(self.test, self.name.text().strip(), self.folder, answers))
        except WorkbenchError as error:
            self._app.notify(str(error), "error", ("Choose a folder…", self._choose_folder))

    def _resume(self) -> None:
        sittings = results_of(self.test, self.folder)
        if sitting := next((s for s in sittings if s.path == self.paused.value()), None):
            self._take_up(sitting)
        else:
            self._greet()

    def _take_up(self, sitting: ListenerResults) -> None:
        self.sitting, self._examples = sitting, 0
        self.organiser.hide()
        first = sitting.sheets[0]
        if first.trials or any(score is not None for score in first.scores):
            self._show_current()
        else:
            self._train()

    def _pause(self) -> None:
        if self.save():
            self._greet()

    def _train(self) -> None:
        """Show a training page. Its sounds are shuffled apart from those of the test."""
        item = self.test.items[self._examples % len(self.test.items)]
        self._examples += 1
        self._present(blank_ratings(self.test, item), "Training", "Begin the test", training=True)

    def _go_on(self) -> None:
        self.page.sheet.done = True
        if self.save():
            self._show_current()
        else:
            self.page.sheet.done = False

    def _show_current(self) -> None:
        sitting = self.sitting
        if sitting and sitting.current:
            number, count = sitting.finished + 1, len(sitting.sheets)
            verb = "Next" if number < count else "Finish"
            self._present(sitting.current, f"Item {number} of {count}", verb, training=False)
        else:
            self._playback.stop()
            sheets = sitting.sheets if sitting else []
            correct, trials = sum(s.correct for s in sheets), sum(len(s.trials) for s in sheets)
            score = f" {correct} of {trials} were correct." if trials else ""
            self._saved.setText(f"All your answers are saved.{score}")
            self.sitting = None
            self.setCurrentWidget(self.thanks)
            self.again.setFocus()

    def _present(self, sheet: ItemRatings, title: str, verb: str, training: bool) -> None:
        index = [item.name for item in self.test.items].index(sheet.item)
        audio = dict(zip(self.test.items[index].stimuli, self.test.audio(index), strict=True))
        names = sheet.order if self.test.trials else [REFERENCE, *sheet.order]
        self.page.present(self.test, sheet, [audio[name] for name in names], title, verb, training)
        self.page.another.setVisible(training and len(self.test.items) > 1)
        self.setCurrentWidget(self.page)
        self.setFocus()
        self._since = time.monotonic()
