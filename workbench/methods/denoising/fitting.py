"""Removing a noise with dictionaries: learn it, then go through the frames in order."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.separator import Separator
from workbench.core.errors import WorkbenchError
from workbench.core.silence import NOTHING_TO_SEPARATE
from workbench.core.steps import Steps, relay
from workbench.core.threads import spans
from workbench.methods.denoising.atom_tracker import AtomTracker
from workbench.methods.denoising.family import NOISE, TARGET, noise_marks, samples_of
from workbench.methods.denoising.noise_sample import (
    SampleFrames,
    TimeSpan,
    frames_in,
    kept_frames,
    marked_in,
    read_samples,
    unused_hints_notice,
    whole_of,
)
from workbench.methods.denoising.noise_spans import propose_spans
from workbench.methods.denoising.pictures import (
    LearningHistory,
    small_spectra,
    spectrum_frequencies,
)
from workbench.methods.denoising.result import DenoisedResult
from workbench.methods.denoising.separators import (
    Settings,
    learn_noise,
    make_separator,
)
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.pictures import Pictures

_MOST_SNAPSHOTS = 3000  # of the atoms: one for every frame, up to 48 s
_CHUNK = 48
_PICTURE_SECONDS = 1.0  # twenty pictures a second would double the time of a run in the window


def solve(job: Job[Settings]) -> Solving:
    prepared = min(20 / (job.signal.seconds + 20), 0.5)  # learning's share of the progress bar
    preparing = relay(_prepare(job, prepared), lambda step: replace(step, preparing=True))
    separator, sample, proposed = yield from preparing
    frames = kept_frames(sample.frames).astype(np.float32)
    result = yield from _separate(job, separator, proposed, frames, prepared)
    return Outcome(result, job.previous.owners if job.previous else (TARGET, NOISE), sample.notices)


def _prepare(
    job: Job[Settings], end: float
) -> Generator[Progress, None, tuple[Separator, SampleFrames, list[TimeSpan]]]:
    """The separator, the noise's frames with all notices, and the spans that were proposed."""
    settings, bands = job.parameters, Bands(job.signal.rate)
    sample, proposed = yield from _noise_frames(job, bands, 0.6 * end)
    steps = learn_noise(settings, sample.frames)
    noise = yield from staged(steps, "Learning the noise", 0.6 * end, 0.7 * end)
    notices, target = sample.notices + unused_hints_notice(job.hints), None
    if settings.learns_target_first:
        reading = _target_frames(job, bands)
        target, more = yield from staged(reading, "Learning the target", 0.7 * end, 0.8 * end)
        notices += more
    making = make_separator(settings, bands, noise, target, bool(samples_of(job.hints, TARGET)))
    separator = yield from staged(making, "Learning the target", 0.8 * end, end)
    return separator, SampleFrames(sample.frames, notices), proposed


def _noise_frames(
    job: Job[Settings], bands: Bands, end: float
) -> Generator[Progress, None, tuple[SampleFrames, list[TimeSpan]]]:
    """The noise's frames, and the spans that were proposed if no hint gave the noise."""
    samples, previous = samples_of(job.hints, NOISE), job.previous
    marks = [mark.extent for mark in noise_marks(job.hints)]
    proposed: list[TimeSpan] = []
    if not samples and not marks:
        if previous and isinstance(previous.result, DenoisedResult):
            moved = whole_of(previous.result.signal)[1] - whole_of(job.signal)[1]
            proposed = [(a + moved, b + moved) for a, b in previous.result.proposed.tolist()]
        if not proposed:
            search = propose_spans(job.signal)
            proposed = yield from staged(search, "Looking for the noise", 0, 0.8 * end)
    steps = read_samples("noise", bands, samples, marked_in(job.signal, marks or proposed))
    sample = yield from staged(steps, "Learning the noise", 0.8 * end, end)
    if proposed:
        notice = (
            "No noise was marked, so it was learned from the parts that are quietest: "
            f"{sum(stop - start for start, stop in proposed):.1f} s in all. If they are wrong, "
            "mark where the noise sounds alone."
        )
        sample = SampleFrames(sample.frames, (notice,))
    return sample, proposed


def _target_frames(job: Job[Settings], bands: Bands) -> Steps[SampleFrames]:
    """The frames of the target's examples or, without any, those of the recording itself."""
    if examples := samples_of(job.hints, TARGET):
        return (yield from read_samples("target", bands, examples))
    frames = yield from frames_in(job.signal, [(0, job.signal.seconds + 1)], bands)
    if not len(frames):
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    return SampleFrames(frames)


def _separate(
    job: Job[Settings], separator: Separator, proposed: list[TimeSpan], sample: Floats, begin: float
) -> Generator[Progress, None, DenoisedResult]:
    """Separate all frames in order. Its progress runs from `begin` to 1."""
    bands, tracker = separator.bands, AtomTracker(separator)
    count = bands.stft.frame_count(job.signal.frames)
    # An online method reports after every frame, so that it can be stepped through.
    is_online = not job.parameters.learns_target_first
    step = -(-count // _MOST_SNAPSHOTS) if is_online else count + 1
    masks, energies = job.allocate((count, bands.count), np.uint8), np.zeros(2)
    initial_atoms = tracker.shades(separator.initial_atoms)
    rows = len(spectrum_frequencies(bands.frequencies)) if separator.buffer_frames else 0
    learning = LearningHistory(
        bands.frequencies,
        tracker.shades(separator.noise_atoms),
        initial_atoms,
        job.allocate((count // step + 1, *initial_atoms.shape), np.uint8),
        job.allocate((count, len(initial_atoms) + len(separator.noise_atoms)), np.uint8),
        np.zeros(count, np.float32),
        np.zeros(count, bool),
        np.array(step),
        np.array(bands.frame_seconds),
        np.array(separator.threshold or 0.0),
        np.array(separator.buffer_frames),
        job.allocate((count, rows), np.uint8),
    )
    learning.snapshots[0] = initial_atoms

    def pictures(frames_done: int, atoms: Floats) -> Pictures:
        return Pictures(learning.until(frames_done, tracker.shades(atoms)))

    for start, stop in spans(0, count, _CHUNK):
        frames = bands.magnitudes(job.signal, start, stop)
        if rows:
            learning.spectra[start:stop] = small_spectra(tracker.shades(frames), bands.frequencies)
        for first, last in spans(start, stop, 1 if is_online else _CHUNK):
            output = separator.separate(frames[first - start : last - start])
            masks[first:last] = np.rint(255 * output.masks)
            learning.activation_levels[first:last] = tracker.activation_levels(output)
            learning.noise_distance[first:last] = output.noise_distance
            learning.learned[first:last] = output.learned
            if last % step == 0:
                learning.snapshots[last // step] = tracker.shades(separator.target_atoms)
            done, show = (
                begin + (1 - begin) * last / count,
                partial(pictures, last, separator.target_atoms),
            )
            yield Progress(done, "Separating", show, _PICTURE_SECONDS)
        learning.spectra[start:stop][~learning.learned[start:stop]] = 0  # so they take no room
        kept = masks[start:stop] / 255 * frames
        energies += np.square(kept).sum(), np.square(frames - kept).sum()
    if not energies.any():
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    spans_ = np.array(proposed).reshape(-1, 2)
    return DenoisedResult(
        job.signal, bands, masks, energies / energies.sum(), spans_, learning, sample
    )
