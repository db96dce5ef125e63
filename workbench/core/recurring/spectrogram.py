"""The spectrogram that the search works on, with the speech network's opinion of each cell."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.denoising.bands import Bands
from workbench.core.repair.patches import Allocate
from workbench.core.signal import Signal
from workbench.core.speech.features import LOOK_AHEAD
from workbench.core.speech.frames import EDGES, Analysis, hop_at
from workbench.core.speech.gains import DENOISE, GainEstimator, Session
from workbench.core.speech.stream import noise_profiles
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

Span = tuple[int, int]  # in frames of the spectrogram

_FRAMES_AT_ONCE = 128
_STRETCH_FRAMES = 4096  # the network starts anew for each, so that they can run in parallel
_LEAD_IN_FRAMES = 96


@dataclass(frozen=True, eq=False)
class Take:
    """The sound alone: a separated occurrence, or an example from elsewhere."""

    magnitudes: Floats  # (frames, bands)
    span: Span | None = None  # where it lies, if in this recording


class Spectrogram:
    """`magnitudes` and `not_voice` are (frames, bands); the latter is a share, from 0 to 255."""

    def __init__(self, signal: Signal, allocate: Allocate = np.zeros) -> None:
        self.signal, self.bands = signal, Bands(signal.rate)
        self.frames = self.bands.stft.frame_count(signal.frames)
        shape = self.frames, len(self.bands.widths)
        self.magnitudes = allocate(shape, np.float32)
        self.not_voice = allocate(shape, np.uint8)
        self.powers = np.zeros(self.frames)  # the mean of each frame's bands
        self.has_voice = False  # whether the network has run

    def compute(self) -> Steps[None]:
        def magnitudes(span: Span) -> Floats:
            return band_magnitudes(self.bands, self.signal, *span)

        for done, span, part in parallel_stream(magnitudes, spans(0, self.frames, _FRAMES_AT_ONCE)):
            self.magnitudes[slice(*span)] = part
            self.powers[slice(*span)] = np.square(part, dtype=float).mean(axis=1)
            yield done

    def around(self, frames: Integers, offsets: Integers) -> Integers:
        """(frames, offsets): the neighbours of each frame. The first and last frame repeat."""
        return (frames[:, None] + offsets).clip(0, self.frames - 1)

    def find_voice(self, network: Session, takes: list[Take]) -> Steps[None]:
        """Run the network on the channels' mean, with takes from here as its noise sample."""
        sample = np.concatenate([self._samples_of(take) for take in takes])
        profiles = noise_profiles(sample.mean(axis=1, keepdims=True), self.signal.rate)
        hop = hop_at(self.signal.rate)
        bins = self.bands.frequencies * (2 * hop / self.signal.rate)
        columns = EDGES[1:-1].searchsorted(bins.round(), "right")

        def not_voice(span: Span) -> Floats:
            rows = np.rint(np.arange(*span) * (self.bands.stft.hop / hop)).astype(int)
            first, last = max(rows[0] - _LEAD_IN_FRAMES, 0), rows[-1] + LOOK_AHEAD + 1
            analysis, estimator = Analysis(hop, 1), GainEstimator(network, 1)
            estimator.profiles, gains = profiles, []
            for start, stop in spans(first, last, _FRAMES_AT_ONCE):
                samples = self.signal.read(start * hop, stop * hop)
                mean = samples @ np.full(samples.shape[1], 1 / samples.shape[1], np.float32)
                gains.append(estimator.gains(analysis.spectra(mean[None]))[0, ..., DENOISE])
            return 1 - np.concatenate(gains)[rows - first + LOOK_AHEAD][:, columns]

        for done, span, part in parallel_stream(not_voice, spans(0, self.frames, _STRETCH_FRAMES)):
            self.not_voice[slice(*span)] = np.rint(255 * part)
            yield done
        self.has_voice = True

    def _samples_of(self, take: Take) -> Floats:
        assert take.span
        (first, last), stft = take.span, self.bands.stft
        mask = take.magnitudes / (self.magnitudes[first:last] + np.float32(1e-30))
        spectra = stft.spectra(self.signal, first, last) * self.bands.per_bin(mask)
        return stft.samples(spectra, first, first * stft.hop, (last - 1) * stft.hop + 1)


def band_magnitudes(bands: Bands, signal: Signal, first: int, last: int) -> Floats:
    """(frames, bands), without the empty bands above a low rate's highest frequency."""
    return bands.magnitudes(signal, first, last)[:, : len(bands.widths)].astype(np.float32)
