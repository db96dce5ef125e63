"""Testing whether one matrix has unmixed a recording, by the coherence between its outputs."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats
from workbench.core.stft import window_size

_WINDOW_MS = 128
_WINDOWS_IN_A_PATCH, _BINS_IN_A_PATCH = 8, 16
_MOST_STRETCHES = 8
_TOP_HZ = 6000


@dataclass(frozen=True)
class ResidualCoherence:
    """Squared coherence between outputs, from 0 to 1."""

    in_phase: float  # a sign of unison, or of more sources than channels
    out_of_phase: float  # a sign of delays or reverberation, which no real matrix can undo

    # Independent panned speech and music stay under 0.03 and 0.005.
    @property
    def related(self) -> bool:
        return self.in_phase > 0.035

    @property
    def delayed(self) -> bool:
        return self.out_of_phase > 0.008


def residual_coherence(x: Floats, matrix: Floats, rate: int) -> ResidualCoherence:
    """The coherence of the worst pair of outputs, averaged over patches of 1 s by 125 Hz."""
    size = window_size(_WINDOW_MS, rate)
    length = size * _WINDOWS_IN_A_PATCH
    if len(x) < length:
        return ResidualCoherence(0, 0)
    stretches = x[: len(x) // length * length].reshape(-1, length, x.shape[1])
    stretches = stretches[:: -(-len(stretches) // _MOST_STRETCHES)]
    y = matrix.astype(np.float32) @ stretches.transpose(0, 2, 1)
    y -= y.mean(axis=2, keepdims=True)
    windows = y.reshape(*y.shape[:2], _WINDOWS_IN_A_PATCH, size) * np.hanning(size).astype("f4")
    bins = min(size // 2, _TOP_HZ * size // rate) // _BINS_IN_A_PATCH * _BINS_IN_A_PATCH
    spectra = scipy.fft.rfft(windows)[..., 1 : bins + 1]
    # (stretches, bands, sources, cells)
    cells = spectra.reshape(*spectra.shape[:3], -1, _BINS_IN_A_PATCH).transpose(0, 3, 1, 2, 4)
    cells = cells.reshape(*cells.shape[:3], -1)
    # Normalising the cells keeps one shared partial from dominating its patch.
    power = np.square(np.abs(cells)).sum(axis=2, keepdims=True)
    typical = power.mean(axis=3, keepdims=True)
    cells = cells / np.sqrt(power + 0.3 * typical + 1e-30)
    cross_power = cells @ cells.conj().swapaxes(2, 3)
    auto_power = np.einsum("...kk->...k", cross_power).real + 0.01 * cells.shape[3]
    coherence = cross_power / np.sqrt(auto_power[..., None] * auto_power[..., None, :])
    levels = typical[..., 0, 0].astype(float) + 1e-30
    # Unmixing turns the channels' hiss into a sound that the outputs share in phase. So for the
    # in-phase part, loud patches count most and those at the noise floor not at all.
    above_hiss = levels > min(3 * np.percentile(levels, 10), 0.2 * levels.max())
    related = coherence.real * above_hiss[..., None, None]
    pairs = np.triu_indices(len(matrix), 1)
    in_phase, out_of_phase = (
        float(np.tensordot(weights, np.square(part))[pairs].max() / weights.sum())
        for part, weights in ((related, levels**0.75), (coherence.imag, levels**0.25))
    )
    return ResidualCoherence(in_phase, out_of_phase)
