"""A listening test that has been checked but not yet written, with its warnings and its log."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.listening import archive
from workbench.listening.archive import ListeningItem
from workbench.listening.briefing import LOW_PASS_ATTRIBUTES, Briefing
from workbench.listening.formats import (
    FEWEST_TRIALS,
    LOW_ANCHOR,
    MID_ANCHOR,
    MOST_STIMULI,
    MOST_TRIALS,
    is_page,
)
from workbench.listening.lineup import FAINT_LUFS, signed_text
from workbench.listening.web_page import write_page

ANCHOR_HZ = {LOW_ANCHOR: 3500, MID_ANCHOR: 7000}
_ADVISED_STIMULI = 12
# The most that items may differ, since listeners set the volume once.
_MOST_ITEM_DIFFERENCE_LU = 20.0


@dataclass(frozen=True)
class StimulusCheck:
    """One stimulus's original format and loudness, and how it was corrected."""

    name: str
    rate: int
    channels: int
    seconds: float
    lag: int
    lufs: float
    gain_db: float
    corrections: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class DraftItem:
    """One item with its corrected audio. `checks` and `signals` begin with the reference."""

    name: str
    checks: tuple[StimulusCheck, ...]
    signals: tuple[Signal, ...]
    notes: tuple[str, ...]

    @property
    def lufs(self) -> float:
        """The loudness after correction."""
        return self.checks[0].lufs + self.checks[0].gain_db

    def level_warnings(self, loudest_lufs: float) -> Iterator[str]:
        """Warn if the item is still hard to hear beside the loudest one, or had to be raised."""
        reference = self.checks[0]
        if self.lufs < max(FAINT_LUFS, loudest_lufs - _MOST_ITEM_DIFFERENCE_LU):
            yield f"{self.name}: plays at {signed_text(self.lufs)} LUFS and will be hard to hear."
        elif reference.lufs < FAINT_LUFS:
            yield (
                f"{self.name}: nearly inaudible at {signed_text(reference.lufs)} LUFS, so it is "
                f"raised by {reference.gain_db:.0f} dB. Check that its reference is more than "
                "noise."
            )


@dataclass(frozen=True, eq=False)
class Draft:
    """A test that has been checked but not yet written, so that the organiser can review it."""

    items: tuple[DraftItem, ...]
    files: tuple[Path, ...] = ()  # the inputs, which `write` refuses to overwrite
    trials: int = 0  # of ABX on each item; 0 in a MUSHRA-style test

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(check.name for item in self.items for check in item.checks))

    def without(self, names: Collection[str]) -> "Draft":
        def filtered(item: DraftItem) -> DraftItem:
            kept = [i for i, check in enumerate(item.checks) if check.name not in names]
            checks, signals = [item.checks[i] for i in kept], [item.signals[i] for i in kept]
            return replace(item, checks=tuple(checks), signals=tuple(signals))

        return replace(self, items=tuple(map(filtered, self.items)))

    def as_abx(self, a: str, b: str, trials: int) -> "Draft":
        """An ABX test of two of the conditions."""
        if a == b:
            raise WorkbenchError("ABX needs two different conditions.")
        if not FEWEST_TRIALS <= trials <= MOST_TRIALS:
            raise WorkbenchError(f"ABX takes {FEWEST_TRIALS} to {MOST_TRIALS} trials.")
        for item in self.items:
            names = [check.name for check in item.checks]
            if lacking := [name for name in (a, b) if name not in names]:
                raise WorkbenchError(f"{item.name} has no {lacking[0]}, only {', '.join(names)}.")
        return replace(self.without(set(self.conditions) - {a, b}), trials=trials)

    def warnings(self) -> list[str]:
        """What the organiser should know before anyone listens."""
        lines, conditions, loudest = (
            list[str](),
            self.conditions,
            max(item.lufs for item in self.items),
        )
        for item in self.items:
            lines += item.level_warnings(loudest)
            names = [check.name for check in item.checks]
            if lacking := [n for n in conditions if n not in names and n not in ANCHOR_HZ]:
                lines.append(f"{item.name}: {', '.join(lacking)} missing, so not rated there.")
            if len(names) > _ADVISED_STIMULI:
                lines.append(
                    f"{item.name}: {len(names)} signals; MUSHRA advises at most {_ADVISED_STIMULI}."
                )
            lines += [f"{item.name}, {c.name}: {text}." for c in item.checks for text in c.warnings]
        return lines

    def warnings_for(self, briefing: Briefing) -> list[str]:
        if briefing.attribute in LOW_PASS_ATTRIBUTES or MID_ANCHOR not in self.conditions:
            return []
        return [
            f"Listeners who rate {MID_ANCHOR} over 90 are screened out. Leave it out if a "
            "low-pass does not lower what you ask them to rate."
        ]

    def log(self) -> list[str]:
        lines = []
        for item in self.items:
            lines += [f"{item.name}: {note}" for note in item.notes]
            for check in item.checks:
                if check.corrections:
                    lines.append(f"{item.name}, {check.name}: {', '.join(check.corrections)}.")
        return lines + self.warnings()

    def write(
        self, path: Path, title: str, briefing: Briefing | None = None
    ) -> Steps[archive.ListeningTest]:
        """As a web page if the name ends in .html, and otherwise for the window."""
        if path.exists() and any(file.exists() and path.samefile(file) for file in self.files):
            raise WorkbenchError(
                f"{path} is one of the test's own recordings. Choose another name."
            )
        audio = {}
        for item in self.items:
            names, first = tuple(check.name for check in item.checks), item.signals[0]
            if not 2 <= len(names) <= MOST_STIMULI:
                raise WorkbenchError(
                    f"{item.name} has {len(names)} signals, with the hidden reference and the "
                    f"anchors. A page takes 2 to {MOST_STIMULI}."
                )
            described = ListeningItem(item.name, first.rate, first.channels, first.frames, names)
            audio[described] = item.signals
        planning = archive.plan_test(path, title, audio, briefing or Briefing(), self.trials)
        test = yield from portion(planning, 0, 0.1)
        if is_page(path):
            yield from portion(write_page(test, audio), 0.1, 1)
        else:
            yield from portion(archive.write_test(test, audio, self.log()), 0.1, 1)
        return test
