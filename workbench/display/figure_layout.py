"""Arranging figures in rows and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from workbench.display.figures import Figure


@dataclass(frozen=True)
class Stack:
    """Layouts side by side or one above another, with sizes in proportion to `shares`."""

    horizontal: bool
    items: Sequence["Layout"]
    shares: Sequence[float]


Layout = Figure | Stack | None  # None stands for a figure that is still being computed
BLANK = Stack(True, (), ())  # a space that stays empty


def beside(*items: Layout, shares: Sequence[float] = ()) -> Stack:
    return Stack(True, items, shares or [1] * len(items))


def above(*items: Layout, shares: Sequence[float] = ()) -> Stack:
    return Stack(False, items, shares or [1] * len(items))


def figures_in(layout: Layout) -> Iterator[Figure]:
    if isinstance(layout, Stack):
        for item in layout.items:
            yield from figures_in(item)
    elif layout:
        yield layout


def with_earlier_figures(layout: Layout, earlier: Layout) -> Layout:
    """Replace each None by what `earlier` has in that position, so that nothing flickers."""
    if isinstance(layout, Stack) and isinstance(earlier, Stack):
        items = map(with_earlier_figures, layout.items, chain(earlier.items, repeat(None)))
        return Stack(layout.horizontal, list(items), layout.shares)
    return layout or earlier
