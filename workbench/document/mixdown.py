"""A version's tracks with the mixer applied. Stems never go through it."""

from collections.abc import Iterator, Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.threads import parallel_stream, spans
from workbench.document.source import Source
from workbench.document.stem import Audio, Span, block_of, combine, render, terms_of
from workbench.document.version import Version

_SAMPLES_AT_ONCE = 1 << 21  # over all stems and channels


def render_tracks(version: Version, tracks: Sequence[Source], start: int, stop: int) -> Floats:
    """(tracks, frames, channels), with their gains over spans but not their faders."""
    outputs = render([version.stem(track.id) for track in tracks], start, stop)
    for output, track in zip(outputs, tracks, strict=True):
        if (gains := track.span_gains(start, stop, version.recording.rate)) is not None:
            output *= gains
    return outputs


class Remix(Signal):
    """A version as its mixer plays it."""

    def __init__(self, version: Version) -> None:
        recording, self.version, gains = version.recording, version, version.gains()
        self.rate, self.channels, self.frames = recording.rate, recording.channels, recording.frames
        self.layout = recording.layout
        audible = [track for track in version.tracks if gains[track.id]]
        self._shaped = [track for track in audible if track.gain_spans]
        self._gains = np.array([gains[track.id] for track in self._shaped], np.float32)
        steady = ((gains[t.id], terms_of(version.stem(t.id))) for t in audible if not t.gain_spans)
        self._steady = combine(recording, steady)  # as one sum, which renders once

    def _read(self, start: int, stop: int) -> Floats:
        mix = render([self._steady], start, stop)[0]
        if self._shaped:
            mix += np.tensordot(
                self._gains, render_tracks(self.version, self._shaped, start, stop), 1
            )
        return mix


def rendered(stems: Sequence[Audio], span: Span) -> Iterator[tuple[float, Span, Floats]]:
    """(fraction done, piece, stems), in order. Pieces end with blocks, so none renders twice."""
    pieces = pieces_of(span, block_of(stems), len(stems) * stems[0].channels)
    return parallel_stream(lambda piece: render(stems, *piece), pieces)


def pieces_of(span: Span, block: int, channels: int) -> list[Span]:
    length = max(_SAMPLES_AT_ONCE // (channels * block), 1) * block
    return [(max(a, span[0]), b) for a, b in spans(span[0] - span[0] % block, span[1], length)]
