"""Statistics of a listening test: a summary of each condition, and paired tests between them."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.comparing.significance import confidence_half_width, holm, t_test, wilcoxon
from workbench.core.errors import WorkbenchError
from workbench.core.steps import Steps
from workbench.listening.ratings import Rating
from workbench.listening.screening import BY_HAND, Listener, WaivedItem, screen_listeners

_MOST_CONDITIONS = 200  # every pair of them is tested
_ConditionScores = dict[tuple[str, str, str], float]  # of one condition, by listener, test and item


@dataclass(frozen=True)
class Summary:
    """Statistics of all ratings of one condition. With only one rating, the interval is None."""

    n: int
    mean: float
    median: float
    ci_low: float | None
    ci_high: float | None
    q1: float
    q3: float
    whisker_low: float
    whisker_high: float
    outliers: tuple[float, ...]

    @property
    def interval_text(self) -> str:
        return "" if self.ci_low is None else f"{self.ci_low:.1f} to {self.ci_high:.1f}"


@dataclass(frozen=True)
class PairedTest:
    """Tests of `a` against the worse-rated `b`, on each listener's mean difference over items."""

    a: str
    b: str
    listeners: int
    difference: float
    p_t: float
    p_t_holm: float
    p_wilcoxon: float
    p_wilcoxon_holm: float


@dataclass(frozen=True)
class Report:
    listeners: tuple[Listener, ...]
    excluded: tuple[str, ...]
    conditions: dict[str, Summary]  # the best first
    pairs: tuple[PairedTest, ...]
    waived_items: tuple[WaivedItem, ...]

    @property
    def headline(self) -> str:
        return (
            f"{len(self.listeners) - len(self.excluded)} of {len(self.listeners)} listeners count."
        )

    @property
    def exclusions(self) -> list[str]:
        excluded = set(self.excluded)
        return [
            f"{each.title} is {BY_HAND}."
            if BY_HAND in each.reasons
            else f"{each.title} is screened out: {' and '.join(each.reasons)}."
            for each in self.listeners
            if each.id in excluded
        ]

    @property
    def remarks(self) -> list[str]:
        """Who is left out and why, and which items screening ignored."""
        return [*self.exclusions, *(item.text for item in self.waived_items)]


def analyse(
    ratings: Sequence[Rating],
    screen: bool = True,
    item: str | None = None,
    exclude: Collection[str] = (),
) -> Steps[Report]:
    """Summarise and compare the conditions, on one `item` or all. Screening uses all items.

    Listeners whose ids are in `exclude` are left out, with or without screening.
    """
    listeners, waived = screen_listeners(ratings, exclude)
    excluded = tuple(
        each.id for each in listeners if each.id in exclude or (screen and each.reasons)
    )
    counted = {listener.id for listener in listeners}.difference(excluded)
    scores: dict[str, _ConditionScores] = defaultdict(dict)
    for r in ratings:
        if r.listener in counted and item in (None, r.item):
            scores[r.condition][r.listener, r.test, r.item] = r.score
    if len(scores) > _MOST_CONDITIONS:
        raise WorkbenchError(
            f"The ratings name {len(scores)} conditions, and at most {_MOST_CONDITIONS} can be "
            "compared. Give a condition the same name in every item."
        )
    summaries = {name: summary(np.array(list(own.values()), float)) for name, own in scores.items()}
    ranked = sorted(summaries, key=lambda name: (-summaries[name].mean, name))
    tested, named_pairs = [], list(combinations(ranked, 2))
    for index, (a, b) in enumerate(named_pairs):
        if len(means := _mean_differences(scores[a], scores[b])) > 1:
            t, rank = t_test(means), wilcoxon(means)
            tested.append(PairedTest(a, b, len(means), float(means.mean()), t, t, rank, rank))
        yield (index + 1) / len(named_pairs)
    # Holm's correction needs the p-values of all pairs, so it is filled in afterwards.
    by_t, by_rank = holm([p.p_t for p in tested]), holm([p.p_wilcoxon for p in tested])
    corrected = zip(tested, by_t, by_rank, strict=True)
    pairs = tuple(replace(p, p_t_holm=t, p_wilcoxon_holm=rank) for p, t, rank in corrected)
    conditions = {name: summaries[name] for name in ranked}
    return Report(listeners, excluded, conditions, pairs, waived if screen else ())


def summary(scores: Floats) -> Summary:
    """The interval is Student's at 95 %, and the whiskers are Tukey's, at 1.5 box lengths."""
    mean, (q1, median, q3) = float(scores.mean()), np.percentile(scores, [25, 50, 75]).tolist()
    low = high = None
    if len(scores) > 1:
        reach = confidence_half_width(scores)
        low, high = mean - reach, mean + reach
    inside = (q1 - 1.5 * (q3 - q1) <= scores) & (scores <= q3 + 1.5 * (q3 - q1))
    whiskers = float(scores[inside].min()), float(scores[inside].max())
    outliers = tuple(np.unique(scores[~inside]).tolist())
    return Summary(len(scores), mean, median, low, high, q1, q3, *whiskers, outliers)


def _mean_differences(a: _ConditionScores, b: _ConditionScores) -> Floats:
    """Each listener's mean of a - b, over the items on which they rated both."""
    gaps = defaultdict(list)
    for key in a.keys() & b.keys():
        gaps[key[0]].append(a[key] - b[key])
    return np.array([math.fsum(own) / len(own) for _, own in sorted(gaps.items())])
