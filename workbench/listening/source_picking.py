"""Chooses each version's source again once a line-up has a true source as its reference."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.audio.resampling import resampled
from workbench.core.signal import Excerpt
from workbench.core.steps import Steps, portion
from workbench.document.recording import Recording
from workbench.listening.entries import Entry, SimilarityProbe, input_entry, is_same, with_source
from workbench.listening.lineup import LineupOptions, line_up


def repick_sources(entries: Sequence[Entry], options: LineupOptions) -> Steps[list[Entry]]:
    """Replace each source that the user did not choose by the one most like a true reference."""
    reference, result, probes = entries[0], list(entries), dict[Recording, SimilarityProbe]()
    for index, entry in enumerate(entries[1:] if reference.is_truth else (), 1):
        version = entry.version
        if not version or entry.picked_for in (None, reference.signal):
            continue
        if (recording := version.recording) is reference.signal:
            continue
        if recording not in probes:
            probes[recording] = yield from portion(_probe_for(reference, recording, options), 0, 0)
        best = with_source(entry, probes[recording].closest_source(version), reference.signal)
        is_listed = any(is_same(best, other) for other in result)
        result[index] = replace(entry, picked_for=reference.signal) if is_listed else best
        yield index / len(entries)
    return result


def _probe_for(
    reference: Entry, recording: Recording, options: LineupOptions
) -> Steps[SimilarityProbe]:
    """A probe for the reference, converted to the recording's rate and aligned with it."""
    pair = yield from line_up([input_entry(recording), reference], replace(options, match=False))
    wanted = yield from resampled(pair.signals[1], recording.rate)
    start = round(pair.start * recording.rate)
    return SimilarityProbe(Excerpt(wanted, -start, wanted.frames), (start, start + wanted.frames))
