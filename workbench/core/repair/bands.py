"""Bandwidth extension: rebuilding a missing top band. What is added is plausible, not recovered.

Its fine structure is a shifted, whitened copy of the top octave that survives. Its envelope
continues the spectrum's slope. Given examples, the envelope comes instead from an NMF dictionary
whose activations are fitted on the surviving bands alone (Bansal, Raj and Smaragdis 2005). The band
ends below 20 kHz, and is ducked wherever it would take the audio past its own peak.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Allocate, Complexes, Floats, Integers
from workbench.core.factorization.nmf import NmfSolver, fit_activations
from workbench.core.jit.kernels import exact_kernel, kernel
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft, window_size
from workbench.core.threads import parallel_stream, spans

LOWEST_CUTOFF = 1500.0
TOP, _TOP_FADE = 19_500.0, 1000.0  # in Hz: where the band has ended, and over how much it fades
_DUCKING_SECONDS = 0.002
_HIGHEST_CUTOFF = 17_000.0  # above it next to nothing audible is missing
_CLIFF_DB = 24.0
_SAMPLED_FRAMES = 2400
_FRAMES_AT_ONCE = 200
_KNOWN_BANDS, _NEW_BANDS = 48, 24
_ATOMS = 40
_COMPRESSION = 0.5  # magnitudes are factorized at this power, so that faint bands count too
_SAFETY_GAIN = 0.85  # a band that is too loud is worse than one that is too faint
_SLOPES = (-3.0, -0.8)  # the range of p, where magnitudes fall as frequency ** p


@cache
def band_stft(rate: int) -> Stft:
    size = window_size(32, rate)
    return Stft(size, size // 4)


class _Shift:
    """For each new bin: the bin that it copies, and how it is shaped."""

    def __init__(self, cutoff: float, rate: int, bands: int, is_tapered: bool) -> None:
        stft = band_stft(rate)
        self.cut = int(np.ceil(cutoff * stft.size / rate))  # the first new bin
        hertz = stft.frequencies(rate)[self.cut :]
        # Shifts by a multiple of four bins keep the phases of overlapping frames in step.
        width = max(int(0.45 * self.cut) // 4 * 4, 4)
        copy, within = np.divmod(np.arange(len(hertz)) + 4, width)
        self.copied: Integers = self.cut - 4 - width + within
        edges = np.log(np.geomspace(cutoff, rate / 2, bands + 1))
        place = np.interp(np.log(hertz), (edges[1:] + edges[:-1]) / 2, range(bands))
        # (bands, new bins), which interpolates linearly between the bands' centres
        self.interpolation = (1 - np.abs(place - np.arange(bands)[:, None])).clip(0).astype("f4")
        self.taper: Complexes = np.ones(len(hertz), np.complex64)
        if is_tapered:
            # Copies that share their phases would add up to spikes (Schroeder 1970).
            self.taper *= np.exp(1j * np.pi * copy**2 / (copy.max(initial=0) + 1))
            self.taper *= ((TOP - hertz) / _TOP_FADE).clip(0, 1)


_shift = lru_cache(maxsize=8)(_Shift)


@dataclass(frozen=True, eq=False)
class Band:
    cutoff: float  # in Hz
    envelope: Floats  # (frames, bands): the magnitudes wanted, in bands of equal width in octaves
    # (channels,): the input's peaks, which the band may not raise. Bands that 0.2.0 stored have
    # none. So that they sound as they did, they are not ducked, phase-rotated or ended at `TOP`.
    peaks: Floats | None = None

    def added(self, signal: Signal, start: int, stop: int) -> Floats:
        """The samples (frames, channels) that the band adds to a span."""
        if self.peaks is None:
            return self._synthesized(signal, start, stop)
        reach = round(_DUCKING_SECONDS * signal.rate)
        first, last = max(start - reach, 0), min(stop + reach, signal.frames)
        band = self._synthesized(signal, first, last)
        band *= _ducking(signal.read(first, last), band, self.peaks, reach)
        return band[start - first : stop - first]

    def _synthesized(self, signal: Signal, start: int, stop: int) -> Floats:
        stft = band_stft(signal.rate)
        first, last = stft.frames_touching(start, stop, signal.frames)
        spectra = stft.spectra(signal, first, last)
        shift = _shift(self.cutoff, signal.rate, self.envelope.shape[1], self.peaks is not None)
        wanted = self.envelope[first:last] @ shift.interpolation
        _copy_upwards(spectra, wanted, shift.copied, shift.taper)
        return stft.samples(spectra, first, start, stop)


@exact_kernel
def _copy_upwards(spectra: Complexes, wanted: Floats, copied: Integers, taper: Complexes) -> None:
    """Replace the spectra by what their top bins lack of the `wanted` magnitudes."""
    channels, frames, bins = spectra.shape
    cut = bins - len(copied)
    power, gains = np.empty(bins, np.float64), np.empty(len(copied), np.float32)
    for frame in range(frames):
        power[:] = 0
        for channel in range(channels):
            for k in range(bins):
                value = spectra[channel, frame, k]
                power[k] += np.float64(value.real) ** 2 + np.float64(value.imag) ** 2
        for k in range(len(copied)):
            goal = channels * np.float64(wanted[frame, k]) ** 2
            lacking = max(goal - power[cut + k], 0.0)
            gains[k] = np.sqrt(lacking / max(power[copied[k]], goal * 1e-12 + 1e-60))
        for channel in range(channels):
            spectrum = spectra[channel, frame]
            for k in range(len(copied)):
                spectrum[cut + k] = spectrum[copied[k]] * (gains[k] * taper[k])
            for k in range(cut):
                spectrum[k] = 0


@kernel
def _ducking(samples: Floats, band: Floats, peaks: Floats, reach: int) -> Floats:
    """Gains that keep `samples + band` within `peaks`, and take `reach` samples to change."""
    gains = np.ones(band.shape, np.float32)
    for channel, peak in enumerate(peaks):
        for n in range(len(band)):
            added, present = band[n, channel], samples[n, channel]
            if abs(added) + abs(present) < 0.99999 * peak:
                continue
            room = max(0.99999 * peak - np.sign(added) * present, 0)
            if abs(added) > room:
                depth = 1 - room / abs(added)
                for k in range(max(n - reach, 0), min(n + reach + 1, len(band))):
                    dip = np.cos(np.pi / 2 * (k - n) / reach) ** 2
                    gains[k, channel] = min(gains[k, channel], 1 - depth * dip)
    return gains


def sampled_magnitudes(signal: Signal, stretches: Sequence[Sequence[int]]) -> Steps[Floats]:
    """The magnitudes (bins, frames) of a bounded number of frames from spans of a signal."""
    stft = band_stft(signal.rate)
    pieces = []
    for start, stop in stretches:
        # Frames that hang over an end see a click there, which has every frequency.
        margin = 2 if stop - start > 2 * stft.size else 0
        pieces += spans(-(-start // stft.hop) + margin, stop // stft.hop + 1 - margin, 50)
    pieces = pieces[:: -(-len(pieces) * 50 // _SAMPLED_FRAMES) or 1]
    parts: list[Floats] = [np.zeros((stft.bins, 0), np.float32)]
    for done, _, part in parallel_stream(lambda piece: stft.magnitudes(signal, *piece), pieces):
        parts.append(part)
        yield done
    return np.hstack(parts)


def find_cutoff(magnitudes: Floats, rate: int) -> float | None:
    """The frequency at which the long-term spectrum of these frames drops steeply, if any."""
    power = np.square(magnitudes[:, magnitudes.any(axis=0)], dtype=float)
    if power.shape[1] == 0:
        return None
    # The loudest tenth is left out, since a few clicks or edits would fill an empty band.
    power = np.sort(power, axis=1)[:, : max(power.shape[1] * 9 // 10, 1)].mean(axis=1)
    level = 10 * np.log10(power + 1e-16 * power.max() + 1e-300)
    level = np.median(sliding_window_view(np.pad(level, 4, "edge"), 9), axis=1)
    step = rate / 2 / (len(level) - 1)
    bins = np.arange(int(LOWEST_CUTOFF / step), int(0.97 * len(level)))
    if not len(bins):
        return None
    beyond = np.maximum.accumulate(level[::-1])[::-1]
    under = np.array([np.median(level[k * 3 // 4 : k]) for k in bins])
    reach = np.minimum(bins * 5 // 4, (bins + 3 * len(level)) // 4)
    # The skirt of a lone tone is not a cut-off, since it falls on both sides.
    lower = np.array([np.median(level[k // 4 : k // 2]) for k in bins])
    intact = np.flatnonzero((level[bins] > under - 6) & (lower > under - 15))
    # The cliff's edge is the last bin that is level with those below it.
    cliffs = intact[(under - beyond[reach])[intact] > _CLIFF_DB]
    if not len(cliffs):
        return None
    cutoff = float(bins[cliffs[-1]] * step)
    return cutoff if cutoff < min(_HIGHEST_CUTOFF, 0.44 * rate) else None


class BandPredictor:
    """Predicts the bands above a cut-off from those below it."""

    def __init__(self, cutoff: float, rate: int, own: Floats) -> None:
        """`own` is the `sampled_magnitudes` of the audio to be extended."""
        self._cutoff, self._rate = cutoff, rate
        self._known = np.geomspace(cutoff / 16, 0.96 * cutoff, _KNOWN_BANDS + 1)
        self._new = np.geomspace(cutoff, rate / 2, _NEW_BANDS + 1)
        self._top = self._known[:-1] >= 0.6 * cutoff
        self._own = _pooled(own, self._known, rate)
        self._dictionary: Floats | None = None

    @cached_property
    def _rolloff(self) -> Floats:
        """Each new band's level relative to the top known bands, if the slope continues."""
        known, new = (np.log(edges[1:] * edges[:-1]) / 2 for edges in (self._known, self._new))
        audible = self._own[:, self._own.all(axis=0)]
        slope = _SLOPES[0]
        if audible.size:
            upper = self._known[:-1] >= self._cutoff / 4
            slope = np.polyfit(known[upper], np.log(audible[upper]).mean(axis=1), 1)[0]
        slope = np.clip(slope, *_SLOPES)
        return np.exp(slope * (new - known[self._top].mean())).astype(np.float32)

    def learn(self, examples: Sequence[tuple[Floats, int]]) -> Steps[bool]:
        """Learn from magnitudes and their rates. False if none reaches past the cut-off."""
        columns = []
        for magnitudes, rate in examples:
            reach = find_cutoff(magnitudes, rate) or rate / 2
            if reach > 1.2 * self._cutoff and magnitudes.any():
                known, new = (_pooled(magnitudes, e, rate) for e in (self._known, self._new))
                # Where the example ends too, the slope takes over.
                last = max(int(np.searchsorted(self._new[1:], 1.001 * reach)) - 1, 0)
                new[last:] = new[last] * (self._rolloff[last:] / self._rolloff[last])[:, None]
                columns.append((np.vstack([known, new]) / known.mean()) ** _COMPRESSION)
        if not columns:
            return False
        v = np.hstack(columns)
        self._scales = v.mean(axis=1, keepdims=True) + 1e-12
        solver = NmfSolver(v / self._scales, min(_ATOMS, v.shape[1]), "kl", 100, 0)
        self._dictionary = (yield from solver.steps()).w
        return True

    def band(self, signal: Signal, allocate: Allocate) -> Steps[Band]:
        stft = band_stft(signal.rate)
        envelope = allocate((stft.frame_count(signal.frames), _NEW_BANDS), np.float32)

        peaks = np.zeros(signal.channels, np.float32)

        def predict(piece: tuple[int, int]) -> tuple[Floats, Floats]:
            known = _pooled(stft.magnitudes(signal, *piece), self._known, self._rate)
            series = signal.read(piece[0] * stft.hop, piece[1] * stft.hop).T.copy()
            return self._predict(known), np.abs(series).max(axis=1)

        pieces = spans(0, len(envelope), _FRAMES_AT_ONCE)
        for done, (first, last), (part, own) in parallel_stream(predict, pieces):
            envelope[first:last], peaks = part.T, np.maximum(peaks, own)
            yield done
        return Band(self._cutoff, envelope, peaks)

    def _predict(self, known: Floats) -> Floats:
        def top(bands: Floats) -> Floats:
            return np.exp(np.log(bands[self._top] + 1e-30).mean(axis=0))

        if self._dictionary is None or not known.any():
            return _SAFETY_GAIN * self._rolloff[:, None] * top(known)
        v = known**_COMPRESSION / self._scales[:_KNOWN_BANDS]
        v /= v.mean(axis=0) + 1e-30
        atoms = self._dictionary / (self._dictionary[:_KNOWN_BANDS].sum(axis=0) + 1e-12)
        activations = fit_activations(v + 1e-6, atoms[:_KNOWN_BANDS], "kl", 1e-6)
        model = (atoms @ activations * self._scales) ** (1 / _COMPRESSION)
        # Match the level at the cut-off, however the timbre differs further down.
        predicted = model[_KNOWN_BANDS:] * (top(known) / top(model[:_KNOWN_BANDS]))
        return np.minimum(_SAFETY_GAIN * predicted, 2 * known.max(axis=0))


def _pooled(magnitudes: Floats, edges: Floats, rate: int) -> Floats:
    """The mean magnitude between `edges`, in Hz. A band takes at least one bin."""
    last = len(magnitudes) - 1
    bins: Integers = np.rint(edges / (rate / 2) * last).astype(int).clip(0, last)
    sums = np.add.reduceat(magnitudes, bins, axis=0)[:-1]
    return sums / np.maximum(np.diff(bins), 1).astype(np.float32)[:, None]
