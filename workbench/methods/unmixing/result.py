"""Results whose components are sources' images: unmixed, and mixed back to every channel."""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np
import scipy.fft

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.display.pooling import pool
from workbench.core.signal import Signal
from workbench.core.stft import Stft
from workbench.core.unmixing.images import filtered, image_filters, image_gains
from workbench.methods.result import Description, Result

_MOST_SAMPLES = 4_000_000  # the most samples to transform for colouring one view


class WithoutOffset(Signal):
    """Another signal less its DC `offset`, which would be a step at either end."""

    def __init__(self, whole: Signal, offset: Floats) -> None:
        self._whole, self._offset = whole, offset
        self.rate, self.channels, self.frames = whole.rate, whole.channels, whole.frames

    def _read(self, start: int, stop: int) -> Floats:
        samples = self._whole.read(start, stop)
        return samples - self._offset if self._offset.any() else samples


class UnmixedResult(Result):
    """`unmixing` is (..., sources, channels) and `mixing` (..., channels, sources).

    The channels' DC `offset` belongs to no source, so all sources share it evenly.
    """

    def __init__(
        self,
        signal: Signal,
        stft: Stft,
        unmixing: Array,
        mixing: Array,
        shares: Floats,
        offset: Floats | None,
    ) -> None:
        self.signal, self.stft, self.components = signal, stft, len(shares)
        self.unmixing, self.mixing, self.shares = unmixing, mixing, shares
        self.offset = np.zeros(signal.channels, np.float32) if offset is None else offset
        self._without_offset = WithoutOffset(signal, self.offset)
        if self.offset.shape != (signal.channels,):
            raise ValueError("the offset does not fit the audio")
        shape = (self.components, signal.channels)
        if unmixing.shape[-2:] != shape or mixing.swapaxes(-1, -2).shape != unmixing.shape:
            raise ValueError("the unmixing does not fit the audio")

    @abstractmethod
    def _apply(self, matrices: Iterable[Array], start: int, stop: int) -> Iterable[Floats]:
        """The span of `_without_offset` through each of the matrices (..., channels, channels)."""

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        outputs = np.zeros((len(weights), stop - start, self.signal.channels), np.float32)
        # Equal weights on all components give the input itself, so that is copied exactly.
        even = (weights == weights[:, :1]).all(axis=1)
        if (whole := even & (weights[:, 0] != 0)).any():
            outputs[whole] = weights[whole, :1, None] * self.signal.read(start, stop)
        if not even.all():
            matrices = (image_filters(self.unmixing, self.mixing, row) for row in weights[~even])
            outputs[~even] = list(self._apply(matrices, start, stop))
            outputs[~even] += weights[~even].mean(axis=1)[:, None, None] * self.offset
        return outputs

    def _describe(self) -> tuple[Description, ...]:
        return tuple(
            Description(self._position(k), share) for k, share in enumerate(self.shares.tolist())
        )

    def _position(self, component: int) -> str:
        return ""

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        """Unmixes one window for each column, or fewer, so the work is bounded at any zoom."""
        stft, rate = self.stft, self.signal.rate
        most = max(_MOST_SAMPLES // (stft.size * self.signal.channels), 16)
        wanted = (times[1:] + times[:-1]) * (rate / stft.hop / 2)
        wanted = np.clip(wanted, 0, stft.frame_count(self.signal.frames) - 1)
        stride = max(int(np.ptp(wanted) / most + 1), 1) if len(wanted) > most else 1
        frames, columns = np.unique(np.rint(wanted / stride).astype(int), return_inverse=True)
        spectra = self._spectra_at(frames * stride * stft.hop - stft.size // 2)
        unmixing, mixing = (m.reshape(-1, *m.shape[-2:]) for m in (self.unmixing, self.mixing))
        images = np.abs(filtered(unmixing * np.sqrt(image_gains(mixing)).T[:, :, None], spectra))
        pooled = pool(images.transpose(2, 0, 1), bands * (stft.size / rate))
        return np.einsum("ok,bkn->obn", np.abs(weights), pooled).astype(np.float32)[:, :, columns]

    def _spectra_at(self, starts: Array) -> Complexes:
        size, first = self.stft.size, int(starts[0])
        if starts[-1] - first < 4 * size * len(starts):  # close together: one read serves all
            samples = self._without_offset.read(first, int(starts[-1]) + size)
            windows = [samples[start : start + size].T for start in (starts - first).tolist()]
        else:
            windows = [
                self._without_offset.read(start, start + size).T for start in starts.tolist()
            ]
        return scipy.fft.rfft(np.stack(windows, axis=1) * self.stft.window)

    def arrays(self) -> dict[str, Array]:
        offset = {"offset": self.offset} if self.offset.any() else {}
        return {"unmixing": self.unmixing, "mixing": self.mixing, "shares": self.shares} | offset
