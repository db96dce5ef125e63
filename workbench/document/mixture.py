"""A recording mixed from others, which stay on as its references."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.audio.resampling import resampled
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_HOURS
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.document.recording import Recording

_BLOCK = 1 << 18


@dataclass(frozen=True)
class Part:
    """A recording from `start` to `stop`, which enters the mixture at `offset`. In seconds."""

    recording: Recording
    gain_db: float = 0.0
    offset: float = 0.0
    start: float = 0.0
    stop: float | None = None

    @property
    def seconds(self) -> float:
        return (
            min(math.inf if self.stop is None else self.stop, self.recording.seconds) - self.start
        )


class _Placed(Signal):
    """A part as it sounds in the mixture. Mono goes to every channel."""

    def __init__(self, part: Part, audio: Signal, channels: int, frames: int) -> None:
        self.rate, self.channels, self.frames = audio.rate, channels, frames
        start = round(part.start * audio.rate)
        self._trimmed = Excerpt(audio, start, start + round(part.seconds * audio.rate))
        self._offset = round(part.offset * audio.rate)
        self._gain = np.float32(10 ** (part.gain_db / 20))

    def _read(self, start: int, stop: int) -> Floats:
        samples = self._gain * self._trimmed.read(start - self._offset, stop - self._offset)
        return samples.repeat(self.channels // self._trimmed.channels, axis=1)


def mix(name: str, parts: Sequence[Part], snr_db: float | None = None) -> Steps[Recording]:
    """Sum the parts at the highest of their rates.

    With `snr_db`, the parts after the first share one further gain that puts their sum's energy
    that far below the first's.
    """
    rate = max(part.recording.rate for part in parts)
    channels = max(part.recording.channels for part in parts)
    for part in parts:
        _check(part, channels)
    frames = max(round(part.offset * rate) + round(part.seconds * rate) for part in parts)
    audio = []
    for index, part in enumerate(parts):
        share = 0.5 / len(parts)
        steps = resampled(part.recording, rate)
        audio.append((yield from portion(steps, index * share, (index + 1) * share)))

    def placed() -> list[Signal]:
        return [_Placed(*each, channels, frames) for each in zip(parts, audio, strict=True)]

    if snr_db is not None and len(parts) > 1:
        change = (yield from portion(_snr_db(placed()), 0.5, 0.7)) - snr_db
        parts = [parts[0], *(replace(part, gain_db=part.gain_db + change) for part in parts[1:])]
    references = placed()
    mixture = Recording(name, rate, channels, frames)
    for start, stop in spans(0, frames, _BLOCK):
        mixture.append(np.sum([reference.read(start, stop) for reference in references], axis=0))
        yield 0.7 + 0.3 * stop / frames
    mixture.complete()
    mixture.parts = tuple(parts)
    mixture.references = tuple(zip([p.recording.title for p in parts], references, strict=True))
    return mixture


def _check(part: Part, channels: int) -> None:
    name = part.recording.name
    if part.recording.channels not in (1, channels):
        raise WorkbenchError(
            f"{name} has {part.recording.channels} channels and another file {channels}. "
            "Mix files with equal channels, or mono ones."
        )
    if not (part.start >= 0 and part.seconds * part.recording.rate >= 1):
        raise WorkbenchError(f"The trim leaves nothing of {name}. Set its start before its end.")
    if not 0 <= part.offset <= MAX_HOURS * 3600 - part.seconds:
        raise WorkbenchError(f"With that offset, {name} ends outside 0 to {MAX_HOURS} hours.")


def _snr_db(parts: Sequence[Signal]) -> Steps[float]:
    energies = np.zeros(2)
    for start, stop in spans(0, parts[0].frames, _BLOCK):
        first, *others = (part.read(start, stop) for part in parts)
        energies += [np.square(x, dtype=float).sum() for x in (first, np.sum(others, axis=0))]
        yield stop / parts[0].frames
    if not energies.all():
        silent = "The first file is" if energies[0] == 0 else "The other files are"
        raise WorkbenchError(f"{silent} silent, so no gain gives that signal-to-noise ratio.")
    return 10 * math.log10(energies[0] / energies[1])
