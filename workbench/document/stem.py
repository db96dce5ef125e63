"""A source's audio, as a weighted sum of what steps have rendered.

Equal sums are one object, so `is` tells whether a step's input has changed.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.document.block_cache import BlockCache
from workbench.document.recording import Recording

T = TypeVar("T")
Span = tuple[int, int]  # in frames
Weights = tuple[float, ...]

_DEFAULT_BLOCK = 1 << 15
_shared: "WeakValueDictionary[Hashable, Any]" = WeakValueDictionary()
_shared_lock = threading.RLock()


def shared(key: Hashable, make: Callable[[], T]) -> T:
    """The object that was made for this key, as long as anything holds it; else a new one."""
    with _shared_lock:
        if (known := _shared.get(key)) is None:
            known = _shared[key] = make()
        return known


class Renderer(ABC):
    """Several signals, each shaped like the recording, that a step makes of its `input`."""

    input: "Recording | Stem"
    span: Span  # outside it they are silent
    block: int = _DEFAULT_BLOCK  # rendering is quickest in spans of this length

    @abstractmethod
    def render(self, weights: Floats, start: int, stop: int) -> Floats:
        """Mix them by `weights` (outputs, signals) into (outputs, frames, channels)."""

    @abstractmethod
    def shares(self, weights: Floats, times: Floats, bands: Floats) -> Floats | None:
        """Roughly each output's share of the input: (outputs, bands, times). None if unknown."""


Terms = Mapping[Recording | Renderer, Weights]


class Stem(Signal):
    """Made by `combine`. Reading it fills a cache on disk."""

    def __init__(self, recording: Recording, terms: Terms) -> None:
        self.recording, self.terms, self.layout = recording, terms, recording.layout
        self.rate, self.channels, self.frames = recording.rate, recording.channels, recording.frames
        self._cache = BlockCache(self.channels, block_of([self]))

    def _read(self, start: int, stop: int) -> Floats:
        return self._cache.read(start, stop, lambda *span: render([self], *span)[0])


Audio = Recording | Stem


def recording_of(audio: Audio) -> Recording:
    return audio.recording if isinstance(audio, Stem) else audio


def terms_of(audio: Audio) -> Terms:
    return audio.terms if isinstance(audio, Stem) else {audio: (1.0,)}


def combine(recording: Recording, parts: Iterable[tuple[float, Terms]]) -> Audio:
    """The sum of each factor times its terms. Those that cancel are left out."""
    total: dict[Recording | Renderer, Weights] = {}
    for factor, terms in parts:
        for origin, weights in terms.items():
            before = total.get(origin, (0.0,) * len(weights))
            total[origin] = tuple(a + factor * b for a, b in zip(before, weights, strict=True))
    terms = {origin: weights for origin, weights in total.items() if any(weights)}
    if terms == terms_of(recording):
        return recording
    return shared((recording, *terms.items()), lambda: Stem(recording, terms))


def same_within(a: Audio, b: Audio, span: Span) -> bool:
    """Whether they are made of the same there, whatever differs elsewhere."""

    def within(audio: Audio) -> Terms:
        return {origin: w for origin, w in terms_of(audio).items() if _overlaps(origin, *span)}

    return a is b or within(a) == within(b)


def render(stems: Sequence[Audio], start: int, stop: int) -> Floats:
    """(stems, frames, channels). What they have in common is analysed once."""
    outputs = np.zeros((len(stems), stop - start, stems[0].channels), np.float32)
    users: dict[Recording | Renderer, dict[int, Weights]] = {}
    for row, stem in enumerate(stems):
        for origin, weights in terms_of(stem).items():
            if _overlaps(origin, start, stop):
                users.setdefault(origin, {})[row] = weights
    for origin, rows in users.items():
        matrix = np.array(list(rows.values()), np.float32)
        if isinstance(origin, Recording):
            parts: Floats = matrix[:, :, None] * origin.read(start, stop)
        else:
            parts = origin.render(matrix, start, stop)
        for row, part in zip(rows, parts, strict=True):
            outputs[row] += part
    return outputs


def renderers_of(stems: Iterable[Audio]) -> list[Renderer]:
    """All that they depend on, each after those that its input depends on."""
    found: dict[Renderer, None] = {}

    def visit(audio: Audio) -> None:
        for origin in terms_of(audio):
            if isinstance(origin, Renderer) and origin not in found:
                visit(origin.input)
                found[origin] = None

    for stem in stems:
        visit(stem)
    return list(found)


def block_of(stems: Iterable[Audio]) -> int:
    """The length of the spans in which they render quickest."""
    origins = (origin for stem in stems for origin in terms_of(stem))
    return max((o.block for o in origins if isinstance(o, Renderer)), default=_DEFAULT_BLOCK)


def _overlaps(origin: Recording | Renderer, start: int, stop: int) -> bool:
    return isinstance(origin, Recording) or (origin.span[0] < stop and start < origin.span[1])
