"""What users tell a method about its sources. Shapes are in seconds and hertz.

`source` is a source's id. On a box or a stroke, None erases the paint under it.
"""

from dataclasses import dataclass, replace

from workbench.core.arrays import Floats
from workbench.core.signal import Signal


@dataclass(frozen=True)
class Mark:
    """In this span only the source sounds or, if `silent`, it does not."""

    source: int
    start: float
    stop: float
    silent: bool = False


@dataclass(frozen=True)
class Box:
    """This rectangle of the spectrogram belongs to the source."""

    source: int | None
    start: float
    stop: float
    low: float
    high: float


@dataclass(frozen=True)
class Stroke:
    """The path of an elliptical brush, whose radii are `seconds` and `octaves`."""

    source: int | None
    points: tuple[tuple[float, float], ...]  # (seconds, hertz)
    seconds: float
    octaves: float


@dataclass(frozen=True, eq=False)
class Example:
    """A solo take of the source, at any rate, level and number of channels."""

    source: int
    name: str
    signal: Signal


@dataclass(frozen=True, eq=False)
class Sound:
    """A learned dictionary of the source, as magnitudes whatever the fit that made it."""

    source: int
    name: str
    atoms: Floats  # (bins, atoms), evenly spaced from 0 Hz
    bin_hz: float
    heard: bool = False  # whether the atoms are frames as they were heard, each at its level


@dataclass(frozen=True)
class ClipLevel:
    """Samples of the channel at or beyond this value are clipped. Its sign says on which side."""

    source: int
    channel: int
    value: float


Hint = Mark | Box | Stroke | Example | Sound | ClipLevel
Paint = Box | Stroke


def shifted(hint: Hint, seconds: float) -> Hint:
    """The hint, later by `seconds`."""
    if isinstance(hint, Mark | Box):
        return replace(hint, start=hint.start + seconds, stop=hint.stop + seconds)
    if isinstance(hint, Stroke):
        return replace(hint, points=tuple((time + seconds, hz) for time, hz in hint.points))
    return hint
