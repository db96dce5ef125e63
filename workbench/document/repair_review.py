"""Reviewing a repair. Each edit returns the run with other hints, ready for a refit."""

import math
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.document.io.files import refuse_recordings
from workbench.document.io.label_file import Label, write_labels
from workbench.document.run import Run, Stem
from workbench.methods.hints import Box, ClipLevel, Hint, Mark
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.pictures import Repairs, State

_NOUNS = {"declip": "clipping", "declick": "click", "extend-band": "band"}  # else "gap"


def repairs_of(run: Run | None) -> Repairs | None:
    return run.result.pictures.get(Repairs) if run else None


def restored_stem(run: Run) -> Stem:
    return Stem(run, run.owners[RESTORED])


def span_of(run: Run, index: int) -> tuple[float, float]:
    """A repair's start and end, in the seconds of the input."""
    repairs = repairs_of(run)
    assert repairs is not None
    start, stop = (repairs.spans[index] + run.span[0]).tolist()
    return start / repairs.rate, stop / repairs.rate


def is_box(run: Run, index: int) -> bool:
    repairs = repairs_of(run)
    assert repairs is not None
    return math.isfinite(repairs.bands[index, 1])


def toggled(run: Run, index: int) -> Run:
    """Reject a repair that was found, take back a rejection, or drop a repair that was added."""
    repairs, (start, stop) = repairs_of(run), span_of(run, index)
    assert repairs is not None
    state = repairs.states[index]
    if state == State.FOUND:
        return with_hint(run, Mark(RESTORED, start, stop))

    def causes_it(hint: Hint) -> bool:
        if not (isinstance(hint, Mark | Box) and hint.start < stop and start < hint.stop):
            return False
        if isinstance(hint, Box):
            return is_box(run, index) and hint.low == repairs.bands[index, 0]
        repairing = (hint.source == REMOVED) != hint.silent
        return not is_box(run, index) and repairing == (state == State.ADDED)

    return replace(run, hints=tuple(hint for hint in run.hints if not causes_it(hint)))


def with_hint(run: Run, hint: Mark | Box) -> Run:
    first, last = (frame / run.input.rate for frame in run.span)
    if hint.stop <= first or hint.start >= last:
        raise WorkbenchError(
            f"This run covers only {first:.3f} to {last:.3f} s. Press Apply to whole first."
        )
    return replace(run, hints=(*run.hints, hint))


def with_level(run: Run, channel: int, side: int, value: float | None) -> Run:
    """Set the lower (0) or upper (1) clip level of a channel. None has it found again."""

    def is_replaced(hint: Hint) -> bool:
        return isinstance(hint, ClipLevel) and (hint.channel, hint.value > 0) == (channel, side)

    hints = [hint for hint in run.hints if not is_replaced(hint)]
    return replace(run, hints=(*hints, *([ClipLevel(REMOVED, channel, value)] if value else ())))


def write_repairs(path: Path, run: Run) -> int:
    """The repairs that stand, as Audacity labels. Returns their number."""
    refuse_recordings([path], [run.recording])
    repairs, labels = repairs_of(run), list[Label]()
    assert repairs is not None
    for index, state in enumerate(repairs.states.tolist()):
        if state != State.REJECTED:
            low, high = repairs.bands[index].tolist()
            band = (low, high) if is_box(run, index) else None
            text = f"{'box' if band else _NOUNS.get(run.method.name, 'gap')} {len(labels) + 1}"
            labels.append(Label(*span_of(run, index), text, band))
    write_labels(path, labels)
    return len(labels)
