"""What a session keeps of the line-up in Compare. `listening` aligns and plays it."""

from dataclasses import dataclass

from workbench.core.signal import Signal
from workbench.document.recording import Recording
from workbench.document.version import Version


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    signal: Signal
    recording: Recording | None = None  # entries of one recording need no alignment in time
    version: Version | None = None
    source_id: int | None = None  # if the entry is one source of the version
    is_truth: bool = False  # a true source, which the other entries estimate
    picked_for: Signal | None = None  # the program chose this source as the most like that signal


@dataclass(frozen=True)
class SavedLineup:
    """Each entry holds its version as it was, so it keeps its sound whatever is edited later."""

    entries: tuple[Entry, ...]  # the first is the reference
    truths: tuple[Entry, ...]  # true sources that were given for scoring
    span: tuple[float, float]
    align: bool
    match: bool

    @property
    def versions(self) -> list[Version]:
        return [entry.version for entry in (*self.entries, *self.truths) if entry.version]

    @property
    def recordings(self) -> list[Recording]:
        return [entry.recording for entry in (*self.entries, *self.truths) if entry.recording]
