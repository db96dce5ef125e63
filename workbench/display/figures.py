"""Charts described as plain data, free of Qt.

A `Figure` has two axes, and layers that are drawn in order. `figure_layout` arranges figures on a
page, `gui/charts` draws them on screen or as PNG or SVG, and `figure_csv` writes their data.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Booleans, Floats, Integers

# An index into the sources' palette, a source's own "#rrggbb", or a theme's colour such as "dim".
ColourKey = int | str
Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class AudioClip:
    """Mono or stereo audio that belongs to a figure. `make` is not called until it is played."""

    name: str
    rate: int
    frames: int
    make: Callable[[], Floats]
    colour: ColourKey = "text"

    @classmethod
    def of(cls, name: str, rate: int, samples: Floats, colour: ColourKey = "text") -> "AudioClip":
        return cls(name, rate, len(samples), lambda: samples, colour)

    @cached_property
    def samples(self) -> Floats:
        """(frames, channels), lowered if a peak would exceed full scale."""
        samples = self.make().reshape(self.frames, -1)
        return (samples / abs(samples).max(initial=1)).astype("float32")


@dataclass(frozen=True)
class Axis:
    label: str | None = None  # includes the unit; "" shows numbers only, and None hides the axis
    limits: Range | None = None  # None fits the data
    log: bool = False
    ticks: Mapping[float, str] | None = None  # text by position; None chooses round numbers
    playhead: bool = False  # this is the audio's time in seconds, so the playhead moves along it


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, broken wherever `y` is NaN. Any layer with a `name` is listed in the legend."""

    x: ArrayLike
    y: ArrayLike
    colour: ColourKey = 0
    name: str = ""
    style: str = "solid"  # or "thin", "thick", "dashed", "marked" (with a dot on each point)


@dataclass(frozen=True, eq=False)
class Markers:
    x: ArrayLike
    y: ArrayLike
    colour: ColourKey = 0
    name: str = ""
    shape: str = "speck"  # or "dot", "square", "ring", "small ring", "diamond", "left", "right"
    handle: str = ""  # makes them draggable; a drag reports this name and the marker's index
    numbered: bool = False  # writes 1, 2, 3... beside them


@dataclass(frozen=True)
class Rectangle:
    x: Range
    y: Range
    colour: ColourKey = 0
    opacity: float = 0.35  # of the fill; the outline is solid


@dataclass(frozen=True)
class Text:
    """Words centred on a point."""

    x: float
    y: float
    text: str
    colour: ColourKey = "dim"


@dataclass(frozen=True)
class XSpan:
    """A shaded range of x over the figure's whole height. With no width it is a dashed line."""

    start: float
    stop: float
    colour: ColourKey = "dim"
    name: str = ""


@dataclass(frozen=True, eq=False)
class Heatmap:
    """A matrix that fills the figure, with its first row at the bottom.

    If `limits` lie on both sides of zero, negative values are blue and positive ones orange.
    """

    values: Floats
    limits: Range
    unit: str = ""  # if given, the legend shows the colour scale with this unit
    colours: Sequence[ColourKey] = (0,)
    colour_indices: Integers | None = None  # each cell's index into `colours`
    walls: Booleans | None = None  # cells to paint solid grey
    smooth: bool = False  # interpolate between cells


@dataclass(frozen=True, eq=False)
class LanePlot:
    """Each row of `values` as a filled curve in a lane of its own, the first at the top."""

    values: Floats  # (lanes, points), from -1 to 1; the points are evenly spread along the x axis
    colours: Sequence[ColourKey]
    names: Sequence[str] = ()
    sounds: Sequence[AudioClip] = ()  # what a click on each lane plays
    waveforms: bool = False  # if not, negative values are drawn in the error colour


@dataclass(frozen=True, eq=False)
class Bars:
    """Horizontal bars labelled with their values, the first at the top. NaN leaves a gap."""

    values: Sequence[float]
    colours: Sequence[ColourKey]
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers in rows and columns, with one decimal. Each row has a name and a colour."""

    values: Floats  # (rows, columns)
    names: Sequence[str]
    columns: Sequence[str]
    colours: Sequence[ColourKey]


FigureLayer = Line | Markers | Rectangle | Text | XSpan | Heatmap | LanePlot | Bars | Table


class Figure:
    """One chart. `square` keeps its plotting area square, and `caption` is written below it.

    An `editable` figure reports a drag that starts anywhere in it, not only on a draggable marker.
    """

    def __init__(
        self, title: str, x: Axis, y: Axis, *layers: FigureLayer,
        square: bool = False, editable: bool = False, caption: str = "",
    ) -> None:  # fmt: skip
        self.title, self.x, self.y, self.layers = title, x, y, layers
        self.square, self.editable, self.caption = square, editable, caption

    @property
    def sounds(self) -> list[AudioClip]:
        """The audio of its lanes, from the top down."""
        return [s for layer in self.layers if isinstance(layer, LanePlot) for s in layer.sounds]


def vertical_line(x: float, colour: ColourKey = "dim", name: str = "") -> XSpan:
    return XSpan(x, x, colour, name)


def masked_line(mask: Booleans, x: Floats, y: Floats, colour: ColourKey, name: str) -> Line:
    """The parts of a line where `mask` is true, each extended by one point at both ends."""
    return Line(x, np.where(np.convolve(mask, np.ones(3), "same"), y, np.nan), colour, name)


def table(
    title: str,
    values: ArrayLike,
    names: Sequence[str],
    columns: Sequence[str],
    colours: Sequence[ColourKey],
) -> Figure:
    return Figure(title, Axis(), Axis(), Table(np.asarray(values), names, columns, colours))


def bar_chart(label: str, bars: Bars, limits: Range | None = None) -> Figure:
    """`label` and `limits` are those of the axis of values."""
    return Figure("", Axis(label, limits), Axis(), bars)
