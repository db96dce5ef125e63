"""One page of a MUSHRA-style test. Its widgets know only positions, never a condition's name."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.signal import Signal as Audio
from workbench.gui.compare.blind import sound_button, transport
from workbench.gui.compare.rating_scale import RatingScale, ScaleLabels
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import line_edit
from workbench.gui.widgets.keyboard import DIGITS, bind, key_text
from workbench.gui.widgets.layout import column, container, grid, grow, row, set_visible
from workbench.gui.widgets.text import label
from workbench.listening import wording
from workbench.listening.archive import ListeningTest
from workbench.listening.formats import MOST_STIMULI
from workbench.listening.results_file import ItemRatings

_WIDEST_SCALE = 150
_STEPS = {"Up": 1, "Down": -1, "PgUp": 10, "PgDown": -10, "Shift+Up": 10, "Shift+Down": -10}


class RatingPage(QWidget):
    answered = Signal()  # the sheet has changed
    finished = Signal()

    def __init__(self, playback: SwitchingPlayback) -> None:
        super().__init__()
        self._playback, self.sheet, self._training = playback, ItemRatings("", [], []), False
        self.title, self.advice = label("", "title"), label("", "dim", wrap=True)
        self.task = label("", "clock", wrap=True)
        help = "Hear the reference (R)"
        self.reference = sound_button("Reference", help, partial(self.hear, 0), role="answer")
        self.reference.setFixedWidth(120)
        self.scales, self.sounds = list[RatingScale](), [self.reference]
        for track in range(1, MOST_STIMULI + 1):
            scale, hear = RatingScale(f"sound {track}"), partial(self.hear, track)
            scale.touched.connect(partial(self._touch, track))
            scale.rated.connect(self._rate)
            scale.released.connect(self.answered)
            self.scales.append(scale)
            self.sounds.append(sound_button(str(track), f"Hear sound {track}", hear, role="answer"))
        self._labels = ScaleLabels()
        self._grid = grid([self._labels, *self.scales], self.sounds, spacing=6)
        help = "Saved with this item. Enter gives the keys back to the sounds."
        self.comment = line_edit("", help, "A comment, if you like", longest=2000)
        self.comment.textEdited.connect(self._note)
        self.comment.returnPressed.connect(self.comment.clearFocus)
        self._left = label("", "dim")
        self.pause = button("Pause", "Stop for now. Your answers are kept.", icon="pause")
        self.another = button("Another example", "Hear the sounds of another item.")
        help = f"Go on ({key_text('Ctrl+Return')})"
        self.next = button("", help, self.finished.emit, role="primary")
        self.next.setMinimumWidth(130)
        self._scales = container(self._grid)
        middle = row(spacing=0)
        middle.addStretch()
        middle.addWidget(self._scales, 1)
        middle.addStretch()
        foot = row(
            grow(self.comment), row(self._left, self.another, self.next, spacing=12), spacing=12
        )
        foot.insertStretch(1)  # takes the comment's place while that is hidden
        head = column(row(self.title, None, self.pause), self.task, self.advice, spacing=2)
        self.setLayout(column(head, transport(playback), grow(middle), foot, spacing=14, margin=20))
        bind(self, {**playback.keys(), "R": partial(self.hear, 0), "Esc": self._escape})
        bind(self, {digit: partial(self.hear, track) for track, digit in enumerate(DIGITS, 1)})
        bind(self, {"Left": partial(self._move, -1), "Right": partial(self._move, 1)})
        bind(self, {key: partial(self._nudge, step) for key, step in _STEPS.items()})
        bind(self, {"Ctrl+Return": self.next.click}, repeat=False)

    def present(
        self, test: ListeningTest, sheet: ItemRatings, signals: Sequence[Audio], title: str,
        verb: str, training: bool,
    ) -> None:  # fmt: skip
        """`signals` are the open reference, and then the sheet's sounds from left to right."""
        self.sheet, self._training = sheet, training
        self._playback.load_afresh(signals)
        self._labels.set_bands(test.briefing.scale)
        self.task.setText(wording.task(test))
        self.title.setText(title)
        self.next.setText(verb)
        self.comment.setText(sheet.comment)
        self.comment.setVisible(not training)
        self.advice.setText(
            f"{wording.TRAINING}\n"
            * training
            + "Digits or ← → switch, R plays the reference, ↑ ↓ rate, Space stops, "
            f"{key_text('Ctrl+Return')} goes on."
        )
        for track, scale in enumerate(self.scales, 1):
            set_visible(track <= len(sheet.order), scale, self.sounds[track])
            self._grid.setColumnStretch(track, track <= len(sheet.order))
        self._scales.setMaximumWidth(_WIDEST_SCALE * (len(sheet.order) + 1))
        self._refresh()

    def hear(self, track: int) -> None:
        if track <= len(self.sheet.order):
            self.comment.clearFocus()
            self._playback.hear(track)
            self._refresh()

    def _touch(self, track: int) -> None:
        """Switch to a sound when its scale is touched, since only the playing one can be rated."""
        self.comment.clearFocus()
        if track != self._playback.track:
            self.hear(track)

    def _move(self, step: int) -> None:
        self.hear((self._playback.track + step) % (len(self.sheet.order) + 1))

    def _rate(self, score: int) -> None:
        self.sheet.scores[self._playback.track - 1] = min(max(score, 0), 100)
        self._refresh()

    def _nudge(self, step: int) -> None:
        if self._playback.track:
            score = self.sheet.scores[self._playback.track - 1]
            self._rate(50 if score is None else score + step)
            self.answered.emit()

    def _note(self, text: str) -> None:
        self.sheet.comment = text
        self.answered.emit()

    def _escape(self) -> None:
        self.comment.clearFocus()
        self._playback.timeline.select(None)

    def _refresh(self) -> None:
        for track, sound in enumerate(self.sounds):
            sound.setChecked(track == self._playback.track)
        for index, (scale, score) in enumerate(zip(self.scales, self.sheet.scores, strict=False)):
            scale.score, scale.is_playing = score, index + 1 == self._playback.track
            scale.update()
        left = 0 if self._training else self.sheet.scores.count(None)
        self._left.setText(f"{left} left to rate" if left else "")
        self.next.setEnabled(not left)
