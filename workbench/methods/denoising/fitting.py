"""Removing a noise from a recording: learn it, then go through the frames in order."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.frames import frames_of
from workbench.core.denoising.separator import Separator
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Excerpt, Signal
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
    read_samples,
)
from workbench.methods.denoising.noise_spans import propose_spans
from workbench.methods.denoising.pictures import LearningHistory
from workbench.methods.denoising.result import DenoisedResult
from workbench.methods.denoising.separators import (
    Settings,
    bands_for,
    learn_noise,
    make_separator,
)
from workbench.methods.hints import Exemplar, hints_of
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.pictures import Pictures

_STEP = 6  # frames between snapshots: ten a second
_MOST_SNAPSHOTS = 3000
_CHUNK = 48
_PICTURE_SECONDS = 1.0  # twenty pictures a second would double the time of a run in the window


def solve(job: Job[Settings]) -> Solving:
    prepared = min(20 / (job.signal.seconds + 20), 0.5)  # learning's share of the progress bar
    preparing = relay(_prepare(job, prepared), lambda step: replace(step, preparing=True))
    separator, sample, proposed = yield from preparing
    result = yield from _separate(job, separator, proposed, kept_frames(sample.frames), prepared)
    return Outcome(result, job.previous.owners if job.previous else (TARGET, NOISE), sample.notices)


def _prepare(
    job: Job[Settings], end: float
) -> Generator[Progress, None, tuple[Separator, SampleFrames, list[TimeSpan]]]:
    """The separator, the noise's frames with all notices, and the spans that were proposed."""
    settings, bands = job.parameters, bands_for(job.parameters, job.signal.rate)
    sample, proposed = yield from _noise_frames(job, bands, 0.6 * end)
    steps = learn_noise(settings, sample.frames)
    noise = yield from staged(steps, "Learning the noise", 0.6 * end, 0.7 * end)
    notices, target = sample.notices + _unused_hints_notice(job), None
    if settings.learns_target_first:
        reading = _target_frames(job, bands)
        target, more = yield from staged(reading, "Learning the target", 0.7 * end, 0.8 * end)
        notices += more
    making = make_separator(settings, bands, noise, target, bool(samples_of(job.hints, TARGET)))
    separator = yield from staged(making, "Learning the target", 0.8 * end, end)
    return separator, SampleFrames(sample.frames, notices), proposed


def _unused_hints_notice(job: Job[Settings]) -> tuple[str, ...]:
    count = len(job.hints) - len(hints_of(job.hints, Exemplar)) - len(noise_marks(job.hints))
    notice = (
        f"Only spans where the noise sounds alone are used, so {count} of the hints did nothing."
    )
    return (notice,) if count else ()


def _whole(signal: Signal) -> tuple[Signal, float]:
    """The input that a selection was cut from, and the second at which it starts."""
    return (
        (signal.whole, signal.start / signal.rate) if isinstance(signal, Excerpt) else (signal, 0)
    )


def _noise_frames(
    job: Job[Settings], bands: Bands, end: float
) -> Generator[Progress, None, tuple[SampleFrames, list[TimeSpan]]]:
    """The noise's frames, and the spans that were proposed if no hint gave the noise."""
    samples, previous = samples_of(job.hints, NOISE), job.previous
    marks = [mark.extent for mark in noise_marks(job.hints)]
    proposed: list[TimeSpan] = []
    whole, offset = _whole(job.signal)
    speech = job.parameters.for_speech
    if not samples and not marks:
        if previous and isinstance(previous.result, DenoisedResult):
            moved = _whole(previous.result.signal)[1] - offset
            proposed = [(a + moved, b + moved) for a, b in previous.result.proposed.tolist()]
        if not proposed:
            search = propose_spans(job.signal, speech)
            proposed = yield from staged(search, "Looking for the noise", 0, 0.8 * end)
    within = [(start + offset, stop + offset) for start, stop in marks or proposed]
    steps = read_samples("noise", bands, samples, (whole, within) if within else None)
    sample = yield from staged(steps, "Learning the noise", 0.8 * end, end)
    if proposed:
        which = "without speech" if speech else "that are quietest"
        notice = (
            f"No noise was marked, so it was learned from the parts {which}: "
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
    step = _STEP * -(-count // (_STEP * _MOST_SNAPSHOTS))
    if job.parameters.learns_target_first:  # the atoms never change, so one snapshot will do
        step = count
    masks, energies = job.allocate((count, bands.count), np.uint8), np.zeros(2)
    initial_atoms, stretches = tracker.shades(separator.initial_atoms), spans(0, count, step)
    learning = LearningHistory(
        bands.frequencies,
        tracker.shades(separator.noise_atoms),
        initial_atoms,
        np.zeros((len(stretches), len(tracker.shown), initial_atoms.shape[1]), np.uint8),
        np.zeros((len(stretches), len(tracker.shown)), np.int16),
        job.allocate((count, len(tracker.shown) + len(separator.noise_atoms)), np.uint8),
        np.zeros(count, np.float32),
        np.zeros(count, bool),
        np.array(step),
        np.array(bands.frame_seconds),
        np.array(separator.threshold or 0.0),
        np.array(separator.buffer_frames),
    )

    def pictures(frames_done: int) -> Pictures:
        return Pictures(learning.until(frames_done))

    for index, (start, stop) in enumerate(stretches):
        learning.snapshots[index] = tracker.snapshot()
        learning.shown[index] = tracker.shown
        for first, last in spans(start, stop, _CHUNK):
            frames = frames_of(job.signal, bands, first, last)
            output = separator.separate(frames)
            masks[first:last] = np.rint(255 * output.masks)
            learning.activation_levels[first:last] = tracker.activation_levels(output)
            learning.noise_distance[first:last] = output.noise_distance
            learning.learned[first:last] = output.learned
            kept = output.masks * frames.magnitudes
            energies += np.square(kept).sum(), np.square(frames.magnitudes - kept).sum()
            done = begin + (1 - begin) * last / count
            yield Progress(done, "Separating", partial(pictures, last), _PICTURE_SECONDS)
    if not energies.any():
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    spans_ = np.array(proposed).reshape(-1, 2)
    return DenoisedResult(
        job.signal, bands, masks, energies / energies.sum(), spans_, learning, sample
    )
