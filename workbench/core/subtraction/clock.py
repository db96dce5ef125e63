"""Finding where a reference lies in a recording, and how much faster its clock runs.

Short probes of the shorter signal are correlated with the whole of the longer, both whitened (as in
GCC-PHAT). The line through most of their peaks gives the offset and the drift, so a loop's repeats
do not mislead. The drift is then refined until the cross spectra of all probes add up in phase.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps, portion
from workbench.core.subtraction.interpolation import Retimed
from workbench.core.subtraction.smoothing import mono_weights, power_of
from workbench.core.subtraction.whitening import LowBand
from workbench.core.threads import parallel_stream, spans

MOST_DRIFT = 1.2e-3  # a little more than the pull-down of NTSC video

# Lengths are in samples of the low band, at about 4 kHz.
_PROBE, _PROBES, _PEAKS = 12_000, 24, 12
_BLOCK = 1 << 16
_CELL = 128  # at most one peak is kept from each
_TOLERANCE = 60  # peaks this near a line are on it: early echoes may outdo the direct sound
_FINE, _FINE_PROBES = 4096, 120


@dataclass(frozen=True)
class Clock:
    """At `t` seconds the recording hears what the reference holds at `offset + (1 + drift) t`."""

    offset: float
    drift: float = 0.0

    def retimed(self, reference: Signal, like: Signal) -> Retimed:
        step = (1 + self.drift) * reference.rate / like.rate
        offset = self.offset * reference.rate
        return Retimed(reference, like.rate, like.frames, round(offset), step)


def low_band(signal: Signal) -> Steps[Floats]:
    """Whitened, and in one channel."""
    band = LowBand(signal)
    samples = np.zeros(band.frames * band.hop, np.float32)
    mix = mono_weights(signal.channels)
    for done, (first, last), own in parallel_stream(
        lambda span: band.whitened(*span, exponent=0.5) @ mix, spans(0, band.frames, 400)
    ):
        samples[first * band.hop : last * band.hop] = own
        yield done
    return samples


def find_clock(signal: Signal, low: Floats, reference: Signal) -> Steps[Clock | None]:
    """The likeliest clock, even if the two are unrelated. `low` is the signal's `low_band`."""
    frames = round(reference.seconds * signal.rate)
    converted = Retimed(reference, signal.rate, frames, 0, reference.rate / signal.rate)
    other = yield from portion(low_band(converted), 0, 0.6)
    if not (low.any() and other.any()):
        return None
    if len(other) < len(low):
        offset, drift = yield from portion(_coarse(other, low), 0.6, 1)
        offset, drift = -offset / (1 + drift), 1 / (1 + drift) - 1
    else:
        offset, drift = yield from portion(_coarse(low, other), 0.6, 1)
    for _ in range(2):
        offset, drift = _refined(low, other, offset, drift)
        yield 1.0
    return Clock(offset / LowBand(signal).rate, drift)


def _coarse(short: Floats, long: Floats) -> Steps[tuple[float, float]]:
    """The line: sample n of `short` is sample `offset + (1 + drift) n` of `long`."""
    length = min(_PROBE, len(short))
    count = min(-(-len(short) // length), _PROBES)
    starts = np.linspace(0, len(short) - length, count).astype(int)
    probes = np.stack([short[start : start + length] for start in starts])
    spectra = scipy.fft.rfft(probes, _BLOCK).conj()
    step, cells, padded = (_BLOCK - length) // _CELL * _CELL, [], np.pad(long, (length, 0))
    for first in range(0, len(padded), step):
        block = scipy.fft.rfft(padded[first : first + _BLOCK], _BLOCK)
        powers = np.square(scipy.fft.irfft(spectra * block)[:, :step]).reshape(count, -1, _CELL)
        cells.append((powers.max(axis=2), powers.argmax(axis=2).astype(np.uint8)))
        yield min(first + step, len(padded)) / len(padded)
    heights, places = (np.concatenate(each, axis=1) for each in zip(*cells, strict=True))
    usual = np.percentile(heights[:, : len(padded) // _CELL + 1], 90, axis=1, keepdims=True)
    best = np.argsort(-heights, axis=1)[:, :_PEAKS]
    # Tracks often start together, and among a loop's many repeats that one must not be missed.
    near = ((starts[:, None] + length) // _CELL + np.arange(-3, 4)).clip(0, heights.shape[1] - 1)
    best[:, -1] = near[range(count), np.take_along_axis(heights, near, 1).argmax(axis=1)]
    scores = np.log1p(np.take_along_axis(heights, best, 1) / (usual + 1e-20)) - np.log(2)
    lags = best * _CELL + np.take_along_axis(places, best, 1) - length - starts[:, None]
    times = np.broadcast_to(starts[:, None] + length / 2, lags.shape)

    # A line through each peak with no drift, and through each pair with a possible one.
    apart = np.subtract.outer(times.ravel(), times.ravel())
    slopes = np.subtract.outer(lags.ravel(), lags.ravel()) / np.where(apart > 0, apart, np.inf)
    first_peak, second_peak = np.nonzero((slopes != 0) & (np.abs(slopes) < MOST_DRIFT))
    drifts = np.r_[np.zeros(lags.size), slopes[first_peak, second_peak]]
    anchors = np.r_[np.arange(lags.size), first_peak]
    offsets = lags.ravel()[anchors] - drifts * times.ravel()[anchors]
    misses = np.abs(offsets[:, None, None] + drifts[:, None, None] * times - lags)
    nearness = (misses < _TOLERANCE) * (0.5 + 0.5 / (1 + misses / 2))
    line = (scores * nearness).max(axis=2).sum(axis=1).argmax()
    return float(offsets[line]), float(drifts[line])


def _refined(low: Floats, other: Floats, offset: float, drift: float) -> tuple[float, float]:
    first, last = max(-offset, 0), min(len(low), (len(other) - offset) / (1 + drift))
    if last - first < 2 * _FINE:
        return offset, 0.0
    count = min(int(last - first) // _FINE, _FINE_PROBES)
    starts = np.linspace(first, last - _FINE, count).astype(int)
    retimed = Retimed(ArraySignal(other, 1), 1, len(low), offset, 1 + drift)
    pairs = np.array([(low[n : n + _FINE], retimed.read(n, n + _FINE)[:, 0]) for n in starts])
    ours, theirs = scipy.fft.rfft(pairs).swapaxes(0, 1)
    correlations = np.roll(scipy.fft.irfft(ours.conj() * theirs), 128, axis=1)[:, :256]
    spectra = scipy.fft.rfft(correlations * np.hanning(256).astype(np.float32))
    times, middle = (starts - starts.mean()) / (last - first), starts.mean() + _FINE / 2
    angles = np.outer(times, np.linspace(0, np.pi, spectra.shape[1]))

    def stacked(change: float) -> Floats:
        """The sum of the probes, if the lag grows by `change` samples from first to last."""
        return (spectra * np.exp(1j * change * angles)).sum(axis=0)

    change = 0.0
    for width, points in ((60, 81), (1.5, 21), (0.15, 21)):
        changes = change + np.linspace(-width, width, points)
        change = float(changes[np.argmax([power_of(stacked(each)).sum() for each in changes])])
    lag = float(np.abs(scipy.fft.irfft(stacked(change), 2048)).argmax()) / 8 - 128
    faster = change / (last - first)
    if abs((drift + faster) * (last - first)) < 0.3:  # too little to tell from none
        return offset + lag + drift * middle, 0.0
    return offset + lag - faster * middle, drift + faster
