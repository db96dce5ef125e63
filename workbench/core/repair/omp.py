"""Declipping by constrained orthogonal matching pursuit (OMP), as published.

Adler, Emiya, Jafari, Elad, Gribonval and Plumbley, "Audio Inpainting" (2012). Frames are 64 ms long
and overlap by 75%. In each, OMP picks atoms D of a twice-redundant Gabor dictionary on the reliable
samples. Their weights z then minimise |y - D z|² on those samples, subject to D z lying at or
beyond the clip level on the clipped ones.
"""

import numpy as np
import scipy.fft
from scipy.optimize import nnls

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.repair.runs import samples_of
from workbench.core.steps import Steps
from workbench.core.stft import window_size

_FRAME_MS = 64
_TOLERANCE = 1e-4  # of the reliable samples' energy
_MOST_PAIRS = 128  # a quarter of the paper's frame at 16 kHz, counting cosine and sine
_MAX_LEVELS = 4.0  # the paper's bound on a restored sample, in clip levels


def fill_by_omp(
    samples: Floats, runs: Integers, rate: int, constrained: bool = True
) -> Steps[Floats]:
    """`samples` (frames, channels) with the runs rebuilt. Unless `constrained` they are holes."""
    size = window_size(_FRAME_MS, rate)
    clipped = np.zeros(samples.shape, bool)
    clipped[samples_of(runs)] = True
    padding = (0, 0), (size, size)
    padded, damaged = np.pad(samples.T, padding), np.pad(clipped.T, padding)
    window = np.sin(np.pi * (np.arange(size) + 0.5) / size)
    total, weights = np.zeros(padded.shape), np.zeros(padded.shape)
    frames = [
        (channel, slice(start, start + size))
        for channel in range(len(padded))
        for start in range(0, padded.shape[1] - size, size // 4)
        if damaged[channel, start : start + size].any()
    ]
    for index, frame in enumerate(frames):
        total[frame] += window * restore_frame(
            padded[frame].astype(float), damaged[frame], constrained
        )
        weights[frame] += window
        yield index / len(frames)
    filled = samples.copy()
    filled.T[clipped.T] = total[damaged] / weights[damaged]
    return filled


def restore_frame(y: Floats, clipped: Booleans, constrained: bool = True) -> Floats:
    """One frame, whose clipped samples end up at or beyond their values in `y`."""
    basis, weights = _pursue(y, ~clipped)
    if not len(basis):
        return y
    if not constrained:
        return np.where(clipped, weights @ basis, y)
    signs, levels = np.sign(y[clipped]), np.abs(y[clipped])
    rows = basis[:, clipped] * signs
    # The basis is orthonormal on the reliable samples, so the refit is the shortest step that
    # meets the constraints: least-distance programming (Lawson and Hanson 1974).
    scale = levels.max()
    system = np.vstack([rows, (levels - weights @ rows) / scale])
    target = np.r_[np.zeros(len(rows)), 1]
    residual = system @ nnls(system, target, maxiter=30 * system.shape[1])[0] - target
    if residual[-1] < -1e-9:  # else no mix of these atoms meets them
        weights = weights - scale * residual[:-1] / residual[-1]
    restored = y.copy()
    restored[clipped] = signs * np.clip(weights @ rows, levels, _MAX_LEVELS * levels)
    return restored


def _pursue(y: Floats, reliable: Booleans) -> tuple[Floats, Floats]:
    """The chosen atoms, made orthonormal on the reliable samples, and their weights."""
    size, count = len(y), int(reliable.sum())
    mask = reliable.astype(float)
    # The inner products of each frequency's cosine and sine, on the reliable samples.
    doubled = scipy.fft.fft(mask)
    cc, ss, cs = (count + doubled.real) / 2, (count - doubled.real) / 2, -doubled.imag / 2
    cc, ss = cc + 1e-9 * size, ss + 1e-9 * size
    most = min(2 * _MOST_PAIRS, size // 4, count // 2)
    basis, weights = np.zeros((most + 2, size)), np.zeros(most + 2)
    residual, used = y * mask, 0
    enough = _TOLERANCE * (residual @ residual)
    for _ in range(most // 2):
        if residual @ residual <= enough:
            break
        spectrum = scipy.fft.rfft(residual, 2 * size)[:size]
        c, s = spectrum.real, -spectrum.imag
        explained = (ss * c * c - 2 * cs * c * s + cc * s * s) / (cc * ss - cs * cs)
        phases = np.pi * explained.argmax() / size * np.arange(size)
        for atom in (np.cos(phases), np.sin(phases)):
            atom -= (basis[:used] @ (atom * mask)) @ basis[:used]
            norm = np.sqrt(atom * atom @ mask)
            if norm > 1e-4:
                basis[used] = atom / norm
                weights[used] = basis[used] @ residual
                residual -= weights[used] * basis[used] * mask
                used += 1
    return basis[:used], weights[:used]
