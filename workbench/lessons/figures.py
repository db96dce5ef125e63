"""Figures as plain data, which the window, PNG, SVG and CSV all draw on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Booleans, Floats, Integers

Colour = int | str  # an index into the sources' palette, or a theme's colour: "text", "dim", "wave"
Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Sound:
    """Mono or stereo samples, made only when they are heard."""

    name: str
    rate: int
    frames: int
    make: Callable[[], Floats]
    colour: Colour = "text"

    @classmethod
    def of(cls, name: str, rate: int, samples: Floats, colour: Colour = "text") -> "Sound":
        return cls(name, rate, len(samples), lambda: samples, colour)

    @cached_property
    def samples(self) -> Floats:
        samples = self.make().reshape(self.frames, -1)
        return (samples / abs(samples).max(initial=1)).astype("float32")


@dataclass(frozen=True)
class Axis:
    label: str = ""  # with its unit; an axis without one is not drawn
    limits: Range | None = None  # None fits the data
    log: bool = False
    whole: bool = False  # it counts things, so its ticks are whole numbers
    heard: bool = False  # it is the sounds' time in seconds, so the playhead runs along it


@dataclass(frozen=True, eq=False)
class Line:
    x: ArrayLike
    y: ArrayLike
    colour: Colour = 0
    name: str = ""
    style: str = "solid"  # or "dashed", "thin", "dotted" (solid with a dot on each point)


@dataclass(frozen=True, eq=False)
class Points:
    x: ArrayLike
    y: ArrayLike
    colour: Colour = 0
    name: str = ""
    shape: str = "speck"  # or "dot", "square", "ring"
    handle: str = ""  # what a touch calls them, if they can be dragged
    numbered: bool = False  # from 1, as messages speak of them


@dataclass(frozen=True)
class Band:
    """A shaded stretch of the x axis, or a rule if it has no width."""

    start: float
    stop: float
    colour: Colour = "dim"
    name: str = ""


@dataclass(frozen=True, eq=False)
class Image:
    """It covers the figure, first row lowest. Limits on both sides of zero get two colours."""

    values: Floats
    limits: Range
    unit: str = ""  # of the colour scale, which is shown if there is one
    colours: Sequence[Colour] = (0,)
    owners: Integers | None = None  # each cell's index into `colours`
    walls: Booleans | None = None
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Lanes:
    """A filled curve for each row, top down, over evenly spaced places on the x axis."""

    values: Floats  # from 0 to 1, or from -1
    colours: Sequence[Colour]
    names: Sequence[str] = ()
    sounds: Sequence[Sound] = ()  # what a click on each lane plays
    waves: bool = False  # otherwise what lies below zero is drawn as a fault


@dataclass(frozen=True, eq=False)
class Bars:
    """One to a row, top down."""

    values: Sequence[float]
    colours: Sequence[Colour]
    names: Sequence[str]
    form: str = "{:.1f}"


Layer = Line | Points | Band | Image | Lanes | Bars


class Figure:
    def __init__(
        self,
        title: str,
        x: Axis,
        y: Axis,
        *layers: Layer,
        square: bool = False,
        drawable: bool = False,
    ) -> None:
        """The experiment's tools work on a `drawable` figure."""
        self.title, self.x, self.y, self.layers = title, x, y, layers
        self.square, self.drawable = square, drawable


@dataclass(frozen=True)
class Stack:
    """Figures side by side or one above another. None is one that is still being computed."""

    across: bool
    items: Sequence["Layout"]
    shares: Sequence[float]


Layout = Figure | Stack | None
BLANK = Stack(True, (), ())


def beside(*items: Layout, shares: Sequence[float] = ()) -> Stack:
    return Stack(True, items, shares or [1] * len(items))


def above(*items: Layout, shares: Sequence[float] = ()) -> Stack:
    return Stack(False, items, shares or [1] * len(items))


def only_where(shown: Booleans, x: Floats, y: Floats, colour: Colour, name: str) -> Line:
    """The stretches of a line that are marked, joined to their neighbours."""
    return Line(x, np.where(np.convolve(shown, np.ones(3), "same"), y, np.nan), colour, name)


def figures_in(layout: Layout) -> Iterator[Figure]:
    if isinstance(layout, Stack):
        for item in layout.items:
            yield from figures_in(item)
    elif layout:
        yield layout


def completed(layout: Layout, earlier: Layout) -> Layout:
    """With the earlier figures in place of those that are not ready, so that nothing flickers."""
    if isinstance(layout, Stack) and isinstance(earlier, Stack):
        olds = chain(earlier.items, repeat(None))
        items = [completed(*pair) for pair in zip(layout.items, olds, strict=False)]
        return Stack(layout.across, items, layout.shares)
    return layout or earlier
