"""A recording and the steps that divide it. Its sources always sum to the recording."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from workbench.core.errors import WorkbenchError
from workbench.document.flow import Flow, Status
from workbench.document.recording import Recording, new_id
from workbench.document.source import PALETTE, ROOT, Source
from workbench.document.source_names import name_key, named_sources
from workbench.document.stem import Audio
from workbench.document.step import Move, Step
from workbench.methods.hints import Hint


@dataclass(frozen=True)
class Version:
    """Immutable: an edit makes another with the same id. `edits` has the ways to change it."""

    recording: Recording
    steps: tuple[Step | Move, ...] = ()
    # As stored, with those that are empty or gone. Read them through `source` and `tracks`.
    sources: tuple[Source, ...] = (Source(ROOT, colour=PALETTE[0]),)
    # Hints that wait for a cleaning step, with the id of the source that it would take.
    pending: tuple[tuple[int, Hint], ...] = ()
    name: str = ""
    notes: str = ""
    id: int = field(default_factory=new_id)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.recording, self.steps, self.sources)

    @cached_property
    def _named(self) -> dict[int, Source]:
        return {
            source.id: source
            for source in named_sources(self.recording, self.steps, self.sources, self.flow)
        }

    def source(self, source_id: int) -> Source:
        """With its automatic name, if the user has given it none."""
        return self._named.get(source_id) or Source(source_id, "A source that has gone")

    @cached_property
    def tracks(self) -> tuple[Source, ...]:
        """The sources that hold sound, in the mixer's order."""
        return tuple(source for source in self._named.values() if source.id in self.flow.stems)

    def mixer_sources(self, step: Step | Move | None = None) -> tuple[Source, ...]:
        """The tracks, and the empty sources that components can be sent to.

        Those are the ones that the user has made, and the step's own, even if a later step has
        divided them.
        """
        own = self.flow.owners.get(step.id, ()) if step else ()
        makers = {None, step.id if step and not step.bypassed else None}
        taken = {each.source for each in self.steps if each.id in self.flow.inputs}
        return tuple(
            source
            for source in self._named.values()
            if source.id in (*self.flow.stems, *own)
            or (source.step in makers and source.id not in taken)
        )

    def source_called(self, name: str) -> Source:
        """The track with this name, in the window or in its file. Case and spacing do not count."""
        for names in ([t.stem_name for t in self.tracks], [t.name for t in self.tracks]):
            for track, own in zip(self.tracks, names, strict=True):
                if own and name_key(own) == name_key(name):
                    return track
        raise WorkbenchError(f"There is no source {name!r}. There are: {self.track_names}.")

    @property
    def track_names(self) -> str:
        return ", ".join(track.stem_name or track.name for track in self.tracks)

    @property
    def default_source(self) -> Source | None:
        """What a new step takes unless told: the source last cleaned, or the only one unmuted."""
        for step in reversed(self.steps):
            is_cleaning = isinstance(step, Step) and step.method.family.cleans
            if is_cleaning and step.id in self.flow.inputs and step.source in self.flow.stems:
                return self.source(step.source)
        unmuted = [track for track in self.tracks if not track.muted] or self.tracks
        return unmuted[0] if len(unmuted) == 1 else None

    def stem(self, source_id: int) -> Audio:
        return self.flow.stems[source_id]

    def gains(self) -> dict[int, float]:
        """What the faders, mute and solo make of each track. Solo wins over mute."""
        soloing = any(track.solo for track in self.tracks)
        return {
            track.id: track.gain if (track.solo if soloing else not track.muted) else 0.0
            for track in self.tracks
        }

    def step(self, step_id: int | None) -> Step | Move | None:
        return next((step for step in self.steps if step.id == step_id), None)

    def status(self, step: Step | Move) -> Status:
        return self.flow.statuses[step.id]

    @property
    def next_to_fit(self) -> Step | None:
        """The first step that can be brought up to date without the user asking for it."""
        return self.first_due(())

    def first_due(self, asked: Collection[int]) -> Step | None:
        """The first step that has no fit or is out of date. Later ones depend on it.

        An outside command is passed over, unless its step's id is among those `asked` for.
        """
        return next((s for s in self._due if not s.method.is_outside or s.id in asked), None)

    @property
    def _due(self) -> list[Step]:
        waiting = (Status.UNFITTED, Status.STALE)
        return [s for s in self.steps if isinstance(s, Step) and self.status(s) in waiting]

    def require_commands_run(self, remedy: str = "Select it and press Update.") -> None:
        """Refuse to give out sound while an outside command's step is out of date."""
        if step := next((s for s in self._due if s.method.is_outside), None):
            raise WorkbenchError(
                f"Step {self.place_of(step.id) + 1} ({step.title}) is out of date, and an outside "
                f"command runs only when you ask. {remedy}"
            )

    def keeps_components(self, step: Step) -> bool:
        """Whether a step that makes one source leaves its components in the one that it took.

        That moves bleed out of a source. The undivided recording is replaced instead.
        """
        first = next(
            each for each in self.steps if each.source == step.source and not each.bypassed
        )
        is_undivided = step.source == ROOT and first.id == step.id
        return step.parameters.stem_count() == 1 and not is_undivided

    def hint_sources(self, step: Step) -> tuple[Source, ...]:
        """The sources that a step's hints can refer to, under the ids that they use."""
        if not step.method.family.cleans:
            return tuple(s for s in self._named.values() if s.id in self.flow.present)
        roles = zip(step.method.sources, step.owners, strict=True)
        return tuple(Source(k, name, self.source(o).colour) for k, (name, o) in enumerate(roles))

    def pending_for(self, source_id: int) -> tuple[Hint, ...]:
        return tuple(hint for owner, hint in self.pending if owner == source_id)

    def place_of(self, step_id: int) -> int:
        """The step's index."""
        return [step.id for step in self.steps].index(step_id)

    def before(self, step_id: int) -> Self:
        return replace(self, steps=self.steps[: self.place_of(step_id)])

    def until(self, step_id: int) -> Self:
        """As it is right after this step."""
        return replace(self, steps=self.steps[: self.place_of(step_id) + 1])

    def source_of(self, step: Step, component: int) -> Source:
        return self.source(self.flow.owners[step.id][component])

    @property
    def fit_seconds(self) -> float:
        return sum(each.fit.seconds for each in self.flow.components.values())

    @property
    def title(self) -> str:
        fitted = [s.title for s in self.steps if isinstance(s, Step) and not s.bypassed]
        return self.name or " → ".join(fitted) or self.recording.name
