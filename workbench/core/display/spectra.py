"""A spectrogram that is computed on request."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.core.arrays import Floats
from workbench.core.signal import Signal

if TYPE_CHECKING:
    from workbench.core.stft import Stft


@dataclass(frozen=True, eq=False)
class Spectra:
    """`magnitudes(first, last)` gives (bins, frames) on the grid of `stft` over `signal`."""

    signal: Signal
    stft: "Stft"
    magnitudes: Callable[[int, int], Floats]
