"""PCA and ICA of the spectrogram: what NMF is compared with."""

from functools import partial

from workbench.methods.factorizing import FactorizingParameters
from workbench.methods.method import Job, Method, Solving


def _solve(job: Job[FactorizingParameters], independent: bool) -> Solving:
    from workbench.methods.fitting.spectral import solve

    return solve(job, independent)


SPECTRAL_PCA = Method(
    name="spectral-pca",
    job="Compare: uncorrelated parts",
    algorithm="Spectral PCA",
    summary="Finds the spectra along which the sound varies most. They have negative values.",
    parameters=FactorizingParameters,
    solve=partial(_solve, independent=False),
)

SPECTRAL_ICA = Method(
    name="spectral-ica",
    job="Compare: independent parts",
    algorithm="Spectral ICA",
    summary="Finds spectra that come and go independently. They have negative values.",
    parameters=FactorizingParameters,
    solve=partial(_solve, independent=True),
)
