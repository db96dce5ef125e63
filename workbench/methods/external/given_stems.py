"""A result whose components are given as audio, and the checks that they fit."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.display.pooling import pool
from workbench.core.errors import WorkbenchError
from workbench.core.formatting import clock_text
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft, window_size
from workbench.core.threads import parallel_stream, spans
from workbench.methods.hints import Example, Hint, hints_of
from workbench.methods.result import Description, Result

_BLOCK = 1 << 15
_ROUNDING = 1e-12  # a remainder with less of the energy is only the rounding of a sum
PADDING_SECONDS = 0.1  # lossy coding lengthens a file by up to this
_PICTURE_COLUMNS = 600


class GivenStems(Result):
    """With one more of `energies` than of stems, the last component is the remainder."""

    kind = "stems"

    def __init__(self, signal: Signal, stems: Sequence[Signal], energies: Floats) -> None:
        if len(energies) - len(stems) not in (0, 1) or not stems:
            raise ValueError("the stems do not fit their result")
        self.signal, self.stems, self.energies = signal, stems, energies
        self.components, self.block = len(energies), _BLOCK

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        outputs = np.zeros((len(weights), stop - start, self.signal.channels), np.float32)
        # The remainder is the input less all the stems.
        rest = weights[:, -1] * (self.components > len(self.stems))
        columns = (*(weights[:, : len(self.stems)].T - rest), rest)
        for signal, column in zip((*self.stems, self.signal), columns, strict=True):
            if rows := np.flatnonzero(column).tolist():
                outputs[rows] += column[rows, None, None] * signal.read(start, stop)
        return outputs

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        size = window_size(46, self.signal.rate)
        stft, stride = Stft(size, size // 2), len(times) // _PICTURE_COLUMNS + 1
        centres = np.rint((times[1:] + times[:-1])[::stride] / 2 * self.signal.rate).astype(int)
        stems = [stft.magnitudes_at(stem, centres) for stem in self.stems]
        if self.components > len(stems):
            stems.append(np.maximum(stft.magnitudes_at(self.signal, centres) - sum(stems), 0))
        pooled = np.stack([pool(each, bands * size / self.signal.rate) for each in stems])
        return np.tensordot(weights, pooled, 1).repeat(stride, axis=2)[:, :, : len(times) - 1]

    def _describe(self) -> tuple[Description, ...]:
        shares = (self.energies + 1e-300) / (self.energies + 1e-300).sum()
        return tuple(Description("", share) for share in shares.tolist())

    def arrays(self) -> dict[str, Array]:
        return {"energies": self.energies}

    @classmethod
    def restore(cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]) -> Self:
        return cls(signal, stems_for(signal, hints), arrays["energies"])

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        raise TypeError("the stems are in the hints")


def measure_energies(signal: Signal, stems: Sequence[Signal]) -> Steps[Floats]:
    """Of each stem, and lastly of the remainder."""
    result, energies = GivenStems(signal, stems, np.ones(len(stems) + 1)), np.zeros(len(stems) + 1)

    def measure(span: tuple[int, int]) -> Floats:
        parts = result.render(np.eye(len(energies), dtype=np.float32), *span)
        return np.einsum("kfc,kfc->k", parts, parts)

    for done, _, own in parallel_stream(measure, spans(0, signal.frames, 4 * _BLOCK)):
        energies += own
        yield done
    return energies


def has_remainder(energies: Floats) -> bool:
    return bool(energies[-1] > _ROUNDING * energies.sum())


def require_fit(name: str, stem: Signal, mix: Signal, mix_name: str = "their mix") -> None:
    """A mono stem goes to every channel."""
    if stem.rate != mix.rate:
        fault = f"is at {stem.rate} Hz, not {mix.rate} Hz"
    elif abs(stem.seconds - mix.seconds) > PADDING_SECONDS:
        fault = f"lasts {clock_text(stem.seconds)}, not {clock_text(mix.seconds)}"
    elif stem.channels not in (1, mix.channels):
        fault = f"has {stem.channels} channels, not {mix.channels}"
    else:
        return
    raise WorkbenchError(
        f"The stem {name} {fault}. Stems must have the format and length of {mix_name}."
    )


def stems_for(signal: Signal, hints: Sequence[Hint]) -> list[Signal]:
    """Over the same span as the signal."""
    start = signal.start if isinstance(signal, Excerpt) else 0
    return [Excerpt(each.signal, start, start + signal.frames) for each in hints_of(hints, Example)]
