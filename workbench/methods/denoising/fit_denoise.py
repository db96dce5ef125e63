"""Running the speech network over a recording, in stretches that the cores share.

The network knows only the past, so it also runs backwards in time, and the two masks are averaged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Bytes, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE, is_silent
from workbench.core.speech.features import LOOK_AHEAD
from workbench.core.speech.frames import BANDS, WIDTHS, Analysis, hop_at
from workbench.core.speech.masks import NoiseMasks
from workbench.core.speech.sample import NoiseSample
from workbench.core.steps import Steps
from workbench.core.threads import THREADS, parallel_map, spans
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.family import NOISE, TARGET, noise_marks, samples_of
from workbench.methods.denoising.noise_sample import kept_frames, marked_in, unused_hints_notice
from workbench.methods.denoising.speech_result import (
    SpeechResult,
    frame_count,
    packed,
    read_mirrored,
    unpacked,
)
from workbench.methods.denoising.speech_samples import mean_power, read_noise
from workbench.methods.method import Job, Outcome, Solving, staged
from workbench.methods.networks import load_network

_STRETCH = 8192  # frames: two minutes, on a fixed grid, so the number of cores does not matter
_OFFSET_FRAMES = 1000  # 16 s
_WARM_UP = 640  # frames: 10 s
_LEAD_IN = 24  # mirrored frames before the start, since the network passes its first few
_CHUNK = 64  # frames at once; more would leave the cache
_STEP = 1024  # frames of all channels between two reports of progress
_PAUSE = 0.1  # a frame of which the target keeps less power than this is noise alone


def solve(job: Job[DenoiseParameters]) -> Solving:
    signal, marks = job.signal, [mark.extent for mark in noise_marks(job.hints)]
    hints, marked = samples_of(job.hints, NOISE), marked_in(signal, marks)
    reading = read_noise(signal.rate, signal.channels, hints, marked)
    noise = yield from staged(reading, "Learning the noise", 0, 0.02)
    if is_silent(signal):
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    shape = frame_count(signal), signal.channels
    masking, backward = (
        _Masking(
            each,
            noise.channels,
            job.allocate((*shape, BANDS), np.uint8),
            job.allocate(shape, np.float32),
            np.zeros((shape[0], 2)),
        )
        for each in (signal, _Reversed(signal))
    )
    yield from staged(_fill(masking, backward), "Separating", 0.02, 0.98)
    yield from staged(_average(masking.masks, backward.masks[::-1]), "Separating", 0.98, 1)
    _smooth_offsets(masking.offsets)
    energies = masking.energies.sum(axis=0) + 1e-300
    sample = masking.pauses() if noise.frames is None else noise.frames
    result = SpeechResult(signal, masking.masks, masking.offsets, energies / energies.sum(), sample)
    owners = job.previous.owners if job.previous else (TARGET, NOISE)
    return Outcome(result, owners, noise.notices + unused_hints_notice(job.hints))


class _Reversed(Signal):
    """Lengthened to whole hops, so that its frames are those of `signal` in reverse order."""

    def __init__(self, signal: Signal) -> None:
        self._signal, self.rate, self.channels = signal, signal.rate, signal.channels
        self.frames = (frame_count(signal) - 1) * hop_at(signal.rate)

    def _read(self, start: int, stop: int) -> Floats:
        return read_mirrored(self._signal, self.frames - stop, self.frames - start)[::-1]


def _fill(*maskings: "_Masking") -> Steps[None]:
    stretches = spans(0, len(maskings[0].masks), _STRETCH)
    waiting = [masking.stretch(*each) for each in stretches for masking in maskings]
    total = len(maskings) * sum(min(b, _WARM_UP) + b - a + 2 * LOOK_AHEAD for a, b in stretches)
    chunks, done = max(_STEP // (_CHUNK * maskings[0].signal.channels), 1), 0

    def advance(stretch: Iterator[int]) -> int:
        return sum(next(stretch, 0) for _ in range(chunks))

    for first, last in spans(0, len(waiting), THREADS):
        while frames := sum(parallel_map(advance, waiting[first:last])):
            done += frames
            yield min(done / total, 1)


def _average(masks: Bytes, others: Bytes) -> Steps[None]:
    """Both are packed, and the mean goes into `masks`."""
    for start, stop in spans(0, len(masks), _STRETCH):
        a, b = (unpacked(each[start:stop]) for each in (masks, others))
        masks[start:stop] = packed(np.add(a, b, dtype=np.float32).swapaxes(0, 1) / 510)
        yield stop / len(masks)


def _smooth_offsets(offsets: Floats) -> None:
    """Keep only what is steady, or a clean voice would lose its slowest swings, such as of breath.

    Digital silence keeps its offset of zero.
    """
    for offset in offsets.T:
        sounds = offset != 0
        total, count = (uniform_filter1d(x, _OFFSET_FRAMES, output=float) for x in (offset, sounds))
        offset[sounds] = total[sounds] / count[sounds]


@dataclass(frozen=True, eq=False)
class _Masking:
    signal: Signal
    samples: Sequence[NoiseSample]
    masks: Bytes  # this and the rest are filled in, frame by frame
    offsets: Floats
    energies: Floats  # of the target and of the noise

    def stretch(self, first: int, last: int) -> Iterator[int]:
        """Yields how many frames each chunk had.

        It first goes through what comes before or, at the start, through the start itself. So the
        noise's level and the channels' likeness are known from the first frame on.
        """
        signal, hop = self.signal, hop_at(self.signal.rate)
        masker = NoiseMasks(load_network("speech_model"), signal.channels, self.samples)
        warm_up = (first - _WARM_UP, first) if first else (0, min(last, _WARM_UP))
        analysis = Analysis(hop, signal.channels)
        for start, stop in spans(*warm_up, _CHUNK):
            masker.masks(analysis.spectra(read_mirrored(signal, start * hop, stop * hop).T))
            yield stop - start
        if not first:
            analysis = Analysis(hop, signal.channels)
            masker.masks(analysis.spectra(read_mirrored(signal, -_LEAD_IN * hop, 0).T))
        for start, stop in spans(first, last + LOOK_AHEAD, _CHUNK):
            masks = masker.masks(analysis.spectra(read_mirrored(signal, start * hop, stop * hop).T))
            self.offsets[start : min(stop, last)] = analysis.removed.T[: max(last - start, 0)]
            early = max(first + LOOK_AHEAD - start, 0)  # these are masks of the warm-up
            masks, power = masks[:, early:], masker.power[:, early:] * WIDTHS
            frames = slice(start + early - LOOK_AHEAD, stop - LOOK_AHEAD)
            self.masks[frames] = packed(masks)
            for source, share in ((TARGET, masks), (NOISE, 1 - masks)):
                self.energies[frames, source] = np.einsum("ctb,ctb,ctb->t", share, share, power)
            yield stop - start

    def pauses(self) -> Floats:
        """The power `(frames, BANDS)` of frames without a voice, to save as a learned sound."""
        hop, totals = hop_at(self.signal.rate), self.energies.sum(axis=1)
        frames = np.flatnonzero(self.energies[:, TARGET] < _PAUSE * totals)
        rows = [np.zeros((0, BANDS), np.float32)]
        for frame in kept_frames(frames).tolist():
            samples = read_mirrored(self.signal, (frame - 1) * hop, (frame + 1) * hop)
            rows.append(mean_power(Analysis(hop, self.signal.channels).spectra(samples.T)[:, 1:]))
        return np.concatenate(rows)
