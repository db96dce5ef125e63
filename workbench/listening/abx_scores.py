"""The results of an ABX test that was built for listeners: their tables and CSV."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.listening.abx import binomial_p
from workbench.listening.ratings import Answers, write_table

_COLUMNS = (
    "session_test_id", "name", "session_uuid", "trial_id", "a", "b", "correct", "trials", "p",
    "milliseconds",
)  # fmt: skip


@dataclass(frozen=True)
class AbxScore:
    """All of one listener's trials on one item."""

    test: str
    name: str
    listener: str
    item: str
    pair: tuple[str, ...]  # the two conditions, sorted
    correct: int
    trials: int
    milliseconds: int
    answers: Answers

    @property
    def p(self) -> float:
        return binomial_p(self.correct, self.trials)


@dataclass(frozen=True)
class PooledScore:
    """The trials of all listeners on one item. `p` tests that every one of them guesses."""

    item: str
    pair: tuple[str, ...]
    listeners: int
    correct: int
    trials: int
    p: float


def pooled(scores: Sequence[AbxScore]) -> list[PooledScore]:
    groups = defaultdict(list)
    for score in scores:
        groups[score.item, score.pair].append(score)
    found = []
    for (item, pair), own in sorted(groups.items()):
        correct, trials = sum(s.correct for s in own), sum(s.trials for s in own)
        p = binomial_p(correct, trials)
        found.append(PooledScore(item, pair, len(own), correct, trials, p))
    return found


def write_abx_csv(path: Path, scores: Sequence[AbxScore]) -> None:
    def cells(s: AbxScore) -> tuple[str, ...]:
        numbers = str(s.correct), str(s.trials), f"{s.p:.6g}", str(s.milliseconds)
        return s.test, s.name, s.listener, s.item, *s.pair, *numbers

    write_table(path, _COLUMNS, [(cells(score), score.answers) for score in scores])
