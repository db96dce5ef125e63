"""The open session: its present state, its one undo stack, and whether it is saved."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.document.recording import Recording, file_stamp
from workbench.document.run import Stem
from workbench.document.state import SessionState
from workbench.methods.result import Result

# States share all that they have in common, so a step costs only what it has taken away: the
# result before a refit, or a removed entry.
_UNDO_STEPS = 10_000
_UNDO_BYTES = 128_000_000  # of results' arrays; their pictures take about as much again
_COSTLY_STEPS = 8  # that are kept whatever they cost
_RECORDING_BYTES = 1_000_000  # its samples are on disk, but it keeps a file open


@dataclass(frozen=True)
class _Step:
    label: str
    before: SessionState
    after: SessionState
    gesture: Hashable
    cost: int  # in bytes


class Document:
    def __init__(self, work: SessionState | None = None, path: Path | None = None) -> None:
        self.work = work or SessionState()
        self.mark_saved(self.work, path)
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    def edit(self, label: str, work: SessionState, gesture: Hashable = None) -> None:
        """Make `work` the present. Successive edits of one `gesture` are undone as one."""
        if work == self.work:
            return
        before = self.work
        if gesture is not None and self._done and self._done[-1].gesture == gesture:
            merged = self._done.pop()
            label, before = merged.label, merged.before
        self._done.append(_Step(label, before, work, gesture, _cost(before, work)))
        self._undone.clear()
        self.work = work
        self._join_oldest_steps()

    def _join_oldest_steps(self) -> None:
        """Past the limits the oldest steps become one, so undo still leads back to the start."""
        done = self._done
        costs = [step.cost for step in done[1:] if step.cost]
        while len(done) > _UNDO_STEPS or (len(costs) > _COSTLY_STEPS and sum(costs) > _UNDO_BYTES):
            second = done.pop(1)
            done[0] = _Step("All earlier edits", done[0].before, second.after, None, 0)
            costs = costs[bool(second.cost) :]

    def retract(self, gesture: Hashable) -> None:
        """Take back the last edit, if it was of this gesture, leaving nothing to redo."""
        if self._done and self._done[-1].gesture == gesture:
            self.work = self._done.pop().before

    def show(self, entry_id: int) -> None:
        """Looking at another entry is no edit."""
        self.work = replace(self.work, current=entry_id)

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self.work = self._undone[-1].before

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self.work = self._done[-1].after

    def mark_saved(self, work: SessionState, path: Path | None) -> None:
        self._saved, self.path = work, path
        self.stamp = path and file_stamp(path)  # of the session file, as this document knows it
        self._embedded = {each for each in work.all_recordings() if each.is_only_copy}

    @property
    def has_changed_on_disk(self) -> bool:
        """Whether another window or program has written the session file since."""
        return self.path is not None and file_stamp(self.path) not in (None, self.stamp)

    @property
    def unsaved_audio(self) -> list[Recording]:
        """Recordings that exist only in this program, such as one whose file was overwritten."""
        recordings = dict.fromkeys(self.work.all_recordings())
        return [each for each in recordings if each not in self._embedded and each.is_only_copy]

    @property
    def has_unsaved_work(self) -> bool:
        """Files that were only opened are no work: they can be opened again."""
        if self.unsaved_audio:
            return True
        if replace(self.work, current=self._saved.current) == self._saved:
            return False
        made_here = any(recording.file is None for recording in self.work.recordings)
        return bool(self.work.runs or self.work.waiting or made_here or self.path)


def _cost(before: SessionState, after: SessionState) -> int:
    return sum(
        _RECORDING_BYTES
        if isinstance(gone, Recording)
        else sum(array.nbytes for array in gone.arrays().values())
        for gone in _held(before) - _held(after)
    )


def _held(work: SessionState) -> set[Recording | Result]:
    held: set[Recording | Result] = set(work.all_recordings())
    for run in work.runs:
        held.add(run.result)
        while isinstance(run.input, Stem):  # which pins the result that its parent had then
            run = run.input.run
            held.add(run.result)
    return held
