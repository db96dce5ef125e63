"""Screening of listeners, each condition's summary, and paired tests between conditions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy.stats

from workbench.core.arrays import Floats
from workbench.core.steps import Steps
from workbench.listening.formats import MID_ANCHOR, REFERENCE
from workbench.listening.ratings import Rating

_HIGH_SCORE, _TOLERATED_PERCENT = 90, 15
_MOST_PERMUTED = 13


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
        return [
            f"{f'{each.name} ({each.id[:8]})' if each.name else each.id} is screened out: "
            f"{' and '.join(each.reasons)}."
            for each in self.listeners
            if each.id in self.excluded
        ]


def analyse(
    ratings: Sequence[Rating], screen: bool = True, item: str | None = None
) -> Steps[Report]:
    """Listeners are screened on all items, even if only one is summarised."""
    listeners = screened(ratings)
    excluded = tuple(listener.id for listener in listeners if screen and listener.reasons)
    scores: dict[str, dict[tuple[str, str, str], float]] = defaultdict(dict)
    for r in ratings:
        if r.listener not in excluded and item in (None, r.item):
            scores[r.condition][r.listener, r.test, r.item] = r.score
    summaries = {name: summary(np.array(list(own.values()), float)) for name, own in scores.items()}
    ranked = sorted(summaries, key=lambda name: (-summaries[name].mean, name))
    tested, couples = [], list(combinations(ranked, 2))
    for index, (a, b) in enumerate(couples):
        gaps = defaultdict(list)
        for key in sorted(scores[a].keys() & scores[b].keys()):
            gaps[key[0]].append(scores[a][key] - scores[b][key])
        if len(gaps) > 1:
            means = np.array([np.mean(own) for own in gaps.values()])
            tested.append((a, b, len(means), float(means.mean()), *_p_values(means)))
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
        error = scores.std(ddof=1) / np.sqrt(len(scores))
        reach = float(scipy.stats.t.ppf(0.975, len(scores) - 1) * error)
        low, high = mean - reach, mean + reach
    inside = (q1 - 1.5 * (q3 - q1) <= scores) & (scores <= q3 + 1.5 * (q3 - q1))
    whiskers = float(scores[inside].min()), float(scores[inside].max())
    outliers = tuple(np.unique(scores[~inside]).tolist())
    return Summary(len(scores), mean, median, low, high, q1, q3, *whiskers, outliers)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down correction."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    steps = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected.tolist()


def _p_values(differences: Floats) -> tuple[float, float]:
    """Two-sided: of the paired t-test, and of Wilcoxon's signed ranks."""
    if not differences.any():
        return 1.0, 1.0
    varied = np.ptp(differences) > 1e-9
    by_t = float(scipy.stats.ttest_1samp(differences, 0).pvalue) if varied else 0.0
    return by_t, _signed_ranks(differences)


def _signed_ranks(differences: Floats) -> float:
    if len(differences) > _MOST_PERMUTED:
        return float(scipy.stats.wilcoxon(differences).pvalue)
    # scipy would try every change of signs, which takes seconds. Counting sums gives the same.
    differences = differences[differences != 0]
    ranks = np.rint(2 * scipy.stats.rankdata(np.abs(differences))).astype(int)
    ways = np.ones(1)
    for rank in ranks:
        ways = np.pad(ways, (0, rank)) + np.pad(ways, (rank, 0))
    smaller = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    return min(float(2 * ways[: smaller + 1].sum() / ways.sum()), 1.0)
