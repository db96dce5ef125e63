"""The open document, which part of it is shown, and signals for when either changes."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from workbench.core.errors import WorkbenchError, failure_text
from workbench.display.view import View
from workbench.document.document import Document
from workbench.document.edits.steps import change_step
from workbench.document.export_settings import ExportSettings
from workbench.document.lineup import SavedLineup
from workbench.document.recording import Recording
from workbench.document.source import Source
from workbench.document.state import SessionState
from workbench.document.stem import Audio, Span
from workbench.document.step import Move, Step
from workbench.document.version import Version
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
    span: Span
    method: Method[Any]
    step: Step | None = None  # of a replay, whose sources colour them; a running fit has none yet


class AppState(QObject):
    """Widgets read this and follow its signals. Every change to the session goes through it."""

    changed = Signal()  # the session, or which version or step is shown
    pictures_changed = Signal()  # follows `changed`; also emitted when the preview changes
    chosen_changed = Signal()  # follows `changed`; also emitted when `chosen` or `source` changes
    settling = Signal(bool)  # true before the signals of one change, and false after them
    loaded = Signal()  # another session has replaced the last
    noticed = Signal(Notice)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = UserSettings()
        self.tasks = Tasks(self, self.report)
        self.document = Document()
        self.timeline = Timeline(self)
        self.chosen: frozenset[int] = frozenset()  # the selected components of the selected step
        self.preview: FitPreview | None = None
        self._step_id: int | None = None
        self._source_id: int | None = None
        self._decoding: Recording | None = None
        self._toggled: set[str] = set()  # methods whose pictures the user has (un)folded
        self._last_version: Version | None = None
        self._last_step: Step | Move | None = None
        self._last_recording: Recording | None = None

    @property
    def state(self) -> SessionState:
        return self.document.state

    @property
    def version(self) -> Version | None:
        """The one on show. There is none while a file is being decoded."""
        return None if self._decoding else self.state.shown

    @property
    def recording(self) -> Recording | None:
        return self.version.recording if self.version else self._decoding

    @property
    def is_ready(self) -> bool:
        """Whether audio is shown and fully decoded."""
        return self.version is not None

    @property
    def step(self) -> Step | Move | None:
        """The selected step. There is none while the user chooses the next."""
        return self.version.step(self._step_id) if self.version else None

    @property
    def fitted(self) -> Step | None:
        """The selected step, if it has components that sound."""
        step = self.step
        is_heard = isinstance(step, Step) and step.id in required(self.version).flow.components
        return step if isinstance(step, Step) and is_heard else None

    @property
    def grouped(self) -> Step | None:
        """The selected step, if its components are the user's to select and send."""
        step = self.fitted
        return step if step and not step.method.family.cleans else None

    @property
    def sources(self) -> tuple[Source, ...]:
        """Those of the mixer."""
        return self.version.mixer_sources(self.step) if self.version else ()

    @property
    def source(self) -> Source | None:
        """The one that the user has selected, or else the one that is likeliest to be wanted."""
        selected = next((each for each in self.sources if each.id == self._source_id), None)
        if selected or self.version is None:
            return selected
        if (step := self.grouped) and (own := [s for s in self.sources if s.step == step.id]):
            return own[0]
        if step and (opened := [s for s in self.sources if s.id == step.source]):
            return opened[0]
        return self.version.default_source or self.version.tracks[0]

    @property
    def track(self) -> Source | None:
        """What a new step takes: the selected source or, if that is empty, one that is not."""
        version, source = self.version, self.source
        if version and source and source.id not in version.flow.stems:
            return version.default_source or version.tracks[0]
        return source

    @property
    def input(self) -> Audio | None:
        """The audio of `track`."""
        return self.version.stem(self.track.id) if self.version and self.track else None

    def source_of(self, component: int) -> Source:
        """Where a component of the selected step goes."""
        return required(self.version).source_of(required(self.fitted), component)

    @property
    def pictures(self) -> Pictures:
        if self.is_folded:
            return Pictures()
        if self.preview:
            return self.preview.pictures
        return required(self.fitted.result).pictures if self.fitted else Pictures()

    @property
    def pictured_step(self) -> Step | None:
        """The step whose sources colour the pictures."""
        return self.preview.step if self.preview else self.fitted

    @property
    def pictured_method(self) -> Method[Any] | None:
        pictured = self.preview or self.fitted
        return pictured.method if pictured else None

    @property
    def pictured_span(self) -> tuple[float, float]:
        """The span of the recording, in seconds, that the pictures cover.

        Times in the pictures count from its start.
        """
        pictured = self.preview or (self.fitted and required(self.fitted.fit).basis)
        start, stop = pictured.span if pictured else (0, 0)
        return start / self.timeline.view.rate, stop / self.timeline.view.rate

    @property
    def is_folded(self) -> bool:
        """Whether the method's pictures have given their room to the spectrogram."""
        method = self.pictured_method
        return method is not None and method.folds_pictures != (method.name in self._toggled)

    def toggle_folded(self) -> None:
        self._toggled ^= {required(self.pictured_method).name}
        self._settle()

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

    def attempt(self, edit: Callable[[], object]) -> None:
        """Make an edit that may be refused, for instance at a limit, and say why if it is."""
        try:
            edit()
        except WorkbenchError as error:
            self.report(error)

    def edit(self, label: str, state: SessionState, gesture: Hashable = None) -> None:
        """Make an undoable change. Consecutive edits with the same `gesture` are undone as one."""
        if state.current != self.state.current:
            self._decoding = None
        self.document.edit(label, state, gesture)
        self._settle()

    def edit_version(self, label: str, version: Version, gesture: Hashable = None) -> None:
        self.edit(label, self.state.replacing(version), gesture)

    def edit_step(self, label: str, gesture: Hashable = None, **changes: Any) -> None:
        """Set fields of the selected step. It and later steps are then refitted as needed."""
        version = change_step(required(self.version), required(self.step).id, **changes)
        self.edit_version(label, version, gesture)

    def amend(self, version: Version) -> None:
        """Change a version with nothing to undo, as when a fit catches up with an edit."""
        self.document.amend(self.state.replacing(version))
        self._settle()

    def remember_export(self, settings: ExportSettings) -> None:
        self.document.amend(replace(self.state, export=settings))
        self._settle()

    def remember_lineup(self, lineup: SavedLineup | None) -> None:
        self.document.set_lineup(lineup)
        self.changed.emit()

    def retract(self, gesture: Hashable) -> None:
        self.document.retract(gesture)
        self._settle()

    def undo(self) -> None:
        self.document.undo()
        self.show_decoding(None)

    def redo(self) -> None:
        self.document.redo()
        self.show_decoding(None)

    def load(self, document: Document) -> None:
        self.tasks.cancel_all()
        self.document = document
        # Ids count from the start in every session.
        self._step_id = self._source_id = self._last_version = self._last_step = None
        self.loaded.emit()
        self.show_decoding(None)

    def show(self, version_id: int) -> None:
        self.document.show(version_id)
        self.show_decoding(None)

    def show_decoding(self, recording: Recording | None) -> None:
        """Show a file that is still being decoded. None goes back to the current version."""
        self._decoding = recording
        self._settle()

    def select_step(self, step_id: int | None) -> None:
        """None selects no step, in order to add one to the selected source."""
        self._source_id = self.source.id if step_id is None and self.source else None
        self._step_id = step_id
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

    def fit_view_to_recording(self) -> None:
        """Adapt the view to the recording's length, which can change while it is decoded."""
        signal, view = self.recording, self.timeline.view
        if signal and (signal.seconds, signal.rate) != (view.seconds, view.rate):
            whole = View(signal.seconds, signal.rate, view.log, 0, signal.seconds)
            zoomed = view != view.whole()
            self.timeline.look_at(whole.showing(view.start, view.stop) if zoomed else whole)

    def _settle(self) -> None:
        """Drop what does not apply to the version and step on show, then emit every signal."""
        self._follow_steps()
        step, last, preview, timeline = self.step, self._last_step, self.preview, self.timeline
        chosen = set()
        if isinstance(last, Step) and step and step.id == last.id:
            # A split or a merge changes the components' indices, but not their numbers.
            chosen = {last.numbers[k] for k in self.chosen}
        numbers = self.grouped.numbers if self.grouped else ()
        self.chosen = frozenset(k for k, number in enumerate(numbers) if number in chosen)
        fitted = self.fitted
        replaying = preview and preview.step and fitted and fitted.fit is preview.step.fit
        self.preview = replace(preview, step=fitted) if preview and replaying else None
        if self.recording is not self._last_recording:
            timeline.view, timeline.selection = timeline.view.whole(), None
        self.fit_view_to_recording()
        if step and step.span and not (last and last.id == step.id):
            timeline.selection = (
                step.span[0] / timeline.view.rate,
                step.span[1] / timeline.view.rate,
            )
        self._last_step, self._last_recording = step, self.recording
        self.settling.emit(True)
        for signal in (
            self.changed, self.pictures_changed, timeline.selection_changed, self.chosen_changed,
            timeline.view_changed, timeline.frequencies_changed,
        ):  # fmt: skip
            signal.emit()
        self.settling.emit(False)

    def _follow_steps(self) -> None:
        """Select a new step with a method, or the last one if the selected step has gone."""
        version, last = self.version, self._last_version
        if version is None:
            return
        self._last_version, steps = version, version.steps
        is_other = last is None or last.id != version.id
        if last and last.recording is not version.recording:
            self._source_id = None
        known = {step.id for step in last.steps} if last else set()
        new = [step for step in steps if isinstance(step, Step) and step.id not in known]
        if new and not is_other:
            self._step_id, self._source_id = new[-1].id, None
        elif self.step is None and (is_other or self._step_id is not None):
            self._step_id = steps[-1].id if steps else None
