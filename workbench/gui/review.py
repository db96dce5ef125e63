"""Going through the repairs of the run on show: which is current, and what can be done to it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.core.errors import WorkbenchError
from workbench.document import repairs as edits
from workbench.document.edits import solo_only
from workbench.document.fitting import Request
from workbench.document.run import Run
from workbench.gui.fits import Fits
from workbench.gui.monitor import Monitor
from workbench.gui.studio import Studio
from workbench.methods.hints import Box, Mark
from workbench.methods.repair_pictures import Repairs, State
from workbench.methods.repairing import REMOVED
from workbench.methods.repairs import FILL_GAPS, HEAL

VERBS = {State.FOUND: "Reject", State.REJECTED: "Accept", State.ADDED: "Delete"}
_RUN_UP_SECONDS = 0.5  # from where Space plays the current repair
_CONTEXT_SAMPLES = 40


class Review(QObject):
    changed = Signal()

    def __init__(self, studio: Studio, monitor: Monitor, fits: Fits) -> None:
        super().__init__(studio)
        self._studio, self._monitor, self._fits = studio, monitor, fits
        self.index: int | None = None
        # A refit renumbers the repairs, so the current one is remembered by its place.
        self._place: tuple[float, float] | None = None
        self._run_id: int | None = None
        studio.changed.connect(self._follow)

    @property
    def repairs(self) -> Repairs | None:
        return edits.repairs_of(self._studio.run)

    @property
    def state(self) -> State | None:
        repairs = self.repairs
        return State(repairs.states[self.index]) if repairs and self.index is not None else None

    @property
    def hearing_difference(self) -> bool:
        run = self._studio.run
        return bool(run and self.repairs is not None and run.source(run.owners[REMOVED]).solo)

    def hear_difference(self) -> None:
        run = self._studio.run
        assert run
        soloed = None if self.hearing_difference else run.owners[REMOVED]
        self._monitor.hear_input(False)
        self._studio.edit_run("Solo", solo_only(run, soloed))

    def pick(self, seconds: float, reach: float) -> None:
        """Make the repair at a time current, or none if there is none within reach."""
        self._place = seconds - reach, seconds + reach
        self._follow()

    def step(self, direction: int) -> None:
        """Zoom to the next or previous repair; with none current, counting from the playhead."""
        studio, repairs = self._studio, self.repairs
        if not (studio.run and repairs):
            return
        if self.index is None:
            now = self._monitor.seconds - studio.run.start_seconds
            index = int(repairs.seconds[:, 0].searchsorted(now)) - (direction < 0)
        else:
            index = self.index + direction
        self.index = index % len(repairs)
        start, stop = self._place = edits.span_of(studio.run, self.index)
        margin = max((stop - start) / 2, _CONTEXT_SAMPLES / repairs.rate)
        studio.look_at(studio.view.showing(start - margin, stop + margin))
        self._monitor.seek(start - _RUN_UP_SECONDS)
        self.changed.emit()

    def toggle(self) -> None:
        run, index, state = self._studio.run, self.index, self.state
        if run and index is not None and state is not None:
            self._refit(f"{VERBS[state]} repair", lambda: edits.toggled(run, index))

    def add_selection(self) -> None:
        assert self._studio.selection
        self.add(Mark(REMOVED, *self._studio.selection))
        self._studio.select(None)

    def add(self, hint: Mark | Box) -> None:
        """To the repair on show. Without one, a new run repairs this and nothing else."""
        studio, run = self._studio, self._studio.run
        assert studio.input
        if run and self.repairs is not None:
            self._refit("Add repair", lambda: edits.with_hint(run, hint))
            self._place = hint.start, hint.stop
        elif isinstance(hint, Box):
            self._fits.start(Request(HEAL, HEAL.parameters(), studio.input, hints=(hint,)))
        else:
            marks_only = FILL_GAPS.parameters(find=False)
            self._fits.start(Request(FILL_GAPS, marks_only, studio.input, hints=(hint,)))

    def set_level(self, channel: int, side: int, value: float | None) -> None:
        run = self._studio.run
        assert run
        self._refit("Set clip level", lambda: edits.with_level(run, channel, side, value))

    def _refit(self, label: str, edit: Callable[[], Run]) -> None:
        try:
            edited = edit()
        except WorkbenchError as error:
            self._studio.notify(str(error), "warning")
            return
        if self._studio.run and edited.hints != self._studio.run.hints:
            self._fits.refit(label, edited)

    def _follow(self) -> None:
        run, repairs = self._studio.run, self.repairs
        if (run and run.id) != self._run_id:
            self._run_id, self._place = run.id if run else None, None
        self.index = None
        if run and repairs and self._place:
            distances = repairs.seconds + run.start_seconds - self._place
            length = self._place[1] - self._place[0]
            near = np.flatnonzero((distances[:, 0] < length) & (distances[:, 1] > -length))
            if len(near):
                self.index = int(near[np.abs(distances[near]).sum(axis=1).argmin()])
        self.changed.emit()
