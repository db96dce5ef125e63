"""The open session: its present state, its one undo stack, and whether it is saved."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.document.work import Work

_UNDO_STEPS = 10_000  # states share all that they have in common, so each costs little


@dataclass(frozen=True)
class _Step:
    label: str
    before: Work
    after: Work
    gesture: Hashable


class Document:
    def __init__(self, work: Work | None = None, path: Path | None = None) -> None:
        self.work = self._saved = work or Work()
        self.path = path
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    def edit(self, label: str, work: Work, gesture: Hashable = None) -> None:
        """Make `work` the present. Successive edits of one `gesture` are undone as one."""
        if work == self.work:
            return
        before = self.work
        if gesture is not None and self._done and self._done[-1].gesture == gesture:
            merged = self._done.pop()
            label, before = merged.label, merged.before
        self._done.append(_Step(label, before, work, gesture))
        del self._done[:-_UNDO_STEPS]
        self._undone.clear()
        self.work = work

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

    def mark_saved(self, work: Work, path: Path | None) -> None:
        self._saved, self.path = work, path

    @property
    def has_unsaved_work(self) -> bool:
        """Files that were only opened are no work: they can be opened again."""
        if replace(self.work, current=self._saved.current) == self._saved:
            return False
        made_here = any(recording.file is None for recording in self.work.recordings)
        return bool(self.work.runs or self.work.waiting or made_here or self.path)
