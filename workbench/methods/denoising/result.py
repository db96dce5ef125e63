"""The result of a dictionary method: the target's mask, with a byte for each band of each frame.

Sessions of release 0.2.0 hold its speech model's results in this form too.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Bytes, Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.reduction import kept_share
from workbench.core.signal import Signal
from workbench.methods.denoising.family import NOISE, TARGET, DenoisingParameters
from workbench.methods.denoising.mask_levels import mask_levels, probed_frames, weighted_mask
from workbench.methods.denoising.pictures import RANGE_DB, LearningHistory
from workbench.methods.masked_result import MaskedResult
from workbench.methods.pictures import Factors, Pictures, Region, Strip
from workbench.methods.result import Description, Result, Shaping


class DenoisedResult(MaskedResult):
    """The mask removes all of the noise. The reduction gives some back, so it needs no refit."""

    kind = "denoised"

    def __init__(
        self,
        signal: Signal,
        bands: Bands,
        mask: Bytes,
        shares: Floats,
        proposed: Floats,
        learning: LearningHistory,
        sample: Floats | None,
    ) -> None:
        super().__init__(signal, bands.stft, 2)
        frames = bands.stft.frame_count(signal.frames)
        if mask.shape != (frames, bands.count) or len(learning.activation_levels) != frames:
            raise ValueError("the mask does not fit the audio")
        if sample is not None and sample.shape[1:] != (bands.count,):
            raise ValueError("the noise sample does not fit the audio")
        self.sample = sample  # frames of the noise, which older sessions lack
        self.bands, self.mask, self.shares = bands, mask, shares
        self.proposed, self.learning = proposed, learning
        self._kept = 0.0

    def shaped(self, shaping: Shaping) -> Result:
        assert isinstance(shaping.parameters, DenoisingParameters)
        shaped = copy(self)
        shaped._kept = kept_share(shaping.parameters.reduction)
        return shaped

    def _masks(self, weights: Floats, first: int, last: int) -> Iterator[Floats]:
        for row in weights:
            yield self.bands.per_bin(weighted_mask(row, self.mask[first:last], self._kept))

    def _describe(self) -> tuple[Description, ...]:
        return tuple(map(Description, ("target", "noise"), self.shares.tolist()))

    def _draw(self) -> Pictures:
        regions = tuple(Region(a, b, NOISE, "noise") for a, b in self.proposed.tolist())
        return Pictures(self.learning, Strip("Proposed noise", regions) if regions else None)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        frames = probed_frames(times, self.bands.frame_seconds, len(self.mask))
        mask = self.mask[frames].mean(axis=1, dtype=np.float32)
        return mask_levels(weights, mask, self._kept, self.bands.frequencies, bands)

    def dictionary(self) -> Factors:
        learning = self.learning
        target, noise = (
            10 ** ((shades / 255 - 1) * RANGE_DB / 20) * (shades > 0)
            for shades in (learning.snapshots[-1], learning.noise)
        )
        # Atoms do not say how loud and how steady each part of a noise is. Its frames do.
        from_frames: tuple[int, ...] = ()
        if self.sample is not None:
            noise, from_frames = self.bands.densities(self.sample), (NOISE,)
        atoms = np.vstack([target, noise]).T
        owners = np.repeat([TARGET, NOISE], [len(target), len(noise)])
        return Factors(
            atoms, learning.frequencies, np.ones((len(owners), 1)), 1.0, owners, from_frames
        )

    def arrays(self) -> dict[str, Array]:
        return {
            "mask": self.mask,
            "fine": np.array(self.bands.fine),
            "shares": self.shares,
            "proposed": self.proposed,
            **({} if self.sample is None else {"sample": self.sample}),
            **self.learning.arrays(),
        }

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        bands, learning = (
            Bands(signal.rate, bool(arrays["fine"])),
            LearningHistory.from_arrays(arrays),
        )
        stored = arrays["mask"], arrays["shares"], arrays["proposed"]
        return cls(signal, bands, *stored, learning, arrays.get("sample"))
