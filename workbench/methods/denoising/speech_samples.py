"""What the speech network is told of the noise: marked spans, files and learned sounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.signal import Signal
from workbench.core.speech.frames import EDGES, HOP_SECONDS, Analysis, band_products, hop_at
from workbench.core.speech.sample import NoiseSample
from workbench.core.steps import Steps, portion
from workbench.methods.denoising.noise_sample import (
    KEPT_FRAMES,
    MarkedSpans,
    TimeSpan,
    audible_pieces,
    check_length,
    check_take,
    kept_frames,
    spectra_of_sound,
    takes_of,
)
from workbench.methods.hints import Exemplar, Sound, hints_of

_MOST_FRAMES = 1200  # from one signal: about 20 s
_SILENT = 1e-10  # of the loudest frame's power


class NoiseSamples(NamedTuple):
    channels: Sequence[NoiseSample] = ()  # one for each channel of the recording, or none
    frames: Floats | None = None  # (frames, BANDS) of power, to save as a learned sound
    notices: tuple[str, ...] = ()


def read_noise(
    rate: int, channels: int, hints: Sequence[Exemplar], marked: MarkedSpans | None = None
) -> Steps[NoiseSamples]:
    """All samples as one, for a recording of this format. Only marks have a known level."""
    takes, parts = takes_of("noise", hints, marked), []
    for index, (name, signal, within) in enumerate(takes):
        steps = _spectra_in(signal, within)
        parts.append((yield from portion(steps, index / len(takes), (index + 1) / len(takes))))
        check_take(name, "noise", signal, within, parts[-1].shape[1])
    parts = [*map(_spectra_of_sound, hints_of(hints, Sound)), *parts]
    if not parts:
        return NoiseSamples()
    notices = [
        f"{name} is at {signal.rate} Hz, so it says nothing of the noise above "
        f"{signal.rate / 2000:g} kHz. A sample at {rate} Hz would do better."
        for name, signal, _ in takes
        if signal.rate < min(rate, 32000)
    ]
    notices += check_length("noise", takes, sum(part.shape[1] for part in parts), HOP_SECONDS)
    bins = min(part.shape[2] for part in parts)
    parts = [part[..., :bins] for part in parts]
    # Marks come last, and the others take their level.
    parts = [part * np.float32(_level(parts[-1]) / _level(part)) for part in parts]
    pooled = [part.reshape(-1, bins) for part in parts]
    samples = []
    for channel in range(channels):
        own = [p[channel] if len(p) == channels else x for p, x in zip(parts, pooled, strict=True)]
        samples.append(NoiseSample.of(np.concatenate(own), has_true_level=marked is not None))
    frames = kept_frames(np.concatenate([mean_power(part) for part in parts]))
    return NoiseSamples(samples, frames, tuple(notices))


def mean_power(spectra: Complexes) -> Floats:
    """`(channels, frames, bins)` as `(frames, BANDS)`."""
    return np.mean([band_products(each, each) for each in spectra], axis=0)


def _level(spectra: Complexes) -> float:
    return float(np.sqrt(np.square(np.abs(spectra), dtype=float).mean())) + 1e-30


def _spectra_in(signal: Signal, within: Sequence[TimeSpan]) -> Steps[Complexes]:
    """The audible frames `(channels, frames, bins)` in the spans, or an evenly spread subset."""
    hop = hop_at(signal.rate)

    def spectra_of(first: int, last: int) -> Complexes:
        samples = signal.read(first * hop, last * hop).T
        return Analysis(hop, signal.channels).spectra(samples)[..., : EDGES[-1]]

    frame_rate, count = signal.rate / hop, signal.frames // hop
    parts = yield from audible_pieces(spectra_of, within, frame_rate, count, _MOST_FRAMES)
    if not parts:
        return np.zeros((signal.channels, 0, 0), np.complex64)
    spectra = np.concatenate(parts, axis=1)
    powers = np.square(np.abs(spectra), dtype=float).sum(axis=(0, 2))
    return np.ascontiguousarray(spectra[:, powers > _SILENT * powers.max()])


def _spectra_of_sound(sound: Sound) -> Complexes:
    spectra = spectra_of_sound(sound)[: 2 * KEPT_FRAMES]
    known, step = np.arange(spectra.shape[1]) * sound.bin_hz, 1 / (2 * HOP_SECONDS)
    wanted = np.arange(min(round(known[-1] / step) + 1, EDGES[-1])) * step
    spectra = spectra / spectra.mean()  # louder than any recording, so it is lowered to fit
    return np.array([[np.interp(wanted, known, each) for each in spectra]], np.complex64)
