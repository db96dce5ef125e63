"""Means with intervals, and paired tests. Methods are only ever compared on the same items."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.comparing.significance import confidence_half_width, holm, t_test, wilcoxon
from workbench.evaluation.results import Results
from workbench.listening.statistics import Summary, summary

Case = tuple[str, str]  # an item and a source


@dataclass(frozen=True)
class PairedDifference:
    """Of `better` less `worse`, over the items. The p-values have Holm's correction."""

    better: str
    worse: str
    n: int
    difference: float
    ci_low: float
    ci_high: float
    p_t: float
    p_wilcoxon: float


@dataclass(frozen=True)
class Comparison:
    """One figure, of one source or of all, on the cases that all the compared methods have.

    Each item gives one value: its mean over those sources.
    """

    values: dict[str, Floats]  # by method, in the order of `items`
    items: list[str]
    left_out: list[Case]  # which only some of the compared methods have
    too_few: dict[str, int]  # the methods that are not compared, with how many cases each has
    cases: int

    def summaries(self) -> dict[str, Summary]:
        return {method: summary(values) for method, values in self.values.items()}

    def differences(self) -> list[PairedDifference]:
        if len(self.items) < 2:
            return []
        ranked = sorted(self.values, key=lambda method: -self.values[method].mean())
        gaps = {(a, b): self.values[a] - self.values[b] for a, b in combinations(ranked, 2)}
        tests = (holm([test(gap) for gap in gaps.values()]) for test in (t_test, wilcoxon))
        found = []
        for ((a, b), gap), p_t, p_rank in zip(gaps.items(), *tests, strict=True):
            mean, reach = float(gap.mean()), confidence_half_width(gap)
            found.append(
                PairedDifference(a, b, len(gap), mean, mean - reach, mean + reach, p_t, p_rank)
            )
        return found


def compare(results: Results, figure: str, source: str | None = None) -> Comparison:
    """Compare the methods on the cases that they share.

    A method that has no more than half of the cases is left out, or too few would be shared.
    """
    scores: dict[str, dict[Case, float]] = {method: {} for method in results.methods}
    for row in results.rows:
        if figure in row.figures and source in (None, row.source):
            scores[row.method][row.item, row.source] = row.figures[figure]
    cases = list(dict.fromkeys(case for own in scores.values() for case in own))
    compared = {method: own for method, own in scores.items() if 2 * len(own) > len(cases)}
    shared = [case for case in cases if all(case in own for own in compared.values())]
    return Comparison(
        {method: _by_item(own, shared) for method, own in compared.items() if shared},
        list(dict.fromkeys(item for item, _ in shared)),
        sorted(set(cases) - set(shared)),
        {method: len(own) for method, own in scores.items() if cases and method not in compared},
        len(cases),
    )


def mean_seconds(results: Results, items: Iterable[str]) -> dict[str, float]:
    """For each method that has run on all of these items."""
    times = {(row.method, row.item): row.seconds for row in results.rows}
    items = list(items)
    own = {method: [times.get((method, item)) for item in items] for method in results.methods}
    return {m: float(np.array(t).mean()) for m, t in own.items() if t and None not in t}


def _by_item(scores: dict[Case, float], cases: Iterable[Case]) -> Floats:
    items = defaultdict(list)
    for case in cases:
        items[case[0]].append(scores[case])
    return np.array([np.mean(own) for own in items.values()])
