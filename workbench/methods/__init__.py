"""The separation methods. A new one is a file in its family's package and a line in the list."""

from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.denoising.online_plca import ONLINE_PLCA
from workbench.methods.denoising.plca import PLCA
from workbench.methods.external.commands import COMMAND, DEMUCS
from workbench.methods.external.stems import STEMS
from workbench.methods.factorization.group_nmf import GROUP_NMF
from workbench.methods.factorization.nmd import NMD
from workbench.methods.factorization.nmf import NMF
from workbench.methods.factorization.spectral_ica import SPECTRAL_ICA
from workbench.methods.factorization.spectral_pca import SPECTRAL_PCA
from workbench.methods.method import Method
from workbench.methods.repair.declick import DECLICK
from workbench.methods.repair.declip import DECLIP
from workbench.methods.repair.extend_band import EXTEND_BAND
from workbench.methods.repair.fill_gaps import FILL_GAPS
from workbench.methods.repair.heal import HEAL
from workbench.methods.repair.remove_sound import REMOVE_SOUND
from workbench.methods.song.song import SONG
from workbench.methods.subtraction.debleed import DEBLEED
from workbench.methods.subtraction.dehum import DEHUM
from workbench.methods.subtraction.dereverb import DEREVERB
from workbench.methods.unmixing.ica import ICA
from workbench.methods.unmixing.ilrma import ILRMA
from workbench.methods.unmixing.latent_ica import LATENT_ICA

METHODS: tuple[Method[Any], ...] = (
    SONG,
    NMF, NMD, GROUP_NMF,
    DENOISE, ONLINE_PLCA, PLCA,
    DEHUM, DEBLEED, DEREVERB,
    DECLIP, DECLICK, FILL_GAPS, HEAL, REMOVE_SOUND, EXTEND_BAND,
    ICA, LATENT_ICA, ILRMA,
    SPECTRAL_PCA, SPECTRAL_ICA,
    DEMUCS, COMMAND, STEMS,
)  # fmt: skip


def method_named(name: str) -> Method[Any]:
    for method in METHODS:
        if method.name == name:
            return method
    known = ", ".join(method.name for method in METHODS)
    raise WorkbenchError(f"There is no method {name!r}. This version has: {known}.")
