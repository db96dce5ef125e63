"""Fitting the model of `prediction.py` to the bleed from references that are on the same clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from workbench.core.arrays import Booleans, Complexes, Floats, Integers
from workbench.core.signal import PickedChannels, Signal
from workbench.core.steps import Steps, portion
from workbench.core.stft import Stft, window_size
from workbench.core.subtraction.bleed_stretch import AHEAD, BandFit, Motion, first_variances, settle
from workbench.core.subtraction.crosstalk import Crosstalk, sampled_power
from workbench.core.subtraction.prediction import FilterPath, by_bins
from workbench.core.threads import parallel_map, spans

SHORTEST_SECONDS = 1.0

# Each band's top in Hz, and its taps. Rooms ring longest in the bass; 28 taps reach 0.6 s back.
_BANDS = (
    (200, 28), (450, 28), (900, 28), (1500, 26), (2500, 24), (4000, 20), (6000, 18), (8500, 14),
    (12_000, 10), (16_000, 8), (24_000, 6),
)  # fmt: skip
_TAPS = max(taps for _, taps in _BANDS)
_STRETCH, _SHORTEST = 1100, 100  # frames, which are 23 ms apart
_MOST_BYTES = 400_000_000  # of filters: in long audio, stretches are not halved past this
# Gains and filters settle slowly if a fader moves just as the music changes its notes.
_MOST_ROUNDS, _OVER_RELAXATION, _SETTLED = 12, 0.8, 0.01
# Log likelihoods, set on drums and music under readers. Unrelated sounds gave less than 0 in each
# bin, and halving a fixed path gained up to 0.9 for each tap.
_LEAST_EVIDENCE, _BETTER_HALVES = 4, 1.2
_PILOT_BINS = 14  # of each band
_CELLS_AT_ONCE = 50_000  # which stay in the CPU's cache


def bleed_stft(rate: int) -> Stft:
    size = window_size(93, rate)
    return Stft(size, size // 4)


@dataclass(frozen=True)
class _ReferenceChannels:
    """One or two channels of a reference. Wider ones would make the regression slow."""

    input: int
    sources: Integers
    signal: Signal
    crosstalk: Crosstalk


def fit_bleed(signal: Signal, references: Sequence[Signal]) -> Steps[list[FilterPath]]:
    """References that explain nothing get no paths."""
    stft, paths = bleed_stft(signal.rate), list[FilterPath]()
    tops = [min(round(hertz * stft.size / signal.rate), stft.bins) for hertz, _ in _BANDS]
    edges = np.unique([0, *(top if top < stft.bins - 8 else stft.bins for top in tops)])
    frames = stft.frame_count(signal.frames)
    cuts = np.linspace(0, frames, max(round(frames / _STRETCH), 1) + 1).astype(int).tolist()
    copies = np.array([copied_channels(signal, reference) for reference in references])
    # Pairs of channels share their weights, unless one of them is itself a reference.
    groups = spans(0, signal.channels, 1 if copies.any() else 2)
    picks = [
        (index, np.arange(*pair), PickedChannels(reference, range(*pair)))
        for index, reference in enumerate(references)
        for pair in spans(0, reference.channels, 2)
    ]
    size = 8 * edges[-1] * _TAPS * signal.channels * sum(each.channels for each in references)
    shortest = max(_SHORTEST, frames * int(size) // _MOST_BYTES)
    powers = []
    for _, _, picked in picks:
        powers.append((yield from portion(sampled_power(picked, stft, edges[-1]), 0, 0)))
    for number, group in enumerate(groups):
        own, done = PickedChannels(signal, range(*group)), number / len(groups)
        ours = yield from portion(sampled_power(own, stft, edges[-1]), done, done)
        feeds = [
            _ReferenceChannels(*pick, Crosstalk(ours, theirs))
            for pick, theirs in zip(picks, powers, strict=True)
            if theirs.any() and not copies[pick[0], group[0]]
        ]
        for span in pairwise(cuts if feeds else ()):
            low, high = (done + end / frames / len(groups) for end in span)
            stretch = _Stretch(own, group[0], feeds, stft, edges, *span)
            paths += yield from portion(stretch.fit(shortest), low, high)
    return paths


def copied_channels(signal: Signal, reference: Signal) -> Booleans:
    """Which of the signal's channels are, but for their level, channels of the reference."""
    starts = np.linspace(0, signal.frames, 100, endpoint=False).astype(int)
    ours, theirs = (
        np.concatenate([each.read(start, start + 512) for start in starts], dtype=float)
        for each in (signal, reference)
    )
    norms = np.outer(np.linalg.norm(ours, axis=0), np.linalg.norm(theirs, axis=0))
    return (np.abs(ours.T @ theirs) > 0.9995 * norms).any(axis=1)


class _Stretch:
    def __init__(
        self,
        signal: Signal,
        channel: int,
        feeds: Sequence[_ReferenceChannels],
        stft: Stft,
        edges: Integers,
        first: int,
        last: int,
    ) -> None:
        self._stft, self._edges, self._first, self._channel = stft, edges, first, channel
        self._target, self._scale = _normalised(by_bins(stft, signal, first, last, edges[-1]))
        self._feeds, self._inputs, self._scales = [], [], []
        for feed in feeds if self._scale else ():
            frames = first + AHEAD - _TAPS + 1, last + AHEAD
            inputs, scale = _normalised(by_bins(stft, feed.signal, *frames, edges[-1]))
            if scale:
                self._feeds.append(feed)
                self._inputs.append(inputs)
                self._scales.append(scale)

    def fit(self, shortest: int) -> Steps[list[FilterPath]]:
        frames, bands = self._target.shape[2], range(len(self._edges) - 1)
        self._barred = [self._voice_cells(index) for index in range(len(self._feeds))]
        found = []
        for index in range(len(self._feeds)):
            if self._has_bleed(index):
                found.append(index)
            yield 0.2
        if not found:
            return []
        pilots = [self._pilot(band, found) for band in bands]
        motions = [_at_rest(frames) for _ in found]
        for round in range(_MOST_ROUNDS):
            change = settle(pilots, motions, 1, _OVER_RELAXATION if round >= 2 else 0)
            yield 0.4
            if round >= 2 and change < _SETTLED:
                break
        if round > 2:
            settle(pilots, motions, 1)
        paths = []
        for first, last, own, moves in _parts(pilots, motions, 0, frames, shortest):
            paths += self._paths(found, first, last, own, moves)
            yield 0.4 + 0.6 * last / frames
        return paths

    def _voice_cells(self, index: int) -> list[Booleans | None]:
        theirs = self._inputs[index][..., _TAPS - 1 - AHEAD : -AHEAD]
        scales = self._scale, self._scales[index]
        return self._feeds[index].crosstalk.voice_cells(self._edges, self._target, theirs, scales)

    def _pilot(self, band: int, found: Sequence[int]) -> BandFit:
        low, high = self._edges[band : band + 2]
        bins = slice(low, high, max((high - low) // _PILOT_BINS, 1))
        return self._band(band, found, bins, 0, self._target.shape[2])

    def _band(
        self,
        band: int,
        found: Sequence[int],
        bins: slice,
        first: int,
        last: int,
        variances: Sequence[Floats] = (),
    ) -> BandFit:
        frames = slice(first + _TAPS - _BANDS[band][1], last + _TAPS - 1)
        target = np.ascontiguousarray(self._target[bins, :, first:last])
        inputs = [np.ascontiguousarray(self._inputs[n][bins, :, frames]) for n in found]
        rows = np.r_[bins] - self._edges[band]
        barred = [
            None if (c := self._barred[n][band]) is None else c[rows, first:last] for n in found
        ]
        radians = np.r_[bins] * (2 * np.pi / self._stft.size)
        variances = variances or [first_variances(target, each) for each in inputs]
        return BandFit(radians, target, inputs, barred, variances)

    def _has_bleed(self, index: int) -> bool:
        pilots = (self._pilot(band, [index]) for band in range(len(self._edges) - 1))
        motion = _at_rest(self._target.shape[2])
        return any(np.median(each.held_out(0, motion)) > _LEAST_EVIDENCE for each in pilots)

    def _paths(
        self,
        found: Sequence[int],
        first: int,
        last: int,
        pilots: Sequence[BandFit],
        motions: Sequence[Motion],
    ) -> list[FilterPath]:
        def fit(job: tuple[int, slice]) -> list[Complexes]:
            band, bins = job
            own = self._band(band, found, bins, first, last, pilots[band].variances)
            # The treble has most of the bins and little of the bleed.
            own.finish(motions, (3, 2, 1) if _BANDS[band][0] <= 4000 else (3, 2))
            padding = (0, 0), (0, 0), (0, 0), (_TAPS - _BANDS[band][1], 0)
            return [np.pad(filters, padding) for filters in own.filters]

        paths, span = [], (self._first + first, self._first + last)
        jobs = [
            (band, slice(*bins))
            for band, ends in enumerate(pairwise(self._edges))
            for bins in spans(*ends, _CELLS_AT_ONCE // (last - first))
        ]
        bands = parallel_map(fit, jobs)
        for index, motion, filters in zip(found, motions, zip(*bands, strict=True), strict=True):
            feed, joined = self._feeds[index], np.concatenate(filters)
            joined *= np.float32(self._scales[index] / self._scale)
            place = *span, feed.input, feed.sources, self._channel, AHEAD
            paths.append(FilterPath(*place, joined, motion.gains, motion.delays))
        return paths


def _parts(
    pilots: list[BandFit], motions: list[Motion], first: int, last: int, shortest: int
) -> Iterator[tuple[int, int, list[BandFit], list[Motion]]]:
    """Halve the frames for as long as each half's own filters do clearly better."""
    count = last - first
    if count >= 2 * shortest:
        ends = (0, count // 2), (count // 2, count)
        halves = [
            ([band.within(*span) for band in pilots], [each.within(*span) for each in motions])
            for span in ends
        ]
        gain = 0.0
        for bands, own in halves:
            before = sum(band.cost() for band in bands)
            # A low gain may be a fader, or a path that this filter does not fit: start afresh.
            rounds = 1
            for index, (motion, whole) in enumerate(zip(own, motions, strict=True)):
                usual = np.float32(np.percentile(whole.gains, 90))
                if np.percentile(motion.gains, 10) < 0.85 * usual:
                    motion.gains, rounds = np.maximum(motion.gains, usual / 2), 3
                    for band in bands:
                        band.forget(index)
            settle(bands, own, rounds)
            gain += max(before - sum(band.cost() for band in bands), 0)
        taps = sum(filters[:, 0].size for band in pilots for filters in band.filters)
        if gain > _BETTER_HALVES * taps:
            for (low, high), half in zip(ends, halves, strict=True):
                settle(*half, rounds=2)
                yield from _parts(*half, first + low, first + high, shortest)
            return
    yield first, last, pilots, motions


def _at_rest(frames: int) -> Motion:
    return Motion(np.ones(frames, np.float32), np.zeros(frames, np.float32))


def _normalised(spectra: Complexes) -> tuple[Complexes, float]:
    """Scaled in place to a peak of about 1; and the factor that made it so, or 0 for silence."""
    parts = spectra.view(np.float32)
    peak = float(max(parts.max(), -parts.min()))
    scale = 1 / peak if peak > 1e-15 else 0.0
    parts *= np.float32(scale)
    return spectra, scale
