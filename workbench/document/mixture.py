"""A recording mixed from others, which stay on as its references."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.audio.cache import CachedSignal
from workbench.audio.resampling import resampled
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_HOURS
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.document.recording import MixturePart, Recording

_BLOCK = 1 << 18
_LONGEST_RESPONSE = 20  # seconds


class _Placed(Signal):
    """A part as it sounds in the mixture. Mono goes to every channel."""

    def __init__(self, part: MixturePart, audio: Signal, channels: int, frames: int) -> None:
        self.rate, self.channels, self.frames = audio.rate, channels, frames
        self._audio, self._offset = audio, round(part.offset * audio.rate)
        self._panned = part.pan is not None
        gains = np.ones(channels)
        if part.pan is not None:
            gains = np.sin(np.pi / 4 * np.array([1 - part.pan, 1 + part.pan]))
        self._gains = (10 ** (part.gain_db / 20) * gains).astype(np.float32)

    def _read(self, start: int, stop: int) -> Floats:
        samples = self._audio.read(start - self._offset, stop - self._offset)
        return self._gains * (samples.mean(axis=1, keepdims=True) if self._panned else samples)


def _sounding(part: MixturePart, rate: int) -> Steps[Signal]:
    """The part trimmed and, if it has a response, in its room with the echoes after it."""
    audio = yield from portion(resampled(part.recording, rate), 0, 0.5)
    start = round(part.start * rate)
    trimmed = Excerpt(audio, start, start + round(part.seconds * rate))
    if part.response is None:
        return trimmed
    from scipy.signal import oaconvolve  # slow to load, and only rooms need it

    response = yield from portion(resampled(part.response, rate), 0.5, 0.5)
    # At a higher rate a response has more taps, which must not make it louder.
    taps = response.read(0, response.frames) * np.float32(part.response.rate / rate)
    wet = CachedSignal(rate, response.channels, trimmed.frames + len(taps) - 1)
    for first, last in spans(0, wet.frames, max(_BLOCK, len(taps))):
        dry = trimmed.read(first - len(taps) + 1, last).mean(axis=1, keepdims=True)
        wet.append(oaconvolve(dry, taps, axes=0)[len(taps) - 1 : len(dry)])
        yield 0.5 + 0.5 * last / wet.frames
    wet.complete()
    return wet


def mix(name: str, parts: Sequence[MixturePart], snr_db: float | None = None) -> Steps[Recording]:
    """Sum the parts at the highest of their rates.

    With `snr_db`, the parts after the first share one further gain that puts their sum's energy
    that far below the first's.
    """
    rate = max(part.recording.rate for part in parts)
    channels = max(part.channels for part in parts)
    for part in parts:
        _check(part, channels)
    audio, share = [], 0.5 / len(parts)
    for index, part in enumerate(parts):
        steps = _sounding(part, rate)
        audio.append((yield from portion(steps, index * share, (index + 1) * share)))
    frames = max(round(p.offset * rate) + a.frames for p, a in zip(parts, audio, strict=True))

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
    layouts = (part.recording.layout for part in parts)
    mixture.layout = next((layout for layout in layouts if len(layout) == channels), ())
    mixture.references = tuple(zip([p.recording.title for p in parts], references, strict=True))
    return mixture


def _check(part: MixturePart, channels: int) -> None:
    name = part.recording.name
    if part.pan is not None and not -1 <= part.pan <= 1:
        raise WorkbenchError(f"The pan of {name} must lie from -1 to 1, not at {part.pan:g}.")
    if part.response and part.pan is not None and part.response.channels > 1:
        raise WorkbenchError(
            f"{part.response.name} already places {name} between the channels. Take off its pan."
        )
    if part.response and part.response.seconds > _LONGEST_RESPONSE:
        raise WorkbenchError(
            f"{part.response.name} lasts {part.response.seconds:.0f} s, and an impulse response "
            f"may last {_LONGEST_RESPONSE} s. Choose a recording of one click in the room."
        )
    if part.channels not in (1, channels):
        raise WorkbenchError(
            f"{name} has {part.channels} channels and another file {channels}. "
            "Mix files with equal channels, or mono ones. A pan gives two, and an impulse "
            "response its own."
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
