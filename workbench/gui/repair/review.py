"""Reviewing the repairs of the selected step: which one is selected, and what can be done to it."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.document import repair_review as edits
from workbench.document.edits.sources import solo_only
from workbench.document.edits.steps import Request
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.guidance.menu import set_hints
from workbench.gui.separate.mix_playback import PlaybackMode
from workbench.methods.hints import Box, Exemplar, Hint, Mark
from workbench.methods.method import Family
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.fill_gaps import FILL_GAPS
from workbench.methods.repair.heal import HEAL
from workbench.methods.repair.pictures import Repairs, State
from workbench.methods.repair.remove_sound import REMOVE_SOUND

VERBS = {State.FOUND: "Reject", State.REJECTED: "Accept", State.ADDED: "Delete"}
_RUN_UP_SECONDS = 0.5  # playback starts this long before the current repair
_CONTEXT_SAMPLES = 40


class RepairReview(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(app := context.app)
        self._context, self._app, self._playback = context, app, context.playback
        self.index: int | None = None
        # A refit renumbers the repairs, so the current one is remembered by its span in seconds.
        self._span: tuple[float, float] | None = None
        self._step_id: int | None = None
        app.changed.connect(self._follow)

    @property
    def repairs(self) -> Repairs | None:
        return edits.repairs_of(self._app.fitted)

    @property
    def state(self) -> State | None:
        repairs = self.repairs
        return State(repairs.states[self.index]) if repairs and self.index is not None else None

    @property
    def hearing_difference(self) -> bool:
        return self.repairs is not None and self._app.source_of(REMOVED).solo

    def hear_difference(self) -> None:
        soloed = None if self.hearing_difference else self._app.source_of(REMOVED).id
        self._playback.hear(PlaybackMode.MIX)
        self._app.edit_version("Solo", solo_only(required(self._app.version), soloed))

    def pick(self, seconds: float, reach: float) -> None:
        """Select the repair within `reach` seconds of a time, or none."""
        self._span = seconds - reach, seconds + reach
        self._follow()

    def step(self, direction: int) -> None:
        """Zoom to the next or previous repair. If none is selected, count from the playhead."""
        app, repairs = self._app, self.repairs
        if not (app.fitted and repairs):
            return
        if self.index is None:
            now = self._playback.seconds - app.pictured_span[0]
            index = int(repairs.seconds[:, 0].searchsorted(now)) - (direction < 0)
        else:
            index = self.index + direction
        self.go_to(index % len(repairs))

    def go_to(self, index: int) -> None:
        app, repairs = self._app, self.repairs
        if not (app.fitted and repairs and 0 <= index < len(repairs)):
            return
        self.index = index
        start, stop = self._span = edits.span_of(app.fitted, self.index)
        margin = max((stop - start) / 2, _CONTEXT_SAMPLES / repairs.rate)
        app.timeline.look_at(app.timeline.view.showing(start - margin, stop + margin))
        self._playback.seek(start - _RUN_UP_SECONDS)
        self.changed.emit()

    def toggle(self) -> None:
        step, index, state = self._app.fitted, self.index, self.state
        if step and index is not None and state is not None:
            self._set_hints(f"{VERBS[state]} repair", edits.toggled(step, index))

    def add_selection(self) -> None:
        step = self._app.step
        everywhere = isinstance(step, Step) and step.method is REMOVE_SOUND
        self.add(Mark(REMOVED, *required(self._app.timeline.selection)), everywhere)
        self._app.timeline.select(None)

    def add(self, hint: Mark | Box | Exemplar, everywhere: bool = False) -> None:
        """Add a repair to the selected step, if that repairs the selected source there.

        Otherwise add a step that makes only this repair. A sound that is to go `everywhere` needs
        a step of `remove-sound`, and other repairs need another.
        """
        app, step = self._app, self._app.step
        extent = None if isinstance(hint, Exemplar) else hint.extent
        rate, channels = app.timeline.view.rate, self._context.stage.display.choices.channels
        if isinstance(step, Step) and step.method.family is Family.REPAIR and not step.bypassed:
            span = step.span
            fits = (
                not (span and extent) or span[0] <= extent[0] * rate <= extent[1] * rate <= span[1]
            )
            fits = fits and everywhere == (step.method is REMOVE_SOUND)
            if fits and (step.source, step.channels) == (required(app.track).id, channels):
                self._set_hints("Add repair", (*step.hints, hint))
                self._span = extent
                return
        method = REMOVE_SOUND if everywhere else HEAL
        request = Request(method, method.parameters(), channels=channels, hints=(hint,))
        if isinstance(hint, Mark) and not everywhere:
            request = replace(
                request, method=FILL_GAPS, parameters=FILL_GAPS.parameters(find=False)
            )
        self._context.method_panel.add(request)

    def set_level(self, channel: int, side: int, value: float | None) -> None:
        step = required(self._app.fitted)
        self._set_hints("Set clip level", edits.with_level(step, channel, side, value))

    def _set_hints(self, label: str, hints: tuple[Hint, ...]) -> None:
        step = self._app.step
        if isinstance(step, Step) and hints != step.hints:
            set_hints(self._context, label, step, hints)

    def _follow(self) -> None:
        step, repairs = self._app.fitted, self.repairs
        if (step and step.id) != self._step_id:
            self._step_id, self._span = step.id if step else None, None
        self.index = None
        if step and repairs and self._span:
            distances = repairs.seconds + self._app.pictured_span[0] - self._span
            length = self._span[1] - self._span[0]
            near = np.flatnonzero((distances[:, 0] < length) & (distances[:, 1] > -length))
            if len(near):
                self.index = int(near[np.abs(distances[near]).sum(axis=1).argmin()])
        self.changed.emit()
