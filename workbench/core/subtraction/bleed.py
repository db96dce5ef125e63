"""Fitting the model of `prediction.py` to the bleed from references that are on the same clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from workbench.core.arrays import Booleans, Complexes, Integers
from workbench.core.signal import PickedChannels, Signal
from workbench.core.steps import Steps, portion
from workbench.core.stft import Stft, window_size
from workbench.core.subtraction.bleed_stretch import AHEAD, BandFit, Motion, settle
from workbench.core.subtraction.crosstalk import Crosstalk, sampled_power
from workbench.core.subtraction.prediction import Path, by_bins
from workbench.core.subtraction.smoothing import power_of
from workbench.core.threads import parallel_map, spans

# Each band's top in Hz, and its taps. Rooms ring longest in the bass; 28 taps reach 0.6 s back.
_BANDS = (
    (200, 28), (450, 28), (900, 28), (1500, 26), (2500, 24), (4000, 20), (6000, 18), (8500, 14),
    (12_000, 10), (16_000, 8), (24_000, 6),
)  # fmt: skip
_TAPS = max(taps for _, taps in _BANDS)
_STRETCH, _SHORTEST = 1100, 100  # frames, which are 23 ms apart
_PILOT_BINS = 14  # of each band


def bleed_stft(rate: int) -> Stft:
    size = window_size(93, rate)
    return Stft(size, size // 4)


@dataclass(frozen=True)
class _Feed:
    """One or two channels of a reference. Wider ones would make the regression slow."""

    input: int
    sources: Integers
    signal: Signal
    crosstalk: Crosstalk


def fit_bleed(signal: Signal, references: Sequence[Signal]) -> Steps[list[Path]]:
    """References that explain nothing get no paths."""
    stft, paths = bleed_stft(signal.rate), list[Path]()
    tops = [min(round(hertz * stft.size / signal.rate), stft.bins) for hertz, _ in _BANDS]
    edges = np.unique([0, *(top if top < stft.bins - 8 else stft.bins for top in tops)])
    frames, pairs = stft.frame_count(signal.frames), spans(0, signal.channels, 2)
    cuts = np.linspace(0, frames, max(round(frames / _STRETCH), 1) + 1).astype(int).tolist()
    picks = [
        (index, np.arange(*pair), PickedChannels(reference, range(*pair)))
        for index, reference in enumerate(references)
        for pair in spans(0, reference.channels, 2)
    ]
    levels = []
    for _, _, picked in picks:
        levels.append((yield from portion(sampled_power(picked, stft, edges[-1]), 0, 0)))
    for number, pair in enumerate(pairs):
        own = PickedChannels(signal, range(*pair))
        ours = yield from portion(sampled_power(own, stft, edges[-1]), *[number / len(pairs)] * 2)
        feeds = [
            _Feed(*pick, Crosstalk(ours, theirs))
            for pick, theirs in zip(picks, levels, strict=True)
            if theirs.any()
        ]
        for span in pairwise(cuts):
            low, high = ((number + end / frames) / len(pairs) for end in span)
            stretch = _Stretch(own, pair[0], feeds, stft, edges, *span)
            paths += yield from portion(stretch.fit(), low, high)
    return paths


class _Stretch:
    def __init__(
        self,
        signal: Signal,
        channel: int,
        feeds: Sequence[_Feed],
        stft: Stft,
        edges: Integers,
        first: int,
        last: int,
    ) -> None:
        self._stft, self._edges, self._first, self._channel = stft, edges, first, channel
        self._target, self._scale = _normalised(stft.spectra(signal, first, last)[..., : edges[-1]])
        self._feeds, self._inputs, self._scales = [], [], []
        for feed in feeds if self._scale else ():
            spectra = stft.spectra(feed.signal, first + AHEAD - _TAPS + 1, last + AHEAD)
            inputs, scale = _normalised(spectra[..., : edges[-1]])
            if scale:
                self._feeds.append(feed)
                self._inputs.append(inputs)
                self._scales.append(scale)

    def fit(self) -> Steps[list[Path]]:
        frames, bands = self._target.shape[2], range(len(self._edges) - 1)
        self._barred = [self._voice_cells(index) for index in range(len(self._feeds))]
        found = []
        for index in range(len(self._feeds)):
            if self._has_bleed(index):
                found.append(index)
            yield 0.2
        if not found:
            return []
        pilots = [self._band(band, found, is_pilot=True) for band in bands]
        motions = [_at_rest(frames) for _ in found]
        for _ in range(4):
            settle(pilots, motions, 1)
            yield 0.4
        paths = []
        for first, last, own, moves in _parts(pilots, motions, 0, frames):
            paths += self._paths(found, first, last, own, moves)
            yield 0.4 + 0.6 * last / frames
        return paths

    def _voice_cells(self, index: int) -> list[Booleans | None]:
        """For each band."""
        crosstalk, scale = self._feeds[index].crosstalk, self._scales[index]
        own = np.s_[_TAPS - 1 - AHEAD : -AHEAD]
        quiet = crosstalk.quiet_frames(self._inputs[index], scale)[own]
        return [
            crosstalk.voice_cells(
                bins, self._target[bins], self._inputs[index][bins, :, own], quiet, self._scale / scale
            )
            for bins in starmap(slice, pairwise(self._edges))
        ]

    def _band(self, band: int, found: Sequence[int], is_pilot: bool) -> BandFit:
        (low, high), taps = self._edges[band : band + 2], _BANDS[band][1]
        step = max((high - low) // _PILOT_BINS, 1) if is_pilot else 1
        target = self._target[low:high:step]
        inputs = [self._inputs[n][low:high:step, :, _TAPS - taps :] for n in found]
        barred = [None if (c := self._barred[n][band]) is None else c[::step] for n in found]
        lags = np.arange(taps)[::-1] - AHEAD
        profile = np.where(lags < 0, 0.2 ** np.abs(lags), 0.65 ** np.abs(lags))
        variances = []
        for each in inputs:
            ratio = (power_of(target).mean() + 1e-12) / (power_of(each).mean() + 1e-12)
            variances.append(np.tile(0.02 * float(ratio) * profile, (each.shape[1], 1)))
        radians = np.arange(low, high, step) * (2 * np.pi / self._stft.size)
        return BandFit(radians, target, inputs, barred, variances)

    def _has_bleed(self, index: int) -> bool:
        gains = []
        for band in range(len(self._edges) - 1):
            pilot = self._band(band, [index], is_pilot=True)
            gains.append(pilot.held_out(0, _at_rest(self._target.shape[2])))
        DEBUG.append([round(float(np.median(g)),1) for g in gains])
        return max(np.median(each) for each in gains) > 4

    def _paths(
        self, found: Sequence[int], first: int, last: int, pilots: Sequence[BandFit], motions: Sequence[Motion]
    ) -> list[Path]:
        def fit(band: int) -> list[Complexes]:
            own = self._band(band, found, is_pilot=False).within(first, last)
            own.variances = list(pilots[band].variances)
            # The treble has most of the bins and little of the bleed.
            for _ in range(3 if _BANDS[band][0] <= 4000 else 2):
                for index, motion in enumerate(motions):
                    own.refit(index, motion, learns_variances=False)
            padding = (0, 0), (0, 0), (0, 0), (_TAPS - _BANDS[band][1], 0)
            return [np.pad(filters, padding) for filters in own.filters]

        paths, span = [], (self._first + first, self._first + last)
        bands = parallel_map(fit, range(len(pilots)))
        for index, motion, filters in zip(found, motions, zip(*bands, strict=True), strict=True):
            feed, joined = self._feeds[index], np.concatenate(filters)
            joined *= np.float32(self._scales[index] / self._scale)
            place = feed.input, feed.sources, self._channel, AHEAD
            paths.append(Path(*span, *place, joined, motion.gains, motion.delays))
        return paths

DEBUG=[]
def _parts(
    pilots: list[BandFit], motions: list[Motion], first: int, last: int
) -> Iterator[tuple[int, int, list[BandFit], list[Motion]]]:
    """Halve the frames for as long as each half's own filters do clearly better."""
    count = last - first
    if count >= 2 * _SHORTEST:
        ends = (0, count // 2), (count // 2, count)
        halves = [
            ([band.within(*span) for band in pilots], [each.within(*span) for each in motions])
            for span in ends
        ]
        before = sum(band.cost() for bands, _ in halves for band in bands)
        for bands, own in halves:
            # A gain near 0 may be a fader, or a path that this filter does not fit at all.
            lost = [each for each in own if np.percentile(each.gains, 10) < 0.2]
            for motion in lost:
                motion.gains = np.maximum(motion.gains, 0.5)
            settle(bands, own, rounds=3 if lost else 1)
        gain = before - sum(band.cost() for bands, _ in halves for band in bands)
        taps = sum(filters[:, 0].size for band in pilots for filters in band.filters)
        DEBUG.append(('split',count,round(gain/taps,2)))
        if gain > 1.3 * taps:
            for (low, high), half in zip(ends, halves, strict=True):
                settle(*half, rounds=2)
                yield from _parts(*half, first + low, first + high)
            return
    yield first, last, pilots, motions


def _at_rest(frames: int) -> Motion:
    return Motion(np.ones(frames, np.float32), np.zeros(frames, np.float32))


def _normalised(spectra: Complexes) -> tuple[Complexes, float]:
    """By bins and with a peak of about 1; and the factor that made it so, or 0 for silence."""
    spectra = by_bins(spectra)
    peak = float(np.abs(spectra.view(np.float32)).max())
    scale = 1 / peak if peak > 1e-15 else 0.0
    return spectra * np.float32(scale), scale
