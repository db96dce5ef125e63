"""One application of a method, with the user's grouping of its result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.document.recording import Recording
from workbench.document.source import REST_SOURCE, Source
from workbench.methods.hints import Hint, Mark, Paint, hints_of
from workbench.methods.method import REST, Method
from workbench.methods.parameters import Parameters
from workbench.methods.result import Result, Shaping

_SEAM_SECONDS = 0.01


@dataclass(frozen=True, eq=False)
class Run:
    """Immutable: an edit makes another with the same id. Components are indices of `result`."""

    id: int
    method: Method[Any]
    parameters: Parameters
    input: "Recording | Stem"
    span: tuple[int, int]  # the frames of the input that were separated
    result: Result
    sources: tuple[Source, ...]
    owners: tuple[int, ...]  # each component's source id, or REST
    numbers: tuple[int, ...]  # each component's lasting id, which users see
    rest: Source = REST_SOURCE
    hints: tuple[Hint, ...] = ()  # in the input's time
    locked: frozenset[int] = frozenset()
    placed: frozenset[int] = frozenset()  # put in their source by hand
    sharpness: float = 1.0
    smoothing: float = 0.0
    notes: str = ""
    notices: tuple[str, ...] = ()  # from the method
    seconds: float = 0.0  # that the fit took

    @property
    def title(self) -> str:
        title = ", ".join(filter(None, (self.method.algorithm, self.parameters.brief())))
        return f"{self.input.name}: {title}" if isinstance(self.input, Stem) else title

    @property
    def parent(self) -> int:
        """The id of the recording or run above it in the history."""
        return self.input.run.id if isinstance(self.input, Stem) else self.input.id

    @property
    def recording(self) -> Recording:
        return self.input.run.recording if isinstance(self.input, Stem) else self.input

    @property
    def is_whole(self) -> bool:
        return self.span == (0, self.input.frames)

    @property
    def start_seconds(self) -> float:
        return self.span[0] / self.input.rate

    @property
    def tracks(self) -> tuple[Source, ...]:
        """The sources, and Rest if anything is in it. Together they sum to the input."""
        has_rest = REST in self.owners or (not self.is_whole and self.outside_owner == REST)
        return (*self.sources, self.rest) if has_rest else self.sources

    @property
    def outside_owner(self) -> int:
        """The source that gets the input outside the span."""
        return REST if self.result.untouched is None else self.owners[self.result.untouched]

    def source(self, source_id: int) -> Source:
        return next((source for source in self.sources if source.id == source_id), self.rest)

    def members(self, source_id: int) -> list[int]:
        """A source's components, by rising number."""
        components = [index for index, owner in enumerate(self.owners) if owner == source_id]
        return sorted(components, key=self.numbers.__getitem__)

    def gains(self) -> dict[int, float]:
        """What the mixer makes of each track. Solo wins over mute."""
        soloing = any(track.solo for track in self.tracks)
        return {
            track.id: track.gain if (track.solo if soloing else not track.muted) else 0.0
            for track in self.tracks
        }

    def weights(self, source_ids: Sequence[int]) -> Floats:
        """Rows for `render`, one per source."""
        owners = np.array([*self.owners, self.outside_owner])
        return (np.array(source_ids)[:, None] == owners).astype(np.float32)

    def component_weights(self, components: Iterable[int]) -> Floats:
        """One row for `render`: these components together."""
        row = np.zeros((1, len(self.owners) + 1), np.float32)
        row[0, list(components)] = 1
        return row

    @cached_property
    def shaping(self) -> Shaping:
        moved = [hint.shifted(-self.start_seconds) for hint in self.hints]
        paint = tuple(hints_of(moved, Paint))
        marks = tuple(hints_of(moved, Mark))
        return Shaping(self.owners, paint, self.sharpness, self.smoothing, marks, self.parameters)

    @cached_property
    def heard(self) -> Result:
        """The result as the grouping and the sound controls finish it."""
        return self.result.shaped(self.shaping)

    def sounds_like(self, other: "Run") -> bool:
        """Whether equal weights render equal samples."""
        if self.result is not other.result:
            return False
        return self.heard is other.heard or self.shaping == other.shaping

    def render(self, weights: Floats, start: int, stop: int) -> Floats:
        """(outputs, frames, channels). The last column weighs the input outside the span."""
        first, last = self.span
        outputs = self.heard.render(weights[:, :-1], start - first, stop - first)
        seam = max(min(round(_SEAM_SECONDS * self.input.rate), (last - first) // 2), 1)
        # The ends of the recording are no seams.
        opens = first if first > 0 else -seam
        closes = last if last < self.input.frames else last + seam
        if self.is_whole or (start >= opens + seam and stop <= closes - seam):
            return outputs
        frames = np.arange(start, stop)
        depth = np.clip(np.minimum(frames + 1 - opens, closes - frames) / seam, 0, 1)
        inside = (np.sin(np.pi / 2 * depth) ** 2).astype(np.float32)[:, None]
        outside = weights[:, -1, None, None] * self.input.read(start, stop)
        return np.where(inside == 1, outputs, outside + inside * (outputs - outside))


class Stem(Signal):
    """A source as the input of a further run. It pins the run as it was at that moment."""

    def __init__(self, run: Run, source_id: int) -> None:
        self.run, self.source_id, self.name = run, source_id, run.source(source_id).name
        self.rate, self.channels, self.frames = run.input.rate, run.input.channels, run.input.frames
        self.layout = run.input.layout
        self._weights = run.weights([source_id])

    def _read(self, start: int, stop: int) -> Floats:
        return self.run.render(self._weights, start, stop)[0]

    def is_current(self, run: Run) -> bool:
        """Whether the source still sounds the same in this later state of its run."""
        same = np.array_equal(run.weights([self.source_id]), self._weights)
        return same and self.run.sounds_like(run)
