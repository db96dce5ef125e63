"""Results whose components are time-frequency masks that sum to one."""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft
from workbench.methods.result import Result

_HOPS_IN_A_BLOCK = 32


class MaskedResult(Result):
    """Applies the same mask to every channel, which keeps the stereo image."""

    def __init__(self, signal: Signal, stft: Stft, components: int) -> None:
        self.signal, self.stft, self.components = signal, stft, components
        self.block = _HOPS_IN_A_BLOCK * stft.hop

    @abstractmethod
    def _masks(self, weights: Floats, first: int, last: int) -> Iterable[Floats]:
        """For each row of weights, the weighted sum of the components' masks: (frames, bins)."""

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        outputs = np.zeros((len(weights), stop - start, self.signal.channels), np.float32)
        # An even mix of everything is the input itself, so it can be exact.
        even = (weights == weights[:, :1]).all(axis=1)
        for row in np.flatnonzero(even & (weights[:, 0] != 0)):
            outputs[row] = weights[row, 0] * self.signal.read(start, stop)
        if not even.all():
            first, last = self.stft.frames_touching(start, stop, self.signal.frames)
            spectra = self.stft.spectra(self.signal, first, last)
            masks = self._masks(weights[~even], first, last)
            for row, mask in zip(np.flatnonzero(~even), masks, strict=True):
                outputs[row] = self.stft.samples(spectra * mask, first, start, stop)
        return outputs
