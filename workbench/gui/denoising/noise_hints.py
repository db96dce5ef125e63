"""The user's marks and samples of the noise. The session holds them until a run does."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from workbench.core.signal import Excerpt
from workbench.document.fitting import Request, default_sources
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.methods import method_named
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.family import NOISE, noise_marks, samples_of
from workbench.methods.hints import Example, Exemplar, Hint, Mark
from workbench.methods.method import Takes


class NoiseHints(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.app)
        self._context, self._app = context, context.app
        self._waiting: tuple[Hint, ...] = ()
        context.method_panel.amendments.append(self._amend)
        context.method_panel.method_changed.connect(self.changed)
        context.app.changed.connect(self._follow)

    @property
    def takes(self) -> frozenset[Takes]:
        """The kinds of hint that the method in the form takes."""
        return method_named(self._context.method_panel.methods.value()).takes

    @property
    def run(self) -> Run | None:
        """The current run, if its method takes hints about noise."""
        run = self._app.run
        return run if run and Takes.NOISE in run.method.takes else None

    @property
    def hints(self) -> tuple[Hint, ...]:
        if self.run:
            return self.run.hints
        return self._app.work.hints_for(self._app.input) if self._app.input else ()

    @property
    def marks(self) -> list[Mark]:
        return noise_marks(self.hints)

    def samples(self) -> tuple[Exemplar, ...]:
        """The marks and samples of the noise, all as samples, for live mode."""
        signal, samples = required(self._app.input), list[Exemplar]()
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
        """When noise hints appear without a run, as when a session opens, show their method."""
        waiting = () if self._app.run else self.hints
        if waiting and waiting is not self._waiting:
            self._show_method()
        self._waiting = waiting
        self.changed.emit()

    def _set(self, label: str, hints: tuple[Hint, ...]) -> None:
        if self.run:
            self._context.fits.refit(label, replace(self.run, hints=hints))
        elif self._app.input:
            self._app.edit(label, self._app.work.hinting(self._app.input, hints))

    def _amend(self, request: Request) -> Request:
        if Takes.NOISE not in request.method.takes:
            return request
        # The default sources have the noise muted, so the cleaned sound is heard first.
        sources = self.run.sources if self.run else default_sources(request.method)
        return replace(request, sources=sources, hints=self.hints)
