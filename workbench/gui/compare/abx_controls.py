"""The buttons and keys of ABX trials, for the line-up's test and for listeners alike."""

import secrets
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.gui.compare.blind import sound_button, transport
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.keyboard import bind
from workbench.gui.widgets.layout import column, row, set_enabled
from workbench.gui.widgets.text import label

_X = 2


class AbxControls(QWidget):
    """Track 0 is A, and track 1 is B. X is drawn afresh for each trial."""

    answered = Signal(int, int)  # X, and the answer

    def __init__(self, playback: SwitchingPlayback) -> None:
        super().__init__()
        self._playback, self.hidden_track = playback, 0
        self._playing, self._has_played_x = 0, False
        self.sounds = [
            sound_button(name, f"Hear {name} ({name})", partial(self.hear, index), role="sound")
            for index, name in enumerate("ABX")
        ]
        self.answers = [
            button(text, f"Answer ({key})", partial(self.answer, index), role="answer", wide=True)
            for index, (text, key) in enumerate((("←  X is A", "Left"), ("X is B  →", "Right")))
        ]
        self._hint = label("", "dim")
        a, b, x = self.sounds
        choices = row(a, x, b, spacing=12), row(*self.answers, spacing=12)
        self.setLayout(column(transport(playback), *choices, self._hint, spacing=18))
        hearing = {key: partial(self.hear, index) for index, key in enumerate("ABX")}
        answering = {"Left": partial(self.answer, 0), "Right": partial(self.answer, 1)}
        bind(self, {**playback.keys(), **hearing})
        bind(self, answering, repeat=False)

    def begin_trial(self) -> None:
        # If the sound went on into the next trial, one would hear whether X has changed.
        self._playback.stop()
        self._playback.choose(0)
        self.hidden_track, self._playing, self._has_played_x = secrets.randbelow(2), 0, False
        self._refresh()

    def hear(self, index: int) -> None:
        self._playing, self._has_played_x = index, self._has_played_x or index == _X
        self._playback.hear(self.hidden_track if index == _X else index)
        self._refresh()

    def answer(self, choice: int) -> None:
        if self._has_played_x:
            x = self.hidden_track
            self.begin_trial()
            self.answered.emit(x, choice)

    def _refresh(self) -> None:
        for index, sound in enumerate(self.sounds):
            sound.setChecked(index == self._playing)
        set_enabled(self._has_played_x, *self.answers)
        advice = "The arrow keys answer." if self._has_played_x else "Hear X, then answer."
        self._hint.setText(f"The keys A, B and X switch. {advice}")
