"""Reviewing the repairs of the current run: which one is selected, and what can be done to it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.core.errors import WorkbenchError
from workbench.document import repair_review as edits
from workbench.document.edits import solo_only
from workbench.document.fitting import Request
from workbench.document.run import Run
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.methods.hints import Box, Mark
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.fill_gaps import FILL_GAPS
from workbench.methods.repair.heal import HEAL
from workbench.methods.repair.pictures import Repairs, State

VERBS = {State.FOUND: "Reject", State.REJECTED: "Accept", State.ADDED: "Delete"}
_RUN_UP_SECONDS = 0.5  # playback starts this long before the current repair
_CONTEXT_SAMPLES = 40


class RepairReview(QObject):
    changed = Signal()

    def __init__(self, app: AppState, playback: MixPlayback, fits: Fits) -> None:
        super().__init__(app)
        self._app, self._playback, self._fits = app, playback, fits
        self.index: int | None = None
        # A refit renumbers the repairs, so the current one is remembered by its span in seconds.
        self._span: tuple[float, float] | None = None
        self._run_id: int | None = None
        app.changed.connect(self._follow)

    @property
    def repairs(self) -> Repairs | None:
        return edits.repairs_of(self._app.run)

    @property
    def state(self) -> State | None:
        repairs = self.repairs
        return State(repairs.states[self.index]) if repairs and self.index is not None else None

    @property
    def hearing_difference(self) -> bool:
        run = self._app.run
        return bool(run and self.repairs is not None and run.source(run.owners[REMOVED]).solo)

    def hear_difference(self) -> None:
        run = required(self._app.run)
        soloed = None if self.hearing_difference else run.owners[REMOVED]
        self._playback.hear_input(False)
        self._app.edit_run("Solo", solo_only(run, soloed))

    def pick(self, seconds: float, reach: float) -> None:
        """Select the repair within `reach` seconds of a time, or none."""
        self._span = seconds - reach, seconds + reach
        self._follow()

    def step(self, direction: int) -> None:
        """Zoom to the next or previous repair. If none is selected, count from the playhead."""
        app, repairs = self._app, self.repairs
        if not (app.run and repairs):
            return
        if self.index is None:
            now = self._playback.seconds - app.run.start_seconds
            index = int(repairs.seconds[:, 0].searchsorted(now)) - (direction < 0)
        else:
            index = self.index + direction
        self.index = index % len(repairs)
        start, stop = self._span = edits.span_of(app.run, self.index)
        margin = max((stop - start) / 2, _CONTEXT_SAMPLES / repairs.rate)
        app.timeline.look_at(app.timeline.view.showing(start - margin, stop + margin))
        self._playback.seek(start - _RUN_UP_SECONDS)
        self.changed.emit()

    def toggle(self) -> None:
        run, index, state = self._app.run, self.index, self.state
        if run and index is not None and state is not None:
            self._refit(f"{VERBS[state]} repair", lambda: edits.toggled(run, index))

    def add_selection(self) -> None:
        self.add(Mark(REMOVED, *required(self._app.timeline.selection)))
        self._app.timeline.select(None)

    def add(self, hint: Mark | Box) -> None:
        """Add a repair to the current run.

        If that is no repair, start a run that makes only this.
        """
        app, run = self._app, self._app.run
        assert app.input
        if run and self.repairs is not None:
            self._refit("Add repair", lambda: edits.with_hint(run, hint))
            self._span = hint.extent
        elif isinstance(hint, Box):
            self._fits.start(Request(HEAL, HEAL.parameters(), app.input, hints=(hint,)))
        else:
            marks_only = FILL_GAPS.parameters(find=False)
            self._fits.start(Request(FILL_GAPS, marks_only, app.input, hints=(hint,)))

    def set_level(self, channel: int, side: int, value: float | None) -> None:
        run = required(self._app.run)
        self._refit("Set clip level", lambda: edits.with_level(run, channel, side, value))

    def _refit(self, label: str, edit: Callable[[], Run]) -> None:
        try:
            edited = edit()
        except WorkbenchError as error:
            self._app.notify(str(error), "warning")
            return
        if self._app.run and edited.hints != self._app.run.hints:
            self._fits.refit(label, edited)

    def _follow(self) -> None:
        run, repairs = self._app.run, self.repairs
        if (run and run.id) != self._run_id:
            self._run_id, self._span = run.id if run else None, None
        self.index = None
        if run and repairs and self._span:
            distances = repairs.seconds + run.start_seconds - self._span
            length = self._span[1] - self._span[0]
            near = np.flatnonzero((distances[:, 0] < length) & (distances[:, 1] > -length))
            if len(near):
                self.index = int(near[np.abs(distances[near]).sum(axis=1).argmin()])
        self.changed.emit()
