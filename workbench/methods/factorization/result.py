"""The result of factorizing a spectrogram: each component masks by its share of W H."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.ndimage import convolve1d

from workbench.core.arrays import Array, Floats
from workbench.core.display.spectra import Spectra
from workbench.core.factorization.lags import reconstruct
from workbench.core.signal import Signal
from workbench.core.stft import Stft
from workbench.core.threads import serial_blas, spans
from workbench.methods.factorization.component_labels import describe_components
from workbench.methods.pictures import Cost, Factors, Pictures, Replay
from workbench.methods.ratio_masks import RatioMaskResult
from workbench.methods.result import Description, Result, Shaping

_PROBES, _PROBED_FRAMES = 3000, 8  # for `energies`: stretches over all outputs, and their length


def factor_pictures(w: Floats, h: Floats, power: int, stft: Stft, rate: int) -> Factors:
    """W and H as magnitudes, with one atom for each component."""
    if power != 1:
        w, h = w ** np.float32(1 / power), h ** np.float32(1 / power)
    return Factors(w, stft.frequencies(rate), h, stft.hop / rate, np.arange(len(h)))


class FactorResult(RatioMaskResult):
    """W H approximates (magnitude / scale) ** power. The scale keeps any level from overflowing.

    W is (bins, components), or (bins, components, lags) where each component is a patch.
    """

    kind = "factors"
    closes_loops = True
    sharpness = 1.0  # multiplies that of the `Shaping`, so it too is heard only when `shaped`

    def __init__(
        self,
        signal: Signal,
        stft: Stft,
        w: Floats,
        h: Floats,
        *,
        power: int,
        scale: float,
        costs: Floats,
        replay: Replay | None,
    ) -> None:
        super().__init__(signal, stft, len(h))
        if w.shape[:2] != (stft.bins, len(h)) or h.shape[1] != stft.frame_count(signal.frames):
            raise ValueError("the factors do not fit the audio")
        self.w, self.h = np.ascontiguousarray(w), np.ascontiguousarray(h)
        self.power, self.scale, self.costs, self.replay = power, scale, costs, replay
        self._loudest = int(self.h.sum(axis=1).argmax())

    def model(self, weights: Floats, first: int, last: int) -> Floats:
        return reconstruct(self.w, self.h, weights, first, last)

    def with_sharpness(self, sharpness: float) -> Self:
        result = copy(self)
        result.sharpness = sharpness
        return result

    def shaped(self, shaping: Shaping) -> Result:
        return super().shaped(replace(shaping, sharpness=shaping.sharpness * self.sharpness))

    def smoothed(self, frames: float) -> "FactorResult":
        offsets = np.arange(-np.ceil(frames), np.ceil(frames) + 1)
        hann = np.cos(np.pi / 2 * offsets / (frames + 1)) ** 2
        h = convolve1d(self.h, hann / hann.sum(), axis=1, mode="nearest")
        return self.with_factors(self.w, h, range(self.components))

    def _describe(self) -> tuple[Description, ...]:
        if self.power == 2:  # Itakura-Saito barely penalises overshoot, so W H overstates energy
            return describe_components(
                self, self.energies(np.eye(self.components, dtype=np.float32))
            )
        w, h = (np.square(factor, dtype=float) for factor in (self.w, self.h))
        return describe_components(
            self, w.reshape(len(w), len(h), -1).sum(axis=(0, 2)) * h.sum(axis=1)
        )

    def energies(self, weights: Floats) -> Floats:
        """The energy of each row of weights, estimated from stretches that include the loudest."""
        frames, energies = self.h.shape[1], np.full(len(weights), 1e-30)
        stretches = spans(0, frames, _PROBED_FRAMES)
        loudest = int(self.h.sum(axis=0).argmax()) // _PROBED_FRAMES
        stride = -(-len(stretches) * max(len(weights), 10) // _PROBES)
        with serial_blas():
            for first, last in stretches[loudest % stride :: stride]:
                v = self.stft.magnitudes(self.signal, first, last).T / np.float32(self.scale)
                energies += [
                    np.square(mask * v).sum() for mask in self._masks(weights, first, last)
                ]
        return energies

    def with_factors(self, w: Floats, h: Floats, origins: Sequence[int]) -> "FactorResult":
        """This result with new factors. `origins` is the old component of each new one."""
        replay = self.replay and self.replay.rearranged(origins)
        result = FactorResult(
            self.signal, self.stft, w, h,
            power=self.power, scale=self.scale, costs=self.costs, replay=replay,
        ).with_sharpness(self.sharpness)  # fmt: skip
        return result.with_correction(self.correction and self.correction.rearranged(origins))

    def _draw(self) -> Pictures:
        factors = factor_pictures(self.w, self.h, self.power, self.stft, self.signal.rate)
        return Pictures(factors, Cost.of(self.costs) if len(self.costs) else None, self.replay)

    def spectra(self) -> Mapping[str, Spectra]:
        def model(first: int, last: int) -> Floats:
            levels = self.model(np.ones(self.components, np.float32), first, last).T
            return self.scale * np.abs(levels) ** (1 / self.power)

        def residual(first: int, last: int) -> Floats:
            return np.abs(self.stft.magnitudes(self.signal, first, last) - model(first, last))

        return {
            "Model": Spectra(self.signal, self.stft, model),
            "Residual": Spectra(self.signal, self.stft, residual),
        }

    def arrays(self) -> dict[str, Array]:
        return {
            "w": self.w,
            "h": self.h,
            "stft": np.array([self.stft.size, self.stft.hop]),
            "power": np.array(self.power),
            "scale": np.array(self.scale),
            "costs": self.costs,
            **({"sharpness": np.array(self.sharpness)} if self.sharpness != 1 else {}),
            **(self.replay.arrays() if self.replay else {}),
            **self.correction_arrays(),
        }

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        result = cls(
            signal,
            Stft(*arrays["stft"].tolist()),
            arrays["w"],
            arrays["h"],
            power=int(arrays["power"]),
            scale=float(arrays["scale"]),
            costs=arrays["costs"],
            replay=Replay.from_arrays(arrays),
        ).with_sharpness(float(arrays.get("sharpness", 1)))
        return result.with_stored_correction(arrays)
