"""Projection back: each source's image on the channels, from unmixing and mixing matrices."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Complexes, Floats


@dataclass(frozen=True, eq=False)
class Filters:
    """Source k's image at bin f is `mixing[f, :, k] * (unmixing[f, k] @ x)`. Loudest first."""

    unmixing: Complexes  # (bins, sources, channels)
    mixing: Complexes  # (bins, channels, sources)
    shares: Floats  # (sources,) of the energy
    # ILRMA's model of each image's power, on the scale of the spectra. AuxIVA has none.
    atoms: Floats | None  # (sources, bins, atoms)
    activations: Floats | None  # (sources, atoms, frames)
    costs: Floats


def image_filters(unmixing: Complexes, mixing: Complexes, weights: Floats) -> Complexes:
    """The matrices (..., channels, channels) that give the images mixed by `weights`.

    What no source explains is shared evenly, so that the images always sum to the input.
    """
    mean = weights.mean(dtype=float)
    return (mixing * (weights - mean)) @ unmixing + mean * np.eye(unmixing.shape[-1])


def filtered(matrices: Complexes, spectra: Complexes) -> Complexes:
    """`matrices` (bins, outputs, channels) applied to `spectra` (channels, frames, bins)."""
    rows = np.ascontiguousarray(matrices.transpose(1, 2, 0), np.complex64)
    outputs = rows[:, 0, None] * spectra[0]
    for channel in range(1, len(spectra)):
        outputs += rows[:, channel, None] * spectra[channel]
    return outputs


def image_gains(mixing: Complexes) -> Floats:
    """The ratio of each source's image power to its output power: (sources, bins)."""
    return np.square(np.abs(mixing)).sum(axis=1).T
