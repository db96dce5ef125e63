"""Building a separator from a method's settings and samples of the sources, for files and live."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.online_is import OnlineIsNmf, learn_power_atoms
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.plca import SupervisedSeparator, learn_atoms
from workbench.core.denoising.separator import NoiseModel, Separator
from workbench.core.steps import Steps
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.plca import PlcaParameters

Settings = OnlinePlcaParameters | PlcaParameters


def learn_noise(settings: Settings, frames: Floats) -> Steps[NoiseModel]:
    on_power = isinstance(settings, OnlinePlcaParameters) and settings.model == "is"
    learn = learn_power_atoms if on_power else learn_atoms
    atoms = yield from learn(frames, settings.noise_atoms, settings.seed)
    # Sort the atoms from low to high frequency, which is how they are drawn.
    heights = np.average(np.indices(atoms.shape)[1], axis=1, weights=atoms**2)
    return NoiseModel(frames, atoms[np.argsort(heights)])


def make_separator(
    settings: Settings,
    bands: Bands,
    noise: NoiseModel,
    target: Floats | None = None,
    solo: bool = True,
) -> Steps[Separator]:
    """The separator that the settings describe.

    A method that `learns_target_first` needs `target`: frames (frames, bands) in which the target
    sounds, either `solo` or mixed with the noise.
    """
    atoms, seed = settings.target_atoms, settings.seed
    if isinstance(settings, PlcaParameters):
        assert target is not None
        learned = yield from learn_atoms(target, atoms, seed, None if solo else noise.atoms)
        return SupervisedSeparator(bands, noise, learned)
    if settings.model == "is":
        return OnlineIsNmf(bands, noise, atoms, seed)
    buffer_frames = max(round(settings.buffer / 1000 / bands.frame_seconds), 1)
    learning = settings.alpha, settings.threshold, settings.warm_start
    return OnlinePlca(bands, noise, atoms, buffer_frames, *learning, seed)
