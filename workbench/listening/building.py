"""Making the draft of a listening test from a line-up or from folders."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from workbench.audio.cache import CachedSignal
from workbench.core.comparing.filters import can_low_pass, low_passed
from workbench.core.comparing.loudness import loudest_span
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import frequency_text
from workbench.core.signal import Excerpt
from workbench.core.silence import is_silent
from workbench.core.steps import Steps, portion
from workbench.document.io.opening import open_recordings
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart, Recording
from workbench.listening.draft import ANCHOR_HZ, Draft, DraftItem, StimulusCheck
from workbench.listening.entries import Entry, free_name, input_entry
from workbench.listening.folders import find_items
from workbench.listening.formats import (
    LONGEST_SECONDS,
    MID_ANCHOR,
    MIXTURE,
    MOST_ITEMS,
    REFERENCE,
)
from workbench.listening.lineup import LineupOptions, Stimulus, line_up
from workbench.listening.output_folders import SummedFiles

_LIKE_THE_REFERENCE_DB = -45.0  # a smaller difference from the reference draws a warning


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
        summing = portion(mix(condition, list(map(MixturePart, parts))), done, done)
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
