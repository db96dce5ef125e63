"""The result of instantaneous unmixing: one unmixing matrix and one mixing matrix."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from workbench.core.arrays import Array, Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft, window_size
from workbench.methods.pictures import Pictures, Region, Strip
from workbench.methods.unmixing.pictures import StereoScatter, position_text
from workbench.methods.unmixing.result import UnmixedResult

_COLOURING_MS = 64


def dependence_strip(spans: Floats | None) -> Strip | None:
    if spans is None:
        return None
    return Strip("Dependent", tuple(Region(a, b, None, "dependent") for a, b in spans.tolist()))


class MatrixResult(UnmixedResult):
    """`dependent` holds the spans (spans, 2), in seconds, where a hidden state found unison."""

    kind = "matrices"
    block = 1 << 14

    def __init__(
        self,
        signal: Signal,
        unmixing: Floats,
        mixing: Floats,
        shares: Floats,
        offset: Floats | None,
        scatter: StereoScatter,
        dependent: Floats | None,
    ) -> None:
        size = window_size(_COLOURING_MS, signal.rate)
        super().__init__(signal, Stft(size, size // 4), unmixing, mixing, shares, offset)
        if scatter.directions.shape[1:] != mixing.shape:
            raise ValueError("the scatter does not fit the matrices")
        self.scatter, self.dependent = scatter, dependent

    def _apply(self, matrices: Iterable[Array], start: int, stop: int) -> Iterator[Floats]:
        samples = self._without_offset.read(start, stop).astype(float)
        return (samples @ matrix.T for matrix in matrices)

    def _position(self, component: int) -> str:
        return position_text(self.mixing[:, component])

    def _draw(self) -> Pictures:
        return Pictures(self.scatter, dependence_strip(self.dependent))

    def arrays(self) -> dict[str, Array]:
        spans = {} if self.dependent is None else {"dependent": self.dependent}
        return super().arrays() | self.scatter.arrays() | spans

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        matrices = arrays["unmixing"], arrays["mixing"], arrays["shares"], arrays.get("offset")
        return cls(signal, *matrices, StereoScatter.from_arrays(arrays), arrays.get("dependent"))
