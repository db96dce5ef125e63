"""The user's marks and samples of the noise. The version holds them until a step does."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from workbench.core.signal import Excerpt
from workbench.document.edits.steps import Request, set_pending
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.guidance.menu import set_hints
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.family import NOISE, noise_marks, samples_of
from workbench.methods.hints import Example, Exemplar, Hint, Mark
from workbench.methods.method import Takes


class NoiseHints(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.app)
        self._context, self._app = context, context.app
        self._waiting: object = None
        context.method_panel.amendments.append(self._amend)
        context.method_panel.method_changed.connect(self.changed)
        context.app.chosen_changed.connect(self._follow)

    @property
    def takes(self) -> frozenset[Takes]:
        """The kinds of hint that the method in the form takes."""
        method = self._context.method_panel.method
        return method.takes if method else frozenset()

    @property
    def step(self) -> Step | None:
        """The selected step, if its method takes hints about noise."""
        step = self._app.step
        return step if isinstance(step, Step) and Takes.NOISE in step.method.takes else None

    @property
    def hints(self) -> tuple[Hint, ...]:
        """The step's, or else those that wait for one on the selected source."""
        version, track = self._app.version, self._app.track
        return (
            self.step.hints
            if self.step
            else version.pending_for(track.id)
            if version and track
            else ()
        )

    @property
    def marks(self) -> list[Mark]:
        return noise_marks(self.hints)

    def samples(self) -> tuple[Exemplar, ...]:
        """The marks and samples of the noise, all as samples, for live mode."""
        signal, samples = required(self._app.recording), list[Exemplar]()
        for mark in self.marks:
            span = round(mark.start * signal.rate), round(mark.stop * signal.rate)
            samples.append(Example(NOISE, "marked", Excerpt(signal, *span)))
        return (*samples, *samples_of(self.hints, NOISE))

    def mark_selection(self) -> None:
        """Mark the selection as noise, merged with the marks that it overlaps."""
        start, stop = required(self._app.timeline.selection)
        touched = [mark for mark in self.marks if mark.start <= stop and start <= mark.stop]
        for mark in touched:
            start, stop = min(start, mark.start), max(stop, mark.stop)
        self._show_method()
        self._app.timeline.select(None)
        others = (hint for hint in self.hints if hint not in touched)
        self._set("Mark the noise", (*others, Mark(NOISE, start, stop)))

    def add(self, hint: Hint) -> None:
        self._set("Add a sample", (*self.hints, hint))

    def remove(self, *unwanted: Hint) -> None:
        self._set("Remove a sample", tuple(hint for hint in self.hints if hint not in unwanted))

    def _show_method(self) -> None:
        if Takes.NOISE not in self.takes:
            self._context.method_panel.choose_method(DENOISE.name)

    def _follow(self) -> None:
        """When noise hints appear without a step, as when a session opens, show their method."""
        hints = () if self._app.step else self.hints
        waiting = self._app.recording, hints
        if hints and waiting != self._waiting:
            self._show_method()
        self._waiting = waiting
        self.changed.emit()

    def _set(self, label: str, hints: tuple[Hint, ...]) -> None:
        app = self._app
        if self.step:
            set_hints(self._context, label, self.step, hints)
        elif app.version and app.track:
            app.edit_version(label, set_pending(app.version, app.track.id, hints))

    def _amend(self, request: Request) -> Request:
        return (
            replace(request, hints=self.hints) if Takes.NOISE in request.method.takes else request
        )
