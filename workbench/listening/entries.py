"""The entries of a line-up."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from workbench.core.signal import Signal
from workbench.document.lineup import Entry as Entry
from workbench.document.mixdown import Remix
from workbench.document.recording import Recording
from workbench.document.stem import Span
from workbench.document.version import Version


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
