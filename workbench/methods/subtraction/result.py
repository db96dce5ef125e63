"""The result of subtracting a modelled sound. Where the model is silent, the input stays exact."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.ndimage import grey_opening

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.reduction import kept_share
from workbench.core.display.pooling import pool
from workbench.core.signal import Signal
from workbench.methods.hints import Hint
from workbench.methods.pictures import Pictures, Region, Strip
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.result import Description, Result, Shaping
from workbench.methods.subtraction.family import SubtractionParameters

_SILENT_RUN = 33  # zeros in a row that are a mute or a gap, to which subtraction would add sound
_PROBES, _PROBE_SECONDS = 12, 0.1  # a little longer than the spectrogram's usual window


class SubtractionModel(Protocol):
    def unwanted(self, signal: Signal, start: int, stop: int) -> Floats: ...

    def arrays(self) -> dict[str, Array]: ...


class SubtractedResult(Result):
    """`share` is that of the input's energy which the model removes. With no model it is 0."""

    components, block = 2, 1 << 16

    def __init__(self, signal: Signal, model: SubtractionModel | None, share: float = 0.0) -> None:
        self.signal, self.model, self.share = signal, model, min(share, 1.0)
        self._amount = 1.0

    def shaped(self, shaping: Shaping) -> Result:
        assert isinstance(shaping.parameters, SubtractionParameters)
        shaped = copy(self)
        shaped._amount = 1 - kept_share(shaping.parameters.reduction)
        return shaped

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        around = self.signal.read(start - _SILENT_RUN, stop + _SILENT_RUN)
        inner = np.s_[_SILENT_RUN:-_SILENT_RUN]
        outputs = weights[:, RESTORED, None, None] * around[inner]
        changes = (weights[:, REMOVED] - weights[:, RESTORED]) * np.float32(self._amount)
        if self.model and changes.any():
            unwanted, zeros = self.model.unwanted(self.signal, start, stop), around == 0
            if (zeros[2:] & zeros[1:-1] & zeros[:-2]).any():
                unwanted[grey_opening(zeros, (_SILENT_RUN, 1))[inner]] = 0
            outputs += changes[:, None, None] * unwanted
        return outputs

    def _describe(self) -> tuple[Description, ...]:
        return Description("restored", 1 - self.share), Description("removed", self.share)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        """It has no mask, so each frequency is drawn with its mean share at all times."""
        spectrum = self._removed_spectrum
        edges = (bands * (2 * (len(spectrum) - 1) / self.signal.rate)).clip(0, len(spectrum) - 1)
        removed = self._amount * pool(spectrum[:, None], edges).repeat(len(times) - 1, axis=1)
        return np.tensordot(np.abs(weights), np.stack([1 - removed, removed]), 1)

    @cached_property
    def _removed_spectrum(self) -> Floats:
        """The share of each bin's magnitude that is removed, over a few probes."""
        signal = self.signal
        length = min(round(_PROBE_SECONDS * signal.rate), signal.frames)
        shares, taper = np.zeros(length // 2 + 1, np.float32), np.hanning(length)[:, None]
        for start in np.linspace(0, signal.frames - length, _PROBES, dtype=int).tolist():
            if self.model:
                unwanted = self.model.unwanted(signal, start, start + length)
                parts = np.array([signal.read(start, start + length) - unwanted, unwanted])
                kept, removed = np.abs(np.fft.rfft(parts * taper, axis=1)).sum(axis=2)
                shares += removed / (kept + removed + 1e-30) / _PROBES
        return shares

    @abstractmethod
    def _findings(self) -> list[tuple[str, Sequence[tuple[float, float]]]]:
        """What it removes, in words, each with the spans in seconds where it does."""

    def _draw(self) -> Pictures:
        def strip(title: str, spans: Sequence[tuple[float, float]]) -> Strip:
            merged: list[Region] = []
            for start, stop in sorted(np.clip(spans, 0, self.signal.seconds).tolist()):
                if merged and start <= merged[-1].stop:
                    last = merged.pop()
                    start, stop = last.start, max(stop, last.stop)
                merged.append(Region(start, stop, REMOVED, "removed"))
            return Strip(title, tuple(merged))

        return Pictures(*(strip(*each) for each in self._findings()) if self.model else ())

    def summary(self) -> tuple[str, ...]:
        return tuple(f"{strip.title}." for strip in self.pictures.all(Strip))

    def arrays(self) -> dict[str, Array]:
        return {"share": np.array([self.share]), **self.model.arrays()} if self.model else {}

    @classmethod
    @abstractmethod
    def _model_from(
        cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]
    ) -> SubtractionModel: ...

    @classmethod
    def restore(cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]) -> Self:
        if not arrays:
            return cls(signal, None)
        return cls(signal, cls._model_from(signal, arrays, hints), arrays["share"].item())

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        return cls.restore(signal, arrays, ())


def level_text(share: float) -> str:
    return f"{-10 * math.log10(min(max(share, 1e-12), 1)) + 0:.0f} dB below the input"
