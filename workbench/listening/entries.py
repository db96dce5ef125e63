"""The entries of a line-up, and choosing which of a run's sources to enter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps, finish
from workbench.core.threads import parallel_stream
from workbench.document.recording import Recording
from workbench.document.run import Run, Stem

_PROBES, _PROBE_FRAMES = 12, 1 << 13
_KEPT_PROBES = 3


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    signal: Signal
    recording: Recording | None = None  # entries of one recording need no alignment in time
    run: Run | None = None
    is_truth: bool = False  # a true source, which the other entries estimate
    picked_for: Signal | None = None  # the program chose this source as the most like that signal


class Remix(Signal):
    """A run's sources summed with the mixer's gains."""

    def __init__(self, run: Run) -> None:
        self.rate, self.channels, self.frames = run.input.rate, run.input.channels, run.input.frames
        gains, self._run, self.layout = run.gains(), run, run.input.layout
        self._weights = np.array([list(gains.values())], np.float32) @ run.weights(list(gains))

    def _read(self, start: int, stop: int) -> Floats:
        return self._run.render(self._weights, start, stop)[0]


def input_entry(signal: Recording | Stem) -> Entry:
    if isinstance(signal, Stem):
        return Entry(f"{signal.name} (input)", signal, signal.run.recording)
    return Entry(signal.title, signal, signal)


def source_entry(run: Run, source_id: int, title: str = "") -> Entry:
    stem = Stem(run, source_id)
    return Entry(f"{title or run.title} · {stem.name}", stem, run.recording, run)


def with_source(entry: Entry, source_id: int, picked_for: Signal | None = None) -> Entry:
    """The entry with another source of its run. A name that the user has given is kept."""
    assert entry.run
    stem, (title, dot, _) = Stem(entry.run, source_id), entry.name.rpartition(" · ")
    name = f"{title} · {stem.name}" if dot else entry.name
    return replace(entry, name=name, signal=stem, picked_for=picked_for)


def mix_entry(run: Run, title: str) -> Entry:
    return Entry(f"{title} · mix", Remix(run), run.recording, run)


def is_remixed(run: Run) -> bool:
    """Whether the mixer changes anything. If not, the mix is the input."""
    return any(gain != 1 for gain in run.gains().values())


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
    a, b = entry.signal, other.signal
    if isinstance(a, Stem) and isinstance(b, Stem):
        return a.run.id == b.run.id and a.source_id == b.source_id and a.is_current(b.run)
    return a is b


def free_name(name: str, taken: Iterable[str]) -> str:
    folded = {each.casefold() for each in taken}
    candidates = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(each for each in candidates if each.casefold() not in folded)


class SimilarityProbe:
    """Finds the signal that correlates best with a wanted one, on a few loud excerpts of that."""

    def __init__(self, wanted: Signal, span: tuple[int, int]) -> None:
        self.signal = wanted
        # Multiples of the probe's length, so that each lies in one block of a result.
        places = np.linspace(0, span[1] - span[0], _PROBES, endpoint=False) // _PROBE_FRAMES
        starts = {span[0] + int(place) * _PROBE_FRAMES for place in places}
        probes = {start: wanted.read(start, start + _PROBE_FRAMES) for start in sorted(starts)}
        loudest = sorted(probes, key=lambda start: -np.square(probes[start], dtype=float).sum())
        self._spans = [(start, start + _PROBE_FRAMES) for start in loudest[:_KEPT_PROBES]]
        self._wanted = np.concatenate([probes[start] for start, _ in self._spans]).astype(float)

    def closest(self, entries: Sequence[Entry]) -> Entry:
        parts = [[entry.signal.read(*span) for entry in entries] for span in self._spans]
        return entries[self._best(np.concatenate(parts, axis=1))]

    def closest_source(self, run: Run) -> int:
        ids = [track.id for track in run.tracks]
        parts = [run.render(run.weights(ids), *span) for span in self._spans]
        return ids[self._best(np.concatenate(parts, axis=1))]

    def _best(self, candidates: Floats) -> int:
        is_alike = self._wanted.shape[1] == candidates.shape[2]
        wanted = self._wanted if is_alike else self._wanted.sum(axis=1, keepdims=True)
        sizes = np.sqrt(np.square(candidates, dtype=float).sum(axis=(1, 2)))
        return int(((candidates * wanted).sum(axis=(1, 2)) / (sizes + 1e-300)).argmax())


def rivals(shown: Stem, runs: Sequence[tuple[Run, str]]) -> Steps[list[Entry]]:
    """A line-up with, from each (run, title), the source that is most like `shown`.

    The reference is the true source nearest to `shown` if there are any, and else the input.
    """
    run = shown.run
    probe, first = SimilarityProbe(shown, run.span), input_entry(run.input)
    if truths := truths_of(run.recording):
        first = probe.closest(truths)
        probe = SimilarityProbe(first.signal, run.span)

    def pick(titled: tuple[Run, str]) -> Entry:
        other, title = titled
        source_id = shown.source_id if other.id == run.id else probe.closest_source(other)
        return replace(source_entry(other, source_id, title), picked_for=probe.signal)

    entries = [first]
    for done, _, entry in parallel_stream(pick, runs):
        entries.append(entry)
        yield done
    return entries


def newcomers(present: Sequence[Entry], run: Run, source_id: int | None, title: str) -> list[Entry]:
    """The entries to add for a run: its source that is most like those already `present`.

    If the line-up is empty, a reference is added too.
    """
    related = [e for e in present if e.recording is run.recording and (e.is_truth or e.run)]
    if related:
        closest = SimilarityProbe(related[0].signal, run.span).closest_source(run)
        return [replace(source_entry(run, closest, title), picked_for=related[0].signal)]
    track = next((track for track in run.tracks if track.id == source_id), run.tracks[0])
    found = finish(rivals(Stem(run, track.id), [(run, title)]))
    return found[1:] if present else found
