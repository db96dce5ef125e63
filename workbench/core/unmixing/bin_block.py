"""The state of AuxIVA and ILRMA for a block of bins that is small enough for the CPU cache."""

import numpy as np

from workbench.core.arrays import Complexes, Floats, Integers
from workbench.core.unmixing.images import image_gains
from workbench.core.unmixing.permutation import dominance
from workbench.core.unmixing.projection import iterative_projection, output_power

TINY = np.float32(1e-9)
_NOISE = 1e-5  # the sensor noise that is assumed, as a share of each bin's power
# The share of a cell's own power in the variance that weights it. This makes the source model
# heavy-tailed, like Student's t (Mogami et al. 2017).
_OWN_POWER_WEIGHT = np.float32(0.1)
_COST_STRIDE = 8  # the cost is only shown in a chart, so it is estimated from every few bins
_MOST_GAIN = 4.0  # the images' summed power may be at most this multiple of the mixture's


class BinBlock:
    """The outputs and unmixing matrices of some bins, from spectra scaled to a mean power of one.

    Its methods return partial sums, which `IlrmaSolver` adds up over the blocks.
    """

    def __init__(self, spectra: Complexes, bins: slice) -> None:
        self.bins, (channels, frames, count) = bins, spectra.shape
        self._y = np.empty((count, channels, 2, frames), np.float32)
        self._y[:, :, 0], self._y[:, :, 1] = (
            part.transpose(2, 0, 1) for part in (spectra.real, spectra.imag)
        )
        self.unmixing = np.tile(np.eye(channels, dtype=complex), (count, 1, 1))
        self._mixture = np.square(self._y).sum(axis=(1, 2, 3), dtype=float) / frames
        self._noise = _NOISE * self._mixture / channels + float(TINY)
        self.power = np.empty((channels, count, frames), np.float32)
        output_power(self._y, self.unmixing, self._noise, self.power)
        # Bins of steady noise, such as those above the voices, say nothing about which source is
        # active, so they get little weight. Their log power deviates from its mean by about one,
        # and a click hardly changes that.
        logs = np.log(self.power)
        spread = np.abs(logs - logs.mean(axis=2, keepdims=True)).mean(axis=(0, 2))
        self.bin_weights: Floats = np.clip(2 * (spread - 1), 0.01, 1)

    def frame_power(self) -> Floats:
        """Each output's power in each frame, summed over the bins: (sources, frames)."""
        return self.bin_weights @ self.power

    def _project(self, weights: Floats) -> None:
        iterative_projection(self._y, self.unmixing, self._noise, weights)
        output_power(self._y, self.unmixing, self._noise, self.power)

    def project_by_model(self, atoms: Floats, activations: Floats) -> float:
        """ILRMA's update of the unmixing matrices, weighted by the NMF model. Returns the cost."""
        atoms = atoms[..., self.bins].mT
        scales = atoms.sum(axis=2, keepdims=True)
        weights = (atoms * (1 / _OWN_POWER_WEIGHT - 1)) @ activations
        weights += self.power
        self._project(np.divide(scales / _OWN_POWER_WEIGHT, weights, out=weights))
        atoms /= scales
        return self._cost(atoms[:, ::_COST_STRIDE] @ activations)

    def project_by_frame_power(self, frame_power: Floats) -> float:
        """AuxIVA's update of the unmixing matrices, weighted by frame power. Returns the cost."""
        self._project(1 / frame_power)
        gains = (self.power[:, ::_COST_STRIDE] / frame_power).mean(axis=2, keepdims=True)
        return self._cost(gains * frame_power)

    def _cost(self, model: Floats) -> float:
        power, unmixing = self.power[:, ::_COST_STRIDE], self.unmixing[::_COST_STRIDE]
        fit = (power / model + np.log(model)).sum(dtype=float) / power.shape[2]
        return _COST_STRIDE * (fit - 2 * np.linalg.slogdet(unmixing)[1].sum())

    def mixing(self) -> Complexes:
        """The mixing matrices (bins, channels, sources), scaled down where images would blow up."""
        mixing = np.linalg.inv(self.unmixing)
        images = (image_gains(mixing) * self.power.mean(axis=2)).sum(axis=0)
        limit = _MOST_GAIN * (self._mixture + len(self.power) * self._noise)
        return mixing * np.sqrt(np.minimum(limit / images, 1))[:, None, None]

    def dominance(self, mixing: Complexes) -> Floats:
        return dominance(self.power * image_gains(mixing).astype(np.float32)[:, :, None])

    def reorder(self, order: Integers) -> None:
        """Permute each bin's outputs by `order` (bins, sources)."""
        moved = np.flatnonzero((order != np.arange(order.shape[1])).any(axis=1))
        for array in (self._y, self.unmixing, self.power.transpose(1, 0, 2)):
            array[moved] = array[moved[:, None], order[moved]]
