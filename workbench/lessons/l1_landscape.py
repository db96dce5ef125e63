"""The l1 criterion for two atoms in the plane (Gribonval and Schnass 2010)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.sparse.landscape import (
    bernoulli_gaussian,
    criterion,
    directions,
    is_identifiable,
    local_minima,
)
from workbench.display.figure_layout import above, beside
from workbench.display.figures import Axis, Figure, Heatmap, Line, Markers
from workbench.lessons.controls import slider
from workbench.lessons.experiment import Drag, Experiment, LessonOutput, Outputs

_FIRST_ANGLE = 20  # of the first true atom, in degrees
_AXIS_LIMIT = 3.5
_MOST_DRAWN = 2000
_TWENTIETHS = [n / 20 for n in range(20)]
_SAMPLES = (30, 100, 300, 1000, 3000, 10000)


@dataclass(frozen=True)
class Landscape(Experiment):
    guess: tuple[int, ...] = (50, 140)  # the angles of the two atoms that the user drags
    p: float = slider(0.3, "Density p", "The chance that an atom is used.", _TWENTIETHS[1:])
    coherence: float = slider(0.2, "Coherence μ", "The cosine between the atoms.", _TWENTIETHS)
    samples: int = slider(1000, "Signals N", "How many points there are.", _SAMPLES)

    def dragged(self, drag: Drag) -> Self:
        """Turn one atom by its handle among the signals, or set both angles in the landscape."""
        (x, y), guess = drag.end, list(self.guess)
        if drag.handle and drag.handle[0] != "pair":
            guess[int(drag.handle[0])] = round(np.degrees(np.arctan2(y, x)))
        else:
            guess = [round(x), round(y)]
        return replace(self, guess=tuple(angle % 180 for angle in guess))

    def outputs(self) -> Outputs:
        apart = round(np.degrees(np.arccos(self.coherence)))
        truth = _FIRST_ANGLE, _FIRST_ANGLE + apart
        codes = bernoulli_gaussian(self.p, (2, self.samples), np.random.default_rng(0))
        x = directions(np.array(truth)) @ codes
        costs = criterion(x, np.arange(180.0))
        minima = np.argwhere(np.triu(local_minima(costs)))
        local = bool(is_identifiable(codes, np.cos(np.radians(apart))))
        lowest = bool(costs[truth] <= costs.min())

        space = -_AXIS_LIMIT, _AXIS_LIMIT
        ends = 0.85 * _AXIS_LIMIT * directions(np.array(self.guess))
        cloud = Figure(
            "The signals",
            Axis("x₁", space),
            Axis("x₂", space),
            Markers(x[0, :_MOST_DRAWN], x[1, :_MOST_DRAWN], "plain"),
            *(Line([-a, a], [-b, b], 1) for a, b in ends.T),
            *(
                Markers([a, -a], [b, -b], 1, "" if k else "your atoms", "dot", str(k))
                for k, (a, b) in enumerate(ends.T)
            ),
            square=True,
        )
        depth = (costs.min() / costs) ** 4  # the fourth power makes the narrow valleys visible
        angles = -0.5, 179.5
        landscape = Figure(
            "The criterion",
            Axis("first atom (degrees)", angles),
            Axis("second atom (degrees)", angles),
            Heatmap(depth, (0, 1), "(min F / F)⁴", ("plain",), smooth=True),
            Markers(truth, truth[::-1], 2, "truth", "ring"),
            Markers(minima.T.ravel(), minima.T[::-1].ravel(), 3, "minima", "square"),
            Markers(self.guess[:1], self.guess[1:], 1, "", "dot", "pair"),
            square=True,
            editable=True,
        )
        rule = Figure(
            "The rule μ < 1 − p",
            Axis("density p", (0, 1)),
            Axis("μ", (0, 1)),
            Line([0, 1], [1, 0], "dim", style="dashed"),
            Markers([self.p], [self.coherence], 2 if local else "error", shape="dot"),
        )
        state = "a local minimum only" if local else "not a minimum"
        state = "the lowest minimum" if lowest else state
        below = self.coherence < 1 - self.p - 1e-9
        side = "below" if below else "not below"
        if below != local:
            state += f": the rule is for endless signals, and chance sways these {self.samples}"
        elif local and not lowest:
            state += ": the rule promises no more than that"
        excess = costs[self.guess] / costs[truth] - 1
        yours = f"cost {abs(excess):.1%} {'less' if excess < 0 else 'more'} than the true ones"
        finding = (
            f"μ is {side} 1 − p, and the true atoms are {state}. Your atoms "
            f"{yours if np.isfinite(excess) else 'coincide, so they cannot make the signals'}."
        )
        results: dict[str, object] = {"local_minimum": local, "global_minimum": lowest}
        results |= {"minima": minima, "truth": truth}
        layout = beside(above(cloud, rule, shares=(2, 1)), landscape, shares=(3, 4))
        yield LessonOutput(layout, finding, results)


EXPERIMENTS = {"landscape": Landscape}
