"""Reviewing a repair. Each edit returns the step's new hints."""

import math
from pathlib import Path

from workbench.document.fit import Basis
from workbench.document.io.files import refuse_recordings
from workbench.document.io.label_file import Label, write_labels
from workbench.document.stem import Audio, combine, recording_of, terms_of
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.hints import Box, ClipLevel, Hint, Mark, hints_of
from workbench.methods.repair.family import REMOVED, RESTORED, marks_to_repair
from workbench.methods.repair.pictures import Repairs, State


def repairs_of(step: Step | None) -> Repairs | None:
    """The step's repairs, under its present instant settings. None if it is no fitted repair."""
    if not (step and step.fit and step.fit.result.pictures.get(Repairs) is not None):
        return None
    return step.fit.components(step.shaping(step.owners)).result.pictures.get(Repairs)


def _basis(step: Step) -> Basis:
    assert step.fit
    return step.fit.basis


def span_of(step: Step, index: int) -> tuple[float, float]:
    """A repair's start and end, in the seconds of the input."""
    repairs = repairs_of(step)
    assert repairs is not None
    start, stop = (repairs.spans[index] + _basis(step).span[0]).tolist()
    return start / repairs.rate, stop / repairs.rate


def is_box(step: Step, index: int) -> bool:
    repairs = repairs_of(step)
    assert repairs is not None
    return math.isfinite(repairs.bands[index, 1])


def toggled(step: Step, index: int) -> tuple[Hint, ...]:
    """Reject a repair that was found, take back a rejection, or drop a repair that was added."""
    repairs, (start, stop) = repairs_of(step), span_of(step, index)
    assert repairs is not None
    state = repairs.states[index]
    if state == State.FOUND:
        return (*step.hints, Mark(RESTORED, start, stop))

    causes: list[Mark] | list[Box]
    if is_box(step, index):
        causes = [box for box in hints_of(step.hints, Box) if box.low == repairs.bands[index, 0]]
    else:
        causes = marks_to_repair(step.hints, state == State.ADDED)
    gone = [hint for hint in causes if hint.start < stop and start < hint.stop]
    return tuple(hint for hint in step.hints if hint not in gone)


def with_level(step: Step, channel: int, side: int, value: float | None) -> tuple[Hint, ...]:
    """Set the lower (0) or upper (1) clip level of a channel. None has it found again."""
    old = [
        h for h in hints_of(step.hints, ClipLevel) if (h.channel, h.value > 0) == (channel, side)
    ]
    hints = [hint for hint in step.hints if hint not in old]
    return (*hints, *([ClipLevel(REMOVED, channel, value)] if value else ()))


def write_repairs(path: Path, step: Step) -> int:
    """Write the repairs that are not rejected as Audacity labels. Returns their number."""
    refuse_recordings([path], [recording_of(_basis(step).input)])
    repairs, labels = repairs_of(step), list[Label]()
    assert repairs is not None
    for index, state in enumerate(repairs.states.tolist()):
        if state != State.REJECTED:
            low, high = repairs.bands[index].tolist()
            band = (low, high) if is_box(step, index) else None
            noun = "box" if band and repairs.scores is None else step.method.damage
            text = f"{noun} {len(labels) + 1}"
            labels.append(Label(*span_of(step, index), text, band))
    write_labels(path, labels)
    return len(labels)


def before_and_after(version: Version, step: Step) -> tuple[Audio, Audio]:
    """The source that the step took, as it was fitted, and that less what the step removed."""
    before, removed = _basis(step).input, version.flow.audio_of(step.id, [REMOVED])
    return before, combine(version.recording, [(1, terms_of(before)), (-1, terms_of(removed))])
