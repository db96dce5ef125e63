"""The state of the line-up: its entries, their aligned audio and scores, and which one plays."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal as Audio
from workbench.core.steps import Steps, portion
from workbench.document.io.opening import open_recording
from workbench.document.lineup import SavedLineup
from workbench.document.source import PALETTE
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.listening.entries import Entry, input_entry, joined, truths_for
from workbench.listening.formats import REFERENCE
from workbench.listening.lineup import MOST_ENTRIES, Lineup, LineupOptions, check_length, line_up
from workbench.listening.source_picking import repick_sources

if TYPE_CHECKING:
    from workbench.document.scores import Score

EXCERPT_SECONDS = 60.0  # the length to which longer audio is cut, until the user asks for more


def colour_of(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


class LineupModel(QObject):
    """`entries` and `treatment` are what the user asked for. `lineup` is computed from them."""

    changed = Signal()
    scored = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window)
        self._app, self.playback = context.app, SwitchingPlayback(context)
        self.entries: list[Entry] = []
        self.truths: list[Entry] = []  # true sources that the user has given for scoring
        self.treatment = self._lined_treatment = LineupOptions((0, EXCERPT_SECONDS))
        self.lineup: Lineup | None = None
        self.scores: dict[int, Score] | None = None  # None while they are being computed
        self.difference = False
        self._before = 0  # the track that was played before the current one
        self._lining_up = LatestTask(self._app.tasks, "Lining up")
        self._lining_up.changed.connect(self._take_back_if_unfinished)
        self._scoring = LatestTask(self._app.tasks)
        self._saved: SavedLineup | None = None  # as the session has it
        self._is_restoring = False
        self._app.changed.connect(self._follow_session)
        self._follow_session()

    @property
    def signals(self) -> list[Audio]:
        if self.lineup is None:
            return []
        return self.lineup.differences if self.difference else self.lineup.signals

    @property
    def is_scorable(self) -> bool:
        return bool(self.lineup and truths_for(self.entries, self.truths))

    @property
    def pair(self) -> tuple[int, int] | None:
        """The last two tracks that were played."""
        if len(self.signals) < 2:
            return None
        now = self.playback.track
        before = self._before if now != self._before < len(self.signals) else int(now == 0)
        return min(before, now), max(before, now)

    def hear(self, index: int) -> None:
        if index < len(self.signals):
            if index != self.playback.track:
                self._before = self.playback.track
            self.playback.hear(index)

    def show_difference(self, shown: bool) -> None:
        self.difference = shown
        self.playback.load(self.signals, self.playback.track)
        self.changed.emit()

    def begin(self, entries: Sequence[Entry], span: tuple[float, float] | None = None) -> None:
        """Start a new line-up with these entries."""
        start, stop = span or (0, EXCERPT_SECONDS)
        self.truths, self.difference = [], False
        self.treatment = replace(self.treatment, span=(start, min(stop, start + EXCERPT_SECONDS)))
        self.arrange(joined([], entries))

    def add(self, entries: Sequence[Entry], span: tuple[float, float] | None = None) -> None:
        if self.entries:
            self.arrange(joined(self.entries, entries))
        else:
            self.begin(entries, span)

    def add_files(self, paths: Sequence[Path], as_truths: bool = False) -> None:
        def on_done(opened: tuple[list[Entry], list[str]]) -> None:
            entries, notices = opened
            if notices:
                self._app.notify("\n".join(notices), "warning")
            if as_truths:
                self.truths = joined(self.truths, entries)
                self._score()
                self._remember()
            elif any(entry.is_truth for entry in entries) and self.entries:
                self.arrange(joined(entries[:1], [*self.entries, *entries[1:]]))
            elif entries:
                self.add(entries)

        if paths:
            self._app.tasks.start("Opening", _opened(paths), on_done, needs_kernels=False)

    def make_reference(self, entry: Entry) -> None:
        others = [each for each in self.entries if each is not entry]
        self.arrange([replace(entry, is_truth=True), *others])

    def swap(self, entry: Entry, other: Entry | None) -> None:
        """Replace an entry with another, or with None remove it."""
        self.arrange(joined([], filter(None, (other if e is entry else e for e in self.entries))))

    def treat(self, **changes: Any) -> None:
        self.treatment = replace(self.treatment, **changes)
        self.arrange(self.entries)

    def arrange(self, entries: Sequence[Entry]) -> None:
        if len(entries) > MOST_ENTRIES:
            left_out = ", ".join(entry.name for entry in entries[MOST_ENTRIES:])
            self._app.notify(f"A line-up holds {MOST_ENTRIES}. Left out: {left_out}.", "warning")
        self.entries, self._is_restoring = list(entries[:MOST_ENTRIES]), False
        if self.entries:
            self._lining_up.start(
                _lined_up(self.entries, self.treatment, self.lineup), self._on_done
            )
        else:
            self._lining_up.cancel()
            self._on_done(None)

    def _follow_session(self) -> None:
        """Take the line-up of a session that has been opened, or whose files have been found."""
        saved = self._app.state.lineup
        if saved is self._saved:
            return
        self._saved, self._is_restoring, self.difference = saved, True, False
        self._lining_up.cancel()
        self.truths = list(saved.truths) if saved else []
        self._on_done(None)
        if saved:
            self.treatment = LineupOptions(saved.span, saved.align, saved.match)
            self.entries = list(saved.entries[:MOST_ENTRIES])
            self._lining_up.start(line_up(self.entries, self.treatment), self._on_done)

    def _remember(self) -> None:
        options, entries = self._lined_treatment, tuple(self._lined_entries())
        now = SavedLineup(entries, tuple(self.truths), options.span, options.align, options.match)
        if (saved := now if entries else None) != self._saved:
            self._saved = saved
            self._app.remember_lineup(saved)

    def _take_back_if_unfinished(self) -> None:
        """After an error or a cancel, go back to the entries and treatment of `lineup`."""
        finished = self._lined_entries(), self._lined_treatment
        if not self._lining_up.is_busy and (self.entries, self.treatment) != finished:
            self.entries, self.treatment = finished
            self.changed.emit()

    def _lined_entries(self) -> list[Entry]:
        return [stimulus.entry for stimulus in self.lineup.stimuli] if self.lineup else []

    def _on_done(self, lineup: Lineup | None) -> None:
        old = self.lineup.stimuli[self.playback.track].entry.signal if self.lineup else None
        self.lineup, self._lined_treatment = lineup, self.treatment
        self.entries = self._lined_entries()
        signals = [entry.signal for entry in self.entries]
        self.playback.load(self.signals, signals.index(old) if old and old in signals else 0)
        self._score()
        if not self._is_restoring:
            self._remember()
        self.changed.emit()

    def _score(self) -> None:
        def on_done(scores: "dict[int, Score]") -> None:
            self.scores = scores
            self.scored.emit()

        def fail(error: BaseException) -> None:
            self._app.report(error)
            self.truths = []
            on_done({})

        self._scoring.cancel()
        self.scores = None
        if self.lineup and (truths := truths_for(self.entries, self.truths)):
            self._scoring.start(_scores(self.lineup, truths), on_done, fail)
        self.scored.emit()


def _lined_up(
    entries: Sequence[Entry], treatment: LineupOptions, old: Lineup | None
) -> Steps[Lineup]:
    entries = yield from portion(repick_sources(entries, treatment), 0, 0.1)
    return (yield from portion(line_up(entries, treatment, old), 0.1, 1))


def _scores(lineup: Lineup, truths: Sequence[Entry]) -> "Steps[dict[int, Score]]":
    from workbench.listening.scores import score_lineup  # slow to load, so on the worker

    return (yield from score_lineup(lineup, truths))


def _opened(paths: Sequence[Path]) -> Steps[tuple[list[Entry], list[str]]]:
    """Open files as entries, skipping bad ones. A file named "reference" is put first."""
    entries, notices = [], list[str]()
    for index, path in enumerate(paths):
        try:
            steps = open_recording(path)
            recording = yield from portion(steps, index / len(paths), (index + 1) / len(paths))
            entry = replace(input_entry(recording), is_truth=path.stem.lower() == REFERENCE)
            check_length(entry)
        except WorkbenchError as error:
            notices.append(str(error))
            continue
        if [other.stem for other in paths].count(path.stem) > 1:
            entry = replace(entry, name=f"{path.parent.name}/{path.name}")
        entries.append(entry)
        notices += recording.notices
    return sorted(entries, key=lambda entry: not entry.is_truth), notices
