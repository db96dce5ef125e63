"""The document as widgets see it: what is on show, what is selected, and when either changes."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from workbench.display.view import View
from workbench.document.document import Document
from workbench.document.recording import Recording
from workbench.document.run import Run, Stem
from workbench.document.source import Source
from workbench.document.state import SessionState
from workbench.gui.app.settings import Settings
from workbench.gui.app.tasks import Tasks
from workbench.methods.method import Method
from workbench.methods.pictures import Pictures

Level = Literal["done", "info", "warning", "error"]
Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does


@dataclass(frozen=True)
class Notice:
    """A message at the foot of the window. Only errors stay until they are dismissed."""

    text: str
    level: Level
    offer: Offer | None
    workspace: str | None = None  # where it belongs; None is the one on show


@dataclass(frozen=True)
class FitPreview:
    """Pictures that stand in for the result's own: a fit under way, or a step of a replay."""

    pictures: Pictures
    span: tuple[int, int]
    run: Run | None = None  # whose grouping they take; a fit under way has none yet
    method: Method[Any] | None = None  # of a fit under way


class AppState(QObject):
    changed = Signal()  # the work, or which part of it is on show
    pictures_changed = Signal()  # follows `changed`, and comes alone for a moment
    selection_changed = Signal()
    chosen_changed = Signal()
    view_changed = Signal()
    frequencies_changed = Signal()  # the part of `view_changed` that a pan in time leaves out
    loaded = Signal()  # another session has replaced the last
    noticed = Signal(Notice)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.tasks = Tasks(self)
        self.tasks.failed.connect(self._report)
        self.document = Document()
        self.view = View(1, 44100, True, 0, 1)
        self.selection: tuple[float, float] | None = None  # in seconds
        self.chosen: frozenset[int] = frozenset()  # components of the run on show
        self.moment: FitPreview | None = None
        self._source_id: int | None = None
        self._staged: Recording | Stem | None = None
        self._last_run: Run | None = None
        self._last_recording: Recording | None = None

    @property
    def work(self) -> SessionState:
        return self.document.work

    @property
    def run(self) -> Run | None:
        return None if self._staged else self.work.run

    @property
    def input(self) -> Recording | Stem | None:
        return self._staged or self.work.input

    @property
    def recording(self) -> Recording | None:
        signal = self.input
        return signal.run.recording if isinstance(signal, Stem) else signal

    @property
    def is_ready(self) -> bool:
        """Whether audio is on show and fully decoded."""
        return self.recording in self.work.recordings

    @property
    def source(self) -> Source | None:
        """The source that the user last touched, or else the first."""
        tracks = self.run.tracks if self.run else ()
        return next((t for t in tracks if t.id == self._source_id), next(iter(tracks), None))

    @property
    def pictures(self) -> Pictures:
        if self.moment:
            return self.moment.pictures
        return self.run.result.pictures if self.run else Pictures()

    @property
    def pictured_run(self) -> Run | None:
        """The run whose sources colour the pictures."""
        return self.moment.run if self.moment else self.run

    @property
    def pictured_method(self) -> Method[Any] | None:
        run = self.pictured_run
        return run.method if run else self.moment.method if self.moment else None

    @property
    def pictured_span(self) -> tuple[float, float]:
        """The seconds of the input that the pictures cover. Their times count from its start."""
        pictured = self.moment or self.run
        start, stop = pictured.span if pictured else (0, 0)
        return start / self.view.rate, stop / self.view.rate

    @property
    def selected_frames(self) -> tuple[int, int] | None:
        if self.selection is None:
            return None
        return round(self.selection[0] * self.view.rate), round(self.selection[1] * self.view.rate)

    def notify(
        self,
        text: str,
        level: Level = "info",
        offer: Offer | None = None,
        workspace: str | None = None,
    ) -> None:
        self.noticed.emit(Notice(text, level, offer, workspace))

    def edit(self, label: str, work: SessionState, gesture: Hashable = None) -> None:
        if work.current != self.work.current:
            self._staged = None
        self.document.edit(label, work, gesture)
        self._settle()

    def edit_run(self, label: str, run: Run, gesture: Hashable = None) -> None:
        self.edit(label, self.work.replacing(run), gesture)

    def undo(self) -> None:
        self.document.undo()
        self.stage(None)

    def redo(self) -> None:
        self.document.redo()
        self.stage(None)

    def load(self, document: Document) -> None:
        self.tasks.cancel_all()
        self.document = document
        self._source_id = self._last_run = None  # ids count from the start in every session
        self.loaded.emit()
        self.stage(None)

    def show(self, entry_id: int) -> None:
        self.document.show(entry_id)
        self.stage(None)

    def stage(self, signal: Recording | Stem | None) -> None:
        """Show audio that is not in the history: a file being decoded, a source to separate."""
        self._staged = signal
        self._settle()

    def show_moment(self, moment: FitPreview | None) -> None:
        if moment is not self.moment:
            self.moment = moment
            self.pictures_changed.emit()

    def look_at(self, view: View) -> None:
        if view != self.view:
            old, self.view = self.view, view
            self.view_changed.emit()
            if any(view.frequency_at(up) != old.frequency_at(up) for up in (0, 0.5, 1)):
                self.frequencies_changed.emit()

    def select(self, span: tuple[float, float] | None) -> None:
        if span:
            start, stop = max(min(span), 0), min(max(span), self.view.seconds)
            span = (start, stop) if (stop - start) * self.view.rate >= 2 else None
        if span != self.selection:
            self.selection = span
            self.selection_changed.emit()

    def choose(self, components: Iterable[int]) -> None:
        components = frozenset(components)
        if components != self.chosen:
            self.chosen = components
            self.chosen_changed.emit()

    def choose_source(self, source_id: int) -> None:
        self._source_id = source_id
        self.chosen_changed.emit()

    def fit_view_to_input(self) -> None:
        """Follow a change of the audio's length, which decoding can bring."""
        signal, view = self.input, self.view
        if signal and (signal.seconds, signal.rate) != (view.seconds, view.rate):
            whole = View(signal.seconds, signal.rate, view.log, 0, signal.seconds)
            self.look_at(whole if view == view.whole() else whole.showing(view.start, view.stop))

    def _settle(self) -> None:
        """Drop what no longer applies to the entry on show, then tell the widgets."""
        run, last, moment = self.run, self._last_run, self.moment
        same_run = bool(run and last and run.id == last.id)
        # A split or a merge moves components, but leaves them their numbers.
        chosen = {last.numbers[k] for k in self.chosen} if last and same_run else set()
        self.chosen = frozenset(k for k, n in enumerate(run.numbers if run else ()) if n in chosen)
        replaying = moment and moment.run and run and run.result is moment.run.result
        self.moment = replace(moment, run=run) if moment and replaying else None
        if self.recording is not self._last_recording:
            self.view, self.selection = self.view.whole(), None
        self._last_run, self._last_recording = run, self.recording
        self.fit_view_to_input()
        if run and not run.is_whole and not same_run:
            self.selection = run.span[0] / run.input.rate, run.span[1] / run.input.rate
        for signal in (
            self.changed, self.pictures_changed, self.selection_changed, self.chosen_changed,
            self.view_changed, self.frequencies_changed,
        ):  # fmt: skip
            signal.emit()

    def _report(self, text: str) -> None:
        self.notify(text, "error")
