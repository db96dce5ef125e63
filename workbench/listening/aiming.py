"""Picking each run's source anew once a line-up has a true reference."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.audio.resampling import resampled
from workbench.core.signal import Excerpt
from workbench.core.steps import Steps, portion
from workbench.document.recording import Recording
from workbench.listening.entries import Entry, Likeness, input_entry, is_same, with_source
from workbench.listening.lineup import Treatment, line_up


def aimed(entries: Sequence[Entry], treatment: Treatment) -> Steps[list[Entry]]:
    """Sources that the program picked give way to those most like the reference, if it is true."""
    reference, result, likenesses = entries[0], list(entries), dict[Recording, Likeness]()
    for index, entry in enumerate(entries[1:] if reference.is_truth else (), 1):
        run = entry.run
        if not run or entry.aim in (None, reference.signal) or reference.signal is run.input:
            continue
        if run.recording not in likenesses:
            steps = _likeness(reference, run.recording, treatment)
            likenesses[run.recording] = yield from portion(steps, 0, 0)
        best = with_source(entry, likenesses[run.recording].closest_source(run), reference.signal)
        is_there = any(is_same(best, other) for other in result)
        result[index] = replace(entry, aim=reference.signal) if is_there else best
        yield index / len(entries)
    return result


def _likeness(reference: Entry, recording: Recording, treatment: Treatment) -> Steps[Likeness]:
    """To the reference, which may come from another tool, at the recording's rate and timing."""
    pair = yield from line_up([input_entry(recording), reference], replace(treatment, match=False))
    wanted = yield from resampled(pair.signals[1], recording.rate)
    start = round(pair.start * recording.rate)
    return Likeness(Excerpt(wanted, -start, wanted.frames), (start, start + wanted.frames))
