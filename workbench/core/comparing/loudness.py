"""Gated loudness (ITU-R BS.1770-4) of mono or stereo audio of any length, rate and level."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats
from workbench.core.comparing.filters import Filtered
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import parallel_stream, spans

BLOCK_SECONDS = 0.4
_HOPS_PER_BLOCK = 4
_HOPS_AT_ONCE = 64
_OFFSET_DB = -0.691
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET_DB) / 10)
# The K-weighting filters at 48 kHz, a shelf and a high-pass, each as (numerator, denominator).
_STAGES = (
    (
        (1.53512485958697, -2.69169618940638, 1.19839281085285),
        (1, -1.69065929318241, 0.73248077421585),
    ),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)


@dataclass(frozen=True, eq=False)
class Loudness:
    """A signal's K-weighted power in each block, from which its loudness at any gain follows."""

    powers: Floats
    peak: float

    def lufs(self, gain_db: float = 0.0) -> float:
        """The integrated loudness after a gain, or minus infinity for silence.

        If all of the audio lies below the absolute gate, that gate is not applied.
        """
        powers = self.powers * 10 ** (gain_db / 10)
        if not powers.any():
            return -math.inf
        if powers.max() > _ABSOLUTE_GATE:
            powers = powers[powers > _ABSOLUTE_GATE]
        return _OFFSET_DB + 10 * math.log10(powers[powers > powers.mean() / 10].mean())

    def gain_for(self, lufs: float) -> float:
        """The gain in dB that gives this loudness.

        It is found by iteration, because a gain moves blocks across the absolute gate.
        """
        gain_db = 0.0
        for _ in range(6):
            gain_db += lufs - self.lufs(gain_db)
        return gain_db


def measure_loudness(signal: Signal) -> Steps[Loudness]:
    """Measure overlapping 400 ms blocks. A shorter signal counts as one block."""
    weighted = Filtered(signal, _k_weighting(signal.rate))
    hop = round(signal.rate * BLOCK_SECONDS / _HOPS_PER_BLOCK)

    def energies(span: tuple[int, int]) -> tuple[Floats, float]:
        squares = np.square(weighted.read(*span).T, dtype=float).sum(axis=0)
        samples = signal.read(*span)
        peak = float(max(samples.max(), -samples.min()))
        return np.add.reduceat(squares, np.arange(0, len(squares), hop)), peak

    parts = []
    for done, _, part in parallel_stream(energies, spans(0, signal.frames, _HOPS_AT_ONCE * hop)):
        parts.append(part)
        yield done
    hops, peak = np.concatenate([part[0] for part in parts]), max(part[1] for part in parts)
    if signal.frames < _HOPS_PER_BLOCK * hop:
        return Loudness(hops.sum(keepdims=True) / signal.frames, peak)
    blocks = np.convolve(hops[: signal.frames // hop], np.ones(_HOPS_PER_BLOCK), "valid")
    return Loudness(blocks / (_HOPS_PER_BLOCK * hop), peak)


def loudest_span(signal: Signal, frames: int) -> Steps[tuple[int, int]]:
    """The span of `frames` samples with the most energy, searched in steps of 0.1 s."""
    if signal.frames <= frames:
        return 0, signal.frames
    hop, energies = max(signal.rate // 10, 1), [np.zeros(1)]
    for start, stop in spans(0, signal.frames, 256 * hop):
        squares = np.square(signal.read(start, stop), dtype=float).ravel()
        energies.append(np.add.reduceat(squares, np.arange(0, len(squares), hop * signal.channels)))
        yield stop / signal.frames
    running, width = np.concatenate(energies).cumsum(), max(frames // hop, 1)
    start = min(int((running[width:] - running[:-width]).argmax()) * hop, signal.frames - frames)
    return start, start + frames


@cache
def _k_weighting(rate: int) -> Floats:
    """FIR taps that give, at any rate, the response that the standard's filters have at 48 kHz."""
    reach = round(0.06 * rate)
    hz = np.minimum(scipy.fft.rfftfreq(2 * reach + 1, 1 / rate), 24000)
    z = np.exp(2j * np.pi * hz / 48000)
    response = np.prod([np.polyval(b, z) / np.polyval(a, z) for b, a in _STAGES], axis=0)
    return np.roll(scipy.fft.irfft(response, 2 * reach + 1), reach)
