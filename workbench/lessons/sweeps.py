"""Curves that are measured point by point, and drawn while they fill in."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.lessons.figures import Colour, Line

Measuring = Generator[None, None, Sequence[float]]  # returns a value for each curve


@dataclass(frozen=True)
class Curves:
    places: Sequence[float]
    values: Mapping[str, Sequence[float]]  # NaN where nothing is measured yet
    trials: int  # that every point has had

    def at(self, name: str, place: float) -> float:
        return self.values[name][list(self.places).index(place)]

    def lines(self, *colours: Colour, names: Sequence[str] = ()) -> list[Line]:
        pairs = zip(names or self.values, colours or range(12), strict=False)
        return [Line(self.places, self.values[n], colour, n, "dotted") for n, colour in pairs]

    def finding(self, words: Callable[[], str]) -> str:
        return words() if self.trials else "Measuring…"

    @property
    def results(self) -> dict[str, Any]:
        return {"x": self.places, "curves": self.values, "trials": self.trials}


def swept(
    places: Sequence[float],
    names: Sequence[str],
    measure: Callable[[Any, int], Measuring],
    trials: int = 1,
    average: Callable[..., Any] = np.mean,
) -> Iterator[Curves | None]:
    """`measure(place, trial)` everywhere once, and then again, so the whole shape shows early."""
    table = np.full((len(names), len(places)), np.nan)
    measured: list[list[Sequence[float]]] = [[] for _ in places]
    yield Curves(places, dict(zip(names, table.tolist(), strict=True)), 0)
    for trial in range(trials):
        for index, place in enumerate(places):
            measured[index].append((yield from measure(place, trial)))
            table[:, index] = average(measured[index], axis=0)
            yield Curves(places, dict(zip(names, table.tolist(), strict=True)), len(measured[-1]))
