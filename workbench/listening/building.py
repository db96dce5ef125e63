"""Making a MUSHRA-style test from a line-up or from folders, with a log of every check."""

from collections.abc import Collection, Sequence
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
from workbench.document.io.audio_files import passed_over
from workbench.document.io.opening import open_recording
from workbench.document.recording import Recording
from workbench.listening import archive
from workbench.listening.archive import Item
from workbench.listening.entries import Entry, free_name, input_entry
from workbench.listening.folders import find_items, unused_files
from workbench.listening.formats import (
    LONGEST_SECONDS,
    LOW_ANCHOR,
    MID_ANCHOR,
    MIXTURE,
    MOST_ITEMS,
    MOST_STIMULI,
    REFERENCE,
)
from workbench.listening.lineup import FAINT_LUFS, Stimulus, Treatment, line_up, signed

ANCHOR_HZ = {LOW_ANCHOR: 3500, MID_ANCHOR: 7000}
_ADVISED_STIMULI = 12
_LIKE_THE_REFERENCE_DB = -45.0
_WIDEST_GAP_LU = 20.0  # between items that are heard at one volume


@dataclass(frozen=True)
class Check:
    """What one stimulus was like as it came, and what was done to it."""

    name: str
    rate: int
    channels: int
    seconds: float
    lag: int
    lufs: float
    gain_db: float
    corrections: tuple[str, ...]
    doubts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Page:
    name: str
    checks: tuple[Check, ...]
    signals: tuple[Signal, ...]
    notes: tuple[str, ...]

    @property
    def lufs(self) -> float:
        """As it is played."""
        return self.checks[0].lufs + self.checks[0].gain_db

    def faintness(self, loudest_lufs: float) -> list[str]:
        """Warnings if it came too quiet to be heard, or still is beside the loudest item."""
        came, gain_db = self.checks[0].lufs, self.checks[0].gain_db
        if self.lufs < max(FAINT_LUFS, loudest_lufs - _WIDEST_GAP_LU):
            return [f"{self.name}: plays at {signed(self.lufs)} LUFS and will be hard to hear."]
        return [
            f"{self.name}: nearly inaudible at {signed(came)} LUFS, so it is raised by "
            f"{gain_db:.0f} dB. Check that its reference is more than noise."
        ] * (came < FAINT_LUFS)


@dataclass(frozen=True, eq=False)
class Draft:
    """A test that is checked and not yet written."""

    pages: tuple[Page, ...]
    files: tuple[Path, ...] = ()  # that it was made from

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(check.name for page in self.pages for check in page.checks))

    def without(self, names: Collection[str]) -> "Draft":
        def thinned(page: Page) -> Page:
            kept = [i for i, check in enumerate(page.checks) if check.name not in names]
            checks, signals = [page.checks[i] for i in kept], [page.signals[i] for i in kept]
            return replace(page, checks=tuple(checks), signals=tuple(signals))

        return replace(self, pages=tuple(map(thinned, self.pages)))

    def warnings(self) -> list[str]:
        """What the organiser should know before anyone listens."""
        lines, conditions, loudest = [], self.conditions, max(page.lufs for page in self.pages)
        for page in self.pages:
            lines += page.faintness(loudest)
            names = [check.name for check in page.checks]
            if lacking := [n for n in conditions if n not in names and n not in ANCHOR_HZ]:
                lines.append(f"{page.name}: {', '.join(lacking)} missing, so not rated there.")
            if len(names) > _ADVISED_STIMULI:
                lines.append(
                    f"{page.name}: {len(names)} signals; MUSHRA advises at most {_ADVISED_STIMULI}."
                )
            lines += [f"{page.name}, {c.name}: {doubt}." for c in page.checks for doubt in c.doubts]
        return lines

    def log(self) -> list[str]:
        lines = []
        for page in self.pages:
            lines += [f"{page.name}: {note}" for note in page.notes]
            for check in page.checks:
                if check.corrections:
                    lines.append(f"{page.name}, {check.name}: {', '.join(check.corrections)}.")
        return lines + self.warnings()

    def write(self, path: Path, title: str) -> Steps[archive.ListeningTest]:
        if path.exists() and any(file.exists() and path.samefile(file) for file in self.files):
            raise WorkbenchError(
                f"{path} is one of the test's own recordings. Choose another name."
            )
        pages = []
        for page in self.pages:
            names, first = tuple(check.name for check in page.checks), page.signals[0]
            if not 2 <= len(names) <= MOST_STIMULI:
                raise WorkbenchError(
                    f"{page.name} has {len(names)} signals, with the hidden reference and the "
                    f"anchors. A page takes 2 to {MOST_STIMULI}."
                )
            item = Item(page.name, first.rate, first.channels, first.frames, names)
            pages.append((item, page.signals))
        return (yield from archive.write_test(path, title, pages, self.log()))


def draft_from_folder(
    folder: Path, span: tuple[float, float] | None = None, without: Collection[str] = ()
) -> Steps[Draft]:
    """Conditions that are left out are not read, so they cut and lower none of the others."""
    if span and not 0 <= span[0] < span[1]:
        raise WorkbenchError(
            f"The span from {span[0]:g} to {span[1]:g} s must rise from 0 or later."
        )
    items, pages = find_items(folder), []
    if len(items) > MOST_ITEMS:
        raise WorkbenchError(f"{folder} holds {len(items)} items; a test takes {MOST_ITEMS}.")
    optional = [*dict.fromkeys(chain(*items.values(), ANCHOR_HZ))][1:]
    if unknown := [name for name in without if name not in optional]:
        raise WorkbenchError(f"Only {', '.join(optional)} can be left out; not {unknown[0]}.")
    for index, (name, files) in enumerate(items.items()):
        kept = {condition: path for condition, path in files.items() if condition not in without}
        steps = _page_from_files(name, kept, span)
        try:
            pages.append((yield from portion(steps, index / len(items), (index + 1) / len(items))))
        except WorkbenchError as error:
            raise WorkbenchError(f"{name}: {error}") from error
    paths = tuple(path for files in items.values() for path in files.values())
    notes = passed_over(folder, unused_files(folder, set(paths)))
    pages[0] = replace(pages[0], notes=(*pages[0].notes, *notes))
    return Draft(tuple(pages), paths).without(without)


def draft_from_entries(entries: Sequence[Entry], treatment: Treatment) -> Steps[Draft]:
    """One item, whose reference is the first entry. The runs' input is offered as an anchor."""
    named = [replace(entries[0], name=REFERENCE)]
    mixture = next((entry.run.input for entry in entries if entry.run), None)
    for entry in entries[1:]:
        name = free_name(entry.name, [*ANCHOR_HZ, *(each.name for each in named)])
        named.append(replace(entry, name=name))
    is_there = any(entry.signal is mixture or entry.name == MIXTURE for entry in named)
    if mixture and not is_there:
        named.append(replace(input_entry(mixture), name=MIXTURE))
    page = yield from _page(entries[0].name, named, treatment)
    files = [e.recording.file.path for e in entries if e.recording and e.recording.file]
    return Draft((page,), tuple(files))


def _page_from_files(
    name: str, files: dict[str, Path], span: tuple[float, float] | None
) -> Steps[Page]:
    recordings: dict[str, Recording] = {}
    for index, (condition, path) in enumerate(files.items()):
        done = 0.4 * index / len(files)
        recordings[condition] = yield from portion(open_recording(path), done, done)
    entries = [Entry(condition, each, each) for condition, each in recordings.items()]
    page = yield from portion(
        _page(name, entries, Treatment(span) if span else Treatment()), 0.4, 1
    )
    checks = []
    for check in page.checks:
        notices = recordings[check.name].notices if check.name in recordings else ()
        damage = [notice.rstrip(".") for notice in notices if "silent" not in check.doubts]
        checks.append(replace(check, doubts=(*check.doubts, *damage)))
    if span and span[1] > (end := entries[0].signal.seconds):
        page = replace(page, notes=(f"The item ends at {end:.6g} s, within the span.", *page.notes))
    return replace(page, checks=tuple(checks))


def _page(name: str, entries: Sequence[Entry], treatment: Treatment) -> Steps[Page]:
    reference, notes = entries[0].signal, []
    start, stop = treatment.span[0], min(treatment.span[1], reference.seconds)
    shared = min(stop, *(entry.signal.seconds for entry in entries))
    if shared - start > LONGEST_SECONDS:
        part = Excerpt(reference, round(start * reference.rate), round(shared * reference.rate))
        first, _ = yield from portion(loudest_span(part, LONGEST_SECONDS * part.rate), 0, 0.1)
        start += first / part.rate
        notes.append(f"Only the loudest {LONGEST_SECONDS} s are used, from {start:.1f} s.")
    span = start, min(treatment.span[1], start + LONGEST_SECONDS)
    treatment = replace(treatment, span=span, raise_faint=True)
    notes += ["Timing is not aligned."] * (not treatment.align)
    notes += ["Loudness is not matched."] * (not treatment.match)
    # The anchors count as parts of the reference's recording, so that they are never moved.
    clock = entries[0].recording or Recording(name, reference.rate, reference.channels, 1)
    entries = [replace(entries[0], recording=clock), *entries[1:]]
    for anchor, hz in ANCHOR_HZ.items():
        if anchor in [entry.name for entry in entries]:
            continue
        if can_low_pass(reference.rate, hz):
            entries.append(Entry(anchor, low_passed(reference, hz), clock))
        else:
            rate = frequency_text(reference.rate)
            notes.append(f"At {rate} there is no room for the {frequency_text(hz)} anchor.")
    lineup = yield from portion(line_up(entries, treatment), 0.1, 0.9)
    if is_silent(lineup.reference) or lineup.stimuli[0].doubts:
        raise WorkbenchError("The reference is silent, so nothing can be rated against it.")
    # One file on disk holds the whole page, however many recordings it came from.
    frames = lineup.reference.frames
    store = CachedSignal(lineup.reference.rate, lineup.reference.channels, frames)
    checks, signals = [], []
    for index, stimulus in enumerate(lineup.stimuli):
        store.append(stimulus.signal.read(0, frames))
        signals.append(Excerpt(store, index * frames, (index + 1) * frames))
        checks.append(_check(stimulus, lineup.stimuli[0]))
        yield 0.9
    store.complete()
    return Page(name, tuple(checks), tuple(signals), (*notes, *lineup.notes))


def _check(stimulus: Stimulus, reference: Stimulus) -> Check:
    name, original, doubts = stimulus.entry.name, stimulus.entry.signal, list(stimulus.doubts)
    if stimulus is not reference:
        ours, theirs = (each.signal.read(0, each.signal.frames) for each in (stimulus, reference))
        gap, whole = (np.square(x, dtype=float).sum() for x in (ours - theirs, theirs))
        if gap < whole * 10 ** (_LIKE_THE_REFERENCE_DB / 10):
            advice = ", so it cannot screen listeners; the mixture is a better anchor"
            doubts.append("nearly the same as the reference" + advice * (name == MID_ANCHOR))
    seconds = reference.entry.signal.seconds
    if abs(original.seconds - seconds) > 0.1 * seconds:
        doubts.append(f"lasts {original.seconds:.2f} s, but the reference {seconds:.2f} s")
    return Check(
        name, original.rate, original.channels, original.seconds, stimulus.lag, stimulus.lufs,
        stimulus.gain_db, stimulus.corrections, tuple(doubts),
    )  # fmt: skip
