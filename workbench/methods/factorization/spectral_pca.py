"""PCA of the spectrogram, to compare NMF with."""

from workbench.methods.factorization.family import FactorizingParameters
from workbench.methods.method import Family, Method

SPECTRAL_PCA = Method(
    name="spectral-pca",
    family=Family.FACTORIZATION,
    job="Find uncorrelated parts",
    algorithm="Spectral PCA",
    summary="Finds the spectra along which the sound varies most. They have negative values.",
    parameters=FactorizingParameters,
    for_teaching=True,
    solver="workbench.methods.factorization.fit_spectral:solve_pca",
)
