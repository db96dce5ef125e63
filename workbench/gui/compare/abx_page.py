"""The ABX test. The score stays hidden until the last trial."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.audio.folders import data_folder
from workbench.gui.app.state import AppState
from workbench.gui.compare.bench import Bench
from workbench.gui.compare.blind import centred, sound_button, transport
from workbench.gui.compare.deck import Deck, bind
from workbench.gui.widgets.controls import (
    Number,
    ask,
    button,
    choose_save_path,
    column,
    holding,
    label,
    row,
)
from workbench.listening.abx import DEFAULT_TRIALS, FEWEST_TRIALS, MOST_TRIALS, Abx, describe
from workbench.listening.formats import SIGNIFICANT

_X = 2


class AbxPage(QWidget):
    def __init__(self, deck: Deck, app: AppState, leave: Callable[[], object]) -> None:
        super().__init__()
        self._deck, self._app, self._leave = deck, app, leave
        self.test, self.log = Abx(()), Path()
        self._heard: int | None = None
        self._has_heard_x = False
        self.title, self.names = label("", "title"), label("", "dim", wrap=True)
        self.trials = Number(FEWEST_TRIALS, MOST_TRIALS, 0, "trials", "Fixed by the first answer.")
        self.trials.setValue(DEFAULT_TRIALS)
        self.trials.valueChanged.connect(self._set_length)
        self.trials.editingFinished.connect(self.trials.clearFocus)
        self.sounds = [
            sound_button(name, f"Hear {name} ({name})", partial(self.hear, index), "sound")
            for index, name in enumerate("ABX")
        ]
        self.answers = [
            button(text, f"Answer ({key})", partial(self.answer, index), role="answer")
            for index, (text, key) in enumerate((("←  X is A", "Left"), ("X is B  →", "Right")))
        ]
        for answer in self.answers:
            answer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._hint = label("", "dim")
        a, b, x = self.sounds
        self._asking = holding(
            column(
                transport(deck),
                row(a, x, b, spacing=12),
                row(*self.answers, spacing=12),
                self._hint,
                spacing=18,
            )
        )
        self.verdict, self._saved = label("", "clock", wrap=True), label("", "dim", wrap=True)
        copy = button("Save the log as…", "Keep a copy of the log.", self._save_copy)
        self._outcome = holding(column(self.verdict, self._saved, row(copy, None), spacing=14))
        self.back = button("Back to the line-up", "Leave the test (Esc).", self.leave, "arrow-left")
        page = column(
            column(row(self.title, None, self.trials), self.names), self._asking, self._outcome,
            row(self.back, None), spacing=24,
        )  # fmt: skip
        self.setLayout(column(centred(page, 720)))
        hearing = {key: partial(self.hear, index) for index, key in enumerate("ABX")}
        answering = {"Left": partial(self.answer, 0), "Right": partial(self.answer, 1)}
        bind(self, {**deck.keys(), **hearing, "Esc": self.leave})
        bind(self, answering, repeat=False)

    def begin(self, bench: Bench, pair: tuple[int, int]) -> None:
        lineup, loop = bench.lineup, bench.deck.timeline.selection
        assert lineup
        self.test = Abx(describe(lineup, pair), round(self.trials.value()))
        self.log = data_folder("abx") / f"abx {self.test.started:%Y-%m-%d %H.%M.%S.%f}.txt"
        names = (lineup.stimuli[index].entry.name for index in pair)
        self.names.setText("A is {}\nB is {}".format(*names))
        self._deck.load([lineup.signals[index] for index in pair])
        self._deck.timeline.select(loop)
        loop = self._deck.timeline.selection  # which may have grown
        self._deck.seek(loop[0] if loop else 0)
        self._has_heard_x = False
        self.hear(0)

    def hear(self, index: int) -> None:
        if not self.test.is_finished:
            self._heard, self._has_heard_x = index, self._has_heard_x or index == _X
            self._deck.hear(self.test.x if index == _X else index)
        self._refresh()

    def answer(self, choice: int) -> None:
        if self._has_heard_x:
            self.test.answer(choice)
            # Sound that went on into the next trial would tell whether X had changed.
            self._deck.stop()
            self._deck.choose(0)
            self._heard, self._has_heard_x = 0, False
            self._refresh()
            self.test.save_log(self.log)

    def leave(self) -> None:
        under_way = self.test.answers and not self.test.is_finished
        if not under_way or ask(self, "Stop this test?", "It then gets no score.", "Stop it"):
            self._leave()

    def _set_length(self) -> None:
        if not self.test.answers:
            self.test.trials = round(self.trials.value())
            self._refresh()

    def _save_copy(self) -> None:
        suggestion = self._app.settings.folder() / "abx.txt"
        if path := choose_save_path(self, "Save the log", suggestion, "Text (*.txt)"):
            self.test.save_log(path)
            self._app.notify(f"Saved {path.name}.", "done")

    def _refresh(self) -> None:
        test = self.test
        self._asking.setVisible(not test.is_finished)
        self._outcome.setVisible(test.is_finished)
        self.trials.setVisible(not test.answers)
        for index, sound in enumerate(self.sounds):
            sound.setChecked(index == self._heard)
        for answer in self.answers:
            answer.setEnabled(self._has_heard_x)
        self._hint.setText(
            "The keys A, B and X switch. "
            + ("The arrow keys answer." if self._has_heard_x else "Hear X, then answer.")
        )
        self.title.setText(f"ABX, trial {len(test.answers) + 1} of {test.trials}")
        if test.is_finished:
            self.title.setText(f"{test.correct} of {test.trials} correct")
            meaning = (
                "You can tell them apart." if test.p < SIGNIFICANT else "That may be guessing."
            )
            self.verdict.setText(f"p = {test.p:.3g} (exact one-sided binomial). {meaning}")
            self._saved.setText(f"The log is saved as {self.log}")
