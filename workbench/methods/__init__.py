"""The separation methods. A new one is a file here and a line in the list."""

from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.group_nmf import GROUP_NMF
from workbench.methods.ica import ICA
from workbench.methods.ilrma import ILRMA
from workbench.methods.latent_ica import LATENT_ICA
from workbench.methods.method import Method
from workbench.methods.nmd import NMD
from workbench.methods.nmf import NMF
from workbench.methods.online_plca import ONLINE_PLCA
from workbench.methods.plca import PLCA
from workbench.methods.repairs import DECLICK, DECLIP, EXTEND_BAND, FILL_GAPS, HEAL
from workbench.methods.spectral_ica import SPECTRAL_ICA
from workbench.methods.spectral_pca import SPECTRAL_PCA

METHODS: tuple[Method[Any], ...] = (
    NMF, NMD, GROUP_NMF,
    ONLINE_PLCA, PLCA,
    DECLIP, DECLICK, FILL_GAPS, HEAL, EXTEND_BAND,
    ICA, LATENT_ICA, ILRMA,
    SPECTRAL_PCA, SPECTRAL_ICA,
)  # fmt: skip


def method_named(name: str) -> Method[Any]:
    for method in METHODS:
        if method.name == name:
            return method
    known = ", ".join(method.name for method in METHODS)
    raise WorkbenchError(f"There is no method {name!r}. This version has: {known}.")
