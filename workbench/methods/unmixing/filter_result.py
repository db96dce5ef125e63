"""The result of unmixing a room: an unmixing and a mixing matrix for every frequency."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft
from workbench.core.unmixing.images import Filters, filtered
from workbench.methods.pictures import Cost, Factors, Pictures
from workbench.methods.unmixing.result import UnmixedResult

_HOPS_IN_A_BLOCK = 12


def source_factors(atoms: Floats, activations: Floats, stft: Stft, rate: int) -> Factors:
    """Factors to draw, from power models (sources, bins, atoms) and (sources, atoms, frames)."""
    sources, _, count = atoms.shape
    sums = atoms.sum(axis=1, keepdims=True) + np.float32(1e-30)
    return Factors(
        np.sqrt(np.concatenate(atoms / sums, axis=1)),
        stft.frequencies(rate),
        np.sqrt(np.concatenate(activations * sums.transpose(0, 2, 1))),
        stft.hop / rate,
        np.arange(sources).repeat(count),
    )


class FilterResult(UnmixedResult):
    kind = "filters"

    def __init__(self, signal: Signal, stft: Stft, filters: Filters, offset: Floats | None) -> None:
        super().__init__(signal, stft, filters.unmixing, filters.mixing, filters.shares, offset)
        self.filters, self.block = filters, _HOPS_IN_A_BLOCK * stft.hop
        fits = self.unmixing.shape[:-2] == (stft.bins,)
        if filters.atoms is not None and filters.activations is not None:
            count, frames = filters.atoms.shape[2], stft.frame_count(signal.frames)
            fits &= filters.atoms.shape == (self.components, stft.bins, count)
            fits &= filters.activations.shape == (self.components, count, frames)
        if not fits:
            raise ValueError("the filters do not fit the audio")

    def _apply(self, matrices: Iterable[Array], start: int, stop: int) -> Iterator[Floats]:
        first, last = self.stft.frames_touching(start, stop, self.signal.frames)
        spectra = self.stft.spectra(self._without_offset, first, last)
        return (self.stft.samples(filtered(m, spectra), first, start, stop) for m in matrices)

    def _draw(self) -> Pictures:
        atoms, activations = self.filters.atoms, self.filters.activations
        factors = None
        if atoms is not None and activations is not None:
            factors = source_factors(atoms, activations, self.stft, self.signal.rate)
        return Pictures(factors, Cost.of(self.filters.costs))

    def arrays(self) -> dict[str, Array]:
        present = {name: array for name, array in vars(self.filters).items() if array is not None}
        return super().arrays() | present | {"stft": np.array([self.stft.size, self.stft.hop])}

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        matrices = arrays["unmixing"], arrays["mixing"], arrays["shares"]
        filters = Filters(
            *matrices, arrays.get("atoms"), arrays.get("activations"), arrays["costs"]
        )
        return cls(signal, Stft(*arrays["stft"].tolist()), filters, arrays.get("offset"))
