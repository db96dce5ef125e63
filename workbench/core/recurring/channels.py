"""From one mask for all channels to a mask for each."""

import numpy as np

from workbench.core.arrays import Bytes
from workbench.core.recurring.spectrogram import Span, Spectrogram


def channel_masks(spectrogram: Spectrogram, span: Span, mask: Bytes) -> Bytes:
    """(frames, bands) to (frames, channels, bands).

    In each band the sound keeps one balance between the channels, which is measured where it
    dominates. A cell's mask follows from that balance and the channel's own power.
    """
    signal, bands = spectrogram.signal, spectrogram.bands
    if signal.channels == 1:
        return mask[:, None]
    spectra = np.square(np.abs(bands.stft.spectra(signal, *span)), dtype=float)
    powers = np.stack([bands.summed(each)[:, : mask.shape[1]] for each in spectra], axis=1) + 1e-300
    mean, share = powers.mean(axis=1, keepdims=True), mask[:, None] / 255 + 1e-6
    balance = (share**4 * powers).sum(axis=0) / (share**4 * mean).sum(axis=0).clip(1e-300)
    return np.rint(255 * np.minimum(share * mean * balance / powers, 1)).astype(np.uint8)
