"""Everything that a session holds, as one immutable value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from workbench.document.recording import Recording
from workbench.document.run import Run, Stem
from workbench.methods.hints import Hint


@dataclass(frozen=True)
class PendingHints:
    """Hints that were given for some audio before it had a run to hold them."""

    input: Recording | Stem
    hints: tuple[Hint, ...]


@dataclass(frozen=True)
class SessionState:
    recordings: tuple[Recording, ...] = ()
    runs: tuple[Run, ...] = ()
    current: int | None = None  # the id of the recording or run on show
    waiting: tuple[PendingHints, ...] = ()

    def entry(self, entry_id: int | None) -> Recording | Run | None:
        entries: tuple[Recording | Run, ...] = (*self.recordings, *self.runs)
        return next((entry for entry in entries if entry.id == entry_id), None)

    @property
    def run(self) -> Run | None:
        """The run on show, if it is a run."""
        entry = self.entry(self.current)
        return entry if isinstance(entry, Run) else None

    @property
    def input(self) -> Recording | Stem | None:
        """The audio on show."""
        entry = self.entry(self.current)
        return entry.input if isinstance(entry, Run) else entry

    def children(self, entry_id: int) -> list[Run]:
        return [run for run in self.runs if run.parent == entry_id]

    def is_out_of_date(self, run: Run) -> bool:
        """Whether the source that the run separates has changed since."""
        parent = self.entry(run.parent)
        if not (isinstance(parent, Run) and isinstance(run.input, Stem)):
            return False
        return not run.input.is_current(parent) or self.is_out_of_date(parent)

    def hints_for(self, signal: Recording | Stem) -> tuple[Hint, ...]:
        return next((w.hints for w in self.waiting if _place(w.input) == _place(signal)), ())

    def hinting(self, signal: Recording | Stem, hints: tuple[Hint, ...]) -> "SessionState":
        """With these hints, and no others, waiting for a run on the signal."""
        others = tuple(each for each in self.waiting if _place(each.input) != _place(signal))
        return replace(self, waiting=(*others, PendingHints(signal, hints)) if hints else others)

    def adding(self, entry: Recording | Run) -> "SessionState":
        if isinstance(entry, Run):
            return replace(self, runs=(*self.runs, entry), current=entry.id)
        return replace(self, recordings=(*self.recordings, entry), current=entry.id)

    def replacing(self, run: Run) -> "SessionState":
        return replace(self, runs=tuple(run if old.id == run.id else old for old in self.runs))

    def removing(self, entry_id: int) -> "SessionState":
        """Without an entry and all that stands under it."""
        gone = {entry_id}
        for run in self.runs:  # parents come before their children
            if run.parent in gone:
                gone.add(run.id)
        recordings = tuple(each for each in self.recordings if each.id not in gone)
        current, entry = self.current, self.entry(entry_id)
        if current in gone:
            fallback = recordings[-1].id if recordings else None
            current = entry.parent if isinstance(entry, Run) else fallback
        runs = tuple(run for run in self.runs if run.id not in gone)
        waiting = tuple(each for each in self.waiting if _place(each.input)[0] not in gone)
        return SessionState(recordings, runs, current, waiting)

    def all_recordings(self) -> Iterator[Recording]:
        """Also those that mixtures and hints hold."""
        holders: tuple[Run | PendingHints, ...] = (*self.runs, *self.waiting)
        examples = (signal for each in holders for hint in each.hints for signal in hint.signals)
        for recording in (*self.recordings, *examples):
            if isinstance(recording, Recording):
                yield recording
                yield from recording.ingredients()

    def missing_recordings(self) -> list[Recording]:
        return [r for r in dict.fromkeys(self.all_recordings()) if r.file and r.file.is_missing]


def _place(signal: Recording | Stem) -> tuple[int, int | None]:
    """Its entry of the history, and its source there: what stays when a run is edited."""
    return (signal.run.id, signal.source_id) if isinstance(signal, Stem) else (signal.id, None)
