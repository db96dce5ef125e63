"""PCA of the spectrogram, to compare NMF with."""

from workbench.methods.factorization.family import FactorizingParameters
from workbench.methods.method import Job, Method, Solving


def _solve(job: Job[FactorizingParameters]) -> Solving:
    from workbench.methods.factorization.fit_spectral import solve

    return solve(job, independent=False)


SPECTRAL_PCA = Method(
    name="spectral-pca",
    job="Compare: uncorrelated parts",
    algorithm="Spectral PCA",
    summary="Finds the spectra along which the sound varies most. They have negative values.",
    parameters=FactorizingParameters,
    solve=_solve,
)
