"""A mask for the bleed that no linear filter reaches: distortion, movement, a very long tail.

In each band that rest is taken to be a share of the predicted bleed's power. The share is how much
the residual's floor rises where the bleed is loud. Wanted sound and noise do not rise with it, so a
good filter gets no mask.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from workbench.core.arrays import Allocate, Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft
from workbench.core.subtraction.prediction import BandGains, Prediction
from workbench.core.subtraction.smoothing import blurred, held, power_of
from workbench.core.threads import parallel_map, parallel_stream, spans

_STRETCH = 850  # frames: 20 s
_FRAMES_AT_ONCE = 200
_LEAST_SHARE, _MOST_SHARE, _LEAST_GAIN = 0.002, 0.3, 0.15


def with_mask(
    model: Prediction, signal: Signal, allocate: Allocate
) -> Steps[tuple[Prediction, Floats]]:
    """Also each frame's energy before, after, and in the references: `(3, frames)`."""
    stft, frames = model.stft, model.stft.frame_count(signal.frames)
    edges = np.unique((np.geomspace(60, stft.bins + 60, 121) - 60).round().astype(int))

    used = {path.input for path in model.paths}

    def band_powers(span: tuple[int, int]) -> Floats:
        spectra, bleed = stft.spectra(signal, *span), model.predicted(signal.channels, *span)
        powers = (power_of(each) for each in (spectra, spectra - bleed, bleed))
        return np.array([np.add.reduceat(each, edges[:-1], axis=2) for each in powers])

    def mask_of(span: tuple[int, int]) -> tuple[Floats, Floats]:
        first, last = span[0] - 16, span[1] + 1
        parts = parallel_map(band_powers, spans(first, last, _FRAMES_AT_ONCE))
        whole, rest, predicted = np.concatenate(parts, axis=2).swapaxes(2, 3)
        gains = _gains(blurred(rest, 2), blurred(held(predicted, 0.5), 1))
        # Whatever has gone wrong with a filter, nothing gets much louder.
        gains *= np.sqrt(np.minimum(16 * blurred(whole, 1, 2) / (blurred(rest, 1, 2) + 1e-30), 1))
        energies = [each.sum(axis=(0, 1), dtype=float) for each in (whole, rest * gains**2)]
        energies.append(
            sum(_energies(model.inputs[n], stft, first, last) for n in used) * signal.channels
        )
        return gains[..., 16:-1].transpose(2, 0, 1), np.array(energies)[:, 16:-1]

    values = allocate((frames, signal.channels, len(edges) - 1), np.uint8)
    energies = np.zeros((3, frames))
    cuts = np.linspace(0, frames, max(round(frames / _STRETCH), 1) + 1).astype(int).tolist()
    for done, span, (gains, own) in parallel_stream(mask_of, list(pairwise(cuts))):
        values[slice(*span)], energies[:, slice(*span)] = np.rint(255 * gains), own
        yield done
    bands = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    return replace(model, mask=BandGains(values, bands, 1)), energies


def _energies(signal: Signal, stft: Stft, first: int, last: int) -> Floats:
    """Roughly those of a channel's spectra, by Parseval's theorem, from each frame's middle."""
    samples = signal.read(first * stft.hop, last * stft.hop).reshape(last - first, -1)
    return np.square(samples).mean(axis=1, dtype=float) * np.square(stft.window).sum() * stft.bins


def _gains(rest: Floats, bleed: Floats) -> Floats:
    """Both are powers, `(channels, bands, frames)`."""
    order, third = np.argsort(bleed, axis=2), bleed.shape[2] // 3
    rests, bleeds = (np.take_along_axis(each, order, 2) for each in (rest, bleed))

    def low(values: Floats) -> Floats:
        return np.sort(values, axis=2)[..., third // 5, None]

    tiny = np.float32(1e-30)
    risen = (rests[..., -third:] - 3 * low(rests[..., :third])).clip(min=0)
    share = low(risen / (bleeds[..., -third:] + 1e-6 * risen + tiny))
    share = np.minimum(2 * median_filter(share, (1, 15, 1)), _MOST_SHARE)
    share[share < _LEAST_SHARE] = 0
    return np.maximum(1 - share * bleed / (rest + share * bleed * 0.1 + tiny), _LEAST_GAIN)
