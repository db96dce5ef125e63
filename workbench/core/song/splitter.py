"""Runs the song network over a signal, chunk by chunk on a fixed grid, and applies its masks."""

from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.signal import Signal
from workbench.core.song import STEMS
from workbench.core.song.features import (
    mid_and_side,
    row_of_bins,
    row_power,
    song_features,
    song_stft,
)

CHUNK_FRAMES = 320  # 7.4 s
CONTEXT_FRAMES = 40  # heard on each side of a chunk
_FRAME_MULTIPLE = 4  # of what the network takes
_FEWEST_FRAMES = 64  # a shorter recording is followed by silence, as in training
_KEPT_CHUNKS = 4  # 4 MB each


class Network(Protocol):
    """An ONNX Runtime session of `song_model.onnx`."""

    def run(self, output_names: list[str], input_feed: dict[str, Floats], /) -> Any: ...


class SongSplitter:
    """The stems of any span of a signal, in the order of `STEMS`. They sum to the signal.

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
        self.row_of_bin = row_of_bins(self.stft.bins)
        self._recent_masks = lru_cache(_KEPT_CHUNKS)(self.chunk_masks)

    def chunk_frames(self, chunk: int) -> tuple[int, int]:
        """The range of the STFT's frames in a chunk."""
        return chunk * CHUNK_FRAMES, min((chunk + 1) * CHUNK_FRAMES, self.frame_count)

    def chunk_span(self, chunk: int) -> tuple[int, int]:
        """Samples that need no later chunk. The spans tile the signal, and each needs the chunk
        before it only for its first three hops."""
        start, stop = ((frame - 2) * self.stft.hop for frame in self.chunk_frames(chunk))
        return max(start, 0), self.signal.frames if chunk == self.chunk_count - 1 else stop

    def chunk_masks(self, chunk: int) -> Floats:
        """`(1 or mid and side, stems, frames, ROWS)`; `row_of_bin` spreads rows over bins."""
        masks, kept = self._run(chunk, "masks")
        return masks[: 2 if self.signal.channels == 2 else 1, :, kept].copy()

    def chunk_cues(self, chunk: int) -> Floats:
        """The network's last hidden layer `(frames, ROWS, cues)`, for classifiers to build on."""
        cues, kept = self._run(chunk, "cues")
        return cues[kept]

    def masks(self, first: int, last: int) -> Floats:
        """As `chunk_masks`, for any range of frames. The latest few chunks are remembered."""
        pieces = [
            self._recent_masks(start // CHUNK_FRAMES)[:, :, max(first - start, 0) : last - start]
            for start in range(first - first % CHUNK_FRAMES, last, CHUNK_FRAMES)
        ]
        return np.concatenate(pieces, axis=2)

    def shares(self, first: int, last: int) -> Floats:
        """One mask for each stem, `(stems, frames, ROWS)`: mid and side weighted by their power."""
        power = row_power(mid_and_side(self.stft.spectra(self.signal, first, last))) + 1e-30
        return (self.masks(first, last) * (power / power.sum(axis=0))[:, None]).sum(axis=0)

    def stems(self, start: int, stop: int) -> Floats:
        """`(stems, samples, channels)` of a span within the signal. Memory grows with the span."""
        stems = np.empty((len(STEMS), stop - start, self.signal.channels), np.float32)
        if start == stop:
            return stems
        first, last = self.stft.frames_touching(start, stop, self.signal.frames)
        spectra, masks = self.stft.spectra(self.signal, first, last), self.masks(first, last)
        is_stereo = self.signal.channels == 2
        if is_stereo:
            spectra = 0.5 * _sum_and_difference(spectra)
        for stem in range(len(STEMS) - 1):
            masked = spectra * masks[:, stem].take(self.row_of_bin, axis=2)
            samples = self.stft.samples(masked, first, start, stop)
            stems[stem] = _sum_and_difference(samples.T).T if is_stereo else samples
        stems[-1] = self.signal.read(start, stop) - stems[:-1].sum(axis=0)
        return stems

    def _run(self, chunk: int, output: str) -> tuple[Floats, slice]:
        """An output of the network for a chunk with its context, and the chunk's place in it."""
        first, last = self.chunk_frames(chunk)
        # A short last chunk looks further back instead.
        begin = max(min(first, last - CHUNK_FRAMES) - CONTEXT_FRAMES, 0)
        count = max(min(last + CONTEXT_FRAMES, self.frame_count) - begin, _FEWEST_FRAMES)
        count += -count % _FRAME_MULTIPLE
        features = song_features(mid_and_side(self.stft.spectra(self.signal, begin, begin + count)))
        (result,) = self._network.run([output], {"features": features[None]})
        return result[0], slice(first - begin, last - begin)


def _sum_and_difference(pair: Floats | Complexes) -> Any:
    return np.stack([pair[0] + pair[1], pair[0] - pair[1]])
