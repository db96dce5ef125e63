"""What users tell a method about its sources. Times are in seconds and frequencies in hertz.

The fields of these dataclasses, and their `kind`, are part of the session format.
"""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeVar

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.formatting import clock_text
from workbench.core.painting import paint_box, paint_stroke, stroke_as_boxes
from workbench.core.signal import Signal
from workbench.core.threads import spans

H = TypeVar("H")


@dataclass(frozen=True, eq=False)
class Hint(ABC):
    """Something that the user says about one source. `kind` is its name in session files."""

    kind: ClassVar[str]

    source: int | None  # the id of the source that it is about

    @abstractmethod
    def describe(self, source_name: str) -> str:
        """One line for a list of hints."""

    def shifted(self, seconds: float) -> Self:
        """The same hint, later by `seconds`."""
        return self

    def reaches(self, signal: Signal) -> bool:
        """Whether it lies at least partly within the signal's length and bandwidth."""
        return True

    @property
    def signals(self) -> tuple[Signal, ...]:
        """The audio that it holds."""
        return ()


def hints_of(hints: Iterable[Hint], kind: type[H]) -> list[H]:
    return [hint for hint in hints if isinstance(hint, kind)]


@dataclass(frozen=True, eq=False)
class Shape(Hint):
    """A hint about a part of one recording: a mark or paint."""

    @property
    @abstractmethod
    def extent(self) -> tuple[float, float]:
        """The first and last second that it touches."""

    def reaches(self, signal: Signal) -> bool:
        return self.extent[0] < signal.seconds and self.extent[1] > 0


@dataclass(frozen=True, eq=False)
class _Interval(Shape):
    start: float
    stop: float

    @property
    def extent(self) -> tuple[float, float]:
        return min(self.start, self.stop), max(self.start, self.stop)

    def shifted(self, seconds: float) -> Self:
        return replace(self, start=self.start + seconds, stop=self.stop + seconds)


@dataclass(frozen=True)
class Mark(_Interval):
    """In this span only the source sounds or, if `silent`, it does not."""

    kind = "mark"

    source: int
    silent: bool = False

    def describe(self, source_name: str) -> str:
        span = f"{clock_text(self.start, 1)} to {clock_text(self.stop, 1)}"
        return f"{'Not' if self.silent else 'Only'} {source_name}, {span}"


@dataclass(frozen=True, eq=False)
class Paint(Shape):
    """A region of the spectrogram that belongs to the source. With no source it erases paint."""

    @abstractmethod
    def draw(self, cells: Integers, label: int, times: Floats, step: float, hertz: Floats) -> None:
        """Write `label` into the (times, frequencies) `cells` that it covers."""

    @abstractmethod
    def boxes(self) -> list["Box"]:
        """Boxes that together cover about the same region."""

    def describe(self, source_name: str) -> str:
        return f"{source_name}: {self.kind} at {clock_text(max(self.extent[0], 0), 1)}"


@dataclass(frozen=True)
class Box(_Interval, Paint):
    """A rectangle from `start` to `stop` seconds and from `low` to `high` hertz."""

    kind = "box"

    low: float
    high: float

    def reaches(self, signal: Signal) -> bool:
        return super().reaches(signal) and min(self.low, self.high) <= signal.rate / 2

    def draw(self, cells: Integers, label: int, times: Floats, step: float, hertz: Floats) -> None:
        paint_box(cells, label, times, step, hertz, self.extent, (self.low, self.high))

    def boxes(self) -> list["Box"]:
        return [self]


@dataclass(frozen=True)
class Stroke(Paint):
    """The path of an elliptical brush, whose radii are `seconds` and `octaves`."""

    kind = "stroke"

    points: tuple[tuple[float, float], ...]  # (seconds, hertz)
    seconds: float
    octaves: float

    @property
    def extent(self) -> tuple[float, float]:
        times = [time for time, _ in self.points] or [-math.inf]
        return min(times) - self.seconds, max(times) + self.seconds

    def shifted(self, seconds: float) -> Self:
        return replace(self, points=tuple((time + seconds, hz) for time, hz in self.points))

    def draw(self, cells: Integers, label: int, times: Floats, step: float, hertz: Floats) -> None:
        radii = self.seconds, self.octaves
        paint_stroke(cells, label, times, step, hertz, np.array(self.points, float), radii)

    def boxes(self) -> list[Box]:
        corners = stroke_as_boxes(np.array(self.points, float), (self.seconds, self.octaves))
        return [Box(self.source, *each) for each in corners]


@dataclass(frozen=True, eq=False)
class Exemplar(Hint):
    """What the source sounds like. Unlike a shape, it holds for any recording."""

    source: int
    name: str

    @abstractmethod
    def digest(self) -> str:
        """A hash of its content."""


@dataclass(frozen=True, eq=False)
class Example(Exemplar):
    """A solo take of the source, at any rate, level and number of channels."""

    kind = "example"

    signal: Signal

    @property
    def signals(self) -> tuple[Signal, ...]:
        return (self.signal,)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for span in spans(0, self.signal.frames, 1 << 18):
            digest.update(self.signal.read(*span).tobytes())
        return digest.hexdigest()

    def describe(self, source_name: str) -> str:
        return f"{source_name}: solo take {self.name}"


@dataclass(frozen=True, eq=False)
class Reference(Example):
    """The exact sound that has bled into the recording, at any offset."""

    kind = "reference"

    def describe(self, source_name: str) -> str:
        return f"Reference: {self.name}"


@dataclass(frozen=True, eq=False)
class Sound(Exemplar):
    """A learned dictionary of the source. Its atoms are magnitudes, whichever fit made them."""

    kind = "sound"

    atoms: Floats  # (bins, atoms), evenly spaced from 0 Hz
    bin_hz: float
    heard: bool = False  # whether the atoms are raw spectrogram frames, each at its own level
    in_order: bool = False  # whether those frames follow one another, 16 ms apart

    def digest(self) -> str:
        return hashlib.sha256(self.atoms.tobytes()).hexdigest()

    def describe(self, source_name: str) -> str:
        return f"{source_name}: sound {self.name}"


@dataclass(frozen=True)
class ClipLevel(Hint):
    """Samples of the channel at or beyond this value are clipped. Its sign says on which side."""

    kind = "clip-level"

    source: int
    channel: int
    value: float

    def describe(self, source_name: str) -> str:
        return f"Channel {self.channel + 1}: clip level {self.value:+.4g}"


HINT_KINDS: dict[str, type[Hint]] = {
    kind.kind: kind for kind in (Mark, Box, Stroke, Example, Reference, Sound, ClipLevel)
}
