"""From a method's settings and samples of the sources to a separator, for files and live."""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.online_is import OnlineIsNmf, learn_power_atoms
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.plca import SupervisedSeparator, learn_atoms
from workbench.core.denoising.separator import Noise, Separator
from workbench.core.denoising.speech import SpeechSeparator, typical_noise
from workbench.core.steps import Steps
from workbench.methods.online_plca import OnlinePlcaParameters
from workbench.methods.plca import PlcaParameters

Settings = OnlinePlcaParameters | PlcaParameters

_MODEL = files("workbench.resources") / "speech_model.npz"


def speech_model() -> Mapping[str, Array]:
    with _MODEL.open("rb") as file:
        return dict(np.load(file))


def model_of(settings: Settings) -> str:
    return settings.model if isinstance(settings, OnlinePlcaParameters) else "plca"


def bands_for(settings: Settings, rate: int) -> Bands:
    return Bands(rate, fine=model_of(settings) != "speech")


def learn_noise(settings: Settings, frames: Floats) -> Steps[Noise]:
    if model_of(settings) == "speech":
        atoms = typical_noise(frames, settings.seed).atoms
    else:
        learn = learn_power_atoms if model_of(settings) == "is" else learn_atoms
        atoms = yield from learn(frames, settings.noise_atoms, settings.seed)
    # From low to high, which is how they are drawn.
    heights = np.average(np.indices(atoms.shape)[1], axis=1, weights=atoms**2)
    return Noise(frames, atoms[np.argsort(heights)])


def online_separator(settings: OnlinePlcaParameters, bands: Bands, noise: Noise) -> Separator:
    if settings.model == "speech":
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
    settings: PlcaParameters, bands: Bands, noise: Noise, frames: Floats, solo: bool
) -> Steps[Separator]:
    """`frames` hold the target, either `solo` or in the noise."""
    beside = None if solo else noise.atoms
    atoms = yield from learn_atoms(frames, settings.target_atoms, settings.seed, beside)
    return SupervisedSeparator(bands, noise, atoms)
