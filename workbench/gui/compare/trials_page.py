"""One item of an ABX test in listener mode. No score shows before the end."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.signal import Signal as Audio
from workbench.gui.compare.abx_controls import AbxControls
from workbench.gui.compare.blind import centred
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.keyboard import bind, key_text
from workbench.gui.widgets.layout import column, row
from workbench.gui.widgets.text import label
from workbench.listening import wording
from workbench.listening.archive import ListeningTest
from workbench.listening.results_file import ItemRatings


class TrialsPage(QWidget):
    answered = Signal()  # the sheet has changed
    finished = Signal()  # the training is over, or the item's last trial is answered

    def __init__(self, playback: SwitchingPlayback) -> None:
        super().__init__()
        self._playback, self.sheet, self._trials = playback, ItemRatings("", [], []), 0
        self.title, self.advice = label("", "title"), label("", "dim", wrap=True)
        self.controls, self._count = AbxControls(playback), label("", "dim")
        self.controls.answered.connect(self._answer)
        self.pause = button("Pause", "Stop for now. Your answers are kept.", icon="pause")
        self.another = button("Another example", "Hear the sounds of another item.")
        help = f"Go on ({key_text('Ctrl+Return')})"
        self.next = button("", help, self.finished.emit, role="primary")
        self.next.setMinimumWidth(130)
        head = column(row(self.title, None, self.pause), self.advice, spacing=2)
        foot = row(None, self._count, self.another, self.next, spacing=12)
        self.setLayout(column(centred(column(head, self.controls, foot, spacing=24), 720)))
        bind(self.next, {"Ctrl+Return": self.next.click}, repeat=False)
        bind(self, {"Esc": lambda: playback.timeline.select(None)})

    def present(
        self, test: ListeningTest, sheet: ItemRatings, signals: Sequence[Audio], title: str,
        verb: str, training: bool,
    ) -> None:  # fmt: skip
        """`signals` are A and B."""
        self.sheet, self._trials = sheet, 0 if training else test.trials
        self._playback.load_afresh(signals)
        self.controls.begin_trial()
        self.title.setText(title)
        self.advice.setText(f"{wording.TRAINING} " * training + wording.task(test))
        self.next.setText(verb)
        self.next.setVisible(training)
        self._refresh()

    def _answer(self, x: int, choice: int) -> None:
        if len(self.sheet.trials) < self._trials:
            self.sheet.trials.append((x, choice))
        if self._trials and len(self.sheet.trials) >= self._trials:
            self.finished.emit()
        else:
            self._refresh()
            self.answered.emit()

    def _refresh(self) -> None:
        count = f"Trial {len(self.sheet.trials) + 1} of {self._trials}"
        self._count.setText(count if self._trials else "")
