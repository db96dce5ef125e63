"""A method's result, with a record of all that it was fitted with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Excerpt, PickedChannels, Signal
from workbench.document.source import fade
from workbench.document.stem import Audio, Renderer, Span, same_within, shared
from workbench.methods.hints import Hint
from workbench.methods.method import Method
from workbench.methods.parameters import Parameters
from workbench.methods.result import Result, Shaping

_SEAM_SECONDS = 0.01


@dataclass(frozen=True)
class Basis:
    """All that a result depends on."""

    method: Method[Any]
    parameters: Parameters
    source: int  # the id of the one that the step took
    input: Audio
    span: Span
    channels: tuple[int, ...]  # none means all
    hints: tuple[Hint, ...]  # in the recording's time
    is_of_lost_audio: bool = False  # the recording's file has been replaced since

    @property
    def is_whole(self) -> bool:
        return self.span == (0, self.input.frames) and not self.channels

    @property
    def start_seconds(self) -> float:
        return self.span[0] / self.input.rate

    @property
    def own_hints(self) -> tuple[Hint, ...]:
        """In the time of the part that the method sees."""
        return tuple(hint.shifted(-self.start_seconds) for hint in self.hints)

    def signal(self) -> Signal:
        """The part of the input that the method sees."""
        picked = PickedChannels(self.input, self.channels) if self.channels else self.input
        return picked if self.span == (0, picked.frames) else Excerpt(picked, *self.span)

    def has_settings_of(self, other: "Basis") -> bool:
        """Settings that act without a fit, such as the reduction, do not count."""
        ours, theirs = ((each.method, each.source, each.channels) for each in (self, other))
        return ours == theirs and (
            self.parameters == other.parameters.with_instant_settings_of(self.parameters)
        )

    def has_audio_of(self, other: "Basis") -> bool:
        if self.is_of_lost_audio or other.is_of_lost_audio:
            return False
        return self.span == other.span and same_within(self.input, other.input, self.span)

    def matches(self, other: "Basis") -> bool:
        return (
            self.hints == other.hints and self.has_settings_of(other) and self.has_audio_of(other)
        )


@dataclass(frozen=True, eq=False)
class Fit:
    basis: Basis
    result: Result
    notices: tuple[str, ...] = ()  # from the method
    seconds: float = 0.0  # that the fit took

    def components(self, shaping: Shaping | None) -> "Components":
        """The components with this shaping. Shapings that sound alike give the same object."""

        def make() -> Components:
            result = self.result.shaped(shaping) if shaping else self.result
            if result is self.result:
                return shared(self, lambda: Components(self, None, result))
            return Components(self, shaping, result)

        return shared((self, shaping), make)


class Components(Renderer):
    """A fit's components as they sound, in the recording's time and channels.

    The last weight is for the part of the input that they sum to.
    """

    def __init__(self, fit: Fit, shaping: Shaping | None, result: Result) -> None:
        self.fit, self.shaping, self.result = fit, shaping, result
        self.input, self.span, self.block = fit.basis.input, fit.basis.span, result.block

    def render(self, weights: Floats, start: int, stop: int) -> Floats:
        first = self.span[0]
        outputs = self.result.render(weights[:, :-1], start - first, stop - first)
        if weights[:, -1].any():
            outputs += weights[:, -1, None, None] * self.result.signal.read(
                start - first, stop - first
            )
        return confined(outputs, self.input, self.span, self.fit.basis.channels, start)

    def shares(self, weights: Floats, times: Floats, bands: Floats) -> Floats | None:
        own = weights[:, :-1] + weights[:, -1:]
        rows = np.vstack([own.clip(min=0), (-own).clip(min=0), np.ones_like(own[:1])])
        rows, row_of = np.unique(rows, axis=0, return_inverse=True)
        used = rows.any(axis=1)
        known = self.result.levels(rows[used], times - self.fit.basis.start_seconds, bands)
        if known is None:
            return None
        levels = np.zeros((len(rows), *known.shape[1:]), np.float32)
        levels[used] = known + np.float32(1e-30) * rows[used].sum(axis=1)[:, None, None]
        added, taken, whole = np.split(row_of.ravel(), [len(own), 2 * len(own)])
        return (levels[added] - levels[taken]) / levels[whole]


def between_seams(span: Span, audio: Signal) -> Span:
    """The part of a span in which nothing fades. All of it, if it is too short to have one."""
    seam = round(_SEAM_SECONDS * audio.rate)
    start, stop = span[0] + seam * (span[0] > 0), span[1] - seam * (span[1] < audio.frames)
    return (start, stop) if start < stop else span


def confined(
    outputs: Floats, audio: Signal, span: Span, channels: tuple[int, ...], start: int
) -> Floats:
    """The outputs (outputs, frames, channels), faded at the span's ends, on all the channels."""
    stop, seam = start + outputs.shape[1], round(_SEAM_SECONDS * audio.rate)
    seam = max(min(seam, (span[1] - span[0]) // 2), 1)
    # Nothing fades at the ends of the recording.
    opens = span[0] if span[0] > 0 else -seam
    closes = span[1] if span[1] < audio.frames else span[1] + seam
    if start < opens + seam or stop > closes - seam:
        outputs = outputs * fade(opens, closes, seam, start, stop)
    if not channels:
        return outputs
    placed = np.zeros((*outputs.shape[:2], audio.channels), np.float32)
    placed[:, :, list(channels)] = outputs
    return placed
