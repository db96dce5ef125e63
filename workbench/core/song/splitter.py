"""Runs the song network over a signal, chunk by chunk on a fixed grid."""

from typing import Any, Protocol

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.song.features import (
    mid_and_side,
    song_features,
    song_stft,
)

CHUNK_FRAMES = 320  # 7.4 s
CONTEXT_FRAMES = 40  # on each side of a chunk
_FRAME_MULTIPLE = 4  # the network takes only multiples of this many frames
_FEWEST_FRAMES = 64  # a shorter recording is followed by silence, as in training


class Network(Protocol):
    """An ONNX Runtime session of `song_model.onnx`."""

    def run(self, output_names: list[str], input_feed: dict[str, Floats], /) -> Any: ...


class SongSplitter:
    """The masks of the stems of a signal, in the order of `STEMS`.

    A chunk's masks depend only on that chunk and its context, so chunks can be computed in any
    order and on several threads, and a span sounds the same however it was reached.

    Stereo has one set of masks for its mid and one for its side. Any other number of channels has
    one set, found from the channels' mean. Each set is non-negative and sums to one.
    """

    def __init__(self, signal: Signal, network: Network) -> None:
        self.signal, self._network = signal, network
        self.stft = song_stft(signal.rate)
        self.frame_count = self.stft.frame_count(signal.frames)
        self.chunk_count = -(-self.frame_count // CHUNK_FRAMES)

    def chunk_frames(self, chunk: int) -> tuple[int, int]:
        """The range of the STFT's frames in a chunk."""
        return chunk * CHUNK_FRAMES, min((chunk + 1) * CHUNK_FRAMES, self.frame_count)

    def chunk_masks(self, chunk: int) -> Floats:
        """`(1 or mid and side, stems, frames, ROWS)`; `row_of_bins` spreads rows over bins."""
        first, last = self.chunk_frames(chunk)
        # A short last chunk looks further back instead.
        begin = max(min(first, last - CHUNK_FRAMES) - CONTEXT_FRAMES, 0)
        count = max(min(last + CONTEXT_FRAMES, self.frame_count) - begin, _FEWEST_FRAMES)
        count += -count % _FRAME_MULTIPLE
        features = song_features(mid_and_side(self.stft.spectra(self.signal, begin, begin + count)))
        (masks,) = self._network.run(["masks"], {"features": features[None]})
        sets = 2 if self.signal.channels == 2 else 1
        return masks[0, :sets, :, first - begin : last - begin].copy()
