"""One page of a MUSHRA-style test. Its widgets know positions, and never a condition's name."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from workbench.core.signal import Signal as Audio
from workbench.gui.compare.blind import sound_button, transport
from workbench.gui.compare.deck import DIGITS, Deck, bind
from workbench.gui.compare.scale import Legend, Scale
from workbench.gui.widgets.controls import button, column, holding, label, row, tip
from workbench.gui.widgets.keyboard import key_text
from workbench.listening.formats import MOST_STIMULI
from workbench.listening.results_file import ItemRatings

_WIDEST_SCALE = 150
_STEPS = {"Up": 1, "Down": -1, "PgUp": 10, "PgDown": -10, "Shift+Up": 10, "Shift+Down": -10}


class RatingPage(QWidget):
    answered = Signal()  # the sheet has changed

    def __init__(self, deck: Deck) -> None:
        super().__init__()
        self._deck, self.sheet, self._training = deck, ItemRatings("", [], []), False
        self.title, self.advice = label("", "title"), label("", "dim", wrap=True)
        self.reference = sound_button(
            "Reference", "Hear the reference (R)", partial(self.hear, 0), "answer"
        )
        self.reference.setFixedWidth(120)
        self.scales, self.sounds, self._grid = list[Scale](), [self.reference], QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.addWidget(Legend(), 0, 0)
        self._grid.addWidget(self.reference, 1, 0)
        for track in range(1, MOST_STIMULI + 1):
            scale, hear = Scale(f"sound {track}"), partial(self.hear, track)
            scale.touched.connect(partial(self._touch, track))
            scale.rated.connect(self._rate)
            scale.released.connect(self.answered)
            self.scales.append(scale)
            self.sounds.append(sound_button(str(track), f"Hear sound {track}", hear, "answer"))
            self._grid.addWidget(scale, 0, track)
            self._grid.addWidget(self.sounds[-1], 1, track)
        self.comment = QLineEdit(placeholderText="A comment, if you like", maxLength=2000)
        self.comment.setToolTip(
            tip("Saved with this item. Enter gives the keys back to the sounds.")
        )
        self.comment.textEdited.connect(self._note)
        self.comment.returnPressed.connect(self.comment.clearFocus)
        self._left = label("", "dim")
        self.pause = button("Pause", "Stop for now. Your answers are kept.", icon="pause")
        self.another = button("Another example", "Hear the sounds of another item.")
        self.next = button("", f"Go on ({key_text('Ctrl+Return')})", role="primary")
        self.next.setMinimumWidth(130)
        self._scales = holding(self._grid)
        middle = row(spacing=0)
        middle.addStretch()
        middle.addWidget(self._scales, 1)
        middle.addStretch()
        foot = row(spacing=12)
        foot.addWidget(self.comment, 1)
        foot.addStretch()  # in the comment's place while that is hidden
        foot.addLayout(row(self._left, self.another, self.next, spacing=12))
        layout = column(
            column(row(self.title, None, self.pause), self.advice, spacing=2), transport(deck),
            middle, foot,
            spacing=14, margin=20,
        )  # fmt: skip
        layout.setStretch(2, 1)
        self.setLayout(layout)
        bind(self, {**deck.keys(), "R": partial(self.hear, 0), "Esc": self._escape})
        bind(self, {digit: partial(self.hear, track) for track, digit in enumerate(DIGITS, 1)})
        bind(self, {"Left": partial(self._move, -1), "Right": partial(self._move, 1)})
        bind(self, {key: partial(self._nudge, step) for key, step in _STEPS.items()})
        bind(self, {"Ctrl+Return": self.next.click}, repeat=False)

    def present(
        self, sheet: ItemRatings, signals: Sequence[Audio], title: str, verb: str, training: bool
    ) -> None:
        """The open reference comes first among the signals, then the sheet's from left to right."""
        self.sheet, self._training = sheet, training
        self._deck.stop()
        self._deck.load(signals)
        self._deck.reset()
        self._deck.timeline.look_at(self._deck.timeline.view.whole())
        self.title.setText(title)
        self.next.setText(verb)
        self.comment.setText(sheet.comment)
        self.comment.setVisible(not training)
        self.advice.setText(
            "Get to know the sounds and the controls, and set a comfortable volume. Nothing here "
            "is recorded. "
            * training
            + "Rate how close each sound is to the reference. One of them is the reference itself."
            "\nDigits or ← → switch, R plays the reference, ↑ ↓ rate, Space stops, "
            f"{key_text('Ctrl+Return')} goes on."
        )
        for track, scale in enumerate(self.scales, 1):
            for widget in (scale, self.sounds[track]):
                widget.setVisible(track <= len(sheet.order))
            self._grid.setColumnStretch(track, track <= len(sheet.order))
        self._scales.setMaximumWidth(_WIDEST_SCALE * (len(sheet.order) + 1))
        self._refresh()

    def hear(self, track: int) -> None:
        if track <= len(self.sheet.order):
            self.comment.clearFocus()
            self._deck.hear(track)
            self._refresh()

    def _touch(self, track: int) -> None:
        """Only the sound that is being heard can be rated."""
        self.comment.clearFocus()
        if track != self._deck.track:
            self.hear(track)

    def _move(self, step: int) -> None:
        self.hear((self._deck.track + step) % (len(self.sheet.order) + 1))

    def _rate(self, score: int) -> None:
        self.sheet.scores[self._deck.track - 1] = min(max(score, 0), 100)
        self._refresh()

    def _nudge(self, step: int) -> None:
        if self._deck.track:
            score = self.sheet.scores[self._deck.track - 1]
            self._rate(50 if score is None else score + step)
            self.answered.emit()

    def _note(self, text: str) -> None:
        self.sheet.comment = text
        self.answered.emit()

    def _escape(self) -> None:
        self.comment.clearFocus()
        self._deck.timeline.select(None)

    def _refresh(self) -> None:
        for track, sound in enumerate(self.sounds):
            sound.setChecked(track == self._deck.track)
        for track, (scale, score) in enumerate(
            zip(self.scales, self.sheet.scores, strict=False), 1
        ):
            scale.score, scale.is_heard = score, track == self._deck.track
            scale.update()
        left = 0 if self._training else self.sheet.scores.count(None)
        self._left.setText(f"{left} left to rate" if left else "")
        self.next.setEnabled(not left)
