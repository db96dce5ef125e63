"""The open session: its present state, its one undo stack, and whether it is saved."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.document.lineup import SavedLineup
from workbench.document.recording import Recording, file_stamp
from workbench.document.state import SessionState
from workbench.methods.result import Result

# States share all that they have in common, so an edit costs only what it has taken away: the
# result before a refit, or a removed step.
_UNDO_EDITS = 10_000
_UNDO_BYTES = 128_000_000  # of results' arrays; their pictures take about as much again
_COSTLY_EDITS = 8  # this many edits that hold results are kept, whatever their size
_RECORDING_BYTES = 1_000_000  # its samples are on disk, but it keeps a file open


@dataclass(frozen=True)
class _Edit:
    label: str
    before: SessionState
    after: SessionState
    gesture: Hashable
    cost: int  # in bytes


class Document:
    """Holds the present `state`. Every edit replaces it, and undo restores an earlier one."""

    def __init__(self, state: SessionState | None = None, path: Path | None = None) -> None:
        self.state = state or SessionState()
        self.mark_saved(self.state, path)
        self._done: list[_Edit] = []
        self._undone: list[_Edit] = []

    def edit(self, label: str, state: SessionState, gesture: Hashable = None) -> None:
        """Make `state` the present. Successive edits of one `gesture` are undone as one."""
        if state == self.state:
            return
        before = self.state
        if gesture is not None and self._done and self._done[-1].gesture == gesture:
            merged = self._done.pop()
            label, before = merged.label, merged.before
        self._done.append(_Edit(label, before, state, gesture, _cost(before, state)))
        self._undone.clear()
        self.state = state
        self._join_oldest_edits()

    def _join_oldest_edits(self) -> None:
        """Past the limits the oldest edits become one, so undo still leads back to the start."""
        done = self._done
        costs = [edit.cost for edit in done[1:] if edit.cost]
        while len(done) > _UNDO_EDITS or (len(costs) > _COSTLY_EDITS and sum(costs) > _UNDO_BYTES):
            second = done.pop(1)
            done[0] = _Edit("All earlier edits", done[0].before, second.after, None, 0)
            costs = costs[bool(second.cost) :]

    def retract(self, gesture: Hashable) -> None:
        """Take back the last edit, if it was of this gesture, leaving nothing to redo."""
        if self._done and self._done[-1].gesture == gesture:
            self._return_to(self._done.pop().before)

    def amend(self, state: SessionState) -> None:
        """Change the present with nothing to undo, as when a fit catches up with an edit."""
        self.state = state
        if self._done:
            last = self._done[-1]
            self._done[-1] = replace(last, after=state, cost=_cost(last.before, state))
            self._join_oldest_edits()
        if self._undone:
            self._undone[-1] = replace(self._undone[-1], before=state)

    def show(self, version_id: int) -> None:
        """Switch to another version. This is not an edit, so it cannot be undone."""
        self.state = replace(self.state, current=version_id)

    def set_lineup(self, lineup: SavedLineup | None) -> None:
        """The line-up is saved, but changing it is not an edit, so undo leaves it alone."""
        self.state = replace(self.state, lineup=lineup)

    def _return_to(self, state: SessionState) -> None:
        lineup = self.state.lineup
        self.state = state if state.lineup is lineup else replace(state, lineup=lineup)

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self._return_to(self._undone[-1].before)

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self._return_to(self._done[-1].after)

    def mark_saved(self, state: SessionState, path: Path | None) -> None:
        self._saved, self.path = state, path
        self.stamp = path and file_stamp(path)  # of the session file, as this document knows it
        self._embedded = {each for each in state.all_recordings() if each.is_only_copy}

    @property
    def has_changed_on_disk(self) -> bool:
        """Whether another window or program has written the session file since."""
        return self.path is not None and file_stamp(self.path) not in (None, self.stamp)

    @property
    def unsaved_audio(self) -> list[Recording]:
        """Recordings that exist only in this program, such as one whose file was overwritten."""
        recordings = dict.fromkeys(self.state.all_recordings())
        return [each for each in recordings if each not in self._embedded and each.is_only_copy]

    @property
    def has_unsaved_work(self) -> bool:
        """Files that were only opened do not count, since they can be opened again."""
        if self.unsaved_audio:
            return True
        if replace(self.state, current=self._saved.current) == self._saved:
            return False
        versions = self.state.versions
        return bool(self.path) or any(
            v.steps or v.pending or v.notes or not v.recording.file for v in versions
        )


def _cost(before: SessionState, after: SessionState) -> int:
    return sum(
        _RECORDING_BYTES
        if isinstance(gone, Recording)
        else sum(array.nbytes for array in gone.arrays().values())
        for gone in _held(before) - _held(after)
    )


def _held(state: SessionState) -> set[Recording | Result]:
    return {*state.all_recordings(), *(fit.result for fit in state.fits())}
