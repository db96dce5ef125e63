"""Following a recording through a version's steps.

Every step adds to some sources exactly what it takes from one, so they always sum to the
recording. A step that is out of date goes on sending what it made of its old input, and the change
in its input stays in the source that it took.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum

from workbench.document.fit import Components
from workbench.document.moved_part import MovedPart
from workbench.document.recording import Recording
from workbench.document.source import ROOT, Source
from workbench.document.stem import Audio, Terms, combine, terms_of
from workbench.document.step import Move, Step


class Status(Enum):
    CURRENT = "current"
    UNFITTED = "unfitted"  # it has no result yet, and changes nothing
    STALE = "stale"  # its input, settings or hints have changed since its fit
    BYPASSED = "bypassed"
    INACTIVE = "inactive"  # what it takes has gone, or a move's destination has


class Flow:
    """`stems` holds each source's audio after the last step. An empty source has none."""

    def __init__(
        self, recording: Recording, steps: Sequence[Step | Move], sources: Iterable[Source]
    ) -> None:
        self._recording = recording
        self.stems: dict[int, Audio] = {ROOT: recording}
        # These four are by step id.
        self.statuses: dict[int, Status] = {}
        self.inputs: dict[int, Audio] = {}
        self.components: dict[int, Components] = {}
        self.owners: dict[int, tuple[int, ...]] = {}  # one whose source has gone stays behind
        makers = {None, *(step.id for step in steps if not step.bypassed)}
        self.present = {source.id for source in sources if source.step in makers}
        self._steps = {step.id: step for step in steps}
        for step in steps:
            if step.bypassed or step.source not in self.stems:
                self.statuses[step.id] = Status.BYPASSED if step.bypassed else Status.INACTIVE
            else:
                self.inputs[step.id] = self.stems[step.source]
                self.statuses[step.id] = (
                    self._move(step) if isinstance(step, Move) else self._divide(step)
                )

    def audio_of(self, step_id: int, components: Collection[int]) -> Audio:
        """Some components of a step, together."""
        return combine(self._recording, [(1, self._terms(step_id, components))])

    def _terms(self, step_id: int, components: Collection[int], of_input: float = 0.0) -> Terms:
        own = self.components[step_id]
        weights = (float(index in components) for index in range(own.result.components))
        return {own: (*weights, of_input)}

    def _divide(self, step: Step) -> Status:
        if step.fit is None:
            return Status.UNFITTED
        basis = step.fit.basis
        owners = tuple(owner if owner in self.present else step.source for owner in step.owners)
        self.owners[step.id] = owners
        self.components[step.id] = step.fit.components(step.shaping(owners))
        taken = terms_of(basis.input) if basis.is_whole else self._terms(step.id, (), 1.0)
        self._add(step.source, -1, taken)
        for source_id in dict.fromkeys(owners):
            members = {index for index, owner in enumerate(owners) if owner == source_id}
            if source_id == step.source and len(members) == len(owners):
                self._add(source_id, 1, taken)  # all stays, so later steps see no change
            else:
                self._add(source_id, 1, self._terms(step.id, members))
        return Status.CURRENT if step.basis(self.inputs[step.id]).matches(basis) else Status.STALE

    def _move(self, move: Move) -> Status:
        audio = self.stems[move.source]
        if move.of_step is not None:
            if move.of_step not in self.owners:
                return Status.INACTIVE
            pairs = zip(self._steps[move.of_step].numbers, self.owners[move.of_step], strict=True)
            members = {
                k for k, (n, o) in enumerate(pairs) if n in move.numbers and o == move.source
            }
            audio = self.audio_of(move.of_step, members)
        if move.destination not in self.present or not terms_of(audio):
            return Status.INACTIVE
        moved = terms_of(audio)
        if move.span or move.band or move.channels:
            span = move.span or (0, audio.frames)
            moved = {MovedPart.of(audio, span, move.band, move.channels): (1.0,)}
        self._add(move.source, -1, moved)
        self._add(move.destination, 1, moved)
        return Status.CURRENT

    def _add(self, source_id: int, factor: float, terms: Terms) -> None:
        before = terms_of(self.stems.pop(source_id)) if source_id in self.stems else {}
        if terms_of(audio := combine(self._recording, [(1, before), (factor, terms)])):
            self.stems[source_id] = audio
