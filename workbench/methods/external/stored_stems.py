"""A result that holds its stems itself, as 24-bit samples in a form that deflate packs well."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from workbench.core.arrays import Allocate, Array, Bytes, Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.methods.external.given_stems import GivenStems, has_remainder, measure_energies
from workbench.methods.hints import Hint

_RUN = 1024  # frames after which the differences start anew, so that any span is quick to read
_FULL_SCALE = 1 << 23
_OFFSET = 0x808080  # so that small differences of either sign share their upper bytes
_FRAMES_AT_ONCE = 128 * _RUN


class StoredStems(GivenStems):
    """`planes` is (stems, 3 bytes, channels, runs, 1024): the samples' second differences.

    `unit` is the value of a sample of 1. `names` has one for each component, or "" for Rest.
    """

    kind = "stored stems"

    def __init__(
        self, signal: Signal, planes: Bytes, unit: float, names: Sequence[str], energies: Floats
    ) -> None:
        super().__init__(signal, [_PackedStem(signal, each, unit) for each in planes], energies)
        is_whole = planes.shape[1:] == _shape_of_stem(signal) and len(names) == len(energies)
        if not (is_whole and planes.dtype == np.uint8 and 0 < unit < math.inf):
            raise ValueError("the stems do not fit the audio")
        self._planes, self._unit, self.names = planes, unit, tuple(names)

    def arrays(self) -> dict[str, Array]:
        return {
            "planes": self._planes,
            "unit": np.array([self._unit]),
            "names": np.frombuffer("\n".join(self.names).encode(), np.uint8),
            "energies": self.energies,
        }

    @classmethod
    def restore(cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]) -> Self:
        return cls.from_arrays(signal, arrays)

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        names = arrays["names"].tobytes().decode().split("\n")
        return cls(signal, arrays["planes"], arrays["unit"].item(), names, arrays["energies"])


def store(
    signal: Signal,
    stems: Mapping[str, Signal],
    remainder: str,
    allocate: Allocate,
) -> Steps[StoredStems]:
    """`remainder` names what the stems miss. Without a name it is left out if it is silent."""
    pieces, peak = spans(0, signal.frames, _FRAMES_AT_ONCE), 0.0
    for start, stop in pieces:
        peak = max(peak, *(np.abs(s.read(start, stop)).max() for s in (signal, *stems.values())))
        yield 0.2 * stop / signal.frames
    # A power of two, which keeps the samples of 16-bit and 24-bit files exact.
    unit = 2.0 ** math.frexp(peak)[1] / _FULL_SCALE
    planes = allocate((len(stems), *_shape_of_stem(signal)), np.uint8)
    for start, stop in pieces:
        first, last = start // _RUN, -(-stop // _RUN)
        for own, stem in zip(planes, stems.values(), strict=True):
            own[:, :, first:last] = _encoded(stem.read(first * _RUN, last * _RUN) / unit)
        yield 0.2 + 0.4 * stop / signal.frames
    stored = [_PackedStem(signal, each, unit) for each in planes]
    energies = yield from portion(measure_energies(signal, stored), 0.6, 1)
    count = len(stems) + bool(remainder or has_remainder(energies))
    return StoredStems(signal, planes, unit, [*stems, remainder][:count], energies[:count])


def _shape_of_stem(signal: Signal) -> tuple[int, ...]:
    return 3, signal.channels, -(-signal.frames // _RUN), _RUN


def _encoded(samples: Floats) -> Bytes:
    """From (frames, channels), in units, to (3, channels, runs, 1024)."""
    whole = np.rint(samples.T).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int32)
    runs = np.pad(whole.reshape(len(whole), -1, _RUN), ((0, 0), (0, 0), (2, 0)))
    differences = np.diff(runs, 2) + _OFFSET
    return np.stack([(differences >> shift).astype(np.uint8) for shift in (0, 8, 16)])


def _decoded(planes: Bytes) -> Array:
    """The inverse. The sums may overflow, since only their low 24 bits count."""
    low, middle, high = planes.astype(np.int32)
    differences = (low | middle << 8 | high << 16) - _OFFSET
    sums = differences.cumsum(-1, np.int32).cumsum(-1, np.int32)
    return (sums << 8 >> 8).reshape(len(sums), -1).T


class _PackedStem(Signal):
    def __init__(self, mix: Signal, planes: Bytes, unit: float) -> None:
        self.rate, self.channels, self.frames = mix.rate, mix.channels, mix.frames
        self._planes, self._unit = planes, np.float32(unit)

    def _read(self, start: int, stop: int) -> Floats:
        whole = _decoded(self._planes[:, :, start // _RUN : -(-stop // _RUN)])
        return whole[start % _RUN :][: stop - start].astype(np.float32, order="C") * self._unit
