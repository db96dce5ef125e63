"""Shortening a room's tail: linear prediction first, then a mask.

Weighted prediction error (WPE; Nakatani et al. 2010) regresses each frame on the frames 50 ms and
more before it, on all channels. That prediction is late reverberation, but also any held note or
hum. So `room_network.py` says how much of it to subtract, and masks the reverberation that is left.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.signal import PickedChannels, Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft, window_size
from workbench.core.subtraction import room_network
from workbench.core.subtraction.prediction import BandGains, Path, Prediction, by_bins
from workbench.core.subtraction.regression import Regression, predict
from workbench.core.subtraction.room_network import EDGES, STEP
from workbench.core.subtraction.smoothing import blurred, mean_power
from workbench.core.threads import parallel_stream, spans

SHORTEST_SECONDS = 1.0

_DRY = 10**-2.2  # a stretch that would lose less of its energy is left as it is
_VOICE = 0.4  # the least share of the energy that is a voice
_DELAY = 6  # frames, which are 8 ms apart
_TAPS = {1: 44, 2: 28, 3: 20, 4: 16}  # by the number of channels that are predicted together
_VARIANCE = 0.05  # of a tap; it matters only where there are few frames
_STRETCH, _MARGIN = 3000, 100  # frames


def room_stft(rate: int) -> Stft:
    size = window_size(32, rate)
    return Stft(size, size // 4)


def wpe(spectra: Complexes) -> tuple[Complexes, Complexes]:
    """The filters for `(bins, channels, frames)`, and the late reverberation that they predict."""
    taps = _TAPS[spectra.shape[1]]
    filters = np.empty((*spectra.shape[:2], spectra.shape[1], taps), np.complex64)
    late = np.zeros_like(spectra)
    for first, last in spans(0, len(spectra), 16):  # which stay in the CPU's cache
        own, bins = spectra[first:last], slice(first, last)
        past = np.pad(own, ((0, 0), (0, 0), (_DELAY + taps - 1, 0)))[..., :-_DELAY].copy()
        floor = 1e-4 * mean_power(own).mean(axis=1, keepdims=True) + np.float32(1e-14)
        for _ in range(3):
            power = blurred(mean_power(own - late[bins]), 1)
            filters[bins] = Regression(past, own, 0.4 / (power + floor)).solve(_VARIANCE)
            late[bins] = predict(past, filters[bins])
    return filters, late


def fit_room(
    signal: Signal,
    network: Mapping[str, Array],
    voice_of: Callable[[Floats], Floats],
    allocate: Callable[[tuple[int, ...], Any], Array],
) -> Steps[tuple[Prediction, float]]:
    """Also the share of the energy that it removes. Dry audio gets no paths.

    Nor does audio of which `voice_of`, a denoiser, keeps little: music is to keep its hall.
    """
    stft = room_stft(signal.rate)
    frames, bins = stft.frame_count(signal.frames), min(stft.bins, EDGES[-1])
    rows, count = -(-frames // STEP), int(np.searchsorted(EDGES, bins))
    cuts = STEP * np.linspace(0, rows, max(round(frames / _STRETCH), 1) + 1).astype(int)

    def fit(job: tuple[tuple[int, int], tuple[int, int]]) -> tuple[Path | None, Floats, Floats]:
        (first, last), channels = job
        low, high = max(first - _MARGIN, 0), min(last + _MARGIN, STEP * rows)
        picked = PickedChannels(signal, range(*channels))
        parts = [by_bins(stft.spectra(picked, *span)[..., :bins]) for span in spans(low, high, 256)]
        spectra = np.concatenate(parts, axis=2)
        peak = max(float(np.abs(spectra).max()), 1e-20)
        spectra /= np.float32(peak)
        filters, late = wpe(spectra)
        own = slice((first - low) // STEP, (last - low) // STEP)
        gains, energies = [], np.zeros(2)
        for whole, predicted in zip(spectra.swapaxes(0, 1), late.swapaxes(0, 1), strict=True):
            powers = room_network.band_powers(whole, predicted)
            both = room_network.gains(powers, network)
            energies += room_network.energies(powers[..., own], both[..., own]) * peak**2
            gains.append(both[..., own])
        if energies[1] <= _DRY * energies[0] or not _has_voice(
            picked, low * stft.hop, high * stft.hop, voice_of
        ):
            return None, np.ones_like(gains), energies * (1, 0)
        steady = np.ones(last - first, np.float32)
        path = Path(
            first, last, 0, np.arange(*channels), channels[0], -_DELAY, filters, steady, 0 * steady
        )
        return path, np.array(gains), energies

    groups = spans(0, signal.channels, max(_TAPS))
    jobs = [(span, group) for span in pairwise(cuts.tolist()) for group in groups]
    mask, share = (allocate((rows, signal.channels, count + 1), np.uint8) for _ in range(2))
    paths, energies = [], np.zeros(2)
    for done, ((first, last), group), (path, gains, own) in parallel_stream(fit, jobs):
        # The network knows nothing above 8 kHz, so that follows the half octave under it.
        top = gains[:, :, -count // 8 :].mean(axis=2, keepdims=True)
        values = np.rint(255 * np.concatenate([gains, top], axis=2)).transpose(1, 3, 0, 2)
        place = np.s_[first // STEP : last // STEP, slice(*group)]
        mask[place], share[place] = values
        paths += [path] if path else []
        energies += own
        yield done
    bands = np.searchsorted(EDGES, np.arange(stft.bins), "right") - 1
    stored = BandGains(mask, bands, STEP), BandGains(share, bands, STEP)
    return Prediction(stft, [signal], paths, *stored), energies[1] / (energies[0] + 1e-300)


def _has_voice(signal: Signal, start: int, stop: int, voice_of: Callable[[Floats], Floats]) -> bool:
    """Judged on the loudest channel, in the first 3 s of every 8."""
    starts = range(start, stop, 8 * signal.rate)
    samples = np.concatenate([signal.read(at, at + 3 * signal.rate) for at in starts])
    energies = np.square(samples, dtype=float).sum(axis=0)
    voice = voice_of(samples[:, [energies.argmax()]])
    return bool(np.square(voice, dtype=float).sum() >= _VOICE * energies.max())
