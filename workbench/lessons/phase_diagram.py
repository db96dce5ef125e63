"""When the l1 criterion identifies two atoms: coherence against density (Gribonval 2012)."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.sparse.landscape import (
    bernoulli_gaussian,
    criterion,
    directions,
    is_identifiable,
    local_minima,
)
from workbench.display.figure_layout import above, beside
from workbench.display.figures import Axis, Figure, Heatmap, Line
from workbench.lessons.controls import slider
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs

_EVENTS = "A local minimum", "The global minimum", "The only minimum"
_CENTRES = np.arange(0.05, 1, 0.1)  # of the diagram's cells, on both axes
_ANGLES = np.arange(0.0, 180, 2)


@dataclass(frozen=True)
class PhaseDiagram(Experiment):
    samples: int = slider(
        1000, "Signals N", "How many signals each draw has.", (30, 100, 300, 1000, 3000)
    )
    draws: int = slider(20, "Draws", "How often each cell is tried.", (5, 10, 20, 50))

    def outputs(self) -> Outputs:
        rng, counts = np.random.default_rng(0), np.zeros((len(_EVENTS), *[len(_CENTRES)] * 2))
        for draw in range(1, self.draws + 1):
            for row, coherence in enumerate(_CENTRES):
                for column, p in enumerate(_CENTRES):
                    counts[:, row, column] += self._trial(coherence, p, rng)
                yield None
            yield self._output(100 * counts / draw, draw)

    def _trial(self, coherence: float, p: float, rng: np.random.Generator) -> tuple[bool, ...]:
        """Draw two atoms and their signals, and say which of _EVENTS the true atoms are."""
        apart = round(np.degrees(np.arccos(coherence)) / 2)  # in steps of _ANGLES
        first = int(rng.integers(len(_ANGLES) - apart))
        truth, codes = (first, first + apart), bernoulli_gaussian(p, (2, self.samples), rng)
        if not is_identifiable(codes, np.cos(np.radians(2 * apart))):
            return False, False, False
        costs = criterion(directions(_ANGLES[[*truth]]) @ codes, _ANGLES)
        lowest = costs[truth] <= costs.min()
        return True, lowest, lowest and local_minima(costs).sum() == 2  # a pair and its swap

    def _output(self, rates: Floats, draws: int) -> LessonOutput:
        axes = Axis("density p", (0, 1)), Axis("coherence μ", (0, 1))
        rule = Line([0, 1], [1, 0], 1, "μ = 1 − p")
        figures = [
            Figure(event, *axes, Heatmap(rate, (0, 100), "%"), rule, square=True)
            for event, rate in zip(_EVENTS, rates, strict=True)
        ]
        margin = 1 - _CENTRES - _CENTRES[:, None]
        inside, outside = (rates[:, side].mean(axis=1) for side in (margin > 0.05, margin < -0.05))
        finding = (
            f"In {draws} draws to a cell, the true atoms are a local minimum {inside[0]:.0f} % of "
            f"the time below the line and {outside[0]:.0f} % above it. Below it they are the only "
            f"minimum in {inside[2]:.0f} %."
        )
        results = {"below": inside, "above": outside, "events": _EVENTS, "percent": rates}
        return LessonOutput(
            beside(figures[0], above(*figures[1:]), shares=(5, 4)), finding, results
        )


EXPERIMENTS = {"diagram": PhaseDiagram}
