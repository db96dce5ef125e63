"""A factorization with negative values: each component masks by its share of the positive parts."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.display.spectra import Spectra
from workbench.core.signal import Signal
from workbench.core.stft import Stft
from workbench.methods.factorization.component_labels import describe_components
from workbench.methods.masked_result import MaskedResult
from workbench.methods.pictures import Factors, Pictures
from workbench.methods.result import Description

_LEAST = np.float32(1e-9)  # each component's floor, so that masks sum to one where all are negative


def _by_sign(factor: Floats, axis: int) -> Floats:
    """A factor's positive and negative parts, joined. Those of w and h multiply to max(w h, 0)."""
    return np.maximum(np.concatenate([factor, -factor], axis), 0)


class SignedResult(MaskedResult):
    """W H approximates magnitude / scale."""

    kind = "signed"

    def __init__(self, signal: Signal, stft: Stft, w: Floats, h: Floats, scale: float) -> None:
        super().__init__(signal, stft, len(h))
        if w.shape != (stft.bins, len(h)) or h.shape[1:] != (stft.frame_count(signal.frames),):
            raise ValueError("the factors do not fit the audio")
        self.w, self.h, self.scale = np.ascontiguousarray(w), np.ascontiguousarray(h), scale
        self._parts = _by_sign(self.w, 1)

    def _masks(self, weights: Floats, first: int, last: int) -> Iterator[Floats]:
        activations = _by_sign(self.h[:, first:last], 0).T

        def level(row: Floats) -> Floats:
            return (activations * np.tile(row, 2)) @ self._parts.T + _LEAST * row.sum()

        inverse = 1 / level(np.ones_like(weights[0]))
        return (level(row) * inverse for row in weights)

    def _describe(self) -> tuple[Description, ...]:
        activations = np.array(
            [np.square(_by_sign(row[None], 0), dtype=float).sum(1) for row in self.h]
        )
        spectra = np.square(self._parts, dtype=float).sum(axis=0).reshape(2, -1)
        return describe_components(self, (spectra * activations.T).sum(axis=0))

    def _factors(self, w: Floats, h: Floats) -> Factors:
        rate, owners = self.signal.rate, np.arange(len(h)) % self.components
        return Factors(w, self.stft.frequencies(rate), h, self.stft.hop / rate, owners)

    def _draw(self) -> Pictures:
        return Pictures(self._factors(self.w, self.h))

    @cached_property
    def _positive_factors(self) -> Factors:
        return self._factors(self._parts, _by_sign(self.h, 0))

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        return self._positive_factors.levels(weights, times, bands)

    def spectra(self) -> Mapping[str, Spectra]:
        def signed(first: int, last: int) -> Floats:
            return self.scale * (self.w @ self.h[:, first:last])

        def residual(first: int, last: int) -> Floats:
            return np.abs(self.stft.magnitudes(self.signal, first, last) - signed(first, last))

        return {
            "Model": Spectra(self.signal, self.stft, lambda *span: np.maximum(signed(*span), 0)),
            "Residual": Spectra(self.signal, self.stft, residual),
        }

    def arrays(self) -> dict[str, Array]:
        stft = np.array([self.stft.size, self.stft.hop])
        return {"w": self.w, "h": self.h, "stft": stft, "scale": np.array(self.scale)}

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        stft = Stft(*arrays["stft"].tolist())
        return cls(signal, stft, arrays["w"], arrays["h"], float(arrays["scale"]))
