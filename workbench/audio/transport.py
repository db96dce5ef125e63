"""The logic of playback, independent of any device: rendering ahead, mixing and cross-fades."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from workbench.audio.layouts import stereo_matrix
from workbench.core.arrays import Floats

_AHEAD_SECONDS = 2.0
_SEAM_SECONDS = 0.003
DIP_SECONDS = 0.005


@dataclass(frozen=True, eq=False)
class PlaybackSource:
    """Tracks that play together. `render(start, stop)` gives (tracks, frames, channels)."""

    rate: int
    frames: int
    tracks: tuple[Hashable, ...]
    render: Callable[[int, int], Floats]
    block: int = 1 << 15  # `render` is quickest on spans of this length,
    origin: int = 0  # counted from this frame
    layout: tuple[str, ...] = ()  # each channel's speaker


class _RenderCache:
    """The blocks of a `PlaybackSource` that have been rendered, in stereo."""

    def __init__(self, playback: PlaybackSource) -> None:
        self.playback = playback
        self.blocks: dict[int, Floats] = {}

    def indices(self, start: int, stop: int) -> range:
        block, origin = self.playback.block, self.playback.origin
        return range((start - origin) // block, (stop - 1 - origin) // block + 1)

    def render(self, index: int) -> None:
        start = self.playback.origin + index * self.playback.block
        tracks = self.playback.render(start, start + self.playback.block)
        if tracks.shape[2] != 2:
            tracks = tracks @ stereo_matrix(tracks.shape[2], self.playback.layout)
        self.blocks[index] = tracks

    def read(self, start: int, stop: int) -> Floats:
        """Raises KeyError where nothing is rendered yet."""
        parts = []
        for index in self.indices(start, stop):
            first = self.playback.origin + index * self.playback.block
            parts.append(self.blocks[index][:, max(start - first, 0) : stop - first])
        return np.concatenate(parts, axis=1)


class _Mix(NamedTuple):
    rendered: _RenderCache
    gains: Floats


class OutputBlock(NamedTuple):
    """One block of mixed output, as `Transport.pull` returns it."""

    samples: Floats  # (frames, 2)
    position: int | None  # of its first frame, or None if it is silence
    peaks: Mapping[Hashable, float]  # of each track, after its gain


class Transport:
    """Decides what plays. One thread controls it, one calls `prepare`, and one calls `pull`.

    They only swap whole values, so `pull` never waits for a lock. Any change of audio, gain or
    position is one short cross-fade, made once the new sound is rendered.
    """

    def __init__(self) -> None:
        self.playing = False
        self.position = 0
        self.span: tuple[int, int] | None = None  # playback ends or loops at its end
        self.looping = False
        self._wanted: _Mix | None = None
        self._sounding: _Mix | None = None
        self._seek = self._sought = (0,)  # each seek makes a new tuple, compared by identity

    @property
    def playback(self) -> PlaybackSource | None:
        return self._wanted.rendered.playback if self._wanted else None

    @property
    def next_position(self) -> int:
        return self.position if self._seek is self._sought else self._seek[0]

    def load(self, playback: PlaybackSource, gains: Mapping[Hashable, float]) -> None:
        wanted, rendered = self._wanted, self._cache_for(playback)
        vector = np.array([gains.get(track, 0.0) for track in playback.tracks], np.float32)
        if not (wanted and rendered is wanted.rendered and np.array_equal(vector, wanted.gains)):
            self._wanted = _Mix(rendered, vector)

    def _cache_for(self, playback: PlaybackSource) -> _RenderCache:
        rendered = self._wanted and self._wanted.rendered
        return rendered if rendered and rendered.playback is playback else _RenderCache(playback)

    def seek(self, frame: int) -> None:
        self._seek = (frame,)

    def prepare(self) -> bool:
        """Render the block that is needed soonest. False if none is missing."""
        if self._wanted is None:
            return False
        rendered = self._wanted.rendered
        ahead = round(_AHEAD_SECONDS * rendered.playback.rate)
        starts = self.next_position, self.position, self._limits(rendered, self.position)[0]
        needed = [
            index
            for start in starts
            for span in self._path(rendered, start, ahead if start == starts[0] else ahead // 8)
            for index in rendered.indices(*span)
        ]
        for index in set(rendered.blocks).difference(needed):
            del rendered.blocks[index]
        missing = next((index for index in needed if index not in rendered.blocks), None)
        if missing is not None:
            rendered.render(missing)
        return missing is not None

    def pull(self, frames: int) -> OutputBlock:
        """The next frames. It renders nothing, so it can run in the sound card's callback."""
        wanted, seek, sounding = self._wanted, self._seek, self._sounding
        target = self.position if seek is self._sought else seek[0]
        old = sounding and self._mixed(sounding, self.position, frames)
        new = None
        if self.playing and wanted and (wanted is not sounding or seek is not self._sought):
            new = self._mixed(wanted, target, frames)
        if new:
            self._sounding, self._sought = wanted, seek
            samples = self._changeover(old[0].samples if old else None, new[0].samples, target)
            block = new[0]._replace(samples=samples)
        elif old and self.playing:
            block = old[0]
        else:
            self._sounding = None
            samples = (
                old[0].samples * (1 - _fade_in(frames)) if old else np.zeros((frames, 2), "f4")
            )
            return OutputBlock(samples, None, {})
        played = new or old
        assert played
        _, self.position, ended = played
        if ended:
            self.playing, self._sounding = False, None
        return block

    def _changeover(self, old: Floats | None, new: Floats, position: int) -> Floats:
        # Playback from the very start needs no fade-in, which would soften the first attack.
        fade = _fade_in(len(new)) if old is not None or position > 0 else np.float32(1)
        before = np.float32(0) if old is None else old
        return before + fade * (new - before)

    def _limits(self, rendered: _RenderCache, position: int) -> tuple[int, int]:
        span, frames = self.span, rendered.playback.frames
        if span and position < span[1] and span[0] < min(span[1], frames):
            return span[0], min(span[1], frames)
        return 0, frames

    def _path(
        self, rendered: _RenderCache, position: int, frames: int
    ) -> Iterator[tuple[int, int]]:
        """The spans that the next frames come from."""
        start, end = self._limits(rendered, position)
        while frames > 0:
            if position >= end:
                if not self.looping:
                    return
                position = start
            stop = min(position + frames, end)
            yield position, stop
            frames, position = frames - (stop - position), stop

    def _mixed(self, mix: _Mix, position: int, frames: int) -> tuple[OutputBlock, int, bool] | None:
        """The block, the position after it and whether playback ends; None if not rendered."""
        rendered, (start, end) = mix.rendered, self._limits(mix.rendered, position)
        tracks = np.zeros((len(mix.gains), frames, 2), np.float32)
        filled, after = 0, position
        try:
            for first, after in self._path(rendered, position, frames):
                part = tracks[:, filled : filled + after - first]
                part[:] = rendered.read(first, after)
                self._close_seam(rendered, part, first, start, end)
                filled += after - first
        except KeyError:
            return None
        tracks *= mix.gains[:, None, None]
        peaks = np.abs(tracks).max(axis=(1, 2)).tolist()
        block = OutputBlock(
            tracks.sum(axis=0), position, dict(zip(rendered.playback.tracks, peaks, strict=True))
        )
        return (block, start, not self.looping) if after >= end else (block, after, False)

    def _close_seam(
        self, rendered: _RenderCache, part: Floats, first: int, start: int, end: int
    ) -> None:
        """Blend the last milliseconds into what follows, so the next attack stays untouched."""
        seam = max(min(round(_SEAM_SECONDS * rendered.playback.rate), end - start), 1)
        if first + part.shape[1] > end - seam and (self.looping or end < rendered.playback.frames):
            following = rendered.read(start, start + 1) if self.looping else np.float32(0)
            ramp = np.clip((np.arange(part.shape[1]) + first + 1 - end) / seam + 1, 0, 1)
            jump = following - rendered.read(end - 1, end)
            part += jump * np.sin(np.pi / 2 * ramp)[:, None] ** 2


class SwitchingTransport(Transport):
    """Plays one track at a time, for comparing them.

    A switch, or the wrap of a loop, is a raised-cosine fade out and then in, as in ITU-R BS.1534. A
    cross-fade would reveal whether two tracks are alike. Each block must be long enough for both
    fades.
    """

    def switch(self, playback: PlaybackSource, track: Hashable) -> None:
        """Switch to a track. It fades even if that track is already playing."""
        gains = np.array([t == track for t in playback.tracks], np.float32)
        self._wanted = _Mix(self._cache_for(playback), gains)

    def _changeover(self, old: Floats | None, new: Floats, position: int) -> Floats:
        assert self._sounding
        dip = round(DIP_SECONDS * self._sounding.rendered.playback.rate)
        since = np.arange(len(new)) + 0.5 - dip
        rising = new * _raised_cosine(since / dip)
        return rising if old is None else rising + old * _raised_cosine(-since / dip)

    def _close_seam(
        self, rendered: _RenderCache, part: Floats, first: int, start: int, end: int
    ) -> None:
        dip = round(DIP_SECONDS * rendered.playback.rate)
        if first < start + dip or first + part.shape[1] > end - dip:
            frames = np.arange(part.shape[1]) + first + 0.5
            part *= _raised_cosine(np.minimum(np.abs(frames - start), end - frames) / dip)


def _raised_cosine(progress: Floats) -> Floats:
    return (np.sin(np.pi / 2 * np.clip(progress, 0, 1)) ** 2).astype(np.float32)[:, None]


@cache
def _fade_in(frames: int) -> Floats:
    return _raised_cosine(np.arange(1, frames + 1) / frames)
