"""Weighted linear regression in each STFT bin, on several frames of several inputs.

    minimise Σ_t w[t] |y[t] - Σ_s Σ_j h[s, j] x[s, t + j]|² + Σ |h[s, j]|² / σ²[s, j]

With x another track this is the path of its bleed, and with x the past of y it is WPE (Nakatani et
al. 2010). In both, w is 1 / the power of the last residual, so the wanted sound counts little.

Targets y are `(bins, channels, frames)`, weights `(bins, frames)`, inputs x `(bins, sources,
frames + taps - 1)` and filters h `(bins, channels, sources, taps)`. The last tap is the newest.
"""

import numpy as np

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.jit.kernels import kernel

_LOADING = 2e-6  # of the diagonal: the sums are in single precision, and frames overlap


class Regression:
    """The normal equations. `variances` are the σ², `(sources, taps)`, the same in all bins.

    With a `step`, only every so many frames are summed, and each counts for those left out. Frames
    overlap, so that loses much less than it saves.
    """

    def __init__(
        self, inputs: Complexes, targets: Complexes, weights: Floats, step: int = 1
    ) -> None:
        bins, sources, length = inputs.shape
        self._shape = bins, targets.shape[1], sources, length - targets.shape[2] + 1
        size = sources * self._shape[3]
        sums = np.empty((bins, size, size + targets.shape[1]), np.complex64)
        rows = np.r_[np.arange(size) // self._shape[3], sources : sources + targets.shape[1]]
        shifts = np.r_[np.arange(size) % self._shape[3], [0] * targets.shape[1]]
        weights = np.ascontiguousarray(step * weights[:, ::step], np.float32)
        rows, shifts = rows * step + shifts % step, shifts // step
        _correlate(_dense(inputs), _dense(targets), step, rows, shifts, weights, sums)
        self._gram, self._cross = sums[..., :size], sums[..., size:]

    def _regularised(self, variances: Floats | float, bins: slice = np.s_[:]) -> Complexes:
        gram = self._gram[bins].astype(complex)
        diagonal = np.einsum("bii->bi", gram)
        diagonal += _LOADING * diagonal.real.mean(axis=1, keepdims=True) + 1 / np.ravel(variances)
        return gram

    def solve(self, variances: Floats | float) -> Complexes:
        filters = np.linalg.solve(self._regularised(variances), self._cross).swapaxes(1, 2)
        return np.ascontiguousarray(filters, np.complex64).reshape(self._shape)

    def updated(self, variances: Floats, filters: Complexes) -> Floats:
        """Likelier variances (MacKay 1992). Taps that the data do not call for shrink away."""
        some = np.s_[:: max(len(filters) // 6, 1)]
        posterior = np.einsum("bii->bi", np.linalg.inv(self._regularised(variances, some))).real
        determined = 1 - posterior.reshape(-1, *variances.shape) / variances
        energy = np.square(np.abs(filters), dtype=float).mean(axis=(0, 1))
        return np.maximum(energy / np.maximum(determined.mean(axis=0), 1e-4), 1e-12)

    def improvement(self, filters: Complexes) -> Floats:
        """How much any filters lower the weighted error of these data, in each bin."""
        columns = filters.reshape(*filters.shape[:2], -1).swapaxes(1, 2).astype(complex)
        return (columns.conj() * (2 * self._cross - self._gram @ columns)).real.sum(axis=(1, 2))


def predict(inputs: Complexes, filters: Complexes) -> Complexes:
    """`(bins, channels, frames)`."""
    frames = inputs.shape[2] - filters.shape[3] + 1
    out = np.empty((*filters.shape[:2], frames), np.complex64)
    _filter(_dense(inputs), np.array(filters, order="C"), out)
    return out


def _dense(spectra: Complexes) -> Complexes:
    return np.ascontiguousarray(spectra, np.complex64)


# Both kernels keep real and imaginary parts apart, and run along time, so that they vectorise.


@kernel
def _correlate(
    inputs: Complexes,
    targets: Complexes,
    step: int,
    rows: Integers,
    shifts: Integers,
    weights: Floats,
    sums: Complexes,
) -> None:
    frames, size = weights.shape[1], sums.shape[1]
    padded = -(-frames // 32) * 32  # a remainder would be summed one frame at a time
    real, imag = np.zeros(padded, np.float32), np.zeros(padded, np.float32)
    bins, sources, length = inputs.shape
    # Each input and target is dealt into `step` series, so that the frames used lie side by side.
    series = np.zeros(((sources + targets.shape[1]) * step, 2, length // step + 33), np.float32)
    for b in range(bins):
        for row in range(len(series)):
            own = row // step
            values = (inputs[b, own] if own < sources else targets[b, own - sources])[
                row % step :: step
            ]
            for t in range(len(values)):
                series[row, 0, t], series[row, 1, t] = values[t].real, values[t].imag
        for i in range(size):
            row, shift = rows[i], np.uint64(shifts[i])
            for t in range(np.uint64(frames)):
                real[t] = weights[b, t] * series[row, 0, shift + t]
                imag[t] = weights[b, t] * series[row, 1, shift + t]
            for j in range(i, len(rows)):
                row, shift = rows[j], np.uint64(shifts[j])
                rr = ii = ri = ir = np.float32(0)
                for t in range(np.uint64(padded)):
                    x, y = series[row, 0, shift + t], series[row, 1, shift + t]
                    rr += real[t] * x
                    ii += imag[t] * y
                    ri += real[t] * y
                    ir += imag[t] * x
                sums[b, i, j] = complex(rr + ii, ri - ir)
                if j < size:
                    sums[b, j, i] = complex(rr + ii, ir - ri)


@kernel
def _filter(inputs: Complexes, filters: Complexes, out: Complexes) -> None:
    bins, channels, sources, taps = filters.shape
    frames = np.uint64(out.shape[2])
    total_real, total_imag = np.empty(frames, np.float32), np.empty(frames, np.float32)
    series = np.empty((sources, 2, inputs.shape[2]), np.float32)
    for b in range(bins):
        for s in range(sources):
            for t in range(inputs.shape[2]):
                series[s, 0, t], series[s, 1, t] = inputs[b, s, t].real, inputs[b, s, t].imag
        for c in range(channels):
            for t in range(frames):
                total_real[t] = total_imag[t] = 0
            for s in range(sources):
                for j in range(np.uint64(taps)):
                    h = filters[b, c, s, j]
                    for t in range(frames if h != 0 else np.uint64(0)):
                        x, y = series[s, 0, j + t], series[s, 1, j + t]
                        total_real[t] += h.real * x - h.imag * y
                        total_imag[t] += h.real * y + h.imag * x
            for t in range(frames):
                out[b, c, t] = complex(total_real[t], total_imag[t])
