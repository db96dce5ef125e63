"""From a method's settings and samples of the sources to a separator, for files and live."""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.online_is import OnlineIsNmf, learn_power_atoms
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.plca import SupervisedSeparator, learn_atoms
from workbench.core.denoising.separator import NoiseModel, Separator
from workbench.core.denoising.speech import SpeechSeparator, typical_noise
from workbench.core.steps import Steps
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.plca import PlcaParameters

OnlineSettings = DenoiseParameters | OnlinePlcaParameters  # these need only the noise beforehand
Settings = OnlineSettings | PlcaParameters

_MODEL = files("workbench.resources") / "speech_model.npz"


def speech_model() -> Mapping[str, Array]:
    with _MODEL.open("rb") as file:
        return dict(np.load(file))


def bands_for(settings: Settings, rate: int) -> Bands:
    return Bands(rate, fine=not isinstance(settings, DenoiseParameters))


def learn_noise(settings: Settings, frames: Floats) -> Steps[NoiseModel]:
    if isinstance(settings, DenoiseParameters):
        atoms = typical_noise(frames, settings.seed).atoms
    else:
        on_power = isinstance(settings, OnlinePlcaParameters) and settings.model == "is"
        learn = learn_power_atoms if on_power else learn_atoms
        atoms = yield from learn(frames, settings.noise_atoms, settings.seed)
    # From low to high, which is how they are drawn.
    heights = np.average(np.indices(atoms.shape)[1], axis=1, weights=atoms**2)
    return NoiseModel(frames, atoms[np.argsort(heights)])


def online_separator(settings: OnlineSettings, bands: Bands, noise: NoiseModel) -> Separator:
    if isinstance(settings, DenoiseParameters):
        return SpeechSeparator(bands, noise, speech_model())
    if settings.model == "is":
        return OnlineIsNmf(bands, noise, settings.target_atoms, settings.seed)
    return OnlinePlca(
        bands,
        noise,
        settings.target_atoms,
        max(round(settings.buffer / 1000 / bands.frame_seconds), 1),
        settings.alpha,
        settings.threshold,
        settings.warm_start,
        settings.seed,
    )


def plca_separator(
    settings: PlcaParameters, bands: Bands, noise: NoiseModel, frames: Floats, solo: bool
) -> Steps[Separator]:
    """`frames` hold the target, either `solo` or in the noise."""
    beside = None if solo else noise.atoms
    atoms = yield from learn_atoms(frames, settings.target_atoms, settings.seed, beside)
    return SupervisedSeparator(bands, noise, atoms)
