"""An ABX test: is X the same as A or as B? Its length is fixed before the first answer."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from workbench.core.errors import explained
from workbench.document.io.files import replacing
from workbench.listening.formats import DEFAULT_TRIALS
from workbench.listening.lineup import Lineup


def binomial_p(correct: int, trials: int) -> float:
    """The chance of guessing at least `correct` answers: the exact one-sided binomial p-value."""
    ways, total = math.comb(trials, correct), 0
    for hits in range(correct, trials + 1):
        total += ways
        ways = ways * (trials - hits) // (hits + 1)
    return total / 2**trials


def describe(lineup: Lineup, pair: tuple[int, int]) -> tuple[str, ...]:
    """The first lines of the log: which entries A and B are, and how they were corrected."""
    lines = []
    for letter, index in zip("AB", pair, strict=True):
        stimulus = lineup.stimuli[index]
        done = ", ".join([*stimulus.corrections, *stimulus.warnings]) or "unchanged"
        lines.append(f"{letter}: {stimulus.entry.name} ({done})")
    return (*lines, f"{lineup.reference.seconds:.3f} s from {lineup.start:.3f} s", *lineup.notes)


@dataclass
class Abx:
    """A test in progress. In the answers, 0 stands for A and 1 for B."""

    about: tuple[str, ...]  # the first lines of the log
    trials: int = DEFAULT_TRIALS
    started: datetime = field(default_factory=datetime.now)
    answers: list[tuple[int, int, datetime]] = field(default_factory=list)  # (X, answer, time)

    @property
    def is_finished(self) -> bool:
        return len(self.answers) >= self.trials

    @property
    def correct(self) -> int:
        return sum(x == answer for x, answer, _ in self.answers)

    @property
    def p(self) -> float:
        return binomial_p(self.correct, self.trials)

    def answer(self, x: int, choice: int) -> None:
        if not self.is_finished:
            self.answers.append((x, choice, datetime.now()))

    def save_log(self, path: Path) -> None:
        lines = [f"ABX test of {self.trials} trials, {self.started:%Y-%m-%d %H:%M:%S}"]
        lines += [*self.about, "", "trial\ttime\tX was\tanswer"]
        for number, (x, answer, when) in enumerate(self.answers, 1):
            lines.append(f"{number}\t{when:%H:%M:%S}\t{'AB'[x]}\t{'AB'[answer]}")
        outcome = f"Unfinished after {len(self.answers)} trials, so there is no p-value."
        if self.is_finished:
            outcome = (
                f"{self.correct} of {self.trials} correct, p = {self.p:.6g} (one-sided binomial)"
            )
        with explained(f"Cannot save {path}"), replacing(path) as file:
            file.write("\n".join([*lines, "", outcome, ""]).encode(errors="replace"))
