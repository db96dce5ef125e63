"""The state of AuxIVA and ILRMA in a run of bins that is small enough to stay in the cache."""

import numpy as np

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.unmixing.images import image_gains
from workbench.core.unmixing.permutation import dominance
from workbench.core.unmixing.projection import iterative_projection, output_power

TINY = np.float32(1e-9)
_NOISE = 1e-5  # the sensor noise that is assumed, as a share of each bin's power
# Each cell's own power gets this say in its weight, as under Student's t (Mogami et al. 2017).
_OWN_POWER_WEIGHT = np.float32(0.1)
_COST_STRIDE = 8  # the cost is only drawn, so it is estimated from every few bins
_MOST_GAIN = 4.0  # of the images' summed power over the mixture's


class BinBlock:
    """Its steps return what the bands must pool. Spectra come scaled to a mean power of one."""

    atoms: Floats  # (sources, bins, atoms)

    def __init__(self, spectra: Complexes) -> None:
        channels, frames, bins = spectra.shape
        self._y = np.empty((bins, channels, 2, frames), np.float32)
        self._y[:, :, 0], self._y[:, :, 1] = (
            part.transpose(2, 0, 1) for part in (spectra.real, spectra.imag)
        )
        self.unmixing = np.tile(np.eye(channels, dtype=complex), (bins, 1, 1))
        self._mixture = np.square(self._y).sum(axis=(1, 2, 3), dtype=float) / frames
        self._noise = _NOISE * self._mixture / channels + float(TINY)
        self._power = np.empty((channels, bins, frames), np.float32)
        output_power(self._y, self.unmixing, self._noise, self._power)
        # Steady noise, as above the top of the voices, says nothing of who sounds when. Its log
        # power strays from its mean by about one, and a click hardly changes that.
        logs = np.log(self._power)
        spread = np.abs(logs - logs.mean(axis=2, keepdims=True)).mean(axis=(0, 2))
        self.bin_weights: Floats = np.clip(2 * (spread - 1), 0.01, 1)

    def frame_power(self) -> Floats:
        """Each output's power in each frame, summed over the bins: (sources, frames)."""
        return self.bin_weights @ self._power

    def project(self, weights: Floats) -> None:
        iterative_projection(self._y, self.unmixing, self._noise, weights)
        output_power(self._y, self.unmixing, self._noise, self._power)

    def project_by_model(self, activations: Floats) -> None:
        weights = (self.atoms * (1 - _OWN_POWER_WEIGHT)) @ activations
        weights += _OWN_POWER_WEIGHT * self._power
        # Each bin's scale is free. Holding the atoms' sum at one keeps it from drifting.
        scales = self.atoms.sum(axis=2, keepdims=True)
        self.atoms = self.atoms / scales
        self.project(np.divide(scales, weights, out=weights))

    def learn(self, activations: Floats) -> Floats:
        """Update the atoms. Returns the numerators and denominators for the activations."""
        inverse, ratio = self._gradients(activations)
        transposed = activations.transpose(0, 2, 1)
        self.atoms = np.maximum(self.atoms * (ratio @ transposed) / (inverse @ transposed), TINY)
        inverse, ratio = self._gradients(activations)
        trusted = self.atoms.transpose(0, 2, 1) * self.bin_weights
        return np.stack([trusted @ ratio, trusted @ inverse])

    def _gradients(self, activations: Floats) -> tuple[Floats, Floats]:
        inverse = self.atoms @ activations
        np.divide(1, inverse, out=inverse)
        ratio = self._power * inverse
        return inverse, np.multiply(ratio, inverse, out=ratio)

    def cost(self, activations: Floats, *, modelled: bool) -> float:
        """The negative log-likelihood of a frame, summed over the bins."""
        some = slice(None, None, _COST_STRIDE)
        power = self._power[:, some]
        if modelled:
            model = self.atoms[:, some] @ activations
        else:
            model = (power / activations).mean(axis=2, keepdims=True) * activations
        fit = (power / model + np.log(model)).sum(dtype=float) / power.shape[2]
        return _COST_STRIDE * (fit - 2 * np.linalg.slogdet(self.unmixing[some])[1].sum())

    def mixing(self) -> Complexes:
        """(bins, channels, sources). It is turned down where the images would burst."""
        mixing = np.linalg.inv(self.unmixing)
        images = (image_gains(mixing) * self._power.mean(axis=2)).sum(axis=0)
        limit = _MOST_GAIN * (self._mixture + len(self._power) * self._noise)
        return mixing * np.sqrt(np.minimum(limit / images, 1))[:, None, None]

    def mean_power(self) -> Floats:
        """(sources, bins)"""
        return self._power.mean(axis=2)

    def dominance(self, mixing: Complexes) -> Floats:
        return dominance(self._power * image_gains(mixing).astype(np.float32)[:, :, None])

    def reorder(self, order: Integers) -> Integers:
        """Give each bin's outputs their places. Returns the bins that changed."""
        moved = np.flatnonzero((order != np.arange(order.shape[1])).any(axis=1))
        for array in (self._y, self.unmixing, self._power.transpose(1, 0, 2)):
            array[moved] = array[moved[:, None], order[moved]]
        return moved
