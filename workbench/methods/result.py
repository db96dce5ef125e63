"""What every method returns: components that sum to the input, rendered on demand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.display.spectra import Spectra
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas, spans
from workbench.methods.hints import Hint, Mark, Paint, Sound
from workbench.methods.parameters import Parameters
from workbench.methods.pictures import Factors, Pictures


@dataclass(frozen=True)
class Description:
    """The text beside a component."""

    label: str  # a note's name, "percussive", "noise"
    share: float  # of the energy; the shares sum to one


@dataclass(frozen=True)
class Shaping:
    """What is applied to the masks after the fit, given the grouping.

    Changing it needs no refit.
    """

    owners: tuple[int, ...]
    paint: tuple[Paint, ...] = ()
    sharpness: float = 1.0  # the power to which each source's level is raised
    smoothing: float = 0.0  # in milliseconds
    marks: tuple[Mark, ...] = ()
    parameters: Parameters = field(default_factory=Parameters)  # the step's, as they are now


@dataclass(frozen=True, eq=False)
class MaskSet:
    """The components' masks on one signal. Frame n is centred on sample n * hop."""

    window: int
    hop: int
    frames: int
    frequencies: Floats  # in Hz
    # From weights and a range of frames, the weighted sums: (outputs, frames, frequencies).
    read: Callable[[Floats, int, int], Floats]


class Result(ABC):
    """Immutable, and safe to use from several threads. It holds a model, not stems, if it can."""

    kind: ClassVar[str]  # its name in session files; see `result_kinds.RESULT_KINDS`

    signal: Signal
    components: int
    block: int  # frames rendered at once
    names: tuple[str, ...] = ()  # of the components, if a command or a plug-in has named them

    @abstractmethod
    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        """One block of `render`, which is cut short only at the signal's end."""

    @abstractmethod
    def _describe(self) -> tuple[Description, ...]: ...

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """Everything `from_arrays` needs. The names are part of the session format."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        """Raises KeyError or ValueError if they do not fit together."""

    @classmethod
    def restore(cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]) -> Self:
        """As `from_arrays`, for a result that also needs the hints that it was fitted with."""
        return cls.from_arrays(signal, arrays)

    def render(self, weights: Floats, start: int, stop: int) -> Floats:
        """Mix components by `weights` (outputs, components) into (outputs, frames, channels).

        Linear in the weights. Blocks lie on a fixed grid, so no sample depends on the span.
        """
        weights = np.asarray(weights, np.float32)
        outputs = np.zeros((len(weights), stop - start, self.signal.channels), np.float32)
        first = max(start, 0) // self.block * self.block
        last = min(-(-stop // self.block) * self.block, self.signal.frames)
        with serial_blas():
            for low, high in spans(first, last, self.block):
                a, b = max(low, start), min(high, stop)
                if a < b:
                    block = self._render_block(weights, low, high)
                    outputs[:, a - start : b - start] = block[:, a - low : b - low]
        return outputs

    @property
    def is_complete(self) -> bool:
        """If not, it computes what is missing where it is read, so listening starts at once."""
        return True

    def completion(self, wanted: Callable[[], int] = lambda: 0) -> Steps[None]:
        """Compute all that is missing, from the frame that is `wanted` on. `arrays` needs this."""
        yield from ()

    @cached_property
    def added_peak(self) -> float:
        """The peak of any samples that it synthesises, as a repair does.

        Playback leaves headroom.
        """
        return 0.0

    def summary(self) -> tuple[str, ...]:
        """Sentences for a batch's notes, which say what the window would show in pictures."""
        return ()

    @cached_property
    def descriptions(self) -> tuple[Description, ...]:
        return self._describe()

    @cached_property
    def pictures(self) -> Pictures:
        return self._draw()

    def _draw(self) -> Pictures:
        return Pictures()

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats | None:
        """Roughly each output's magnitude between `times` and `bands`: (outputs, bands, times).

        Only the proportions matter. They colour the spectrogram, so this must be quick at any zoom.
        None leaves the spectrogram uncoloured.
        """
        factors = self.pictures.get(Factors)
        return factors.levels(weights, times, bands) if factors else None

    def dictionary(self) -> Factors | None:
        """The atoms from which a source can be saved as a learned sound."""
        return self.pictures.get(Factors)

    def mask_sets(self) -> Mapping[str, MaskSet]:
        """Its masks, if it has any, by the name of the signal that they apply to."""
        return {}

    def removed_sound(self) -> Sound | None:
        """What it has learned of the one sound that it removes, for use on other recordings."""
        return None

    def spectra(self) -> Mapping[str, Spectra]:
        """Spectrograms to show instead of the input's, such as "Model" and "Residual"."""
        return {}

    def shaped(self, shaping: Shaping) -> "Result":
        """This result with `shaping` applied to its masks, or itself if that changes nothing."""
        return self
