"""The user's own recordings, cut and converted to what the lessons work on."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import soxr

from workbench.audio.capture import Feed
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps, portion
from workbench.core.synthesis import RATE

LEAST_SECONDS, MOST_SECONDS = 0.5, 30.0
_PROBES = 8  # stretches of a long recording, from which the loudest is taken
_LEVEL = 0.05  # the RMS of every excerpt, which leaves room for a mix of two
_SILENT = 10 ** (-90 / 20)  # an RMS a little above that of 16-bit dither
_CANCELLED = 0.25  # a downmix with less than this share of the loudest channel's RMS is not used
_BLOCK = RATE // 20


@dataclass(frozen=True, eq=False)
class OwnSound:
    """Up to 30 s of a recording, in mono at the lessons' rate."""

    name: str
    samples: Floats
    start: float = 0.0  # of the samples in the recording, in seconds
    channels: str = ""  # how the channels were reduced to mono, in words

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    def excerpt(self, seconds: float) -> Floats:
        """The loudest stretch of this length at a fixed level, or all there is if that is less."""
        samples = self.samples[_loudest(self, seconds)]
        return samples * np.float32(_LEVEL / samples.std())

    def about(self, seconds: float) -> str:
        """Which part of the recording `excerpt` gives."""
        part = _loudest(self, seconds)
        start, stop = (clock_text(self.start + end / RATE, 1) for end in (part.start, part.stop))
        return ", ".join(filter(None, [self.name, f"{start} to {stop}", self.channels]))


@lru_cache(16)
def _loudest(sound: OwnSound, seconds: float) -> slice:
    """The loudest stretch, by summed RMS of short blocks, so that one bang does not decide."""
    size = round(seconds * RATE)
    if size >= len(sound.samples):
        return slice(0, len(sound.samples))
    levels = _block_levels(sound.samples)
    start = _BLOCK * int(np.convolve(levels, np.ones(size // _BLOCK), "valid").argmax())
    start = min(start, len(sound.samples) - size)
    return slice(start, start + size)


def _block_levels(samples: Floats) -> Floats:
    return np.pad(samples, (0, -len(samples) % _BLOCK)).reshape(-1, _BLOCK).std(axis=1)


def own_sound(signal: Signal, name: str, span: tuple[int, int] | None = None) -> Steps[OwnSound]:
    """Take the loudest of several stretches of the signal, or of a span of it.

    Audio that is too short or silent is refused. Only if all those stretches are silent is the
    rest read, so the time does not otherwise grow with the length.
    """
    first, last = span or (0, signal.frames)
    if last - first < LEAST_SECONDS * signal.rate:
        raise WorkbenchError(f"A lesson needs half a second or more, and {name} is too short.")
    length = min(round(MOST_SECONDS * signal.rate), last - first)
    count = -(-(last - first) // length)
    best, loudness = None, 0.0
    for stretches in sorted({min(count, _PROBES), count}):
        for index, start in enumerate(np.linspace(first, last - length, stretches).astype(int)):
            steps = _converted(signal, name, int(start), int(start) + length)
            sound = yield from portion(steps, index / stretches, (index + 1) / stretches)
            levels = _block_levels(sound.samples)
            if levels.max() > _SILENT and levels.sum() > loudness:
                best, loudness = sound, levels.sum()
        if best:
            return best
    raise WorkbenchError(f"A lesson has nothing to work on, since {name} is silent.")


def _converted(signal: Signal, name: str, start: int, stop: int) -> Steps[OwnSound]:
    """The span at the lessons' rate: the channels' mean or, if they cancel, the loudest one."""
    stream, pieces = soxr.ResampleStream(signal.rate, RATE, signal.channels), []
    offset = signal.read(start, min(start + signal.rate, stop)).mean(axis=0)  # DC would ring
    for at in range(start, stop, signal.rate):
        end = min(at + signal.rate, stop)
        pieces.append(stream.resample_chunk(signal.read(at, end) - offset, end == stop))
        yield (end - start) / (stop - start)
    channels = np.ascontiguousarray(np.concatenate(pieces).T)
    levels, samples, how = channels.std(axis=1), channels.mean(axis=0), "in mono"
    if samples.std() < _CANCELLED * levels.max():
        samples, how = channels[levels.argmax()], f"channel {levels.argmax() + 1}"
    return OwnSound(name, samples - samples.mean(), start / signal.rate, how * (len(levels) > 1))


def recorded(feed: Feed, seconds: float, stopped: Callable[[], bool] = bool) -> Steps[OwnSound]:
    """Record for so long, or until `stopped`."""
    blocks, frames, wanted = list[Floats](), 0, round(seconds * feed.rate)
    with closing(feed):
        feed.start(feed.rate // 20)
        while frames < wanted and not (blocks and stopped()):
            blocks += feed.read()
            frames = sum(map(len, blocks))
            yield frames / wanted
    take = ArraySignal(np.concatenate(blocks)[:wanted], feed.rate)
    return (yield from portion(own_sound(take, "your take"), 1, 1))
