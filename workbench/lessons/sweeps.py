"""Curves that are measured point by point, and drawn while they fill in."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.display.figure_layout import Layout
from workbench.display.figures import ColourKey, Line
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs, outputs_of

Measurement = Generator[None, None, Sequence[float]]  # returns one value for each curve


@dataclass(frozen=True)
class SweepCurves:
    x: Sequence[float]
    values: Mapping[str, Sequence[float]]  # by the curve's name; NaN where not yet measured
    trials: int  # how many trials every point has had

    def at(self, name: str, x: float) -> float:
        return self.values[name][list(self.x).index(x)]

    def lines(self, *colours: ColourKey) -> list[Line]:
        pairs = zip(self.values.items(), colours or range(12), strict=False)
        return [Line(self.x, y, colour, name, "marked") for (name, y), colour in pairs]

    @property
    def results(self) -> dict[str, Any]:
        return {"x": self.x, "curves": self.values, "trials": self.trials}


Sweep = Iterator[SweepCurves | None]


def sweep(
    xs: Sequence[float],
    names: Sequence[str],
    measure: Callable[[Any, int], Measurement],
    trials: int = 1,
    average: Callable[..., Any] = np.mean,
) -> Sweep:
    """Average `measure(x, trial)` over the trials, and yield the curves after each measurement.

    Each trial visits every x before the next trial begins, so the whole shape shows early.
    """
    table = np.full((len(names), len(xs)), np.nan)
    measured: list[list[Sequence[float]]] = [[] for _ in xs]
    yield SweepCurves(xs, dict(zip(names, table.tolist(), strict=True)), 0)
    for trial in range(trials):
        for index, x in enumerate(xs):
            measured[index].append((yield from measure(x, trial)))
            table[:, index] = average(measured[index], axis=0)
            yield SweepCurves(xs, dict(zip(names, table.tolist(), strict=True)), len(measured[-1]))


@dataclass(frozen=True)
class SweepExperiment(Experiment):
    """An experiment whose result is one sweep."""

    def curves(self) -> Sweep:
        raise NotImplementedError

    def figures(self, curves: SweepCurves) -> Layout:
        raise NotImplementedError

    def finding(self, curves: SweepCurves) -> str:
        """Called only once every point has been measured."""
        raise NotImplementedError

    def outputs(self) -> Outputs:
        return outputs_of(self.curves(), self._output)

    def _output(self, curves: SweepCurves) -> LessonOutput:
        finding = self.finding(curves) if curves.trials else "Measuring…"
        return LessonOutput(self.figures(curves), finding, curves.results)
