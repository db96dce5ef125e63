"""Smoothing slowly changing values under noise whose level varies.

This is the Whittaker smoother (Eilers 2003): minimise Σ w |v - a|² + Σ |Δᵒ a|² / q, where w is each
value's precision and q the variance of a step. Of several q, the most likely one is taken.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded

from workbench.core.arrays import Array, Floats

_DIFFERENCES = {1: (-1.0, 1.0), 2: (1.0, -2.0, 1.0)}


def whittaker_smooth(
    values: Array, weights: Floats, deviations: Sequence[float], order: int = 1, jumps: bool = False
) -> Array:
    """Smooth real or complex `(..., times)`. `deviations` are the candidates for the root of q.

    With `jumps`, q is then learned for each step, which suits a fader: mostly still, at times fast.
    """
    count, shape = values.shape[-1], values.shape
    weights = weights.astype(float) + 1e-9
    mean = (weights * values).sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True)
    if count <= order:
        return np.broadcast_to(mean, shape).copy()
    centred = (values - mean).ravel()
    parts = np.c_[centred.real, centred.imag] if np.iscomplexobj(values) else centred[:, None]
    steps, precisions = (len(centred) // count, count - order), weights.reshape(-1, 1)

    def fit(variances: Floats) -> tuple[float, Floats]:
        """Twice the negative log likelihood, and the smooth values."""
        bands = _penalty(1 / variances, order)
        bands[0] = bands[0] * (1 + 1e-14) + precisions[:, 0]  # rounding must not make it singular
        factor = cholesky_banded(bands, lower=True, check_finite=False)
        smooth = cho_solve_banded((factor, True), precisions * parts, check_finite=False)
        spread = 2 * np.log(factor[0]).sum() + np.log(variances).sum()
        return (precisions * parts * (parts - smooth)).sum() + parts.shape[1] * spread, smooth

    fits = {deviation: fit(np.full(steps, deviation**2)) for deviation in deviations}
    likeliest = min(fits, key=lambda deviation: fits[deviation][0])
    smooth = fits[likeliest][1]
    for _ in range(4 * jumps):
        changes = blurred(np.diff(smooth.reshape(-1, count), order), 1)
        smooth = fit(2 * changes**2 + (likeliest / 10) ** 2)[1]
    return mean + (smooth @ np.array([1, 1j]) if parts.shape[1] == 2 else smooth).reshape(shape)


def _penalty(precisions: Floats, order: int) -> Floats:
    """The lower diagonals of Dᵀ diag(precisions) D, for one series after another."""
    (series, steps), taps = precisions.shape, _DIFFERENCES[order]
    bands = np.zeros((order + 1, series, steps + order))
    for lag in range(order + 1):
        for tap in range(order + 1 - lag):
            bands[lag, :, tap : tap + steps] += taps[tap] * taps[tap + lag] * precisions
    return bands.reshape(order + 1, -1)


def blurred(values: Floats, *axes: int) -> Floats:
    """Each value averaged with its two neighbours, along each of the axes in turn."""
    for axis in axes:
        rows = values.swapaxes(0, axis)
        total = rows.copy(order="K")
        total[1:] += rows[:-1]
        total[:-1] += rows[1:]
        total[0] += rows[0]
        total[-1] += rows[-1]
        values = total.swapaxes(0, axis)
    return values * np.float32(3.0 ** -len(axes))


def power_of(values: Array) -> Floats:
    magnitudes = np.abs(values)
    return np.square(magnitudes, out=magnitudes)


def mean_power(spectra: Array) -> Floats:
    """Over the channels of `(bins, channels, frames)`."""
    power = power_of(spectra[:, 0])
    for channel in range(1, spectra.shape[1]):
        power += power_of(spectra[:, channel])
    power /= spectra.shape[1]
    return power


def mono_weights(channels: int) -> Floats:
    """For a mix in which no pair of channels cancels."""
    return 1 - 0.4 * (np.arange(channels, dtype=np.float32) % 2)


def held(power: Floats, decay: float) -> Floats:
    """Each peak along the last axis, falling by `decay` in each of the next 15 frames."""
    power = power.copy()
    for shift in (1, 2, 4, 8):
        np.maximum(power[..., shift:], decay**shift * power[..., :-shift], out=power[..., shift:])
    return power
