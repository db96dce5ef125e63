"""Fitting `remove-sound`. What is found does not depend on rejections, so they are immediate."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.formatting import clock_text
from workbench.core.recurring.channels import ChannelMasks
from workbench.core.recurring.evidence import covering
from workbench.core.recurring.search import Occurrence, OccurrenceSearch
from workbench.core.recurring.spectrogram import Spectrogram
from workbench.core.recurring.takes import Marked, pieces_of
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas
from workbench.methods.hints import Box, Exemplar, Hint, Mark, hints_of
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.networks import load_network
from workbench.methods.repair.family import REMOVED, RESTORED, marks_to_repair
from workbench.methods.repair.occurrences import Occurrences, OccurrencesResult
from workbench.methods.repair.remove_sound import RemoveSoundParameters
from workbench.methods.repair.sound_examples import takes_of

LONGEST_SECONDS = 30  # of a mark
_POINT_SECONDS = 0.005  # a shorter mark is a point label,
_AROUND_POINT = -0.15, 0.45  # and stands for these seconds around it
_MARGIN_FRAMES = np.array([-1, 3])
_LEAST_UNMARKED_SECONDS = 1
_UNCHANGED = "The audio is unchanged."
_EMPTY = "Nothing stands out from the audio around it in the mark at {}, so that was not used."
_SPOKEN = (
    "The sound in the mark at {} cannot be told from the speech, so that was not used. "
    "Box it more closely, or mark one in a pause."
)

RemovalJob = Job[RemoveSoundParameters]


def remove_sound(job: RemovalJob) -> Solving:
    previous, signal = job.previous, job.signal
    if (
        previous
        and not previous.extend
        and isinstance(previous.result, OccurrencesResult)
        and _training_hints(previous.hints) == _training_hints(job.hints)
    ):
        found = previous.result.found
    else:
        with serial_blas():
            found = yield from _find(job)
    kept = [mark.extent for mark in marks_to_repair(job.hints, repair=False)]
    rejected = np.rint(np.reshape(kept, (-1, 2)) * signal.rate).astype(np.int64)
    result = OccurrencesResult.with_takes(signal, found, rejected, job.parameters)
    return Outcome(result, previous.owners if previous else (RESTORED, REMOVED), found.notices)


def _training_hints(hints: Iterable[Hint]) -> list[Hint]:
    return [*_shapes(hints), *hints_of(hints, Exemplar)]


def _shapes(hints: Iterable[Hint]) -> list[Mark | Box]:
    return [*marks_to_repair(hints), *(b for b in hints_of(hints, Box) if b.source == REMOVED)]


def _find(job: RemovalJob) -> Generator[Progress, None, Occurrences]:
    signal, bands, notices = job.signal, Bands(job.signal.rate), list[str]()
    nothing = Occurrences.none(signal)
    marks = _marks(job, bands, notices)
    examples = [take for hint in hints_of(job.hints, Exemplar) for take in takes_of(hint, bands)]
    if not (marks or examples):
        advice = "Nothing is marked. Box or label one occurrence of the sound, or give an example."
        return replace(nothing, notices=(" ".join([*(notices or [advice]), _UNCHANGED]),))
    is_marked = covering([mark.span for mark in marks], bands.stft.frame_count(signal.frames))
    if np.count_nonzero(~is_marked) * bands.frame_seconds < _LEAST_UNMARKED_SECONDS:
        reason = (
            f"It needs {_LEAST_UNMARKED_SECONDS} s of unmarked audio, to learn what is to stay."
        )
        return replace(nothing, notices=(f"{reason} {_UNCHANGED}",))

    spectrogram = Spectrogram(signal, job.allocate)
    yield from staged(spectrogram.compute(), "Reading", 0, 0.2)
    search = OccurrenceSearch(spectrogram, list(marks), examples, load_network("speech_model"))
    occurrences = yield from staged(search.steps(), "Finding the sound", 0.2, 0.95)
    for unused, notice in ((search.empty, _EMPTY), (search.spoken, _SPOKEN)):
        if unused:
            times = ", ".join(clock_text(marks[mark], 1) for mark in unused[:5])
            notices.append(notice.format(times + " and later" * (len(unused) > 5)))
    if not occurrences:
        reasons = notices or ["Nothing found: no part of this sounds like it."]
        notices = [" ".join([*reasons, _UNCHANGED])]
    found = yield from staged(
        _packed_occurrences(spectrogram, occurrences, search.marks), "Masking", 0.95, 1
    )
    return replace(found, notices=tuple(notices))


def _marks(job: RemovalJob, bands: Bands, notices: list[str]) -> dict[Marked, float]:
    """The usable marks in order, each with the second at which it starts."""
    marks, frames = {}, bands.stft.frame_count(job.signal.frames)
    for shape in sorted(_shapes(job.hints), key=lambda each: each.extent):
        start, stop = shape.extent
        if not shape.reaches(job.signal):
            notices.append("A mark lies outside the audio that this step works on.")
        elif stop - start > LONGEST_SECONDS:
            notices.append(
                f"A mark of {stop - start:.3g} s was not used. Mark one occurrence, of up to "
                f"{LONGEST_SECONDS} s; for a sound that never stops, remove noise instead."
            )
        else:
            ends = np.add(start, _AROUND_POINT) if stop - start < _POINT_SECONDS else (start, stop)
            first, last = (np.floor_divide(ends, bands.frame_seconds) + _MARGIN_FRAMES).clip(
                0, frames
            )
            band = sorted((shape.low, shape.high)) if isinstance(shape, Box) else ()
            marks[Marked((int(first), int(last)), *band)] = max(start, 0)
    notices[:] = dict.fromkeys(notices)
    return marks


def _packed_occurrences(
    spectrogram: Spectrogram, occurrences: Sequence[Occurrence], marks: Sequence[Marked]
) -> Steps[Occurrences]:
    def band(first: int, last: int) -> tuple[float, float]:
        own = (m for m in marks if first <= m.span[0] < last)
        return next(((mark.low, mark.high) for mark in own), (0, np.inf))

    frames = np.array([each.span for each in occurrences], np.int64).reshape(-1, 2)
    shape = int(np.diff(frames).sum()), spectrogram.signal.channels, len(spectrogram.bands.widths)
    masks, row = spectrogram.allocate(shape, np.uint8), 0
    channels = ChannelMasks(spectrogram, occurrences)
    for each in occurrences:
        for first, last in pieces_of(each.span):
            mask = each.mask[first - each.span[0] : last - each.span[0]]
            masks[row : row + len(mask)] = channels.masks((first, last), mask)
            row += len(mask)
            yield row / len(masks)
    boxes: Floats = np.array([band(*each.span) for each in occurrences], float).reshape(-1, 2)
    return Occurrences(frames, np.array([each.score for each in occurrences], float), boxes, masks)
