"""The ABX test. The score stays hidden until the last trial."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.audio.folders import data_folder
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.state import AppState, required
from workbench.gui.compare.abx_controls import AbxControls
from workbench.gui.compare.blind import centred
from workbench.gui.compare.lineup_model import LineupModel
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.dialog import ask
from workbench.gui.widgets.inputs import Number
from workbench.gui.widgets.keyboard import bind
from workbench.gui.widgets.layout import column, container, row
from workbench.gui.widgets.text import label
from workbench.listening.abx import Abx, describe
from workbench.listening.formats import DEFAULT_TRIALS, FEWEST_TRIALS, MOST_TRIALS, SIGNIFICANT


class AbxPage(QWidget):
    def __init__(
        self, playback: SwitchingPlayback, app: AppState, leave: Callable[[], object]
    ) -> None:
        super().__init__()
        self._playback, self._app, self._leave = playback, app, leave
        self.test, self.log = Abx(()), Path()
        self.title, self.names = label("", "title"), label("", "dim", wrap=True)
        self.trials = Number(FEWEST_TRIALS, MOST_TRIALS, 0, "trials", "Fixed by the first answer.")
        self.trials.setValue(DEFAULT_TRIALS)
        self.trials.valueChanged.connect(self._set_length)
        self.trials.editingFinished.connect(self.trials.clearFocus)
        self._asking = AbxControls(playback)
        self._asking.answered.connect(self._answer)
        self.verdict, self._saved = label("", "clock", wrap=True), label("", "dim", wrap=True)
        copy = button("Save the log as…", "Keep a copy of the log.", self._save_copy)
        self._outcome = container(column(self.verdict, self._saved, row(copy, None), spacing=14))
        self.back = button("Back to the line-up", "Leave the test (Esc).", self.leave, "arrow-left")
        page = column(
            column(row(self.title, None, self.trials), self.names), self._asking, self._outcome,
            row(self.back, None), spacing=24,
        )  # fmt: skip
        self.setLayout(column(centred(page, 720)))
        bind(self, {"Esc": self.leave})

    def begin(self, model: LineupModel, pair: tuple[int, int]) -> None:
        lineup, loop = required(model.lineup), model.playback.timeline.selection
        self.test = Abx(describe(lineup, pair), round(self.trials.value()))
        self.log = data_folder("abx") / f"abx {self.test.started:%Y-%m-%d %H.%M.%S.%f}.txt"
        names = (lineup.stimuli[index].entry.name for index in pair)
        self.names.setText("A is {}\nB is {}".format(*names))
        self._playback.load([lineup.signals[index] for index in pair])
        self._playback.timeline.select(loop)
        loop = self._playback.timeline.selection  # it may have been lengthened
        self._playback.seek(loop[0] if loop else 0)
        self._asking.begin_trial()
        self._asking.hear(0)
        self._refresh()

    def _answer(self, x: int, choice: int) -> None:
        self.test.answer(x, choice)
        self._refresh()
        self.test.save_log(self.log)

    def leave(self) -> None:
        under_way = self.test.answers and not self.test.is_finished
        if not under_way or ask(self, "Stop this test?", "It then gets no score.", yes="Stop it"):
            self._leave()

    def _set_length(self) -> None:
        if not self.test.answers:
            self.test.trials = round(self.trials.value())
            self._refresh()

    def _save_copy(self) -> None:
        save_file(self._app, self, "Save the log", "abx.txt", "Text", self.test.save_log)

    def _refresh(self) -> None:
        test = self.test
        self._asking.setVisible(not test.is_finished)
        self._outcome.setVisible(test.is_finished)
        self.trials.setVisible(not test.answers)
        self.title.setText(f"ABX, trial {len(test.answers) + 1} of {test.trials}")
        if test.is_finished:
            self.title.setText(f"{test.correct} of {test.trials} correct")
            significant = test.p < SIGNIFICANT
            meaning = "You can tell them apart." if significant else "That may be guessing."
            self.verdict.setText(f"p = {test.p:.3g} (exact one-sided binomial). {meaning}")
            self._saved.setText(f"The log is saved as {self.log}")
