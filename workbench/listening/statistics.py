"""Screening of listeners, each condition's summary, and paired tests between conditions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.comparing.significance import holm, interval_reach, signed_ranks, t_test
from workbench.core.errors import WorkbenchError
from workbench.core.steps import Steps
from workbench.listening.formats import MID_ANCHOR, REFERENCE
from workbench.listening.ratings import Rating

_HIGH_SCORE, _TOLERATED_PERCENT = 90, 15
_MOST_CONDITIONS = 200  # every pair of them is tested
_Scores = dict[tuple[str, str, str], float]  # of one condition, by listener, test and item


@dataclass(frozen=True)
class Listener:
    id: str
    name: str
    items: int
    reasons: tuple[str, ...]  # for screening out


@dataclass(frozen=True)
class Summary:
    """Of all ratings of one condition. One rating alone has no interval."""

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
class Pair:
    """`a` is the better. Each listener gives one difference: the mean over the items."""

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
    pairs: tuple[Pair, ...]

    @property
    def headline(self) -> str:
        return (
            f"{len(self.listeners) - len(self.excluded)} of {len(self.listeners)} listeners count."
        )

    @property
    def exclusions(self) -> list[str]:
        excluded = set(self.excluded)
        return [
            f"{f'{each.name} ({each.id[:8]})' if each.name else each.id} is screened out: "
            f"{' and '.join(each.reasons)}."
            for each in self.listeners
            if each.id in excluded
        ]


def analyse(
    ratings: Sequence[Rating], screen: bool = True, item: str | None = None
) -> Steps[Report]:
    """Listeners are screened on all items, even if only one is summarised."""
    listeners = screened(ratings)
    excluded = tuple(listener.id for listener in listeners if screen and listener.reasons)
    counted = {listener.id for listener in listeners}.difference(excluded)
    scores: dict[str, _Scores] = defaultdict(dict)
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
    tested, couples = [], list(combinations(ranked, 2))
    for index, (a, b) in enumerate(couples):
        if len(means := _mean_differences(scores[a], scores[b])) > 1:
            tested.append(
                (a, b, len(means), float(means.mean()), t_test(means), signed_ranks(means))
            )
        yield (index + 1) / len(couples)
    by_t, by_rank = holm([row[4] for row in tested]), holm([row[5] for row in tested])
    pairs = tuple(
        Pair(*row[:5], t, row[5], rank) for row, t, rank in zip(tested, by_t, by_rank, strict=True)
    )
    return Report(listeners, excluded, {name: summaries[name] for name in ranked}, pairs)


def screened(ratings: Sequence[Rating]) -> tuple[Listener, ...]:
    grouped = defaultdict(list)
    for rating in ratings:
        grouped[rating.listener].append(rating)
    listeners = []
    for listener, own in grouped.items():
        reasons = []
        for condition, sign, words in (
            (REFERENCE, -1, f"the hidden reference under {_HIGH_SCORE}"),
            (MID_ANCHOR, 1, f"the 7 kHz anchor over {_HIGH_SCORE}"),
        ):
            wrong = [sign * (r.score - _HIGH_SCORE) > 0 for r in own if r.condition == condition]
            if 100 * sum(wrong) > _TOLERATED_PERCENT * len(wrong):
                reasons.append(f"rated {words} on {sum(wrong)} of {len(wrong)} items")
        items = len({(rating.test, rating.item) for rating in own})
        listeners.append(Listener(listener, own[0].name, items, tuple(reasons)))
    return tuple(listeners)


def summary(scores: Floats) -> Summary:
    """With Student's 95 % interval of the mean, and Tukey's whiskers."""
    mean, (q1, median, q3) = float(scores.mean()), np.percentile(scores, [25, 50, 75]).tolist()
    low = high = None
    if len(scores) > 1:
        reach = interval_reach(scores)
        low, high = mean - reach, mean + reach
    inside = (q1 - 1.5 * (q3 - q1) <= scores) & (scores <= q3 + 1.5 * (q3 - q1))
    whiskers = float(scores[inside].min()), float(scores[inside].max())
    outliers = tuple(np.unique(scores[~inside]).tolist())
    return Summary(len(scores), mean, median, low, high, q1, q3, *whiskers, outliers)


def _mean_differences(a: _Scores, b: _Scores) -> Floats:
    """One for each listener who has rated both on an item."""
    gaps = defaultdict(list)
    for key in a.keys() & b.keys():
        gaps[key[0]].append(a[key] - b[key])
    return np.array([math.fsum(own) / len(own) for _, own in sorted(gaps.items())])
