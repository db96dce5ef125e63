"""One iteration of a fit's replay as figures: W, H, the model W H, and the cost."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.display.figure_layout import Layout, above, beside
from workbench.display.figures import Axis, ColourKey, Figure, Heatmap, LanePlot, Line, Markers
from workbench.methods.pictures import Cost, Replay

MOST_LANES = 24
_ROWS, _COLUMNS, _RANGE_DB, _LOWEST_HZ = 220, 600, 70, 40


class ReplayFigures:
    """`colours` and `numbers` are those of the components. Time counts from the replay's start.

    Of more than `MOST_LANES` components, only the strongest get a lane.
    """

    def __init__(
        self,
        replay: Replay,
        cost: Cost | None,
        seconds: float,
        colours: Sequence[ColourKey],
        numbers: Sequence[int],
    ) -> None:
        self._replay, self._cost, self._colours, self._numbers = replay, cost, colours, numbers
        self._palette = list(dict.fromkeys(colours))
        self._members = np.array([[c == own for c in colours] for own in self._palette], np.float32)
        top = float(replay.frequencies[-1])
        self._times = np.linspace(0, seconds, _COLUMNS + 1)
        self._bands = np.geomspace(_LOWEST_HZ, top, _ROWS + 1)
        self._time = Axis("time (s)", (0, seconds), playhead=True)
        self._frequency = Axis("frequency (Hz)", (_LOWEST_HZ, top), log=True)
        strongest = np.argsort(-replay.peaks[-1], kind="stable")[:MOST_LANES].tolist()
        self._lanes = sorted(strongest, key=lambda k: (self._palette.index(colours[k]), numbers[k]))

    def _levels(self, snapshot: int) -> Floats:
        return self._replay.factors(snapshot).levels(self._members, self._times, self._bands)

    def at(self, snapshot: int) -> Layout:
        factors, levels = self._replay.factors(snapshot), self._levels(snapshot)
        peak = self._levels(-1).sum(axis=0).max() + 1e-30
        decibels = 20 * np.log10(levels.sum(axis=0) / peak + 1e-9)
        model = Heatmap(decibels, (-_RANGE_DB, 0), "", self._palette, levels.argmax(0), smooth=True)
        spectra = factors.spectra_in(self._bands).reshape(_ROWS, len(self._colours), -1).max(axis=2)
        upper = Figure("The model W H", self._time, self._frequency, model)
        return beside(
            self._lane_figure("W", self._frequency, spectra.T),
            above(upper, self._cost_figure(snapshot), shares=(5, 2)) if self._cost else upper,
            self._lane_figure("H", self._time, factors.activations_in(self._times)),
            shares=(3, 6, 4),
        )

    def _lane_figure(self, title: str, axis: Axis, rows: Floats) -> Figure:
        lanes = self._lanes
        if len(lanes) < len(rows):
            title += f", the strongest {len(lanes)} of {len(rows)}"
        values = rows[lanes] / (rows[lanes].max(axis=1, keepdims=True) + 1e-30)
        colours, names = [self._colours[k] for k in lanes], [str(self._numbers[k]) for k in lanes]
        return Figure(title, axis, Axis(), LanePlot(values, colours, names))

    def _cost_figure(self, snapshot: int) -> Figure:
        assert self._cost
        x, y, now = self._cost.x, self._cost.y, int(self._replay.iterations[snapshot])
        dot = Markers(x[now : now + 1], y[now : now + 1], "text", shape="dot")
        axes = Axis("iteration"), Axis("cost", log=bool(y.min() > 0))
        return Figure("Cost", *axes, Line(x, y, "accent"), dot)
