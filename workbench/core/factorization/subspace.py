"""PCA and ICA of a spectrogram's frames (Casey and Westner 2000). Both allow negative values."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, serial_blas, spans

_OVERSAMPLING, _SWEEPS = 12, 5  # of the subspace iteration
_PRODUCTS_AT_ONCE = 100_000_000
_NO_VARIANCE = 1e-10  # a variance below this share of the largest is only float32 rounding
_ICA_ITERATIONS, _ICA_TOLERANCE = 200, 1e-5
_ICA_FRAMES = 20_000


def principal_spectra(v: Floats, components: int, seed: int = 0) -> Steps[Floats]:
    """PCA: the leading eigenvectors of the frames' covariance, (bins, components), strongest first.

    Subspace iteration (Halko, Martinsson and Tropp 2011) finds them without forming that matrix.
    """
    bins, frames = v.shape
    width = min(components + _OVERSAMPLING, bins)
    mean = v.mean(axis=1, dtype=float).astype(np.float32)
    parts = spans(0, frames, max(_PRODUCTS_AT_ONCE // (bins * width), 1))
    image = np.random.default_rng(seed).standard_normal((bins, width))

    def covariance_times_basis(part: tuple[int, int]) -> Floats:
        centred = v[:, part[0] : part[1]].T - mean
        return centred.T @ (centred @ basis)

    with serial_blas():
        for sweep in range(_SWEEPS):
            basis = np.linalg.qr(image).Q.astype(np.float32)
            image = np.zeros((bins, width))
            for done, _, product in parallel_stream(covariance_times_basis, parts):
                image += product
                yield (sweep + done) / _SWEEPS
        return basis @ np.linalg.eigh(basis.T @ image).eigenvectors[:, ::-1][:, :components]


def independent_spectra(v: Floats, principal: Floats, seed: int = 0) -> Steps[Floats]:
    """ICA: spectra (bins, components) in the span of `principal` with independent activations.

    This is symmetric FastICA (Hyvärinen 1999) with the log cosh contrast. On whitened activations
    z, it repeats B ← E[tanh(B z) z'] - diag(E[1 - tanh²(B z)]) B, and makes B orthogonal each time.
    Directions in which the frames do not vary are left as they are.
    """
    with serial_blas():
        scores = principal.T.astype(np.float32) @ v[:, :: -(-v.shape[1] // _ICA_FRAMES)]
        scores = scores - scores.mean(axis=1, keepdims=True, dtype=float)
        variances, axes = np.linalg.eigh(scores @ scores.T / scores.shape[1])
        varying = variances > max(_NO_VARIANCE * variances[-1], 0)
        if not varying.any():
            return principal
        deviations = np.sqrt(variances[varying])
        white = ((axes[:, varying] / deviations).T @ scores).astype(np.float32)
        unmixing = _orthogonal(np.random.default_rng(seed).standard_normal((len(white),) * 2))
        for iteration in range(_ICA_ITERATIONS):
            squashed = np.tanh(unmixing.astype(np.float32) @ white)
            slopes = 1 - np.square(squashed).mean(axis=1, keepdims=True)
            former = unmixing
            unmixing = _orthogonal(squashed @ white.T / white.shape[1] - slopes * unmixing)
            if 1 - np.abs((unmixing * former).sum(axis=1)).min() < _ICA_TOLERANCE:
                break
            yield iteration / _ICA_ITERATIONS
        spectra = principal @ np.hstack(
            [axes[:, varying] * deviations @ unmixing.T, axes[:, ~varying]]
        )
    return spectra / np.linalg.norm(spectra, axis=0)


def _orthogonal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
