"""The open document, which part of it is shown, and signals for when either changes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import failure_text
from workbench.display.view import View
from workbench.document.document import Document
from workbench.document.recording import Recording
from workbench.document.run import Run, Stem
from workbench.document.source import Source
from workbench.document.state import SessionState
from workbench.gui.app.notice import Notice, NoticeLevel, Offer
from workbench.gui.app.settings import UserSettings
from workbench.gui.app.tasks import Tasks
from workbench.gui.app.timeline import Timeline
from workbench.gui.app.workspaces import Workspace
from workbench.methods.method import Method
from workbench.methods.pictures import Pictures

T = TypeVar("T")


def required(value: T | None) -> T:
    """Assert that a value exists, as in the handler of a command that is disabled without it."""
    assert value is not None
    return value


@dataclass(frozen=True)
class FitPreview:
    """Pictures that are shown instead of the result's: of a running fit, or of a replay."""

    pictures: Pictures
    span: tuple[int, int]
    run: Run | None = None  # whose sources colour them; a running fit has none yet
    method: Method[Any] | None = None  # of a running fit


class AppState(QObject):
    """Widgets read this and follow its signals. Every change to the session goes through it."""

    changed = Signal()  # the session, or which recording or run is shown
    pictures_changed = Signal()  # follows `changed`; also emitted when the preview changes
    chosen_changed = Signal()  # follows `changed`; also emitted when `chosen` or `source` changes
    loaded = Signal()  # another session has replaced the last
    noticed = Signal(Notice)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = UserSettings()
        self.tasks = Tasks(self, self.report)
        self.document = Document()
        self.timeline = Timeline(self)
        self.chosen: frozenset[int] = frozenset()  # the selected components of the current run
        self.preview: FitPreview | None = None
        self._source_id: int | None = None
        self._temporary_input: Recording | Stem | None = None
        self._last_run: Run | None = None
        self._last_recording: Recording | None = None

    @property
    def work(self) -> SessionState:
        return self.document.work

    @property
    def run(self) -> Run | None:
        return None if self._temporary_input else self.work.run

    @property
    def input(self) -> Recording | Stem | None:
        return self._temporary_input or self.work.input

    @property
    def recording(self) -> Recording | None:
        signal = self.input
        return signal.run.recording if isinstance(signal, Stem) else signal

    @property
    def is_ready(self) -> bool:
        """Whether audio is shown and fully decoded."""
        return self.recording in self.work.recordings

    @property
    def source(self) -> Source | None:
        """The source that the user last touched, or else the first."""
        tracks = self.run.tracks if self.run else ()
        return next((t for t in tracks if t.id == self._source_id), next(iter(tracks), None))

    @property
    def pictures(self) -> Pictures:
        if self.preview:
            return self.preview.pictures
        return self.run.result.pictures if self.run else Pictures()

    @property
    def pictured_run(self) -> Run | None:
        """The run whose sources colour the pictures."""
        return self.preview.run if self.preview else self.run

    @property
    def pictured_method(self) -> Method[Any] | None:
        run = self.pictured_run
        return run.method if run else self.preview.method if self.preview else None

    @property
    def pictured_span(self) -> tuple[float, float]:
        """The span of the input, in seconds, that the pictures cover.

        Times in the pictures count from its start.
        """
        pictured = self.preview or self.run
        start, stop = pictured.span if pictured else (0, 0)
        return start / self.timeline.view.rate, stop / self.timeline.view.rate

    def notify(
        self,
        text: str,
        level: NoticeLevel = "info",
        offer: Offer | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        self.noticed.emit(Notice(text, level, offer, workspace))

    def report(self, error: BaseException) -> None:
        self.notify(failure_text(error), "error")

    def edit(self, label: str, work: SessionState, gesture: Hashable = None) -> None:
        """Make an undoable change. Consecutive edits with the same `gesture` are one undo step."""
        if work.current != self.work.current:
            self._temporary_input = None
        self.document.edit(label, work, gesture)
        self._settle()

    def edit_run(self, label: str, run: Run, gesture: Hashable = None) -> None:
        self.edit(label, self.work.replacing(run), gesture)

    def undo(self) -> None:
        self.document.undo()
        self.show_input(None)

    def redo(self) -> None:
        self.document.redo()
        self.show_input(None)

    def load(self, document: Document) -> None:
        self.tasks.cancel_all()
        self.document = document
        self._source_id = self._last_run = None  # ids count from the start in every session
        self.loaded.emit()
        self.show_input(None)

    def show(self, entry_id: int) -> None:
        self.document.show(entry_id)
        self.show_input(None)

    def show_input(self, signal: Recording | Stem | None) -> None:
        """Show audio that is not in the history, such as a file that is being decoded.

        None goes back to the history's current entry.
        """
        self._temporary_input = signal
        self._settle()

    def show_preview(self, preview: FitPreview | None) -> None:
        if preview is not self.preview:
            self.preview = preview
            self.pictures_changed.emit()

    def choose(self, components: Iterable[int]) -> None:
        components = frozenset(components)
        if components != self.chosen:
            self.chosen = components
            self.chosen_changed.emit()

    def choose_source(self, source_id: int) -> None:
        self._source_id = source_id
        self.chosen_changed.emit()

    def fit_view_to_input(self) -> None:
        """Adapt the view to the input's length, which can change while it is decoded."""
        signal, view = self.input, self.timeline.view
        if signal and (signal.seconds, signal.rate) != (view.seconds, view.rate):
            whole = View(signal.seconds, signal.rate, view.log, 0, signal.seconds)
            zoomed = view != view.whole()
            self.timeline.look_at(whole.showing(view.start, view.stop) if zoomed else whole)

    def _settle(self) -> None:
        """Drop what does not apply to the current entry, then emit every signal."""
        run, last, preview, timeline = self.run, self._last_run, self.preview, self.timeline
        same_run = bool(run and last and run.id == last.id)
        # A split or a merge changes the components' indices, but not their numbers.
        chosen = {last.numbers[k] for k in self.chosen} if last and same_run else set()
        self.chosen = frozenset(k for k, n in enumerate(run.numbers if run else ()) if n in chosen)
        replaying = preview and preview.run and run and run.result is preview.run.result
        self.preview = replace(preview, run=run) if preview and replaying else None
        if self.recording is not self._last_recording:
            timeline.view, timeline.selection = timeline.view.whole(), None
        self._last_run, self._last_recording = run, self.recording
        self.fit_view_to_input()
        if run and not run.is_whole and not same_run:
            timeline.selection = run.span[0] / run.input.rate, run.span[1] / run.input.rate
        for signal in (
            self.changed, self.pictures_changed, timeline.selection_changed, self.chosen_changed,
            timeline.view_changed, timeline.frequencies_changed,
        ):  # fmt: skip
            signal.emit()
