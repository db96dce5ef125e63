"""The bounded part of a spectrogram that a model learns from, and applying the model to all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.errors import WorkbenchError
from workbench.core.sampling import evenly_spaced
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE
from workbench.core.steps import Steps, portion
from workbench.core.stft import Stft, window_size
from workbench.core.threads import parallel_map, parallel_stream, spans

_MOST_CELLS = 20_000_000  # bins x frames to learn from: about 3.7 minutes at the defaults
_CELLS_IN_A_STRETCH = 400_000
_FAINT = 1e-3  # stretches that peak below this share of the loudest are skipped


def stft_for(window_ms: float, overlap_percent: float, rate: int) -> Stft:
    size = window_size(window_ms, rate)
    return Stft(size, round(size * (1 - overlap_percent / 100)))


@dataclass(frozen=True, eq=False)
class TrainingSpectrogram:
    """Stretches of a spectrogram end to end, as (magnitude / scale) ** power, with mean 1."""

    signal: Signal
    stft: Stft
    power: int
    scale: float
    v: Floats  # (bins, sampled frames)
    frames: Integers  # each column's frame number in the whole spectrogram

    @property
    def frame_count(self) -> int:
        return self.stft.frame_count(self.signal.frames)

    @property
    def is_whole(self) -> bool:
        return len(self.frames) == self.frame_count

    def on_timeline(self, h: Floats) -> Floats:
        """Spread the sampled frames' activations over all frames, with zeros in between."""
        if self.is_whole:
            return h
        all_frames = np.zeros((len(h), self.frame_count), np.float32)
        all_frames[:, self.frames] = h
        return all_frames

    def read(self, first: int, last: int) -> Floats:
        """Any frames of the whole spectrogram, in the units of `v`."""
        if self.is_whole:
            return self.v[:, first:last].copy(order="F")
        v = self.stft.magnitudes(self.signal, first, last)
        v /= np.float32(self.scale)
        return v if self.power == 1 else v**self.power

    def fit_all_frames(
        self, fit: Callable[[Floats, int, int], Floats], rows: int, context: int = 0
    ) -> Steps[Floats]:
        """Activations for every frame, from `fit(v, first, last)` on one stretch at a time.

        Each stretch is fitted with `context` more frames on either side.
        """

        def fit_stretch(stretch: tuple[int, int]) -> Floats:
            first, last = max(stretch[0] - context, 0), min(stretch[1] + context, self.frame_count)
            h = fit(self.read(first, last), first, last)
            return h[:, stretch[0] - first : stretch[1] - first]

        h = np.empty((rows, self.frame_count), np.float32)
        stretches = _stretches(self.signal, self.stft)
        for done, (first, last), activations in parallel_stream(fit_stretch, stretches):
            h[:, first:last] = activations
            yield done
        return h


def read_training_spectrogram(
    signal: Signal,
    stft: Stft,
    power: int,
    wanted: Sequence[tuple[float, float]] = (),
    cells: int | None = None,
) -> Steps[TrainingSpectrogram]:
    """Read all of short audio.

    Of long audio, read the `wanted` spans (in seconds) and others that are spread evenly.
    """
    stretches = _stretches(signal, stft)
    most = max((cells or _MOST_CELLS) // (stft.bins * stretches[0][1]), 2)
    scanned = 0.0
    if len(stretches) > most:
        scanned = 0.6
        stretches = yield from portion(
            choose_stretches(signal, stft, stretches, most, wanted), 0, scanned
        )
    frames = np.concatenate([np.arange(*stretch) for stretch in stretches])
    v = np.empty((len(frames), stft.bins), np.float32).T
    parts = np.split(v, np.cumsum([last - first for first, last in stretches[:-1]], dtype=int), 1)

    def fill(index: int) -> float:
        parts[index][:] = stft.magnitudes(signal, *stretches[index])
        return float(parts[index].sum())

    total = 0.0
    for done, _, own in parallel_stream(fill, range(len(parts))):
        total += own
        yield scanned + (1 - scanned) * done
    if total == 0:
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    scale = total / v.size
    parallel_map(lambda part: np.divide(part, np.float32(scale), out=part), parts)
    if power != 1:
        v **= power
        mean = float(v.sum(axis=0).mean(dtype=float)) / stft.bins
        v /= np.float32(mean)
        scale *= mean ** (1 / power)
    return TrainingSpectrogram(signal, stft, power, scale, v, frames)


def _stretches(signal: Signal, stft: Stft) -> list[tuple[int, int]]:
    length = max(_CELLS_IN_A_STRETCH // stft.bins // 32, 1) * 32
    return spans(0, stft.frame_count(signal.frames), length)


def choose_stretches(
    signal: Signal,
    stft: Stft,
    stretches: list[tuple[int, int]],
    most: int,
    wanted: Sequence[tuple[float, float]],
) -> Steps[list[tuple[int, int]]]:
    """Choose `most` stretches: the loudest, some that overlap `wanted`, and audible others."""

    def peak(stretch: tuple[int, int]) -> float:
        samples = signal.read(stretch[0] * stft.hop, stretch[1] * stft.hop)
        return float(max(samples.max(), -samples.min()))

    peaks = []
    for done, _, level in parallel_stream(peak, stretches):
        peaks.append(level)
        yield done
    starts, stops = np.array(stretches).T * (stft.hop / signal.rate)
    hinted = np.zeros(len(stretches), bool)
    for start, stop in wanted:
        hinted |= (starts < stop) & (stops > start)
    chosen = np.union1d([np.argmax(peaks)], evenly_spaced(np.flatnonzero(hinted), most * 3 // 4))
    audible = np.flatnonzero(np.array(peaks) > _FAINT * max(peaks))
    others = evenly_spaced(np.setdiff1d(audible, chosen), most - len(chosen))
    return [stretches[index] for index in np.union1d(chosen, others)]
