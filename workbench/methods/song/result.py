"""A song's stems as masks. Stereo has one set for its mid and one for its side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.display.pooling import pool
from workbench.core.signal import Signal
from workbench.core.song import STEMS
from workbench.core.song.features import ROW_EDGES, ROWS, row_of_bins, song_stft
from workbench.core.steps import Steps
from workbench.methods.ratio_masks import RatioMaskResult
from workbench.methods.result import Description, MaskSet, Result, Shaping
from workbench.methods.song.masks import SongMasks


def mask_results(signal: Signal, masks: SongMasks) -> list["_SongMaskResult"]:
    """The results of the mid and the side, or one for all channels."""
    inputs = [_MidOrSide(signal, 1), _MidOrSide(signal, -1)] if signal.channels == 2 else [signal]
    return [_SongMaskResult(each, masks, index) for index, each in enumerate(inputs)]


def shape_of_masks(signal: Signal) -> tuple[int, ...]:
    sets = 2 if signal.channels == 2 else 1
    return song_stft(signal.rate).frame_count(signal.frames), sets, len(STEMS), ROWS


class SongResult(Result):
    kind = "song"

    def __init__(self, signal: Signal, masks: SongMasks, parts: Sequence[Result]) -> None:
        if masks.cells.shape != shape_of_masks(signal):
            raise ValueError("the masks do not fit the audio")
        self.signal, self.masks, self._parts = signal, masks, parts
        self.components, self.block = len(STEMS), self._parts[0].block

    @property
    def is_complete(self) -> bool:
        return self.masks.is_complete

    def completion(self, wanted: Callable[[], int] = lambda: 0) -> Steps[None]:
        hop = song_stft(self.signal.rate).hop
        return self.masks.completion(lambda: max(wanted(), 0) // hop)

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        outputs = [part.render(weights, start, stop) for part in self._parts]
        if len(outputs) == 1:
            return outputs[0]
        mid, side = outputs
        return np.concatenate([mid + side, mid - side], axis=2)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats | None:
        return self._parts[0].levels(weights, times, bands)

    def mask_sets(self) -> Mapping[str, MaskSet]:
        names = ("mid", "side") if len(self._parts) == 2 else ("",)
        return {name: part.mask_sets()[""] for name, part in zip(names, self._parts, strict=True)}

    def shaped(self, shaping: Shaping) -> Result:
        parts = [part.shaped(shaping) for part in self._parts]
        return self if parts == list(self._parts) else SongResult(self.signal, self.masks, parts)

    def _describe(self) -> tuple[Description, ...]:
        return self._parts[0].descriptions

    def arrays(self) -> dict[str, Array]:
        assert isinstance(self._parts[0], _SongMaskResult)
        return {"masks": self.masks.cells, **self._parts[0].correction_arrays()}

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        masks = SongMasks(arrays["masks"])
        parts = [part.with_stored_correction(arrays) for part in mask_results(signal, masks)]
        return cls(signal, masks, parts)


class _MidOrSide(Signal):
    def __init__(self, stereo: Signal, sign: int) -> None:
        self._stereo, self._sign = stereo, sign
        self.rate, self.channels, self.frames = stereo.rate, 1, stereo.frames

    def _read(self, start: int, stop: int) -> Floats:
        samples = self._stereo.read(start, stop)
        return 0.5 * (samples[:, :1] + self._sign * samples[:, 1:])


class _SongMaskResult(RatioMaskResult):
    """One set of the masks, on the signal that it is for."""

    def __init__(self, signal: Signal, masks: SongMasks, index: int) -> None:
        super().__init__(signal, song_stft(signal.rate), len(STEMS))
        self._stored, self._index = masks, index
        self._row_of_bin = row_of_bins(self.stft.bins)

    def _rows(self, first: int, last: int) -> Floats:
        return self._stored.read(first, last)[:, self._index].astype(np.float32)

    def model(self, weights: Floats, first: int, last: int) -> Floats:
        return (weights @ self._rows(first, last)).take(self._row_of_bin, axis=1)

    def _masks(self, weights: Floats, first: int, last: int) -> Iterator[Floats]:
        """As any ratio masks, but divided before the rows are spread over bins, which is faster."""
        rows = self._rows(first, last)
        rows /= rows.sum(axis=1, keepdims=True)
        return ((row @ rows).take(self._row_of_bin, axis=1) for row in weights)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        """Chunks that are still missing are shared out evenly."""
        cells, centres = self._stored.cells, (times[1:] + times[:-1]) / 2 * self.signal.rate
        frames = np.clip(np.rint(centres / self.stft.hop).astype(int), 0, len(cells) - 1)
        rows = cells[frames, self._index].astype(np.float32) + 0.01
        edges = np.interp(bands * self.stft.size / self.signal.rate, ROW_EDGES, range(ROWS + 1))
        return np.stack([pool((row @ rows).T, edges) for row in weights])

    def _describe(self) -> tuple[Description, ...]:
        return (Description("", 1 / len(STEMS)),) * len(STEMS)  # known only when all is computed

    def arrays(self) -> dict[str, Array]:
        raise TypeError("sessions hold the whole result")

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        raise TypeError("sessions hold the whole result")
