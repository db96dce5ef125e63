"""The spectrogram that the search works on, with the speech network's mask for each cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Allocate, Floats, Integers
from workbench.core.denoising.bands import Bands
from workbench.core.signal import Signal
from workbench.core.speech.features import LOOK_AHEAD, profile_of
from workbench.core.speech.frames import EDGES, Analysis, hop_at
from workbench.core.speech.gains import GainEstimator, SpeechNetwork
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

FrameSpan = tuple[int, int]  # in frames of the spectrogram

_FRAMES_AT_ONCE = 128
_STRETCH_FRAMES = 4096  # the network starts anew for each, so that they can run in parallel
_LEAD_IN_FRAMES = 96
_DOUBT = 64  # of 255; tuned on the development scenes of tests/benchmarks/remove_sound.py


@dataclass(frozen=True, eq=False)
class Take:
    """The sound alone: a separated occurrence, or an example from elsewhere."""

    magnitudes: Floats  # (frames, bands)
    span: FrameSpan | None = None  # where it lies, if in this recording

    def touches(self, span: FrameSpan) -> bool:
        return bool(self.span and self.span[0] < span[1] and span[0] < self.span[1])


class Spectrogram:
    """`magnitudes` and `not_voice` are (frames, bands); the latter is a share, from 0 to 255."""

    def __init__(self, signal: Signal, allocate: Allocate = np.zeros) -> None:
        self.signal, self.bands, self.allocate = signal, Bands(signal.rate), allocate
        self.frames = self.bands.stft.frame_count(signal.frames)
        shape = self.frames, len(self.bands.widths)
        self.magnitudes = allocate(shape, np.float32)
        self.not_voice = allocate(shape, np.uint8)
        self.powers = np.zeros(self.frames)  # the mean of each frame's bands
        self.has_voice = False  # whether the network has run

    def compute(self) -> Steps[None]:
        def magnitudes(span: FrameSpan) -> Floats:
            return band_magnitudes(self.bands, self.signal, *span)

        for done, span, part in parallel_stream(magnitudes, spans(0, self.frames, _FRAMES_AT_ONCE)):
            self.magnitudes[slice(*span)] = part
            self.powers[slice(*span)] = np.square(part, dtype=float).mean(axis=1)
            yield done

    def around(self, frames: Integers, offsets: Integers) -> Integers:
        """(frames, offsets): the neighbours of each frame. The first and last frame repeat."""
        return (frames[:, None] + offsets).clip(0, self.frames - 1)

    def find_voice(
        self, network: SpeechNetwork, takes: Sequence[Take], within: FrameSpan | None = None
    ) -> Steps[None]:
        """Run the network on the channels' mean, with the takes as its noise sample."""
        sample = np.concatenate([self._samples_of(take).mean(axis=1) for take in takes])
        hop = hop_at(self.signal.rate)
        whole_hops = np.resize(sample, (1, max(len(sample) // hop, 1) * hop))
        profiles = [profile_of(Analysis(hop, 1).spectra(whole_hops)[0])]
        bins = self.bands.frequencies * (2 * hop / self.signal.rate)
        columns = EDGES[1:-1].searchsorted(bins.round(), "right")

        def not_voice(span: FrameSpan) -> Floats:
            rows = np.rint(np.arange(*span) * (self.bands.stft.hop / hop)).astype(int)
            first, last = max(rows[0] - _LEAD_IN_FRAMES, 0), rows[-1] + LOOK_AHEAD + 1
            analysis, estimator = Analysis(hop, 1), GainEstimator(network, 1)
            estimator.profiles, gains = profiles, []
            for start, stop in spans(first, last, _FRAMES_AT_ONCE):
                samples = self.signal.read(start * hop, stop * hop)
                mean = samples @ np.full(samples.shape[1], 1 / samples.shape[1], np.float32)
                gains.append(estimator.estimate(analysis.spectra(mean[None])).gains[0])
            return 1 - np.concatenate(gains)[rows - first + LOOK_AHEAD][:, columns]

        stretches = spans(*(within or (0, self.frames)), _STRETCH_FRAMES)
        for done, span, part in parallel_stream(not_voice, stretches):
            self.not_voice[slice(*span)] = np.rint(255 * part)
            yield done
        self.has_voice = within is None

    def not_voice_in(self, take: Take) -> float:
        """The share of its power that the network does not take for voice."""
        assert take.span
        powers = np.square(take.magnitudes, dtype=float)
        weighted = (powers * self.not_voice[slice(*take.span)]).sum()
        return float(weighted / (255 * powers.sum() + 1e-300))

    def without_voice(self, take: Take, takes: Sequence[Take] = ()) -> Take:
        """Lowered in the cells that the network takes for voice more than it does the `takes`.

        By default it is compared with itself. The more of those the network takes for voice, as it
        may a cough, the less this changes. Music that is all noise to it changes nothing either.
        """
        assert take.span
        own = [(t.magnitudes, self.not_voice[slice(*t.span)]) for t in takes or [take] if t.span]
        if not (own and self.has_voice):
            return take
        # Weighted by itself, so that speech in a take does not pass for the sound's likeness to it.
        weights = [(np.square(cells, dtype=float) * shares, shares) for cells, shares in own]
        total = sum(each.sum() for each, _ in weights) + 1e-300
        usual = float(sum((each * shares).sum() for each, shares in weights) / total)
        ratios = (self.not_voice[slice(*take.span)] + np.float32(_DOUBT)) / (usual + _DOUBT)
        lowered = take.magnitudes * np.minimum(ratios, 1.2) ** min(0.5 + 1.5 * usual / 255, 1.5)
        return Take(np.minimum(lowered, self.magnitudes[slice(*take.span)]), take.span)

    def mask_of(self, take: Take) -> Floats:
        assert take.span
        return take.magnitudes / (self.magnitudes[slice(*take.span)] + np.float32(1e-30))

    def _samples_of(self, take: Take) -> Floats:
        """An example gets random phases. Overlapping frames then add in power, hence the 2."""
        (first, last), stft = take.span or (0, len(take.magnitudes)), self.bands.stft
        if take.span:
            mask = self.bands.per_bin(self.mask_of(take))
            spectra = stft.spectra(self.signal, first, last) * mask
        else:
            cells = self.bands.per_bin(self.bands.densities(take.magnitudes))[None]
            spectra = 2 * cells * np.exp(2j * np.pi * np.random.default_rng(0).random(cells.shape))
        return stft.samples(spectra, first, first * stft.hop, (last - 1) * stft.hop + 1)


def detuned(rows: Floats, hertz: Floats, pitch: float) -> Floats:
    """Spectra (count, bands) with their frequencies divided by `pitch`."""
    places = np.interp(hertz * pitch, hertz, range(len(hertz)))
    left = np.minimum(places.astype(int), len(hertz) - 2)
    share = (places - left).astype(np.float32)
    return rows[..., left] * (1 - share) + rows[..., left + 1] * share


def band_magnitudes(bands: Bands, signal: Signal, first: int, last: int) -> Floats:
    """(frames, bands), without the empty bands above a low rate's highest frequency."""
    return bands.magnitudes(signal, first, last)[:, : len(bands.widths)].astype(np.float32)
