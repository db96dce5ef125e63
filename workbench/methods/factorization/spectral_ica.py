"""ICA of the spectrogram, to compare NMF with."""

from workbench.methods.factorization.family import FactorizingParameters
from workbench.methods.method import Family, Method

SPECTRAL_ICA = Method(
    name="spectral-ica",
    family=Family.FACTORIZATION,
    job="Find independent parts",
    algorithm="Spectral ICA",
    summary="Finds spectra that come and go independently. They have negative values.",
    parameters=FactorizingParameters,
    for_teaching=True,
    solver="workbench.methods.factorization.fit_spectral:solve_ica",
)
