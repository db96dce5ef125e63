"""Making a listening test from a line-up or from folders, with a log of every check."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from workbench.audio.cache import CachedSignal
from workbench.core.comparing.filters import can_low_pass, low_passed
from workbench.core.comparing.loudness import loudest_span
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import frequency_text
from workbench.core.signal import Excerpt, Signal
from workbench.core.silence import is_silent
from workbench.core.steps import Steps, portion
from workbench.document.io.opening import open_recordings
from workbench.document.mixture import mix
from workbench.document.recording import Part, Recording
from workbench.listening import archive
from workbench.listening.archive import ListeningItem
from workbench.listening.briefing import LOW_PASS_ATTRIBUTES, Briefing
from workbench.listening.entries import Entry, free_name, input_entry
from workbench.listening.folders import find_items
from workbench.listening.formats import (
    FEWEST_TRIALS,
    LONGEST_SECONDS,
    LOW_ANCHOR,
    MID_ANCHOR,
    MIXTURE,
    MOST_ITEMS,
    MOST_STIMULI,
    MOST_TRIALS,
    REFERENCE,
    is_page,
)
from workbench.listening.lineup import FAINT_LUFS, LineupOptions, Stimulus, line_up, signed_text
from workbench.listening.output_folders import SummedFiles
from workbench.listening.web_page import write_page

ANCHOR_HZ = {LOW_ANCHOR: 3500, MID_ANCHOR: 7000}
_ADVISED_STIMULI = 12
_LIKE_THE_REFERENCE_DB = -45.0  # a smaller difference from the reference draws a warning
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


def draft_from_folder(
    folder: Path, span: tuple[float, float] | None = None, without: Collection[str] = ()
) -> Steps[Draft]:
    """Conditions in `without` are never read, so they cannot shorten or lower the others."""
    if span and not 0 <= span[0] < span[1]:
        raise WorkbenchError(
            f"The span from {span[0]:g} to {span[1]:g} s must rise from 0 or later."
        )
    listing = yield from portion(find_items(folder, without), 0, 0)
    found, items = listing.items, []
    if len(found) > MOST_ITEMS:
        raise WorkbenchError(f"{folder} holds {len(found)} items; a test takes {MOST_ITEMS}.")
    optional = [*dict.fromkeys(chain(*found.values(), ANCHOR_HZ, listing.sources))][1:]
    if unknown := [name for name in without if name not in optional]:
        raise WorkbenchError(f"Only {', '.join(optional)} can be left out; not {unknown[0]}.")
    for index, (name, files) in enumerate(found.items()):
        kept = {condition: path for condition, path in files.items() if condition not in without}
        steps = _item_from_files(name, kept, span)
        try:
            items.append((yield from portion(steps, index / len(found), (index + 1) / len(found))))
        except WorkbenchError as error:
            raise WorkbenchError(f"{name}: {error}") from error
    paths = tuple(path for files in found.values() for path in chain(*files.values()))
    items[0] = replace(items[0], notes=(*items[0].notes, *listing.notes))
    return Draft(tuple(items), paths).without(without)


def draft_from_entries(entries: Sequence[Entry], options: LineupOptions) -> Steps[Draft]:
    """A test of one item, with the first entry as reference and the recording as an anchor."""
    named = [replace(entries[0], name=REFERENCE)]
    mixture = next((entry.recording for entry in entries if entry.version), None)
    for entry in entries[1:]:
        name = free_name(entry.name, [*ANCHOR_HZ, *(each.name for each in named)])
        named.append(replace(entry, name=name))
    is_listed = any(entry.signal is mixture or entry.name == MIXTURE for entry in named)
    if mixture and not is_listed:
        named.append(replace(input_entry(mixture), name=MIXTURE))
    item = yield from _item(entries[0].name, named, options)
    files = [e.recording.file.path for e in entries if e.recording and e.recording.file]
    return Draft((item,), tuple(files))


def _item_from_files(
    name: str, files: dict[str, SummedFiles], span: tuple[float, float] | None
) -> Steps[DraftItem]:
    recordings: dict[str, Recording] = {}
    for index, (condition, paths) in enumerate(files.items()):
        done = 0.4 * index / len(files)
        parts = yield from portion(open_recordings(paths), done, done)
        summing = portion(mix(condition, list(map(Part, parts))), done, done)
        recordings[condition] = (yield from summing) if parts[1:] else parts[0]
    entries = [Entry(condition, each, each) for condition, each in recordings.items()]
    item = yield from portion(_item(name, entries, LineupOptions(span or (0, np.inf))), 0.4, 1)
    checks = []
    for check in item.checks:
        notices = recordings[check.name].notices if check.name in recordings else ()
        damage = [notice.rstrip(".") for notice in notices if "silent" not in check.warnings]
        checks.append(replace(check, warnings=(*check.warnings, *damage)))
    if span and span[1] > (end := entries[0].signal.seconds):
        item = replace(item, notes=(f"The item ends at {end:.6g} s, within the span.", *item.notes))
    return replace(item, checks=tuple(checks))


def _item(name: str, entries: Sequence[Entry], options: LineupOptions) -> Steps[DraftItem]:
    """Choose the excerpt, add the low-pass anchors, and line everything up."""
    reference, notes = entries[0].signal, []
    start, stop = options.span[0], min(options.span[1], reference.seconds)
    shared = min(stop, *(entry.signal.seconds for entry in entries))
    if shared - start > LONGEST_SECONDS:
        part = Excerpt(reference, round(start * reference.rate), round(shared * reference.rate))
        first, _ = yield from portion(loudest_span(part, LONGEST_SECONDS * part.rate), 0, 0.1)
        start += first / part.rate
        notes.append(f"Only the loudest {LONGEST_SECONDS} s are used, from {start:.1f} s.")
    span = start, min(options.span[1], start + LONGEST_SECONDS)
    options = replace(options, span=span, raise_faint=True)
    notes += ["Timing is not aligned."] * (not options.align)
    notes += ["Loudness is not matched."] * (not options.match)
    # Entries of the reference's recording are never shifted in time, so give the anchors that one.
    recording = entries[0].recording or Recording(name, reference.rate, reference.channels, 1)
    entries = [replace(entries[0], recording=recording), *entries[1:]]
    for anchor, hz in ANCHOR_HZ.items():
        if anchor in [entry.name for entry in entries]:
            continue
        if can_low_pass(reference.rate, hz):
            entries.append(Entry(anchor, low_passed(reference, hz), recording))
        else:
            rate = frequency_text(reference.rate)
            notes.append(f"At {rate} there is no room for the {frequency_text(hz)} anchor.")
    lineup = yield from portion(line_up(entries, options), 0.1, 0.9)
    if is_silent(lineup.reference) or lineup.stimuli[0].warnings:
        raise WorkbenchError("The reference is silent, so nothing can be rated against it.")
    # Copy the item into one cache file, so that its recordings need not stay open.
    frames = lineup.reference.frames
    store = CachedSignal(lineup.reference.rate, lineup.reference.channels, frames)
    checks, signals = [], []
    for index, stimulus in enumerate(lineup.stimuli):
        store.append(stimulus.signal.read(0, frames))
        signals.append(Excerpt(store, index * frames, (index + 1) * frames))
        checks.append(_check(stimulus, lineup.stimuli[0]))
        yield 0.9
    store.complete()
    return DraftItem(name, tuple(checks), tuple(signals), (*notes, *lineup.notes))


def _check(stimulus: Stimulus, reference: Stimulus) -> StimulusCheck:
    name, original, warnings = stimulus.entry.name, stimulus.entry.signal, list(stimulus.warnings)
    if stimulus is not reference:
        ours, theirs = (each.signal.read(0, each.signal.frames) for each in (stimulus, reference))
        gap, whole = (np.square(x, dtype=float).sum() for x in (ours - theirs, theirs))
        if gap < whole * 10 ** (_LIKE_THE_REFERENCE_DB / 10):
            advice = ", so it cannot screen listeners; the mixture is a better anchor"
            warnings.append("nearly the same as the reference" + advice * (name == MID_ANCHOR))
    seconds = reference.entry.signal.seconds
    if abs(original.seconds - seconds) > 0.1 * seconds:
        warnings.append(f"lasts {original.seconds:.2f} s, but the reference {seconds:.2f} s")
    return StimulusCheck(
        name, original.rate, original.channels, original.seconds, stimulus.lag, stimulus.lufs,
        stimulus.gain_db, stimulus.corrections, tuple(warnings),
    )  # fmt: skip
