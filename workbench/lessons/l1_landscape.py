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
from workbench.lessons.experiment import Board, Boards, Experiment, Touch, slider
from workbench.lessons.figures import Axis, Figure, Image, Line, Points, above, beside

_FIRST = 20  # the first true atom's angle
_REACH = 3.5
_MOST_DRAWN = 2000


@dataclass(frozen=True)
class Landscape(Experiment):
    guess: tuple[int, ...] = (50, 140)  # the user's two angles
    p: float = slider(
        0.3, "Density p", "The chance that an atom is used.", (n / 20 for n in range(1, 20))
    )
    coherence: float = slider(
        0.2, "Coherence μ", "The cosine between the atoms.", (n / 20 for n in range(20))
    )
    samples: int = slider(
        1000, "Signals N", "How many points there are.", (30, 100, 300, 1000, 3000, 10000)
    )

    def touched(self, touch: Touch) -> Self:
        (x, y), guess = touch.end, list(self.guess)
        if touch.held and touch.held[0] != "pair":
            guess[int(touch.held[0])] = round(np.degrees(np.arctan2(y, x)))
        else:
            guess = [round(x), round(y)]
        return replace(self, guess=tuple(angle % 180 for angle in guess))

    def boards(self) -> Boards:
        apart = round(np.degrees(np.arccos(self.coherence)))
        truth = _FIRST, _FIRST + apart
        codes = bernoulli_gaussian(self.p, (2, self.samples), np.random.default_rng(0))
        x = directions(np.array(truth)) @ codes
        costs = criterion(x, np.arange(180.0))
        minima = np.argwhere(np.triu(local_minima(costs)))
        local = bool(is_identifiable(codes, np.cos(np.radians(apart))))
        lowest = bool(costs[truth] <= costs.min())

        space, ends = (-_REACH, _REACH), 0.85 * _REACH * directions(np.array(self.guess))
        cloud = Figure(
            "The signals",
            Axis("x₁", space),
            Axis("x₂", space),
            Points(x[0, :_MOST_DRAWN], x[1, :_MOST_DRAWN], "plain"),
            *(Line([-a, a], [-b, b], 1) for a, b in ends.T),
            *(
                Points([a, -a], [b, -b], 1, "" if k else "your atoms", "dot", str(k))
                for k, (a, b) in enumerate(ends.T)
            ),
            square=True,
        )
        depth = (costs.min() / costs) ** 4  # the power brings out the creases
        angles = -0.5, 179.5
        landscape = Figure(
            "The criterion",
            Axis("first atom (degrees)", angles),
            Axis("second atom (degrees)", angles),
            Image(depth, (0, 1), "(min F / F)⁴", ("plain",), smooth=True),
            Points(truth, truth[::-1], 2, "truth", "ring"),
            Points(
                np.r_[minima[:, 0], minima[:, 1]],
                np.r_[minima[:, 1], minima[:, 0]],
                3,
                "minima",
                "square",
            ),
            Points(self.guess[:1], self.guess[1:], 1, "", "dot", "pair"),
            square=True,
            drawable=True,
        )
        rule = Figure(
            "The rule μ < 1 − p",
            Axis("density p", (0, 1)),
            Axis("μ", (0, 1)),
            Line([0, 1], [1, 0], "dim", style="dashed"),
            Points([self.p], [self.coherence], 2 if local else "error", shape="dot"),
        )
        state = (
            "the lowest minimum" if lowest else "a local minimum only" if local else "not a minimum"
        )
        below = self.coherence < 1 - self.p - 1e-9
        side = "below" if below else "not below"
        if below != local:
            state += f": the rule is for endless signals, and chance sways these {self.samples}"
        elif local and not lowest:
            state += ": the rule promises no more than that"
        excess = costs[self.guess] / costs[truth] - 1
        yours = f"cost {abs(excess):.1%} {'less' if excess < 0 else 'more'} than the true ones"
        words = (
            f"μ is {side} 1 − p, and the true atoms are {state}. Your atoms "
            f"{yours if np.isfinite(excess) else 'coincide, so they cannot make the signals'}."
        )
        results = {
            "local_minimum": local,
            "global_minimum": lowest,
            "minima": minima,
            "truth": truth,
        }
        layout = beside(above(cloud, rule, shares=(2, 1)), landscape, shares=(3, 4))
        yield Board(layout, words, results)


EXPERIMENTS = {"landscape": Landscape}
