"""Shortening a room's tail: linear prediction first, then a mask.

Weighted prediction error (WPE; Nakatani et al. 2010) regresses each frame on the frames 50 ms and
more before it, on all channels. That prediction is late reverberation, but also any held note or
hum. So `room_network.py` says how much of it to subtract, and masks the reverberation that is left.
Both act only in the cells that a denoiser takes for a voice.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

from workbench.core.arrays import Allocate, Array, Complexes, Floats
from workbench.core.signal import ArraySignal, PickedChannels, Signal
from workbench.core.steps import Steps
from workbench.core.stft import Stft, window_size
from workbench.core.subtraction import room_network
from workbench.core.subtraction.prediction import BandGains, FilterPath, Prediction, by_bins
from workbench.core.subtraction.regression import Regression, predict
from workbench.core.subtraction.room_network import EDGES, STEP
from workbench.core.subtraction.smoothing import blurred, held, mean_power, mono_weights, power_of
from workbench.core.threads import parallel_map, parallel_stream, spans

SHORTEST_SECONDS = 1.0
VOICE_RATE = 16000  # of the audio that the denoiser is given

_DRY = 10**-2.2  # a stretch that would lose less of its energy is left as it is
_VOICE = 0.4  # the least share of the energy that is a voice,
_RUMBLE = 3  # leaving out so many bins, which reach 80 Hz
# The voice's fall in each row, and a power of its share. Set on piano and guitar in two rooms.
_HOLD, _STRICTNESS = 0.7, 5
_DELAY = 6  # frames, which are 8 ms apart
_TAPS = {1: 44, 2: 28, 3: 20, 4: 16}  # by the number of channels that are predicted together
_VARIANCE = 0.05  # of a tap; it matters only where there are few frames
# Each pass sums every so many frames. The early ones only find the weights for the last.
_STEPS, _TREBLE_STEPS, _FEWEST_FRAMES = (4, 3, 2), (4, 2), 600
_TREBLE = 112  # the bin of 3.5 kHz, above which tails are shorter and weaker
_STRETCH, _MARGIN = 3000, 100  # frames


def room_stft(rate: int) -> Stft:
    size = window_size(32, rate)
    return Stft(size, size // 4)


def wpe(spectra: Complexes) -> tuple[Complexes, Complexes]:
    """The filters for `(bins, channels, frames)`, and the late reverberation that they predict."""
    _, channels, frames = spectra.shape
    filters = np.zeros((len(spectra), channels, channels, _TAPS[channels]), np.complex64)
    late = np.zeros_like(spectra)

    def fit(span: tuple[int, int]) -> None:
        own, bins, is_treble = spectra[slice(*span)], slice(*span), span[0] >= _TREBLE
        taps = _TAPS[channels] * 3 // 4 if is_treble else _TAPS[channels]
        past = np.pad(own, ((0, 0), (0, 0), (_DELAY + taps - 1, 0)))[..., :-_DELAY].copy()
        floor = 1e-4 * mean_power(own).mean(axis=1, keepdims=True) + np.float32(1e-14)
        for step in _TREBLE_STEPS if is_treble else _STEPS:
            weights = 0.4 / (blurred(mean_power(own - late[bins]), 1) + floor)
            step = min(step, frames // _FEWEST_FRAMES + 1)
            filters[bins, ..., -taps:] = Regression(past, own, weights, step).solve(_VARIANCE)
            late[bins] = predict(past, filters[bins, ..., -taps:])

    parallel_map(fit, spans(0, len(spectra), 16))  # which stay in the CPU's cache
    return filters, late


def fit_room(
    signal: Signal,
    network: Mapping[str, Array],
    voice_of: Callable[[Floats], Floats],
    allocate: Allocate,
) -> Steps[tuple[Prediction, float]]:
    """Also the share of the energy that it removes. Dry audio gets no paths.

    Nor does audio of which `voice_of`, a denoiser, keeps little: music is to keep its hall.
    """
    stft = room_stft(signal.rate)
    frames, bins = stft.frame_count(signal.frames), min(stft.bins, EDGES[-1])
    rows, count = -(-frames // STEP), int(np.searchsorted(EDGES, bins))
    cuts = STEP * np.linspace(0, rows, max(round(frames / _STRETCH), 1) + 1).astype(int)

    def fit(
        job: tuple[tuple[int, int], tuple[int, int]],
    ) -> tuple[FilterPath | None, Floats, Floats]:
        (first, last), channels = job
        low, high = max(first - _MARGIN, 0), min(last + _MARGIN, STEP * rows)
        picked = PickedChannels(signal, range(*channels))
        spectra = by_bins(stft, picked, low, high, bins)
        peak = max(float(np.abs(spectra).max()), 1e-20)
        spectra /= np.float32(peak)
        filters, late = wpe(spectra)
        own = slice((first - low) // STEP, (last - low) // STEP)

        def gains_of(channel: int) -> tuple[Floats, Floats]:
            powers = room_network.band_powers(spectra[:, channel], late[:, channel])
            return powers[..., own], room_network.gains(powers, network)[..., own]

        each = parallel_map(gains_of, range(picked.channels))
        powers, gains = (np.array(values) for values in zip(*each, strict=True))

        def energies_now() -> Floats:
            return np.sum(list(map(room_network.energies, powers, gains)), axis=0) * peak**2

        energies = energies_now()
        if energies[1] > _DRY * energies[0]:
            allowed = _voice_cells(spectra, voice_of)[:, own]
            gains[:, 0] += (1 - allowed) * (1 - gains[:, 0])
            gains[:, 1] *= allowed
            energies = energies_now()
        if energies[1] <= _DRY * energies[0]:
            return None, np.ones_like(gains), energies * (1, 0)
        steady = np.ones(last - first, np.float32)
        path = FilterPath(
            first, last, 0, np.arange(*channels), channels[0], -_DELAY, filters, steady, 0 * steady
        )
        return path, gains, energies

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


def _voice_cells(spectra: Complexes, voice_of: Callable[[Floats], Floats]) -> Floats:
    """From 0 to 1, how surely each of `(bands, rows)` holds just a voice and its reverberation.

    A note dies away as a room does, so the prediction cannot tell them apart. A denoiser can.
    """
    (bins, channels, frames), stft = spectra.shape, room_stft(VOICE_RATE)
    mixed = np.einsum("c,bcf->bf", mono_weights(channels), spectra)
    samples = voice_of(stft.samples(mixed.T[None], 0, 0, (frames - 1) * stft.hop))
    kept = by_bins(stft, ArraySignal(samples, VOICE_RATE), 0, frames, bins)[:, 0]
    if power_of(kept[_RUMBLE:]).sum() < _VOICE * power_of(mixed[_RUMBLE:]).sum():
        kept[:] = 0
    whole, voice = room_network.band_power(mixed), room_network.band_power(kept)
    return np.minimum(held(voice, _HOLD) / (whole + np.float32(1e-20)), 1) ** _STRICTNESS
