"""The result of subtracting a modelled sound. Where the model is silent, the input stays exact."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Protocol, Self

import numpy as np
from scipy.ndimage import grey_opening

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.reduction import kept_share
from workbench.core.signal import Signal
from workbench.methods.hints import Hint
from workbench.methods.pictures import Pictures, Region, Strip
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.result import Description, Result, Shaping
from workbench.methods.subtraction.family import SubtractionParameters

_SILENT_RUN = 33  # zeros in a row that are a mute or a gap, to which subtraction would add sound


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
        """It has no mask, so all of it is drawn in the colour of what is kept."""
        cells = np.ones((len(bands) - 1, len(times) - 1), np.float32)
        return np.abs(weights[:, RESTORED, None, None]) * cells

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
    return f"{-10 * math.log10(min(max(share, 1e-12), 1)) + 0:.0f} dB under the whole"
