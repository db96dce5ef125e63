"""A line-up: versions of one sound, checked, aligned in time and matched in loudness."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from workbench.audio.transport import PlaybackSource
from workbench.core.arrays import Floats
from workbench.core.comparing.alignment import Lag, find_lag
from workbench.core.comparing.loudness import (
    BLOCK_SECONDS,
    Loudness,
    loudest_span,
    measure_loudness,
)
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import frequency_text
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream
from workbench.listening.conforming import DifferenceSignal, Scaled, conformed
from workbench.listening.entries import Entry

T = TypeVar("T")
MOST_ENTRIES = 16
SHORTEST_SECONDS = 0.05
FAINT_LUFS, _USUAL_LUFS = -45.0, -23.0
INVERTED = "polarity inverted"
_MOST_LAG_SECONDS = 1
_ALIGNED_ON_SECONDS = 15
_SILENT_LU = 60.0  # this far below the loudest is silence; raising it would play rounding noise
_CEILING = 0.99
_NO_LAG = Lag(0, False)


@dataclass(frozen=True)
class LineupOptions:
    """The excerpt, in the reference's seconds, and whether to align times and match loudness."""

    span: tuple[float, float] = (0.0, math.inf)
    align: bool = True
    match: bool = True
    raise_faint: bool = False  # raise a very quiet item, since listeners set the volume only once


@dataclass(frozen=True, eq=False)
class Stimulus:
    """An entry after its corrections."""

    entry: Entry
    signal: Signal  # the corrected audio
    lag: int  # how late the entry was, in frames at the line-up's rate
    lufs: float  # before the gain
    gain_db: float
    corrections: tuple[str, ...]  # in words, for its card and the log
    warnings: tuple[str, ...]  # faults that could not be corrected


@dataclass(frozen=True, eq=False)
class Lineup:
    """Stimuli of one rate, length and layout. The first is the reference."""

    stimuli: tuple[Stimulus, ...]
    start: float  # in the reference's seconds
    notes: tuple[str, ...]  # corrections that apply to every stimulus
    memo: dict[Hashable, Any] = field(repr=False)  # intermediate results, for the next line-up

    @property
    def reference(self) -> Signal:
        return self.stimuli[0].signal

    @cached_property
    def signals(self) -> list[Signal]:
        return [stimulus.signal for stimulus in self.stimuli]

    @cached_property
    def differences(self) -> list[Signal]:
        """The reference, then each other stimulus minus the reference."""
        return [
            self.reference,
            *(DifferenceSignal(each, self.reference) for each in self.signals[1:]),
        ]


def playback_source(signals: Sequence[Signal]) -> PlaybackSource:
    """One track for each signal. All are read ahead together, so every switch is equally fast."""
    return PlaybackSource(
        signals[0].rate,
        signals[0].frames,
        tuple(range(len(signals))),
        lambda start, stop: np.stack([signal.read(start, stop) for signal in signals]),
    )


def signed_text(value: float, decimals: int = 1) -> str:
    return f"{value:+.{decimals}f}".replace("-", "−")


def check_length(entry: Entry) -> None:
    if entry.signal.seconds < SHORTEST_SECONDS:
        raise WorkbenchError(
            f"“{entry.name}” lasts {1000 * entry.signal.seconds:.3g} ms. At least "
            f"{1000 * SHORTEST_SECONDS:g} ms are needed to compare by ear."
        )


def line_up(
    entries: Sequence[Entry], options: LineupOptions | None = None, earlier: Lineup | None = None
) -> Steps[Lineup]:
    """The first entry is the reference. Audio, lags and levels are reused from `earlier`."""
    known = earlier.memo if earlier else {}
    return _LineupBuilder(entries, options or LineupOptions(), known).steps()


class _LineupBuilder:
    """Converts the entries, aligns them, trims them to the span they share and sets their gains.

    Results are looked up in `known`. Those in use are stored in a new memo, so the rest is freed.
    """

    def __init__(
        self, entries: Sequence[Entry], options: LineupOptions, known: dict[Hashable, Any]
    ) -> None:
        self._entries, self._options, self._known = entries, options, known
        self._memo: dict[Hashable, Any] = {}
        self._notes: list[str] = []
        self._corrections: list[list[str]] = [[] for _ in entries]
        self._warnings: list[list[str]] = [[] for _ in entries]
        rates = [entry.signal.rate for entry in entries]
        # Use the highest rate, but do not resample the reference just to go from 44.1 to 48 kHz.
        self._rate = rates[0] if rates[0] >= 44100 and max(rates) <= 48000 else max(rates)
        self._channels = min(max(entry.signal.channels for entry in entries), 2)
        # The second at which the converted audio begins: early enough to allow for any lag.
        self._origin = max(int(options.span[0]) - _MOST_LAG_SECONDS, 0)

    def steps(self) -> Steps[Lineup]:
        self._check()
        signals = yield from portion(self._conformed(), 0, 0.6)
        lags = yield from portion(self._lags(signals), 0.6, 0.8)
        start, stop = self._shared_span(signals, lags)
        cuts, levels = [], []
        for index, (signal, lag) in enumerate(zip(signals, lags, strict=True)):
            cuts.append(Excerpt(signal, start + lag.frames, stop + lag.frames))
            key: Hashable = "level", signal, start + lag.frames, stop - start
            done = 0.8 + 0.2 * index / len(signals)
            steps = self._cached(key, partial(measure_loudness, cuts[-1]))
            levels.append((yield from portion(steps, done, done + 0.2 / len(signals))))
        stimuli = []
        for index, gain_db in enumerate(self._gains(levels)):
            late, lufs = lags[index].frames, levels[index].lufs()
            gain = 10 ** (gain_db / 20) * (-1 if lags[index].inverted else 1)
            key = "played", signals[index], start + late, stop - start, gain
            played = self._memo[key] = self._known.get(key) or Scaled(cuts[index], gain)
            words = tuple(self._corrections[index]), tuple(self._warnings[index])
            stimuli.append(Stimulus(self._entries[index], played, late, lufs, gain_db, *words))
        seconds = self._origin + start / self._rate
        return Lineup(tuple(stimuli), seconds, tuple(self._notes), self._memo)

    def _cached(self, key: Hashable, make: Callable[[], Steps[T]]) -> Steps[T]:
        self._memo[key] = self._known[key] if key in self._known else (yield from make())
        return self._memo[key]

    def _check(self) -> None:
        for entry in self._entries:
            check_length(entry)
        start, stop = self._options.span
        if start < 0 or stop - start < SHORTEST_SECONDS:
            raise WorkbenchError(
                f"The excerpt from {start:g} to {stop:g} s is too short. At least "
                f"{1000 * SHORTEST_SECONDS:g} ms are needed to compare by ear."
            )
        for entry in self._entries:
            if start > entry.signal.seconds - SHORTEST_SECONDS:
                what = "the audio" if entry is self._entries[0] else f"“{entry.name}”"
                raise WorkbenchError(
                    f"The excerpt starts at {start:g} s, but {what} ends at "
                    f"{entry.signal.seconds:.6g} s. Choose an earlier start."
                )

    def _conformed(self) -> Steps[list[Signal]]:
        signals = [entry.signal for entry in self._entries]
        longest = max(signal.seconds for signal in signals)
        stop = min(self._options.span[1] + _MOST_LAG_SECONDS, longest)
        shape = self._origin, math.ceil(stop), self._rate, self._channels
        missing = [signal for signal in signals if (signal, shape) not in self._known]
        fresh = dict(zip(missing, (yield from conformed(missing, *shape)), strict=True))
        for signal, corrections in zip(signals, self._corrections, strict=True):
            self._memo[signal, shape] = fresh.get(signal) or self._known[signal, shape]
            if signal.rate != self._rate:
                corrections.append(f"resampled from {frequency_text(signal.rate)}")
            if signal.channels > self._channels:
                corrections.append(f"{signal.channels} channels folded to stereo")
            elif signal.channels < self._channels:
                corrections.append("mono on both channels")
        return [self._memo[signal, shape] for signal in signals]

    def _lags(self, signals: Sequence[Signal]) -> Steps[list[Lag]]:
        found, lags = (yield from self._measured_lags(signals)), []
        for index, signal in enumerate(signals):
            lag = found.get(signal, _NO_LAG)
            if lag is None:
                self._warnings[index].append("too unlike the reference to align")
            elif lag.frames:
                milliseconds = 1000 * abs(lag.frames) / self._rate
                way = "earlier" if lag.frames > 0 else "later"
                self._corrections[index].append(
                    f"moved {self._samples(abs(lag.frames))} {way} ({milliseconds:.4g} ms)"
                )
            if lag and lag.inverted:
                self._corrections[index].append(INVERTED)
            lags.append(lag or _NO_LAG)
        return lags

    def _measured_lags(self, signals: Sequence[Signal]) -> Steps[dict[Signal, Lag | None]]:
        """Lags of the entries from other recordings, measured where the reference is loudest."""
        reference, own = signals[0], self._entries[0].recording
        pairs = zip(signals[1:], self._entries[1:], strict=True)
        others = [signal for signal, entry in pairs if not own or entry.recording is not own]
        if not (others and self._options.align):
            return {}
        shared = Excerpt(reference, 0, min(signal.frames for signal in signals))
        length = _ALIGNED_ON_SECONDS * self._rate
        start, stop = yield from portion(loudest_span(shared, length), 0, 0)
        most = _MOST_LAG_SECONDS * self._rate

        def part(signal: Signal) -> Floats:
            return signal.read(max(start - most, 0), min(stop + most, signal.frames))

        def lag_of(other: Signal) -> Lag | None:
            key = "lag", reference, other, start
            if key not in self._known:
                self._memo[key] = find_lag(part(reference), part(other), most)
            return self._memo.setdefault(key, self._known.get(key))

        found = {}
        for done, other, lag in parallel_stream(lag_of, others):
            found[other] = lag
            yield done
        return found

    @staticmethod
    def _samples(frames: int) -> str:
        return f"{frames} sample" + "s" * (frames != 1)

    def _shared_span(self, signals: Sequence[Signal], lags: Sequence[Lag]) -> tuple[int, int]:
        """The frames of the converted reference that every entry covers once it is aligned."""
        ends = [signal.frames - lag.frames for signal, lag in zip(signals, lags, strict=True)]
        first, last = (
            round(min((end - self._origin) * self._rate, max(ends))) for end in self._options.span
        )
        start, stop = max(first, *(-lag.frames for lag in lags)), min(last, *ends)
        shortest = self._entries[ends.index(min(ends))].name
        if stop - start < SHORTEST_SECONDS * self._rate / 2:
            raise WorkbenchError(
                f"Once aligned, “{shortest}” shares too little time with the others. "
                "Leave it out, or choose another excerpt."
            )
        if start > first:
            latest = self._entries[[lag.frames for lag in lags].index(-start)].name
            self._notes.append(
                f"All start {self._samples(start - first)} in, where “{latest}” begins."
            )
        if stop < last:
            self._notes.append(
                f"All are trimmed to {(stop - start) / self._rate:.3f} s, where “{shortest}” ends: "
                f"up to {self._samples(last - stop)} are cut."
            )
        if stop - start < BLOCK_SECONDS * self._rate:
            self._notes.append("Under 0.4 s is too short for gating: loudness is of the whole.")
        return start, stop

    def _gains(self, levels: Sequence[Loudness]) -> list[float]:
        """Gains in dB that match the reference's loudness, all lowered alike if a peak clips."""
        loudest = max(level.lufs() for level in levels)
        audible = [level.lufs() > loudest - _SILENT_LU for level in levels]
        target = levels[audible.index(True)].lufs() if any(audible) else 0.0
        if self._options.raise_faint and target < FAINT_LUFS:
            target = _USUAL_LUFS

        def lowered(by_db: float) -> list[float]:
            return [
                level.gain_for(target - by_db) if is_audible and self._options.match else -by_db
                for level, is_audible in zip(levels, audible, strict=True)
            ]

        def peaks(gains: list[float]) -> list[float]:
            return [level.peak * 10 ** (g / 20) for level, g in zip(levels, gains, strict=True)]

        headroom = 0.0
        while (highest := max(peaks(gains := lowered(headroom)))) > 1:
            headroom += 20 * math.log10(highest / _CEILING)
        if headroom:
            name = self._entries[peaks(gains).index(highest)].name
            self._notes.append(
                f"All gains include {signed_text(-headroom)} dB, so that no peak clips in “{name}”."
            )
        for index, level in enumerate(levels):
            if not audible[index]:
                self._warnings[index] = ["nearly silent, so not raised" if level.peak else "silent"]
            if abs(gains[index]) >= 0.05:
                self._corrections[index].insert(0, f"{signed_text(gains[index])} dB")
        return gains
