"""Results whose components are time-frequency masks that sum to one."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.stft import Stft
from workbench.methods.result import MaskSet, Result

_HOPS_IN_A_BLOCK = 32
_SEAM_SECONDS = 0.01
_QUIET_RATIO = 8  # the correction shrinks if the end is this many times fainter than the start


class MaskedResult(Result):
    """Applies the same mask to every channel, which keeps the stereo image."""

    closes_loops = False  # see `_close_loop`
    _loudest: int | None = None  # a component; None where masks of zero must give exact silence

    def __init__(self, signal: Signal, stft: Stft, components: int) -> None:
        self.signal, self.stft, self.components = signal, stft, components
        self.block = _HOPS_IN_A_BLOCK * stft.hop

    @abstractmethod
    def _masks(self, weights: Floats, first: int, last: int) -> Iterable[Floats]:
        """For each row of weights, the weighted sum of the components' masks: (frames, bins)."""

    def mask_sets(self) -> Mapping[str, MaskSet]:
        def read(weights: Floats, first: int, last: int) -> Floats:
            return np.array(list(self._masks(weights, first, last)))

        stft, frames = self.stft, self.stft.frame_count(self.signal.frames)
        return {"": MaskSet(stft.size, stft.hop, frames, stft.frequencies(self.signal.rate), read)}

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        outputs = self._masked(weights, start, stop)
        seam = min(round(_SEAM_SECONDS * self.signal.rate), self.signal.frames // 2)
        if self.closes_loops and stop > self.signal.frames - seam:
            self._close_loop(outputs, weights, start, seam)
        return outputs

    def _close_loop(self, outputs: Floats, weights: Floats, start: int, seam: int) -> None:
        """Correct the outputs' last milliseconds so that they loop as smoothly as the input does.

        Masks treat the two ends differently, so the stems of a seamless loop would click. The
        corrections cancel in the sum, and shrink with the level of the end, so silence stays
        silent.
        """
        signal, end = self.signal, self.signal.frames
        head, tail = signal.read(0, seam), signal.read(end - seam, end)
        steps = self._masked(weights, 0, 1) - self._masked(weights, end - 1, end)
        steps -= weights.mean(axis=1)[:, None, None] * (head[0] - tail[-1])
        steps *= np.minimum(_QUIET_RATIO * np.abs(tail).max(0) / (np.abs(head).max(0) + 1e-30), 1)
        # If the input itself jumps at the seam, it is not a loop and needs no correction.
        usual = max(np.abs(np.diff(each, axis=0)).max(initial=1e-30) for each in (head, tail))
        steps *= np.clip(2 - np.abs(head[0] - tail[-1]).max() / usual, 0, 1)
        ramp = np.clip((np.arange(outputs.shape[1]) + start + 1 - end) / seam + 1, 0, 1)
        outputs += steps * np.sin(np.pi / 2 * ramp)[:, None] ** 2

    def _masked(self, weights: Floats, start: int, stop: int) -> Floats:
        outputs = np.zeros((len(weights), stop - start, self.signal.channels), np.float32)
        # Equal weights on all components give the input itself, so that is copied exactly.
        even = (weights == weights[:, :1]).all(axis=1)
        for row in np.flatnonzero(even & (weights[:, 0] != 0)).tolist():
            outputs[row] = weights[row, 0] * self.signal.read(start, stop)
        if even.all():
            return outputs
        # An output with all of the loudest component is the input less the other components. Of
        # two sources, only one then needs an inverse transform.
        is_rest = np.zeros_like(even) if self._loudest is None else weights[:, self._loudest] == 1
        weights = np.where(is_rest[:, None], 1 - weights, weights)
        users: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(~even).tolist():
            users.setdefault(weights[row].tobytes(), []).append(row)
        first, last = self.stft.frames_touching(start, stop, self.signal.frames)
        spectra = self.stft.spectra(self.signal, first, last)
        masks = self._masks(weights[[rows[0] for rows in users.values()]], first, last)
        for rows, mask in zip(users.values(), masks, strict=True):
            samples = self.stft.samples(spectra * mask, first, start, stop)
            for row in rows:
                outputs[row] = self.signal.read(start, stop) - samples if is_rest[row] else samples
        return outputs
