"""The figures of Compare: the bar chart of scores and the box plot of ratings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from workbench.display.figures import (
    Axis,
    ColourKey,
    Figure,
    FigureLayer,
    Line,
    Markers,
    Range,
    Rectangle,
    Text,
)
from workbench.listening.briefing import BANDS
from workbench.listening.formats import CONTROLS

if TYPE_CHECKING:
    from workbench.listening.statistics import Summary

KEY = "Boxes: quartiles and median. Diamonds: the mean, with its 95% interval."
_FULL_KEY = (
    f"{KEY} Arrows: it goes on past the scale. Whiskers: the furthest ratings within 1.5 box "
    "lengths. Rings: those beyond."
)
_LONGEST_NAME = 36  # characters


def shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    return f"{name[: longest // 2]}…{name[-longest // 2 :]}" if len(name) > longest else name


def scores_chart(label: str, scores: Mapping[int, float]) -> Figure:
    """Upright bars for scores by index in the line-up, each in its entry's colour."""
    bars = [
        Rectangle((x - 0.35, x + 0.35), (0, score), index, opacity=1)
        for x, (index, score) in enumerate(scores.items())
    ]
    numbers = {float(x): str(index + 1) for x, index in enumerate(scores)}
    return Figure(
        "", Axis(None, (-0.6, max(len(bars), 3) - 0.4), ticks=numbers), Axis(label), *bars
    )


def ratings_plot(
    summaries: "Mapping[str, Summary]", title: str = "", bands: Sequence[str] = BANDS
) -> Figure:
    """A box for each condition. With a `title` it stands alone, so it gives each n and a key."""
    top = 0.4 + 0.7 * max(len(summaries) / 6, 1)  # leaves a line above the boxes for the bands
    layers: list[FigureLayer] = [Text(20 * n + 10, 0.2 + top / 2, b) for n, b in enumerate(bands)]
    names = dict[float, str]()
    for row, (name, summary) in enumerate(summaries.items()):
        layers += box_layers(summary, -row, "dim" if name in CONTROLS else "accent", (0, 100))
        short = shortened(name)
        names[-row] = f"{short} (n = {summary.n})" if title else short
    x = Axis("Rating", (-2, 102), ticks={x: str(x) for x in range(0, 101, 20)})
    y = Axis(limits=(0.3 - max(len(names), 2), top), ticks=names)
    return Figure(title, x, y, *layers, caption=_FULL_KEY if title else "")


def box_layers(s: "Summary", y: float, colour: ColourKey, scale: Range) -> Iterator[FigureLayer]:
    """One horizontal box, and under it the mean, whose interval is cut at the ends of `scale`."""
    top, bottom, middle, under = y + 0.3, y - 0.14, y + 0.08, y - 0.3
    yield Rectangle((s.q1, s.q3), (bottom, top), colour)
    # A quartile that is interpolated towards an outlier can lie beyond the whisker's end.
    for whisker in ((min(s.whisker_low, s.q1), s.q1), (s.q3, max(s.whisker_high, s.q3))):
        yield Line(whisker, [middle] * 2, colour, style="thin")
    yield Line([s.median] * 2, [bottom, top], colour, style="thick")
    yield Markers(s.outliers, [middle] * len(s.outliers), colour, shape="small ring")
    if s.ci_low is not None and s.ci_high is not None:
        ends = max(s.ci_low, scale[0]), min(s.ci_high, scale[1])
        yield Line(ends, [under] * 2, "text")
        for end, uncut, arrow in zip(ends, (s.ci_low, s.ci_high), ("left", "right"), strict=True):
            if end != uncut:
                yield Markers([end], [under], "text", shape=arrow)
    yield Markers([s.mean], [under], "text", shape="diamond")
