"""Choosing which of a version's sources to enter in a line-up: the one most like the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.audio.resampling import resampled
from workbench.core.arrays import Floats
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, finish, portion
from workbench.core.threads import parallel_stream
from workbench.document.recording import Recording
from workbench.document.stem import render
from workbench.document.version import Version
from workbench.listening.entries import (
    Entry,
    input_entry,
    is_same,
    source_entry,
    truths_of,
    with_source,
    worked_span,
)
from workbench.listening.lineup import LineupOptions, line_up

_PROBES, _PROBE_FRAMES = 12, 1 << 13
_KEPT_PROBES = 3


class SimilarityProbe:
    """Finds the signal that correlates best with a wanted one, on a few loud excerpts of that."""

    def __init__(self, wanted: Signal, span: tuple[int, int]) -> None:
        self.signal = wanted
        # Multiples of the probe's length, so that each lies in one block of a result.
        blocks = np.linspace(0, span[1] - span[0], _PROBES, endpoint=False) // _PROBE_FRAMES
        starts = {span[0] + int(block) * _PROBE_FRAMES for block in blocks}
        probes = {start: wanted.read(start, start + _PROBE_FRAMES) for start in sorted(starts)}
        loudest = sorted(probes, key=lambda start: -np.square(probes[start], dtype=float).sum())
        self._spans = [(start, start + _PROBE_FRAMES) for start in loudest[:_KEPT_PROBES]]
        self._wanted = np.concatenate([probes[start] for start, _ in self._spans]).astype(float)

    def closest(self, entries: Sequence[Entry]) -> Entry:
        parts = [[entry.signal.read(*span) for entry in entries] for span in self._spans]
        return entries[self._best(np.concatenate(parts, axis=1))]

    def closest_source(self, version: Version) -> int:
        ids = [track.id for track in version.tracks]
        parts = [render([version.stem(each) for each in ids], *span) for span in self._spans]
        return ids[self._best(np.concatenate(parts, axis=1))]

    def _best(self, candidates: Floats) -> int:
        is_alike = self._wanted.shape[1] == candidates.shape[2]
        wanted = self._wanted if is_alike else self._wanted.sum(axis=1, keepdims=True)
        sizes = np.sqrt(np.square(candidates, dtype=float).sum(axis=(1, 2)))
        return int(((candidates * wanted).sum(axis=(1, 2)) / (sizes + 1e-300)).argmax())


def matching_entries(
    shown: Version, source_id: int, versions: Sequence[tuple[Version, str]]
) -> Steps[list[Entry]]:
    """A line-up with, from each (version, title), the source that is most like one of `shown`.

    The reference is the true source nearest to that one if there are any, and else the recording.
    """
    span = worked_span(shown)
    probe, first = SimilarityProbe(shown.stem(source_id), span), input_entry(shown.recording)
    if truths := truths_of(shown.recording):
        first = probe.closest(truths)
        probe = SimilarityProbe(first.signal, span)

    def pick(titled: tuple[Version, str]) -> Entry:
        other, title = titled
        picked = source_id if other.id == shown.id else probe.closest_source(other)
        return replace(source_entry(other, picked, title), picked_for=probe.signal)

    entries = [first]
    for done, _, entry in parallel_stream(pick, versions):
        entries.append(entry)
        yield done
    return entries


def entries_to_add(
    present: Sequence[Entry], version: Version, source_id: int | None, title: str
) -> list[Entry]:
    """The entries to add for a version: its source that is most like those already `present`.

    If the line-up is empty, a reference is added too.
    """
    related = [e for e in present if e.recording is version.recording and (e.is_truth or e.version)]
    if related:
        closest = SimilarityProbe(related[0].signal, worked_span(version)).closest_source(version)
        return [replace(source_entry(version, closest, title), picked_for=related[0].signal)]
    track = next((track for track in version.tracks if track.id == source_id), version.tracks[0])
    found = finish(matching_entries(version, track.id, [(version, title)]))
    return found[1:] if present else found


def repick_sources(entries: Sequence[Entry], options: LineupOptions) -> Steps[list[Entry]]:
    """Replace each source that the user did not choose by the one most like a true reference."""
    reference, result, probes = entries[0], list(entries), dict[Recording, SimilarityProbe]()
    for index, entry in enumerate(entries[1:] if reference.is_truth else (), 1):
        version = entry.version
        if not version or entry.picked_for in (None, reference.signal):
            continue
        if (recording := version.recording) is reference.signal:
            continue
        if recording not in probes:
            probes[recording] = yield from portion(_probe_for(reference, recording, options), 0, 0)
        best = with_source(entry, probes[recording].closest_source(version), reference.signal)
        is_listed = any(is_same(best, other) for other in result)
        result[index] = replace(entry, picked_for=reference.signal) if is_listed else best
        yield index / len(entries)
    return result


def _probe_for(
    reference: Entry, recording: Recording, options: LineupOptions
) -> Steps[SimilarityProbe]:
    """A probe for the reference, converted to the recording's rate and aligned with it."""
    pair = yield from line_up([input_entry(recording), reference], replace(options, match=False))
    wanted = yield from resampled(pair.signals[1], recording.rate)
    start = round(pair.start * recording.rate)
    return SimilarityProbe(Excerpt(wanted, -start, wanted.frames), (start, start + wanted.frames))
