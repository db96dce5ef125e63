"""The scatter of two channels, with the directions that each method takes for the sources."""

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.display.figures import (
    Axis,
    ColourKey,
    Figure,
    Line,
    Markers,
)


def _source_directions(
    unmixing: Floats, reach: float, colour: ColourKey, name: str, style: str = "solid"
) -> list[Line]:
    """A line through the origin along each column of the inverse of an unmixing matrix."""
    columns = np.linalg.inv(unmixing)
    ends = 2 * reach * columns / np.linalg.norm(columns, axis=0)
    return [
        Line([-a, a], [-b, b], colour, "" if k else name, style) for k, (a, b) in enumerate(ends.T)
    ]


def scatter_figure(
    x: Floats,
    guess: Booleans,
    independent: Booleans,
    truth: Floats,
    by_jade: Floats,
    by_ice: Floats,
) -> Figure:
    """The samples, coloured by ICE's `guess` at which are `independent`, under three unmixings."""
    reach = 1.1 * float(np.quantile(np.abs(x), 0.998))
    return Figure(
        f"ICE's guess at each state, {np.mean(guess == independent):.0%} right",
        Axis("first channel", (-reach, reach)),
        Axis("second channel", (-reach, reach)),
        Markers(x[guess, 0], x[guess, 1], "plain", "independent?"),
        Markers(x[~guess, 0], x[~guess, 1], 3, "dependent?"),
        *_source_directions(by_jade, reach, 1, "JADE"),
        *_source_directions(by_ice, reach, 2, "ICE"),
        *_source_directions(truth, reach, "text", "true", "dashed"),
        square=True,
    )
