"""The entries of a line-up, and choosing which of a version's sources to enter."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps, finish
from workbench.core.threads import parallel_stream
from workbench.document.lineup import Entry as Entry
from workbench.document.mixdown import Remix
from workbench.document.recording import Recording
from workbench.document.stem import Span, render
from workbench.document.version import Version

_PROBES, _PROBE_FRAMES = 12, 1 << 13
_KEPT_PROBES = 3


def input_entry(recording: Recording) -> Entry:
    return Entry(recording.title, recording, recording)


def source_entry(version: Version, source_id: int, title: str = "") -> Entry:
    name = f"{title or version.title} · {version.source(source_id).name}"
    return Entry(name, version.stem(source_id), version.recording, version, source_id)


def with_source(entry: Entry, source_id: int, picked_for: Signal | None = None) -> Entry:
    """The entry with another source of its version. A name that the user has given is kept."""
    assert entry.version
    title, dot, _ = entry.name.rpartition(" · ")
    other = source_entry(entry.version, source_id, title)
    return replace(other, name=other.name if dot else entry.name, picked_for=picked_for)


def mix_entry(version: Version, title: str) -> Entry:
    return Entry(f"{title} · mix", Remix(version), version.recording, version)


def is_remixed(version: Version) -> bool:
    """Whether the mixer changes anything. If not, the mix is the recording."""
    has_spans = any(track.gain_spans for track in version.tracks)
    return has_spans or any(gain != 1 for gain in version.gains().values())


def worked_span(version: Version) -> Span:
    """From the start of the first span that a step works on to the end of the last."""
    whole = 0, version.recording.frames
    spans = [step.span or whole for step in version.steps if not step.bypassed] or [whole]
    return min(start for start, _ in spans), max(stop for _, stop in spans)


def truths_of(recording: Recording) -> list[Entry]:
    """The true sources of a recording that was mixed from parts."""
    return [Entry(name, part, recording, is_truth=True) for name, part in recording.references]


def truths_for(entries: Sequence[Entry], given: Sequence[Entry]) -> list[Entry]:
    """The sources to score against: `given`, else the mixture's parts, else a true reference."""
    mixtures = [e.recording for e in entries if e.recording and e.recording.references]
    own = [entry for entry in entries[:1] if entry.is_truth]
    return list(given) or (truths_of(mixtures[0]) if mixtures else own)


def joined(entries: Iterable[Entry], more: Iterable[Entry]) -> list[Entry]:
    """Append those of `more` that are not yet listed, renamed if their name is taken."""
    together = list(entries)
    for entry in more:
        if not any(is_same(entry, other) for other in together):
            name = free_name(entry.name, [other.name for other in together])
            together.append(entry if name == entry.name else replace(entry, name=name))
    return together


def is_same(entry: Entry, other: Entry) -> bool:
    versions = {each.version.id for each in (entry, other) if each.version}
    return entry.signal is other.signal and len(versions) < 2


def free_name(name: str, taken: Iterable[str]) -> str:
    folded = {each.casefold() for each in taken}
    candidates = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(each for each in candidates if each.casefold() not in folded)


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


def rivals(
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


def newcomers(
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
    found = finish(rivals(version, track.id, [(version, title)]))
    return found[1:] if present else found
