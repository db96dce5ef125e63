"""Listener mode: a welcome, training, the pages of the test, and thanks. Every answer is saved."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QLineEdit, QStackedWidget

from workbench.audio import devices
from workbench.core.errors import WorkbenchError
from workbench.gui.app.context import WindowContext
from workbench.gui.compare.blind import centred
from workbench.gui.compare.deck import Deck
from workbench.gui.compare.rating_page import RatingPage
from workbench.gui.widgets.controls import Choice, ask, button, column, holding, label, row, tip
from workbench.gui.widgets.keyboard import key_text
from workbench.listening.archive import ListeningTest
from workbench.listening.results_file import (
    ItemRatings,
    ListenerResults,
    blank_ratings,
    results_folder,
    results_of,
    start_results,
)

_LONGEST_TITLE = 200


class ListenerMode(QStackedWidget):
    """`leave` gets the folder of results if the organiser wants to see them."""

    def __init__(
        self, context: WindowContext, deck: Deck, leave: Callable[[Path | None], object]
    ) -> None:
        super().__init__()
        self._app, self._playback, self._deck = context.app, context.playback, deck
        self.test, self.folder = ListeningTest(Path(), "", "", ()), Path()
        self.sitting: ListenerResults | None = None
        self._examples = 0  # that training has shown
        self._since = 0.0
        self._title, self._about = label("", "title", wrap=True), label("", "dim", wrap=True)
        self.name = QLineEdit(placeholderText="Your name or number", maxLength=80)
        self.name.setToolTip(
            tip("It is saved with your answers, and lets you go on after a pause.")
        )
        self.name.returnPressed.connect(self._start)
        self.start = button("Start", "Begin with a page of training.", self._start, role="primary")
        self.start.setMinimumWidth(110)
        self.paused = Choice({}, "Listeners who have not finished.")
        self.paused.shrinkable(10)
        self.resume = button("Continue", "Go on where this listener stopped.", self._resume)
        self.resume.setMinimumWidth(110)
        resuming = row(self.paused, self.resume)
        resuming.setStretch(0, 1)
        self._resuming = holding(column(label("Or go on with an unfinished test", "dim"), resuming))
        self._device = Choice({}, "Where the sound goes.")
        self._device.shrinkable(24)
        self._device.chosen.connect(self._playback.set_device)
        self._where = label("", "dim", wrap=True)
        where = row(self._where, button("Change…", "Choose another folder.", self._choose_folder))
        self.results = button(
            "See the results",
            "Leave listener mode.",
            lambda: leave(self.folder),
            "chart-box-outline",
        )
        self.leave = button(
            "Leave listener mode", "Back to the workbench.", lambda: leave(None), "arrow-left"
        )
        # Results give conditions away, so this goes once a listener has begun.
        self.organiser = holding(
            column(
                label("For the organiser", "heading"), where,
                row(self.leave, self.results, None, label("Output", "dim"), self._device),
                label(
                    "This is hidden once a listener starts. "
                    f"{key_text('Ctrl+Shift+O')} brings it back.", "dim",
                ),
                spacing=10,
            )
        )  # fmt: skip
        QShortcut(QKeySequence("Ctrl+Shift+O"), self, self._show_organiser)
        welcome = column(
            column(self._title, self._about), row(self.name, self.start), self._resuming, spacing=20
        )
        welcome.addSpacing(40)
        welcome.addWidget(self.organiser)
        self.welcome, self.page = centred(welcome, 660), RatingPage(deck)
        self.again = button("Next listener", "Back to the first page.", self._greet, role="primary")
        farewell = label("Thank you", "title"), label("All your answers are saved.", "dim")
        self.thanks = centred(column(*farewell, row(self.again, None), spacing=16), 400)
        for page in (self.welcome, self.page, self.thanks):
            self.addWidget(page)
        self.page.answered.connect(self.save)
        self.page.next.clicked.connect(self._go_on)
        self.page.another.clicked.connect(self._train)
        self.page.pause.clicked.connect(self._pause)
        context.closers.append(self.save)

    def open(self, test: ListeningTest) -> None:
        # A folder that the organiser chose must outlast a crash, or nobody could resume.
        chosen, _, folder = self._app.settings.text("results folder").partition("\n")
        self.test, self.folder = test, Path(folder) if chosen == test.id else results_folder(test)
        names: list[str] = []
        with suppress(WorkbenchError):  # playing says what is wrong
            names = devices.device_names("output")
        offered = dict.fromkeys([None, *names, self._playback.device])
        self._device.offer({name: name or "System default" for name in offered})
        self._device.set_value(self._playback.device)
        self.organiser.show()
        self._greet()

    def save(self) -> bool:
        """False, with a notice, if the disk refuses."""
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
        self._deck.stop()
        self.sitting, count = None, len(self.test.items)
        self._title.setText(self.test.title[:_LONGEST_TITLE])
        self._about.setText(
            f"You will hear versions of {count} short recording{'s' * (count != 1)} and rate each "
            "against a reference. Use headphones in a quiet room. You can pause at any time."
        )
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
        """Not in the middle of a listener's test, where a slip of the hand would interrupt it."""
        if self.currentWidget() is self.thanks:
            self._greet()
        if self.currentWidget() is self.welcome:
            self.organiser.show()

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save answers in", str(Path.home())):
            self.folder = Path(name)
            self._app.settings.set_text("results folder", f"{self.test.id}\n{name}")
            self._greet()

    def _start(self) -> None:
        name, sittings = self.name.text().strip(), results_of(self.test, self.folder)
        own = next((s for s in sittings if name and s.name.casefold() == name.casefold()), None)
        if own and not own.current:
            detail = "Taking it again would count as another listener."
            if not ask(self, f"{own.name} has finished this test.", detail, "I am someone else"):
                return
        elif own:  # after a crash, a listener who started again would count twice
            detail = f"{own.finished} of {len(own.sheets)} items are done."
            answer = ask(self, f"Go on as {own.name}?", detail, "Continue", "I am someone else")
            if answer == "Continue":
                self._take_up(own)
            if answer != "I am someone else":
                return
        try:
            self._take_up(start_results(self.test, name, self.folder))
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
        if any(score is not None for score in sitting.sheets[0].scores):
            self._show_current()
        else:
            self._train()

    def _pause(self) -> None:
        if self.save():
            self._greet()

    def _train(self) -> None:
        """In an order of its own, which says nothing of the test's."""
        item = self.test.items[self._examples % len(self.test.items)]
        self._examples += 1
        self._present(blank_ratings(item), "Training", "Begin the test", training=True)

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
            self._deck.stop()
            self.sitting = None
            self.setCurrentWidget(self.thanks)
            self.again.setFocus()

    def _present(self, sheet: ItemRatings, title: str, verb: str, training: bool) -> None:
        index = [item.name for item in self.test.items].index(sheet.item)
        audio = dict(zip(self.test.items[index].stimuli, self.test.audio(index), strict=True))
        signals = [next(iter(audio.values())), *(audio[name] for name in sheet.order)]
        self.page.present(sheet, signals, title, verb, training)
        self.page.another.setVisible(training and len(self.test.items) > 1)
        self.setCurrentWidget(self.page)
        self.setFocus()
        self._since = time.monotonic()
