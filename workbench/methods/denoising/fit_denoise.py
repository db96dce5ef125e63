"""Running the speech networks over a recording, in stretches that the cores share."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from workbench.core.arrays import Bytes, Complexes, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE, is_silent
from workbench.core.speech.frames import BANDS, EDGES, WIDTHS, Analysis, band_products, hop_at
from workbench.core.speech.masks import masks_of_file
from workbench.core.speech.pauses import noise_profiles
from workbench.core.speech.refining import LEAD_IN, heard_both_ways, refine
from workbench.core.speech.sample import NO_SAMPLE, NoiseSample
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
)
from workbench.methods.denoising.speech_samples import mean_power, read_noise
from workbench.methods.method import Job, Outcome, Solving, staged
from workbench.methods.networks import load_network

_STRETCH = 4096  # frames, at most: about a minute
_MARGIN = 256  # frames that are heard on each side of a stretch: 4 s
_OFFSET_FRAMES = 1000  # 16 s
_READ = 256  # frames at once
_CALLS = 12  # of a network, between two reports of progress
_PAUSE = 0.1  # a frame of which the target keeps less power than this is noise alone
_LEAST_VOICE = 0.003  # of the energy. Speech at an SNR of -10 dB keeps more
_NO_VOICE = (
    "No voice was found, so all of it counts as noise. To clean an instrument or another sound, "
    'use "Remove noise from any sound" (plca).'
)


def solve(job: Job[DenoiseParameters]) -> Solving:
    signal, marks = job.signal, [mark.extent for mark in noise_marks(job.hints)]
    hints, marked = samples_of(job.hints, NOISE), marked_in(signal, marks)
    reading = read_noise(signal.rate, signal.channels, hints, marked)
    noise = yield from staged(reading, "Learning the noise", 0, 0.02)
    if is_silent(signal):
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    shape = frame_count(signal), signal.channels
    masking = _Masking(
        signal,
        noise.channels or [NO_SAMPLE] * signal.channels,
        job.allocate((*shape, BANDS), np.uint8),
        job.allocate(shape, np.float32),
        np.zeros((shape[0], 2)),
    )
    yield from staged(_fill(masking), "Separating", 0.02, 1)
    _smooth_offsets(masking.offsets)
    energies = masking.energies.sum(axis=0) + 1e-300
    sample = masking.pauses() if noise.frames is None else noise.frames
    result = SpeechResult(signal, masking.masks, masking.offsets, energies / energies.sum(), sample)
    owners = job.previous.owners if job.previous else (TARGET, NOISE)
    no_voice = (_NO_VOICE,) if result.shares[TARGET] < _LEAST_VOICE else ()
    return Outcome(result, owners, noise.notices + unused_hints_notice(job.hints) + no_voice)


def _stretches(frames: int) -> list[tuple[int, int]]:
    """Of equal length, and in pairs unless short. The number of cores does not change them."""
    count = 1 if frames <= _STRETCH // 4 else 2 * -(-frames // (2 * _STRETCH))
    return list(pairwise(frames * index // count for index in range(count + 1)))


def _fill(masking: "_Masking") -> Steps[None]:
    frames = len(masking.masks)
    waiting = [masking.stretch(*each) for each in _stretches(frames)]
    # Each frame passes the reading, the search for pauses and the two networks.
    passes = 4 * masking.signal.channels
    total, done = passes * (frames + 2 * _MARGIN * (len(waiting) - 1)), 0

    def advance(stretch: Iterator[int]) -> int:
        return sum(next(stretch, 0) for _ in range(_CALLS))

    for first, last in spans(0, len(waiting), THREADS):
        while passed := sum(parallel_map(advance, waiting[first:last])):
            done += passed
            yield min(done / total, 1)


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
    masks: Bytes  # this and the rest are filled in, stretch by stretch
    offsets: Floats
    energies: Floats  # of the target and of the noise

    def stretch(self, first: int, last: int) -> Iterator[int]:
        """Yields how many frames each part of the work had."""
        start, stop = max(first - _MARGIN, 0), min(last + _MARGIN, len(self.masks))
        own, inner = slice(first - start, last - start), slice(LEAD_IN, -LEAD_IN)
        gains, power = np.empty((2, self.signal.channels, stop - start, BANDS), np.float32)
        sample_power = np.empty(gains.shape[:2])
        network, hop = load_network("speech_model"), hop_at(self.signal.rate)
        for channel, sample in enumerate(self.samples):
            spectra, offsets = yield from self._spectra(channel, start - LEAD_IN, stop + LEAD_IN)
            self.offsets[first:last, channel] = offsets[inner][own]
            per_bin = band_products(spectra, spectra)
            fitted = sample.fitted_along(per_bin)
            power[channel] = per_bin[inner] * WIDTHS
            sample_power[channel] = [each.power for each in fitted[inner]]
            sampled = [each.profile for each in fitted]
            profiles = yield from noise_profiles(network, spectra, per_bin, sampled)
            inputs = yield from heard_both_ways(network, spectra, hop, profiles)
            yield from refine(load_network("speech_refiner"), inputs, gains[channel])
        masks, power = masks_of_file(gains, power, sample_power)[:, own], power[:, own]
        self.masks[first:last] = packed(masks)
        for source, share in ((TARGET, masks), (NOISE, 1 - masks)):
            self.energies[first:last, source] = np.einsum("ctb,ctb,ctb->t", share, share, power)

    def _spectra(
        self, channel: int, first: int, last: int
    ) -> Generator[int, None, tuple[Complexes, Floats]]:
        """One channel's frames up to the last band, and the DC offset taken out of each."""
        hop = hop_at(self.signal.rate)
        analysis, offsets = Analysis(hop, 1), np.empty(last - first, np.float32)
        spectra = np.empty((last - first, min(hop + 1, EDGES[-1])), np.complex64)
        for start, stop in spans(first, last, _READ):
            samples = read_mirrored(self.signal, start * hop, stop * hop)[None, :, channel]
            spectra[start - first : stop - first] = analysis.spectra(samples)[0, :, : EDGES[-1]]
            offsets[start - first : stop - first] = analysis.removed[0]
            yield stop - start
        return spectra, offsets

    def pauses(self) -> Floats:
        """The power `(frames, BANDS)` of frames without a voice, to save as a learned sound."""
        hop, totals = hop_at(self.signal.rate), self.energies.sum(axis=1)
        frames = np.flatnonzero(self.energies[:, TARGET] < _PAUSE * totals)
        rows = [np.zeros((0, BANDS), np.float32)]
        for frame in kept_frames(frames).tolist():
            samples = read_mirrored(self.signal, (frame - 1) * hop, (frame + 1) * hop)
            rows.append(mean_power(Analysis(hop, self.signal.channels).spectra(samples.T)[:, 1:]))
        return np.concatenate(rows)
