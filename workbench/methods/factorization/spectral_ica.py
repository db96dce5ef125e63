"""ICA of the spectrogram, to compare NMF with."""

from workbench.methods.factorization.family import FactorizingParameters
from workbench.methods.method import Job, Method, Solving


def _solve(job: Job[FactorizingParameters]) -> Solving:
    from workbench.methods.factorization.fit_spectral import solve

    return solve(job, independent=True)


SPECTRAL_ICA = Method(
    name="spectral-ica",
    job="Compare: independent parts",
    algorithm="Spectral ICA",
    summary="Finds spectra that come and go independently. They have negative values.",
    parameters=FactorizingParameters,
    solve=_solve,
)
